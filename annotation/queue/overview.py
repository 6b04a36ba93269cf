"""What a clinician has to do, and why there may be nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Exists, IntegerField, OuterRef, QuerySet, Subquery

from annotation import blinding
from annotation.admission import gate
from annotation.cases.settling import LATER_STAGES
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Item, Member, Purpose, Study
from annotation.models.item import AFTER_SAMPLE, FIRST, packed, unpacked
from annotation.panels.queries import memberships
from annotation.queue import candidates, caps
from clinquorum.core.models import User
from clinquorum.core.reporting.wording import counted

# Counting stops here, so that its time does not grow with the study.
MOST_COUNTED = 500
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
    # How many items they could rate now, up to MOST_COUNTED.
    ratable: int = 0
    done_today: int = 0

    @property
    def waits(self) -> bool:
        """Whether any item waits for them, even if they cannot get at it just now."""
        return bool(self.to_rate or self.reviews or self.adjudications)

    @property
    def ratable_in_words(self) -> str:
        if self.ratable >= MOST_COUNTED:
            return f"{MOST_COUNTED} or more items"
        if not (self.member.study.repeat_percent or self.member.study.reference_percent):
            return counted(self.ratable, "item")
        # An exact count would stand still after a hidden check, and so give it away.
        return f"about {round(self.ratable, -1)} items" if self.ratable >= 10 else "a few items"

    @property
    def waits_for_admin(self) -> bool:
        return bool(self.missing) and self.missing[0] in gate.ADMINS_STEPS

    @property
    def gets_reminders(self) -> bool:
        return self.member.study.email_reminders or self.member.reminded_at is not None

    @property
    def has_terms(self) -> bool:
        """Whether the page on their part in the study has anything to show."""
        study = self.member.study
        return gate.applies(study) or self.gets_reminders or bool(study.support_contacts)


class RowCount(Subquery):
    template = "(SELECT COUNT(*) FROM (%(subquery)s) counted)"

    def __init__(self, rows: QuerySet[Any]) -> None:
        super().__init__(rows.values("pk"), output_field=IntegerField())


def work_for(user: User) -> list[Work]:
    members = memberships(user).filter(study__in=Study.objects.listed()).order_by("-study")
    return work_of(list(gate.with_steps(members)))


def work_in(member: Member) -> Work:
    return work_of([member])[0]


def work_of(members: Sequence[Member]) -> list[Work]:
    """In a number of queries that does not grow with the members, if they are from `gate.with_steps`."""
    if not members:
        return []
    rows = Member.objects.filter(pk__in=[member.pk for member in members]).values("pk", **_tallies())
    tallies, missing = {row["pk"]: row for row in rows}, gate.missing_of(members)
    awaited = _awaited(members)
    return [_work(member, tallies[member.pk], missing[member.pk], awaited) for member in members]


def awaiting(member: Member, stage: Stage) -> QuerySet[Item]:
    """The items whose review or adjudication waits for this member, urgent disagreements first."""
    items = member.study.items.in_play().filter(stage=stage, awaiting__contains=packed([member.auditor_id]))
    return items.order_by("-priority", "shuffle") if member.study.is_open else items.none()


def _awaited(members: Sequence[Member]) -> Counter[tuple[int, int, str]]:
    """By open study, auditor and later stage. A whole panel's take one pass over the items."""
    studies = {member.study_id for member in members if member.study.is_open}
    items = Item.objects.in_play().filter(study__in=studies, stage__in=LATER_STAGES)
    if len(auditors := {member.auditor_id for member in members}) == 1:
        items = items.filter(awaiting__contains=packed(auditors))
    rows = items.values_list("study", "awaiting", "stage")
    return Counter((study, int(each), stage) for study, names, stage in rows for each in unpacked(names))


def _tallies() -> dict[str, Any]:
    """For a query on members."""
    auditor, study = OuterRef("auditor"), OuterRef("study")
    own = Assignment.objects.filter(auditor=auditor, study=study, state=Assignment.State.SUBMITTED)
    items = Item.objects.for_progress().filter(study=study)
    unrated = items.filter(blinding.still_blind(OuterRef(auditor)), stage=Stage.BLIND).order_by("priority")
    rated_today, revoted_today, adjudicated_today = map(RowCount, caps.done_today(auditor, study))
    tallies = {
        "rated": RowCount(own.exclude(purpose=Purpose.PRACTICE)),
        "today": rated_today + revoted_today + adjudicated_today,
        "unfinished": Exists(items.filter(stage__in=[each for each in Stage if each is not Stage.DONE])),
        "has_items": Exists(items),
    }
    for part in (FIRST, AFTER_SAMPLE):
        tallies[f"ratable_{part}"] = RowCount(candidates.open_to_outer_member(part)[:MOST_COUNTED])
        tallies[f"unrated_{part}"] = RowCount(unrated.filter(queue_part=part)[:1])
    return tallies


def _work(
    member: Member, tally: Mapping[str, Any], missing: list[gate.Step], awaited: Counter[tuple[int, int, str]]
) -> Work:
    study = member.study
    ratable = sum(tally[f"ratable_{part}"] for part in candidates.parts(study)) if member.rates else 0
    return Work(
        member=member,
        to_rate=ratable > 0,
        reviews=awaited[study.pk, member.auditor_id, Stage.REVIEW],
        adjudications=awaited[study.pk, member.auditor_id, Stage.ADJUDICATION],
        rated=tally["rated"],
        why_idle=_why_idle(member, tally),
        missing=missing,
        capped=study.daily_cap is not None and tally["today"] >= study.daily_cap,
        ratable=min(ratable, MOST_COUNTED),
        done_today=tally["today"],
    )


def _why_idle(member: Member, tally: Mapping[str, Any]) -> WhyIdle:
    study = member.study
    if not study.is_open:
        return "closed" if study.is_closed else "paused"
    if member.rates and any(tally[f"unrated_{part}"] for part in candidates.parts(study)):
        return "waiting"
    if member.rates and tally[f"unrated_{AFTER_SAMPLE}"]:
        return "sample"
    if tally["unfinished"]:
        return "others"
    return "finished" if tally["has_items"] else "no_items"
