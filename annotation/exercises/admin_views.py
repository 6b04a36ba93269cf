"""The admin's pages on practice and reference items."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation import blinding
from annotation.cases import rationales
from annotation.exercises import keys
from annotation.models import AnswerKey, Item, Study
from annotation.screens import fields, turns
from annotation.screens.layout import Layout, about_item
from annotation.screens.responses import again, leave, screen
from clinquorum.core import shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.pages import paged
from clinquorum.core.roles import Permission


@allow(Permission.MANAGE_STUDIES)
def exercises(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if "reveal" in request.POST:
        try:
            keys.reveal_all(actor=request.user, study=study, stamp=request.POST.get(shown.FIELD))
        except shown.Changed as changed:
            messages.warning(request, changed.for_a_page)
        return redirect("exercises", slug)
    visible = keys.visible_exercises(request.user, study)
    page = paged(request, _listed(visible.select_related("answer_key")).order_by("exercise", "id"))
    keys.record_seen(request.user, list(page))
    hidden = keys.hidden_facts(request.user, study)
    context = {
        "study": study,
        "page": page,
        "rows": [
            (item, keys.is_whole(study, item), "" if item.held else shown.stamp(keys.facts(study, item)))
            for item in page
        ],
        "hidden": hidden[keys.HIDDEN],
        "shown": shown.stamp(hidden),
        "counts": keys.counts(study),
    }
    return render(request, "exercises/list.html", context)


@allow(Permission.MANAGE_STUDIES)
def choose(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    search = request.GET.get("q", "")
    found = keys.candidates(request.user, study)
    found = found.filter(Q(external_id__icontains=search) | Q(conversation__opening__icontains=search))
    context = {
        "study": study,
        "page": paged(request, _listed(found).order_by("id")),
        "on_panel": blinding.on_panel(request.user, study),
    }
    return render(request, "exercises/choose.html", context)


@allow(Permission.MANAGE_STUDIES)
def answer_key(request: Request, slug: str, item_id: int) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    item = keys.visible_exercises(request.user, study).filter(pk=item_id).first()
    item = item or get_object_or_404(blinding.visible_items(request.user, study), pk=item_id)
    stamp = request.POST.get(shown.FIELD)
    if "remove" in request.POST:
        try:
            if keys.remove_key(actor=request.user, study=study, item=item, stamp=stamp):
                messages.success(request, f"{item.external_id} is an ordinary item again.")
            else:
                messages.info(request, f"{item.external_id} was already an ordinary item.")
        except shown.Changed as changed:
            messages.warning(request, changed.for_a_page)
        return redirect("exercises", slug)
    if item.held:
        raise Refusal("This item is being held back, so its reference answers cannot be opened.")
    if request.method != "POST":
        return screen(
            request, "exercises/key.html", _context(request, study, item, **_stored(request, study, item))
        )
    typed: dict[str, Any] = {
        "kind": request.POST.get("kind", ""),
        "answers": fields.answers_in(request.POST, keys.questions(study, item), item.speakers),
        "feedback": request.POST.get("feedback", ""),
    }
    given: dict[str, Any] = typed | {"answers": item.questionnaire(study).on_path(typed["answers"])}
    try:
        changed_key = keys.set_key(actor=request.user, study=study, item=item, stamp=stamp, **given)
    except Refusal as refusal:
        errors = refusal.errors if isinstance(refusal, Invalid) else {}
        context = _context(request, study, item, **typed, errors=errors)
        context["refusal"] = "" if errors else str(refusal)
        if not isinstance(refusal, shown.Changed):
            # They have not been told yet of any change.
            context["shown"] = stamp or ""
        return again(request, "exercises/key.html", "exercises/key_answers.html", context)
    if changed_key:
        messages.success(
            request, f"{item.external_id} is a {typed['kind']} item, with its reference answers saved."
        )
    else:
        messages.info(request, f"{item.external_id} already had these answers, so nothing was changed.")
    return leave(request, reverse("exercises", args=[slug]), saved=True)


def _listed(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.select_related("conversation").defer("conversation__messages", "conversation__metadata")


def _stored(request: Request, study: Study, item: Item) -> dict[str, Any]:
    """Its key, or else what the panel settled, to start from."""
    if key := AnswerKey.objects.filter(item=item).first():
        keys.record_seen(request.user, [item])
        answers = study.codebook.from_stored(key.answers)
        return {"kind": item.exercise, "answers": answers, "feedback": key.feedback, "errors": {}}
    case = next(blinding.read_cases(request.user, study, study.items.filter(pk=item.pk)))
    feedback = "\n".join(rationales.of_case(case).values())
    return {"kind": "", "answers": case.consensus.labels, "feedback": feedback, "errors": {}}


def _context(
    request: Request,
    study: Study,
    item: Item,
    *,
    kind: str,
    answers: Mapping[str, Any],
    feedback: str,
    errors: Mapping[str, str],
) -> dict[str, Any]:
    asked, about = keys.questions(study, item), about_item(study, item)
    return {
        **about,
        "study": study,
        "item": item,
        "heading": f"Reference answers for {item.external_id}",
        "url": request.path,
        "turns": turns.turns(item.conversation.messages),
        "questions": asked,
        "layout": Layout(item.questionnaire(study), asked, answers, errors, about["own_guidance"]),
        "kind": kind,
        "feedback": feedback,
        "shown": shown.stamp(keys.facts(study, item)),
        "errors": errors,
        "kind_error": errors.get("(kind)"),
        "feedback_error": errors.get("(feedback)"),
    }
