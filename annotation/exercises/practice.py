"""A member's way through the practice items, and whether they passed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
    return attempts_of([member])[member.pk]


def attempts_of(members: Sequence[Member]) -> dict[int, Attempt]:
    """By member, in four queries however many members and studies there are."""
    keyed = Item.objects.imported().filter(exercise=Purpose.PRACTICE, held=False)
    keyed = keyed.filter(study__in={member.study_id for member in members})
    items = list(keyed.select_related("answer_key").order_by("id"))
    written = set(authorship.records().filter(item__in=items).values_list("item", "user__auditor"))
    own = {"auditor__in": {m.auditor_id for m in members}, "purpose": Purpose.PRACTICE, "item__in": items}
    given = {(each.item_id, each.auditor_id): each for each in Assignment.objects.filter(**own)}
    rows = Rating.objects.filter(**own).order_by("revision").values_list("item", "auditor", "answers")
    latest = {(item, auditor): answers for item, auditor, answers in rows}
    attempts = {}
    for member in members:
        tries = [
            _try(member.study, item, given.get(pair), latest.get(pair, {}))
            for item in items
            if item.study_id == member.study_id and (pair := (item.pk, member.auditor_id)) not in written
        ]
        attempts[member.pk] = Attempt(tries, member.study.pass_mark)
    return attempts


def _try(study: Study, item: Item, assignment: Assignment | None, answers: dict[str, Any]) -> Try:
    key = item.answer_key.answers
    # Without a submitted assignment, a rating is from an attempt that was set aside.
    given = answers if assignment and assignment.state == Assignment.State.SUBMITTED else {}
    skipped = assignment and assignment.state == Assignment.State.SKIPPED
    ungiven = len(marking.marks(study.codebook, key, key, item.speakers)) if skipped else 0
    return Try(item.pk, assignment, marking.marks(study.codebook, given, key, item.speakers), ungiven)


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
