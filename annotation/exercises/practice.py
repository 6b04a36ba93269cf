"""A member's way through the practice items, and whether they passed."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.cases import authorship
from annotation.exercises import assignments, marking
from annotation.exercises.marking import Mark
from annotation.models import Assignment, Item, Member, Purpose, Rating, Study
from clinquorum.core import audit
from clinquorum.core.reporting.wording import counted


@dataclass(frozen=True)
class Try:
    """One practice item in their present attempt."""

    item_id: int
    assignment: Assignment | None
    marks: list[Mark]
    # How many answers a skip left ungiven.
    ungiven: int = 0

    @property
    def ended(self) -> bool:
        return self.assignment is not None and self.assignment.state not in assignments.UNFINISHED

    @property
    def matched(self) -> int:
        return sum(mark.matches for mark in self.marks)

    @property
    def differing(self) -> list[Mark]:
        return [mark for mark in self.marks if not mark.matches]

    @property
    def skipped(self) -> bool:
        return self.assignment is not None and self.assignment.state == Assignment.State.SKIPPED

    @property
    def misses_urgency(self) -> bool:
        return any(mark.misses_urgency for mark in self.marks)


@dataclass(frozen=True)
class Attempt:
    """A skipped item's answers count as not matching."""

    tries: list[Try]
    pass_mark: int | None

    @property
    def left(self) -> list[Try]:
        return [each for each in self.tries if not each.ended]

    @property
    def ended(self) -> int:
        return len(self.tries) - len(self.left)

    @property
    def answers(self) -> int:
        return sum(len(each.marks) + each.ungiven for each in self.tries)

    @property
    def matched(self) -> int:
        return sum(each.matched for each in self.tries)

    @property
    def percent(self) -> int:
        """Rounded down, so that a score under the pass mark never looks like it."""
        return 100 * self.matched // self.answers if self.answers else 0

    @property
    def is_under_the_mark(self) -> bool:
        return self.percent < (self.pass_mark or 0)

    @property
    def faults(self) -> list[str]:
        """Why it is no pass. Most answers are easy, so their share alone would hide a missed emergency."""
        faults = []
        if missed := sum(each.misses_urgency for each in self.tries):
            faults.append(f"Rated as not urgent: {counted(missed, 'urgent item')}.")
        if skipped := sum(each.skipped for each in self.tries):
            faults.append(f"Skipped: {counted(skipped, 'item')}.")
        if self.is_under_the_mark:
            faults.append(f"{self.percent}% of the answers match, and the study asks for {self.pass_mark}%.")
        return faults

    @property
    def passed(self) -> bool:
        return bool(self.tries) and not self.left and not self.faults


def items_of(study: Study) -> QuerySet[Item]:
    return study.items.imported().filter(exercise=Purpose.PRACTICE, held=False)


def attempt_of(member: Member) -> Attempt:
    study = member.study
    others = items_of(study).exclude(authorship.written_by(member.auditor_id))
    keys = {item.pk: item for item in others.select_related("answer_key").order_by("id")}
    own = {"auditor": member.auditor_id, "purpose": Purpose.PRACTICE, "item__in": list(keys)}
    mine = {assignment.item_id: assignment for assignment in Assignment.objects.filter(**own)}
    latest = dict(Rating.objects.filter(**own).order_by("revision").values_list("item", "answers"))
    tries = []
    for item_id, item in keys.items():
        assignment, key = mine.get(item_id), item.answer_key.answers
        # Without a submitted assignment, a rating is from an attempt that was set aside.
        given = latest[item_id] if assignment and assignment.state == Assignment.State.SUBMITTED else {}
        skipped = assignment and assignment.state == Assignment.State.SKIPPED
        ungiven = len(marking.marks(study.codebook, key, key, item.speakers)) if skipped else 0
        marks = marking.marks(study.codebook, given, key, item.speakers)
        tries.append(Try(item_id, assignment, marks, ungiven))
    return Attempt(tries, study.pass_mark)


@transaction.atomic
def next_item(member: Member) -> Assignment | None:
    if not Member.objects.select_for_update().filter(pk=member.pk, active=True):
        return None
    left = attempt_of(member).left
    return assignments.hand_out(member, left[0].item_id, Purpose.PRACTICE) if left else None


def conclude(member: Member) -> None:
    """Put a pass on record, so that a later change to the items or the pass mark does not undo it."""
    if member.admitted_at is None and member.study.asks_practice and attempt_of(member).passed:
        member.admitted_at = timezone.now()
        if Member.objects.filter(pk=member.pk, admitted_at=None).update(admitted_at=member.admitted_at):
            audit.record(None, "practice.passed", member, study=member.study_id)


def conclude_all(study: Study) -> None:
    """After a change to the practice items or the pass mark."""
    if study.asks_practice:
        for member in study.members.able().filter(rates=True, admitted_at=None):
            conclude(member)
