"""The clinician's rating screen, and the list of what they have rated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from annotation import blinding
from annotation.admission import gate
from annotation.admission.guiding import leads_to_onboarding
from annotation.cases import asking, stopping
from annotation.cases.casefile import QuestionsChanged
from annotation.codebooks import validation
from annotation.models import Assignment, Item, Purpose, Rating, Study
from annotation.panels.queries import membership, membership_or_404
from annotation.queue import caps, leases, overview
from annotation.ratings import actions, queries, saved
from annotation.safety import alerts
from annotation.screens import fields, passages, turns
from annotation.screens.layout import Layout, about_item
from annotation.screens.responses import after_saving, again, leave, screen
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.pages import paged_by_id
from clinquorum.core.roles import Permission

SEAT_GONE = "This item no longer needs your rating. Your draft is kept, but a rating would not be counted."
HELD = "That item has been taken out of the queue, so it cannot be opened. Answers that you gave are kept."
NOT_READY = "Your rating is not saved yet, because this comes first. Your answers are kept as a draft."
NOTICES = {
    "stored": "Last rating saved.",
    "corrected": "Correction saved.",
    "repeat": "That rating was already saved, just as it is.",
}
ENDED: dict[str, str] = {
    Assignment.State.SUBMITTED: "You have already rated this item, and that rating is saved.",
    Assignment.State.SKIPPED: "You have already skipped this item.",
}
# The foot of the screen has room for a few short differences between two drafts.
FOOT_LINES, FOOT_LINE_LENGTH = 3, 160
WHERE_URGENT = "Where did it become urgent? If you can, mark that turn as evidence."


@allow(Permission.RATE)
@leads_to_onboarding
def rate(request: Request, slug: str) -> HttpResponse:
    study = membership_or_404(request.user, slug).study
    assignment = leases.next_assignment(actor=request.user, study=study, informed=True)
    return (
        redirect("assignment", assignment.pk)
        if assignment
        else nothing_to_do(request, study, queue_empty=True)
    )


@allow(Permission.RATE)
@leads_to_onboarding
def assignment(request: Request, assignment_id: UUID) -> HttpResponse:
    assignment = queries.assignment_or_404(request.user, assignment_id)
    if request.method == "POST":
        return _submit(request, assignment)
    gate.require_for(request.user, assignment)
    if assignment.item.held:
        messages.info(request, HELD)
        return redirect("history", assignment.item.study.slug)
    if assignment.state == Assignment.State.SKIPPED:
        messages.info(request, "You skipped that item. You can take it back here.")
        return redirect("history", assignment.item.study.slug)
    if assignment.state != Assignment.State.SUBMITTED and assignment.purpose != Purpose.PRACTICE:
        caps.require_room(membership(request.user, assignment.item.study))
    seated = actions.keep_seat(actor=request.user, assignment=assignment)
    return screen(request, "screens/rate.html", {**_saved(assignment), "seat_gone": not seated})


@allow(Permission.RATE)
@require_POST
def draft(request: Request, assignment_id: UUID) -> HttpResponse:
    assignment = queries.assignment_or_404(request.user, assignment_id)
    typed, seen, renewing = _typed(request, assignment), _seen(request), "renew" in request.POST
    seated = actions.keep_seat(
        actor=request.user,
        assignment=assignment,
        draft=None if renewing else typed,
        seen=seen,
        renewing=renewing,
    )
    if assignment.state in ENDED:
        return JsonResponse({"kept": False, "warning": ENDED[assignment.state], "ended": True})
    receipt: dict[str, Any] = {"kept": not renewing, "warning": "" if seated else SEAT_GONE}
    if why := stopping.why(assignment.item.study, assignment.item):
        receipt["warning"] = f"{why}. Your draft is kept, but a rating would not be counted."
    if unseen := saved.unseen_draft(assignment, seen, typed):
        lines = [Truncator(line).chars(FOOT_LINE_LENGTH) for line in unseen.differences]
        if len(lines) > FOOT_LINES:
            lines[FOOT_LINES - 1 :] = [f"And {len(lines) - FOOT_LINES + 1} more differences."]
        receipt |= {"kept": False, "other": {"version": unseen.version, "lines": [unseen.lead, *lines]}}
    return JsonResponse(receipt)


@allow(Permission.RATE)
@require_POST
@leads_to_onboarding
def skip(request: Request, assignment_id: UUID) -> HttpResponse:
    assignment = queries.assignment_or_404(request.user, assignment_id)
    if "undo" in request.POST:
        actions.take_back(actor=request.user, assignment=assignment)
        return redirect("assignment", assignment.pk)
    skipped = actions.skip(actor=request.user, assignment=assignment)
    return _next(request, assignment, "Last item skipped." if skipped else "That item was already skipped.")


@allow(Permission.RATE)
@leads_to_onboarding
def history(request: Request, slug: str) -> HttpResponse:
    member = membership_or_404(request.user, slug)
    gate.require(member)
    found = queries.history(member, request.GET.get("q", ""))
    page = paged_by_id(request, found, lambda ids: queries.listed(member, ids))
    return render(request, "screens/history.html", {"study": member.study, "page": page})


def nothing_to_do(
    request: Request, study: Study, *, queue_empty: bool = False, **context: Any
) -> HttpResponse:
    """The page for an empty queue. Seats that look open from the overview may all be under lease."""
    work = overview.work_in(membership(request.user, study))
    work = replace(work, to_rate=work.to_rate and not queue_empty)
    return screen(request, "screens/nothing_to_do.html", {"study": study, "work": work, **context})


def _submit(request: Request, assignment: Assignment) -> HttpResponse:
    typed, seen, queried = _typed(request, assignment), _seen(request), request.POST.getlist("queried")
    try:
        gate.require_for(request.user, assignment)
        given = {**typed, "answers": _on_path(assignment, typed["answers"])}
        doubts = _queries(assignment, **given)
        if set(doubts) <= set(queried):
            stored = actions.submit(
                actor=request.user, assignment=assignment, channel=Rating.Channel.BROWSER, seen=seen, **given
            )
            return _next(request, assignment, NOTICES[stored] + alerts.notice(request.user, assignment.item))
        # A fault comes before a query.
        actions.cleaned(assignment, given["answers"])
        problem: dict[str, Any] = {"queries": doubts, "queried": doubts}
    except gate.NotReady:
        actions.keep_seat(actor=request.user, assignment=assignment, draft=typed, seen=seen)
        messages.info(request, NOT_READY)
        raise
    except QuestionsChanged:
        # Read again, since they may have changed during this request.
        assignment = queries.assignment_or_404(request.user, assignment.pk)
        actions.keep_seat(
            actor=request.user, assignment=assignment, draft=_typed(request, assignment), seen=seen
        )
        messages.info(request, NOT_READY)
        raise gate.Uninformed(assignment.item.study) from None
    except Invalid as invalid:
        problem = {"errors": invalid.errors, "refusal": invalid.errors.get("evidence")}
    except actions.SeatTaken:
        problem = {"seat_gone": True}
    except saved.Unseen as unseen:
        problem = {"unseen": unseen, "replaces": unseen.version}
    except Refusal as refusal:
        problem = {"refusal": str(refusal)}
    context = _context(assignment, **typed, errors=problem.get("errors", {}))
    # What they have been asked once goes back with the form, so that it is not asked again.
    context |= {"queried": queried, "replaces": request.POST.get("replaces"), "seen": " ".join(seen or ())}
    return again(request, "screens/rate.html", "screens/rate_answers.html", {**context, **problem})


def _queries(assignment: Assignment, answers: Mapping[str, Any], evidence: list[int]) -> list[str]:
    """What to ask before storing these answers. Submitting again answers it."""
    study, roles = assignment.item.study, assignment.item.speakers
    level = study.codebook.level
    unplaced = level is not None and answers.get(level.key) in level.urgent and not evidence
    return validation.queries(study.codebook, answers, roles) + ([WHERE_URGENT] if unplaced else [])


def _next(request: Request, done: Assignment, notice: str) -> HttpResponse:
    study = done.item.study
    if done.purpose == Purpose.PRACTICE:
        return leave(request, reverse("feedback", args=[done.pk]), saved=True)
    try:
        following = leases.next_assignment(actor=request.user, study=study, informed=True)
    except gate.NotReady as refusal:
        messages.success(request, notice)
        return leave(request, refusal.url, saved=True)
    last = {"notice": notice, "previous": done}
    if following is None:
        url = reverse("rate", args=[study.slug])
        return after_saving(request, url, lambda: nothing_to_do(request, study, queue_empty=True, **last))
    url = reverse("assignment", args=[following.pk])
    return after_saving(
        request, url, lambda: screen(request, "screens/rate.html", {**_saved(following), **last})
    )


def _typed(request: Request, assignment: Assignment) -> dict[str, Any]:
    """With the answers on closed branches, which a draft keeps."""
    answers = fields.answers_in(request.POST, asking.questions_of(assignment), assignment.item.speakers)
    return {"answers": answers, "evidence": fields.evidence_in(request.POST)}


def _on_path(assignment: Assignment, answers: dict[str, Any]) -> dict[str, Any]:
    item = assignment.item
    if item.study.codebook.is_flat:
        return answers
    return item.questionnaire(item.study).on_path(actions.standing(assignment) | answers)


def _seen(request: Request) -> saved.Seen:
    """The versions that the page has held, and one that its user has been warned of replacing."""
    if "seen" not in request.POST:
        return None
    return re.findall(r"\w{1,32}", f"{request.POST.get('replaces', '')} {request.POST['seen']}", re.ASCII)


def _saved(assignment: Assignment) -> dict[str, Any]:
    """The screen with their draft in it, or else their rating if they have made one."""
    kept, submitted = saved.draft(assignment), assignment.state == Assignment.State.SUBMITTED
    if (submitted or (assignment.returning and not assignment.draft)) and (
        rating := blinding.own_rating(assignment)
    ):
        kept = saved.rating(assignment, rating)
    return {**_context(assignment, kept.answers, kept.evidence, {}), "seen": kept.version}


def _turns(item: Item, evidence: Sequence[int]) -> list[turns.Turn]:
    if not item.study.codebook.passage_questions:
        return turns.turns(queries.messages_of(item), marked=evidence)
    return turns.turns(item.conversation.messages, marked=evidence, body=passages.markable(item.conversation))


def _context(
    assignment: Assignment, answers: Mapping[str, Any], evidence: Sequence[int], errors: Mapping[str, str]
) -> dict[str, Any]:
    item, study = assignment.item, assignment.item.study
    correcting = assignment.state == Assignment.State.SUBMITTED
    practising = assignment.purpose == Purpose.PRACTICE
    questions = asking.questions_of(assignment)
    locked = actions.why_locked(assignment) if correcting else ""
    form, about, standing = item.questionnaire(study), about_item(study, item), actions.standing(assignment)
    return {
        **about,
        "study": study,
        "heading": "Practice" if practising else "Your rating" if correcting else "Rate",
        "practising": practising,
        "url": reverse("assignment", args=[assignment.pk]),
        "assignment_id": assignment.pk,
        "can_mark": True,
        # Called by the template, and only when it draws the conversation.
        "turns": lambda: [] if item.held else _turns(item, evidence),
        "questions": questions,
        "layout": Layout(form, questions, answers, errors, about["own_guidance"], standing),
        # All that a blank form and its guidance depend on, so that each is drawn once.
        "form_key": (
            *(study.codebook_version.identity, study.policy, form.roles, about["own_guidance"]),
            [question.key for question in questions],
        ),
        "blank": not (answers or errors or standing),
        "returning": assignment.returning,
        "correcting": correcting,
        "locked": locked,
        "stopped": stopping.why(study, item),
    }
