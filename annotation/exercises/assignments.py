"""Assignments that fill no seat: practice, hidden repeats and reference items."""

from datetime import timedelta

from django.utils import timezone

from annotation import blinding
from annotation.cases import asking, casefile, stopping
from annotation.cases.casefile import CaseFile
from annotation.models import Assignment, Member, Purpose

UNFINISHED = (Assignment.State.OPEN, Assignment.State.LAPSED)


def hand_out(member: Member, item_id: int, purpose: str) -> Assignment | None:
    """Open or renew their assignment on this item. Call it in a transaction that has locked the member."""
    case = casefile.lock(member.study, item_id)
    mine = case.item.assignments.filter(auditor=member.auditor, purpose=purpose).first()
    assignment = mine or Assignment(study=member.study, auditor=member.auditor, purpose=purpose)
    assignment.item = case.item
    return assignment if assignment.state in UNFINISHED and renew(case, assignment) else None


def renew(case: CaseFile, assignment: Assignment, *, showing: bool = True) -> bool:
    """It has a lease as a seat does, so that nothing tells the two apart."""
    if not takes_rating(case, assignment):
        Assignment.objects.filter(pk=assignment.pk).update(state=Assignment.State.LAPSED)
        return False
    assignment.state = Assignment.State.OPEN
    assignment.lease_until = timezone.now() + timedelta(minutes=case.study.lease_minutes)
    if showing:
        assignment.questions, assignment.text_version = asking.to_ask(case, assignment), None
    if assignment._state.adding:
        assignment.save()
    else:
        assignment.save(update_fields=["state", "lease_until", "questions", "text_version"])
    return True


def takes_rating(case: CaseFile, assignment: Assignment) -> bool:
    """Whether a first rating under this assignment would be stored now."""
    purpose = assignment.purpose
    if stopping.why(case.study, case.item):
        return False
    if case.item.held or (purpose != Purpose.REPEAT and case.item.exercise != purpose):
        return False
    return purpose == Purpose.PRACTICE or not blinding.has_seen_answers(assignment.auditor, case.item)
