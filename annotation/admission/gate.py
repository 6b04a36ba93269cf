"""Whether a member may be shown conversations. A step that the study does not ask for costs no query."""

from collections.abc import Sequence
from enum import Enum

from django.db.models import QuerySet
from django.urls import reverse

from annotation.exercises import practice
from annotation.models import Assignment, Member, Purpose, Study
from annotation.panels.queries import membership
from clinquorum.core.errors import Forbidden
from clinquorum.core.models import User


class Step(Enum):
    """What can be missing, in the order in which it is asked for."""

    CONSENT = "you have not agreed to the present version of its consent form"
    WARNING = "you have not read its content warning"
    CONFLICTS = "you have not made your conflict-of-interest declaration"
    CREDENTIAL = "you have not given your credential on your profile"
    VERIFICATION = "an admin has not verified your credential"
    PRACTICE = "you have not finished its practice items"
    PRACTICE_ITEMS = "an admin has yet to add its practice items"
    ADMISSION = "you have not passed the practice, and an admin has yet to decide what follows"


# The member can do nothing about these.
ADMINS_STEPS = frozenset({Step.VERIFICATION, Step.PRACTICE_ITEMS, Step.ADMISSION})
PRACTICE_STEPS = frozenset({Step.PRACTICE, Step.PRACTICE_ITEMS, Step.ADMISSION})


class NotReady(Forbidden):
    def __init__(self, study: Study, steps: list[Step]) -> None:
        self.url = reverse("onboarding", args=[study.slug])
        lacking = "; ".join(step.value for step in steps)
        super().__init__(
            f"This study cannot show you conversations yet: {lacking}. Sign in and open {self.url}"
        )


class Uninformed(NotReady):
    def __init__(self, study: Study) -> None:
        self.url = reverse("what_changed", args=[study.slug])
        Forbidden.__init__(self, f"The study's questions have changed. Read how at {self.url}")


def applies(study: Study) -> bool:
    return any(
        (
            study.consent_form_id,
            study.content_warning,
            study.asks_conflicts,
            study.needs_credential,
            study.asks_practice,
        )
    )


def missing(member: Member) -> list[Step]:
    return missing_of([member])[member.pk]


def missing_of(members: Sequence[Member]) -> dict[int, list[Step]]:
    """By member. For those of `with_steps`, the number of queries does not grow with them."""
    practising = [m for m in members if m.study.asks_practice and m.rates and not m.admitted_at]
    attempts = practice.attempts_of(practising) if practising else {}
    return {member.pk: _before_practice(member) + _in_practice(attempts.get(member.pk)) for member in members}


def require(member: Member, *, practising: bool = False) -> None:
    if steps := _before_practice(member) if practising else missing(member):
        raise NotReady(member.study, steps)


def require_informed(member: Member) -> None:
    if member.codebook_known_id:
        raise Uninformed(member.study)


def require_for(user: User, assignment: Assignment) -> None:
    if applies(assignment.item.study):
        require(membership(user, assignment.item.study), practising=assignment.purpose == Purpose.PRACTICE)


def shut_out(study: Study) -> list[Member]:
    """The members who cannot get in until an admin acts."""
    if not (study.needs_credential or study.asks_practice):
        return []
    return shut_out_among(study.members.able())


def shut_out_among(members: QuerySet[Member]) -> list[Member]:
    found = list(with_steps(members))
    steps = missing_of(found)
    return [member for member in found if ADMINS_STEPS & set(steps[member.pk])]


def with_steps(members: QuerySet[Member]) -> QuerySet[Member]:
    """For asking `missing` of many."""
    related = members.select_related("auditor__user", "auditor__profile", "declaration")
    return related.prefetch_related("consents")


def _before_practice(member: Member) -> list[Step]:
    study, steps = member.study, []
    if study.consent_form_id and all(
        given.form_id != study.consent_form_id for given in member.consents.all()
    ):
        steps.append(Step.CONSENT)
    if study.content_warning and member.warned_at is None:
        steps.append(Step.WARNING)
    if study.asks_conflicts and not hasattr(member, "declaration"):
        steps.append(Step.CONFLICTS)
    if study.needs_credential:
        profile = getattr(member.auditor, "profile", None)
        if profile is None or not profile.verifiable:
            steps.append(Step.CREDENTIAL)
        elif profile.verified_at is None:
            steps.append(Step.VERIFICATION)
    return steps


def _in_practice(attempt: practice.Attempt | None) -> list[Step]:
    if attempt is None or attempt.passed:
        return []
    if not attempt.tries:
        return [Step.PRACTICE_ITEMS]
    return [Step.PRACTICE if attempt.left else Step.ADMISSION]
