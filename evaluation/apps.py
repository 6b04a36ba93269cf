from typing import TYPE_CHECKING

from django.apps import AppConfig

if TYPE_CHECKING:
    from annotation.models import Study
    from clinquorum.core.models import User


class EvaluationConfig(AppConfig):
    name = "evaluation"

    def ready(self) -> None:
        from annotation.panels import actions
        from benchmarks.models import SafetyContact
        from clinquorum.core import accounts

        actions.before_joining.append(_check_grant)
        # A study that is made from a run takes its safety contact from the release.
        accounts.after_email_change.append(SafetyContact.follow_email_change)


def _check_grant(study: "Study", person: "User") -> None:
    # Here, so that every command does not load the importers as it starts.
    from evaluation.clinician_checks.studies import check_grant

    check_grant(study, person)
