"""What a clinician does with an assignment."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import blinding
from annotation.admission import gate
from annotation.cases import asking, casefile, settling, stopping
from annotation.cases.casefile import CaseFile
from annotation.codebooks import validation
from annotation.exercises import assignments as exercises
from annotation.exercises import practice
from annotation.models import Assignment, Purpose, Rating
from annotation.panels.queries import membership
from annotation.queue import caps, leases
from annotation.ratings import active_time, passages, revisions, saved
from annotation.safety import alerts, holds
from clinquorum.core import audit, writes
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.models import User

Stored = Literal["stored", "repeat", "corrected"]
STANDS = "Your earlier answer stands: “{}”. It is here only because it decides what else is asked."


class SeatTaken(Refusal):
    def __init__(self, why: str = "") -> None:
        self.why = why
        super().__init__(
            f"{why or 'This item no longer needs your rating'}, so your rating was not counted. "
            "Your answers are kept as a draft."
        )


def submit(
    *,
    actor: User,
    assignment: Assignment,
    answers: Mapping[str, Any],
    evidence: Sequence[int] = (),
    channel: Rating.Channel,
    seen: saved.Seen = None,
) -> Stored:
    """Store a rating. Sent again unchanged, it is a repeat; sent again changed, a correction.

    With `seen`, it replaces a rating or a draft only if that is one of these versions.
    """
    study = assignment.item.study
    with transaction.atomic():
        case = _lock(actor, assignment)
        member = membership(actor, study)
        gate.require(member, practising=assignment.purpose == Purpose.PRACTICE)
        correcting = assignment.state == Assignment.State.SUBMITTED
        if not correcting and asking.is_stale(case, assignment):
            raise casefile.QuestionsChanged
        checked = cleaned(assignment, answers)
        evidence = _checked_evidence(assignment, evidence)
        earlier = blinding.own_rating(assignment) if correcting or assignment.returning else None
        rating = revisions.revised(case, assignment, earlier, checked, evidence)
        typed = {"answers": checked, "evidence": evidence}
        if correcting:
            if earlier and revisions.says_the_same(rating, earlier):
                return "repeat"
            if reason := why_locked(assignment):
                raise Refusal(reason)
            if earlier and (unseen := saved.unseen_rating(assignment, earlier, seen, typed)):
                raise unseen
        elif assignment.state == Assignment.State.SKIPPED:
            raise Refusal("You skipped this item. Take it back under “Your ratings” to rate it.")
        elif unseen := saved.unseen_draft(assignment, seen, typed):
            raise unseen
        # Even if the seat has gone: the danger has not.
        alerts.after_vote(actor=actor, study=study, item=case.item, answers=checked)
        if assignment.purpose != Purpose.SEAT:
            wanted = correcting or exercises.takes_rating(case, assignment)
            # A second attempt at a practice item follows the first's rating, and corrects nothing.
            latest = blinding.own_rating(assignment)
            rating.revision = latest.revision + 1 if latest else 0
        else:
            held = earlier.seat if correcting and earlier else None
            seat = held or leases.free_seat(case, member.auditor, holds_lease=assignment.holds_seat)
            wanted = seat is not None
            if seat:
                revisions.seat(case, rating, earlier, seat, assignment.questions)
        if wanted:
            rating.channel = channel
            if rating.note:
                writes.create(rating.note)
            writes.create(rating)
            if not correcting:
                _update(assignment, state=Assignment.State.SUBMITTED, ended_at=timezone.now(), draft={})
            # Without the item's id: an admin who also rates could count an item's seats from the log.
            audit.record(actor, "rating.corrected" if correcting else "rating.made", rating, study=study.pk)
            active_time.record(member.auditor, study)
            if assignment.purpose == Purpose.SEAT and not case.item.exercise:
                settling.store(study, [case.with_rating(rating)])
            else:
                _follow(actor, case, assignment)
            return "corrected" if correcting else "stored"
        # In a closed study it stays in their hands, and so comes first if the study is reopened.
        if not study.is_closed:
            _update(assignment, state=Assignment.State.LAPSED)
        _keep_draft(assignment, typed, seen)
    raise SeatTaken(stopping.why(study, case.item))


def cleaned(assignment: Assignment, answers: Mapping[str, Any]) -> dict[str, Any]:
    """The answers as they would be stored. Raises `Invalid`."""
    item, stand = assignment.item, standing(assignment)
    form, answers = item.questionnaire(item.study), passages.from_given(assignment, answers)
    if changed := [key for key in stand if answers.get(key) not in (None, stand[key])]:
        words = {key: form.in_words(form.codebook.by_key[key], stand[key]) for key in changed}
        raise Invalid({key: STANDS.format(answer) for key, answer in words.items()})
    return stand | validation.clean(
        form.codebook,
        [question for question in asking.questions_of(assignment) if question.key not in stand],
        {key: answer for key, answer in answers.items() if key not in stand},
        roles=item.speakers,
        messages=lambda: item.conversation.messages,
        earlier=stand,
    )


def standing(assignment: Assignment) -> dict[str, Any]:
    """On a return to an item, their earlier answers that decide what is asked now. These cannot change."""
    if not assignment.returning:
        return {}
    asked = asking.questions_of(assignment)
    above = [q for q in asked if q.compared and q.stored_key not in assignment.questions]
    own = blinding.own_rating(assignment) if above else None
    return {q.key: own.answers[q.stored_key] for q in above if own and q.stored_key in own.answers}


def why_locked(assignment: Assignment) -> str:
    """Why their rating can no longer be corrected, or "" while it can."""
    if assignment.item.study.is_closed:
        return "This rating can no longer be corrected, because the study has been closed."
    if assignment.purpose == Purpose.PRACTICE:
        return "A practice rating cannot be corrected, because its feedback shows the expected answers."
    if blinding.has_seen_answers(assignment.auditor, assignment.item):
        return "This rating can no longer be corrected, because you have seen the other answers."
    if assignment.item.adjudications.exists():
        return "This rating can no longer be corrected, because the item has been adjudicated."
    own = blinding.own_rating(assignment)
    if own and own.seat and assignment.item.ratings.filter(seat=own.seat, revision__gt=own.revision).exists():
        return (
            "This rating can no longer be corrected, because someone else has taken your place on the item."
        )
    return ""


@transaction.atomic
def keep_seat(
    *,
    actor: User,
    assignment: Assignment,
    draft: Mapping[str, Any] | None = None,
    seen: saved.Seen = None,
    renewing: bool = False,
) -> bool:
    """Renew the lease. False if the seat has gone to someone else.

    With a draft, or `renewing`, the form is the one that they have open. Otherwise it is about to be drawn
    afresh. A draft does not replace one that they have not `seen`.
    """
    case = _lock(actor, assignment)
    if assignment.state in (Assignment.State.SUBMITTED, Assignment.State.SKIPPED):
        return True
    if draft is not None and not saved.unseen_draft(assignment, seen, draft):
        _keep_draft(assignment, draft, seen)
    if case.study.is_closed:
        return False
    showing = draft is None and not renewing
    if assignment.purpose != Purpose.SEAT:
        return exercises.renew(case, assignment, showing=showing)
    leased = leases.lease(case, assignment.auditor, showing=showing)
    if leased:
        assignment.questions = leased.questions
    return leased is not None


@transaction.atomic
def skip(*, actor: User, assignment: Assignment) -> bool:
    """False if it was skipped already."""
    case = _lock(actor, assignment)
    if assignment.state == Assignment.State.SUBMITTED:
        raise Refusal("You have already rated this item, so it cannot be skipped.")
    if assignment.state == Assignment.State.SKIPPED:
        return False
    if case.study.is_closed:
        raise Refusal("This study has been closed, so there is nothing to skip.")
    _update(assignment, state=Assignment.State.SKIPPED, ended_at=timezone.now())
    audit.record(actor, "assignment.skipped", assignment, study=case.study.pk)
    _follow(actor, case, assignment)
    return True


@transaction.atomic
def take_back(*, actor: User, assignment: Assignment) -> None:
    """Undo a skip."""
    case = _lock(actor, assignment)
    if assignment.state == Assignment.State.SKIPPED:
        if assignment.purpose != Purpose.PRACTICE:
            if not case.study.is_open:
                raise Refusal("This study is not handing out items just now, so the skip stands.")
            caps.require_room(membership(actor, case.study))
        _update(assignment, state=Assignment.State.LAPSED, ended_at=None)
        audit.record(actor, "assignment.taken_back", assignment, study=case.study.pk)
        _follow(actor, case, assignment)


def _follow(actor: User, case: CaseFile, assignment: Assignment) -> None:
    if assignment.purpose == Purpose.PRACTICE:
        practice.conclude(membership(actor, case.study))
    elif not case.item.exercise:
        settling.settle(case.study, [case.item])


def _lock(actor: User, assignment: Assignment) -> CaseFile:
    if assignment.auditor.user_id != actor.pk:
        raise Forbidden("This is someone else's assignment.")
    case = casefile.lock(assignment.item.study, assignment.item_id)
    holds.refuse_if_erased(case.item)
    vars(assignment).update(_progress(assignment.pk)[0])
    return case


@compiled
def _progress(assignment_id: UUID) -> QuerySet[Assignment, Any]:
    return Assignment.objects.filter(pk=assignment_id).values("state", "lease_until", "questions", "draft")


def _keep_draft(assignment: Assignment, draft: Mapping[str, Any], seen: saved.Seen) -> None:
    answers = assignment.item.study.codebook.to_stored(draft.get("answers", {}))
    _update(assignment, draft={**draft, "answers": answers} | ({"version": seen[-1]} if seen else {}))


def _update(assignment: Assignment, **fields: Any) -> None:
    vars(assignment).update(fields)
    writes.update([assignment], list(fields))


def _checked_evidence(assignment: Assignment, evidence: Sequence[int]) -> list[int]:
    if not evidence:
        return []
    messages = assignment.item.conversation.messages
    turns = {index for index, message in enumerate(messages) if message["role"] != "system"}
    if not turns.issuperset(evidence):
        raise Invalid({"evidence": "Each must be the index of a user's or an assistant's message, from 0."})
    return sorted(set(evidence))
