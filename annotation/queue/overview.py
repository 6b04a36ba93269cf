"""What a clinician has to do, and why there may be nothing."""

from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet

from annotation import blinding
from annotation.admission import gate
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Item, Member, Purpose, Study
from annotation.models.item import packed
from annotation.panels.queries import memberships
from annotation.queue import candidates, caps
from clinquorum.core.models import User

# "waiting": items may still need them, once others have rated. "others": their own blind ratings are done.
# "sample": they are through the sample, and the rest has not been let in.
WhyIdle = Literal["no_items", "waiting", "others", "finished", "paused", "closed", "sample"]


@dataclass(frozen=True)
class Work:
    member: Member
    to_rate: bool
    reviews: int
    adjudications: int
    rated: int
    why_idle: WhyIdle
    # What stands between them and any of it.
    missing: list[gate.Step]
    capped: bool

    @property
    def waits_for_admin(self) -> bool:
        return bool(self.missing) and self.missing[0] in gate.ADMINS_STEPS

    @property
    def has_terms(self) -> bool:
        """Whether the page on their part in the study has anything to show."""
        study = self.member.study
        return gate.applies(study) or study.email_reminders or bool(study.support_contacts)


def work_for(user: User) -> list[Work]:
    return [
        work_in(member)
        for member in memberships(user).filter(study__in=Study.objects.listed()).order_by("-study")
    ]


def work_in(member: Member) -> Work:
    own = member.auditor.assignments.filter(study=member.study).exclude(purpose=Purpose.PRACTICE)
    return Work(
        member=member,
        to_rate=member.rates and candidates.any_open(member),
        reviews=awaiting(member, Stage.REVIEW).count(),
        adjudications=awaiting(member, Stage.ADJUDICATION).count(),
        rated=own.filter(state=Assignment.State.SUBMITTED).count(),
        why_idle=_why_idle(member),
        missing=gate.missing(member),
        capped=caps.reached(member),
    )


def awaiting(member: Member, stage: Stage) -> QuerySet[Item]:
    """The items whose review or adjudication waits for this member, urgent disagreements first."""
    items = member.study.items.in_play().filter(stage=stage, awaiting__contains=packed([member.auditor_id]))
    return items.order_by("-priority", "shuffle") if member.study.is_open else items.none()


def _why_idle(member: Member) -> WhyIdle:
    study = member.study
    if not study.is_open:
        return "closed" if study.is_closed else "paused"
    items = study.items.for_progress()
    unrated = items.filter(blinding.still_blind(member.auditor), stage=Stage.BLIND)
    if member.rates and unrated.filter(queue_part__in=candidates.parts(study)).exists():
        return "waiting"
    if member.rates and unrated.exists():
        return "sample"
    if items.exclude(stage=Stage.DONE).exists():
        return "others"
    return "finished" if items.exists() else "no_items"
