"""What studies add to someone's account: what they are invited to, and where their address is kept."""

from annotation.models import Auditor, Study
from annotation.studies import actions
from clinquorum.core.access import Actor
from clinquorum.core.models import User
from clinquorum.core.roles import Permission


def parts_of(user: User) -> list[str]:
    studies = Study.objects.listed().order_by("id")
    parts = {
        "join the panel of clinicians for": studies.filter(members__auditor__user=user, members__active=True),
        "be the safety contact of": studies.filter(safety_contact__iexact=user.email),
    }
    return [
        f"{part} {' and '.join(f'“{study.title}”' for study in found)}"
        for part, found in parts.items()
        if found
    ]


def studies_of(user: User) -> dict[str, str]:
    """The titles, by slug, of those that they rate in or read about."""
    studies = Study.objects.listed().order_by("-id")
    if not user.can(Permission.READ_REPORTS):
        studies = studies.filter(members__auditor__user=user, members__active=True)
    return dict(studies.values_list("slug", "title"))


def follow_email_change(actor: Actor, user: User, old_email: str) -> None:
    """Alerts must go on reaching them, and a withdrawal must still find what was imported as theirs."""
    for study in Study.objects.filter(safety_contact__iexact=old_email).order_by("id"):
        actions.change_study(actor=actor, study=study, safety_contact=user.email)
    Auditor.objects.filter(user=None, name__iexact=old_email).update(name=user.email)
