"""The admin's pages on a study's items."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import blinding
from annotation.cases import authorship
from annotation.cases.casefile import CaseFile
from annotation.codebooks.schema import NOT_REACHED
from annotation.consensus.terms import Blind, Finding, Stage
from annotation.conversations import metadata
from annotation.items import downloads, listing, removal
from annotation.models import Intervention, Item, Study
from annotation.models.item import AFTER_SAMPLE
from annotation.panels.queries import membership
from annotation.queue import interventions, stalls
from annotation.redaction.item_ids import listed_id
from annotation.safety import holds
from annotation.screens.votes import Comparison, Vote
from annotation.search import index
from annotation.studies.queries import ITEM_OUTCOMES, STAGE_LABELS, outcome_label
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.roles import Permission

FILES = {
    "labels.csv": (downloads.labels_csv, "text/csv"),
    "labels.jsonl": (downloads.labels_jsonl, "application/jsonl"),
    "votes.csv": (downloads.votes_csv, "text/csv"),
}


@allow(Permission.MANAGE_STUDIES)
def items(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    state, search = request.GET.get("state", ""), request.GET.get("q", "").strip()
    ids = (
        listing.find(request.user, study, state=state, search=search)
        .order_by("id")
        .values_list("id", flat=True)
    )
    listed = Item.objects.select_related("conversation", "removal").order_by("id")
    listed = listed.defer("conversation__messages", "conversation__metadata")
    # A search reads every item, so it runs once, and not again for the count.
    page = pages.paged_by_id(request, list(ids) if search else ids, lambda few: listed.filter(pk__in=few))
    visible = blinding.visible_items(request.user, study, taken_out=True)
    seen = visible.filter(pk__in=[item.pk for item in page]).in_bulk()
    # A reason for taking an item out may speak of its answers.
    blinding.record_reading(
        request.user, [item for item in seen.values() if item.stage == Stage.DONE or item.taken_out]
    )
    snippets = listing.snippets(seen.values(), search)
    has_sample = study.items.after_sample().exists()
    context = {
        "study": study,
        "page": page,
        "rows": [
            (item, listed_id(item), item.pk in seen and _state(study, seen[item.pk]), snippets.get(item.pk))
            for item in page
        ],
        "states": [
            *STAGE_LABELS.items(),
            *((kind, outcome_label(study, kind)) for kind in ITEM_OUTCOMES),
            *(
                (key, label)
                for key, (label, _) in listing.FILTERS.items()
                if has_sample or "sample" not in key
            ),
        ],
        "search": search,
        "not_indexed": index.due(study).count() if search else 0,
        "on_panel": blinding.on_panel(request.user, study),
        "concealed": blinding.conceals_models(request.user, study),
    }
    return render(request, "studies/items.html", context)


@allow(Permission.MANAGE_STUDIES)
def item(request: Request, slug: str, item_id: int) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    item = get_object_or_404(study.items.with_taken_out(), pk=item_id)
    if request.method == "POST":
        interventions.recuse(actor=request.user, study=study, item=item)
        return redirect("item", slug, item_id)
    return _item_page(request, study, item)


@allow(Permission.MANAGE_STUDIES)
@require_POST
def take_out(request: Request, slug: str, item_id: int) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    item = get_object_or_404(study.items.with_taken_out(), pk=item_id)
    reason, stamp = request.POST.get("reason", ""), request.POST.get(shown.FIELD)
    try:
        if "undo" in request.POST:
            removal.put_back(actor=request.user, study=study, item=item)
            messages.success(request, "This item is back in the study.")
        else:
            removal.take_out(actor=request.user, study=study, item=item, reason=reason, stamp=stamp)
    except Forbidden:
        raise
    except Refusal as refusal:
        messages.error(request, refusal.for_a_page)
        return _item_page(request, study, item, reason=reason, refused=True)
    return redirect("item", slug, item_id)


def _item_page(request: Request, study: Study, item: Item, **typed: Any) -> HttpResponse:
    if item.held:
        return redirect("held_item", study.slug, item.handle)
    case = next(
        blinding.read_cases(request.user, study, study.items.filter(pk=item.pk), taken_out=True), None
    )
    if case is None:
        stalling = stalls.would_stall(study, item, membership(request.user, study).auditor_id)
        context = {"study": study, "would_stall": stalling, "concealed": blinding.is_assessed(study)}
        context["role_played"] = bool(authorship.among(study, [item])) and not context["concealed"]
        return render(request, "studies/item_hidden.html", context)
    return render(request, "studies/item.html", {"study": study, **_details(case), **typed})


@allow(Permission.MANAGE_STUDIES)
def download_page(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    included = blinding.visible_items(request.user, study)
    context = {
        "study": study,
        "included": included.count(),
        "unfinished": included.exclude(stage=Stage.DONE).count(),
        "held": included.filter(held=True).count(),
        "hidden": study.items.published().count() - included.count(),
        "concealed": blinding.conceals_models(request.user, study),
    }
    return render(request, "studies/download.html", context)


@allow(Permission.MANAGE_STUDIES)
def download(request: Request, slug: str, name: str) -> HttpResponseBase:
    study = get_object_or_404(Study, slug=slug)
    if name not in FILES:
        raise Http404
    lines, content_type = FILES[name]
    return pages.download(lines(request.user, study), filename=f"{slug}-{name}", content_type=content_type)


def _state(study: Study, item: Item) -> str:
    if item.stage != Stage.DONE and holds.is_erased(item):
        return "Erased before it was finished"
    if item.taken_out:
        return "Taken out"
    if item.stage == Stage.BLIND and item.queue_part == AFTER_SAMPLE and not item.rating_count:
        return "After the sample"
    return outcome_label(study, item.outcome) if item.outcome else STAGE_LABELS[Stage(item.stage)]


def _details(case: CaseFile) -> dict[str, Any]:
    study, comparison = case.study, Comparison(case, named=True)
    cells = case.form.cells

    def label(key: str, finding: Finding) -> str:
        if finding.summary:
            sd = finding.summary["sd"]
            return f"mean {finding.summary['mean']:.2f}, SD {'undefined' if sd is None else f'{sd:.2f}'}"
        return "" if finding.value is None else cells[key].asked.label_of(finding.value)

    def by_voice(votes: list[Vote]) -> list[Vote | None]:
        given = {vote.voice.auditor_id: vote for vote in votes}
        return [given.get(voice.auditor_id) for voice in comparison.voices]

    return {
        "item": case.item,
        "shown": shown.stamp(removal.facts(case.item)),
        "state": _state(study, case.item),
        "metadata": metadata.pairs(case.item.conversation.metadata),
        "interventions": [kind.label for kind in Intervention.Kind if kind in case.interventions],
        "rows": [
            {
                "question": cells[key].asked,
                "label": label(key, finding),
                "state": outcome_label(study, finding.kind or ("not settled" if finding.doubt else "open")),
                "votes": by_voice(comparison.votes(cells[key].asked)),
                "split": finding.blind is Blind.SPLIT,
            }
            for key, finding in case.consensus.cells.items()
            if {*finding.votes.values(), *finding.final_votes.values()} != {NOT_REACHED}
            or finding.value is not None
        ],
        "scores": [(score.label, score.in_words(case.scores[score.key])) for score in study.codebook.scores],
        "voices": comparison.voices,
        "adjudications": case.adjudications,
        "turns": comparison.turns,
    }
