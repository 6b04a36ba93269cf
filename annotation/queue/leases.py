"""Handing out seats, and holding them for a while."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation import blinding
from annotation.admission import gate
from annotation.cases import asking, casefile, stopping
from annotation.cases.casefile import CaseFile
from annotation.consensus.terms import Stage
from annotation.exercises import checks
from annotation.exercises.assignments import UNFINISHED
from annotation.models import Assignment, Auditor, Member, Purpose, Study
from annotation.panels.queries import membership
from annotation.queue import candidates, caps
from clinquorum.core import writes
from clinquorum.core.compiled import compiled
from clinquorum.core.models import User


def next_assignment(*, actor: User, study: Study, informed: bool = False) -> Assignment | None:
    """The item that they already hold, or else a seat on another, or None when there is none for them now.

    `informed` has them first read any change to the questions, which takes a browser.
    """
    return next_for(membership(actor, study), informed=informed)


def next_for(member: Member, *, informed: bool = False) -> Assignment | None:
    if not member.study.is_open:
        return None
    gate.require(member)
    if informed:
        gate.require_informed(member)
    if not member.rates or caps.reached(member):
        return None
    if check := checks.next_check(member, candidates.any_open):
        return check
    tried: set[int] = set()
    for part in candidates.parts(member.study):
        # Drawn under SQLite's write lock, or a crowd would all go for one seat. The long search never is.
        assignment = _first_seat(member, candidates.nearby(member, part), tried)
        while assignment is None and (rest := candidates.anywhere(member, besides=tried, part=part)):
            assignment = _first_seat(member, iter(rest), tried)
            tried.update(rest)
        if assignment:
            assignment.item.study = member.study
            return assignment
    return None


def _first_seat(member: Member, items: Iterator[int], tried: set[int]) -> Assignment | None:
    """On what they have in hand, or else on the first of these items that has one for them."""
    while True:
        # One item a transaction: no one ever waits for a lock while holding another item's.
        with transaction.atomic():
            # The same clinician asking twice at once must get one item, not two.
            if not _locked_if_active(member.pk):
                return None
            in_hand = _in_hand(member.auditor_id, member.study_id)
            if taken_meanwhile := [held for held in in_hand if held.item_id in tried and held.holds_seat]:
                return taken_meanwhile[0]
            untried = (id for id in chain((held.item_id for held in in_hand), items) if id not in tried)
            if (item_id := next(untried, None)) is None:
                return None
            tried.add(item_id)
            if assignment := lease(casefile.lock(member.study, item_id), member.auditor):
                return assignment


def lease(case: CaseFile, auditor: Auditor, *, showing: bool = True) -> Assignment | None:
    """Take or renew a seat on a locked item, if there is one for this auditor.

    `showing` says that its form is about to be drawn, and so takes the questions as they are now.
    """
    mine = next(iter(_unfinished(case.item.pk, auditor.pk)), None)
    if free_seat(case, auditor, holds_lease=bool(mine and mine.holds_seat)) is None:
        if mine:
            mine.state = Assignment.State.LAPSED
            mine.save(update_fields=["state"])
        return None
    assignment = mine or Assignment(study=case.study, auditor=auditor, returning=auditor.pk in case.returning)
    assignment.item = case.item
    if showing:
        assignment.questions, assignment.text_version = asking.to_ask(case, assignment), None
    assignment.state = Assignment.State.OPEN
    assignment.lease_until = timezone.now() + timedelta(minutes=case.study.lease_minutes)
    writes.insert([assignment], on_conflict="replace")
    if case.item.priority == 0 and case.consensus.stage is Stage.BLIND:
        case.item.priority = 1
        writes.update([case.item], ["priority"])
    return assignment


def free_seat(case: CaseFile, auditor: Auditor, *, holds_lease: bool) -> int | None:
    """The seat that this auditor's rating would fill now. Whoever holds a lease comes first."""
    member = case.available.get(auditor.pk)
    if member is None or not member.rates or case.item.held or case.item.exercise or not case.takes_ratings:
        return None
    if stopping.why(case.study, case.item):
        return None
    if auditor.pk in case.returning:
        awaited = case.consensus.stage is Stage.BLIND and auditor.pk in case.awaiting
        return case.returning[auditor.pk] if holds_lease or awaited else None
    if not blinding.is_blind(auditor, case.item):
        return None
    seating = case.seating()
    if not holds_lease:
        if case.consensus.stage is not Stage.BLIND:
            return None
        seating.hold(_lease_holders(case.item.pk, timezone.now()))
    return seating.seat_for(member.specialty)


@compiled
def _in_hand(auditor: int, study: int) -> QuerySet[Assignment]:
    held = Assignment.objects.filter(auditor=auditor, state=Assignment.State.OPEN, purpose=Purpose.SEAT)
    return held.filter(study=study, item__batch__published_at__isnull=False).order_by("-lease_until")


@compiled
def _locked_if_active(member: int) -> QuerySet[Member, tuple[int]]:
    return Member.objects.select_for_update().filter(pk=member, active=True).values_list("id")


@compiled
def _unfinished(item: int, auditor: int) -> QuerySet[Assignment]:
    mine = Assignment.objects.filter(item=item, auditor=auditor, purpose=Purpose.SEAT, state__in=UNFINISHED)
    return mine.order_by("id")[:1]


@compiled
def _lease_holders(item: int, now: datetime) -> QuerySet[Assignment, str]:
    """Their specialties, the earliest first."""
    leases = Assignment.objects.filter(
        item=item, purpose=Purpose.SEAT, returning=False, state=Assignment.State.OPEN, lease_until__gt=now
    )
    here = leases.filter(auditor__memberships__study=F("study"))
    return here.order_by("started_at").values_list("auditor__memberships__specialty", flat=True)
