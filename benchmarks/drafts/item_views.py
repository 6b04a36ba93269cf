"""The curator's pages on a draft's items, one by one."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotation.consensus.rationale_rule import rationale_question
from annotation.privacy.scan import CAVEAT
from benchmarks.content.items import Split
from benchmarks.curation.candidates import Candidate
from benchmarks.curation.mix import label_mix
from benchmarks.curation.wording import on_screen
from benchmarks.drafts import actions, forms, preview
from benchmarks.drafts.views import opened
from benchmarks.freezing.plan import Curation
from benchmarks.releases import access, display
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission

SHOWN = {
    "chosen": "Chosen",
    "private": "Private",
    "out": "Left out",
    "hand": "Included, excluded or moved by hand",
    "warned": "Named in a warning",
}


@allow(Permission.CURATE_RELEASES)
def items(request: Request, draft_id: int) -> HttpResponse:
    draft, curation = opened(request, draft_id)
    form = forms.ChoiceForm(request.POST or None, curation)
    if form.is_valid():
        with refusals_on(form):
            given, stamp = dict(form.cleaned_data), request.POST.get(shown.FIELD, "")
            if side := given.pop("side"):
                to = None if side == "drawn" else Split(side)
                changed = actions.move(
                    actor=request.user, draft=draft, keys=given["keys"], side=to, stamp=stamp
                )
            else:
                changed = actions.choose(actor=request.user, draft=draft, stamp=stamp, **given)
            _say(request, changed, f"Saved for {counted(changed, 'item')}.")
            return redirect(request.get_full_path())
    page = pages.paged(request, found(curation, request.GET.get("show", ""), request.GET.get("q", "")))
    context = {
        "draft": draft,
        "form": form,
        "page": page,
        "rows": _rows(request, curation, list(page)),
        "shown": SHOWN,
        "ticked": form["keys"].value() or [],
        "stamp": shown.stamp(preview.of_choices(draft)),
        "chosen": len(curation.selection.items),
        "mix": next(iter(label_mix(curation.source.codebook, [curation.selection.items])), None),
        "hidden": len(curation.source.candidates) - len(curation.visible),
    }
    return render(request, "releases/drafts/items.html", context)


@allow(Permission.CURATE_RELEASES)
def rationales(request: Request, draft_id: int) -> HttpResponse:
    draft, curation = opened(request, draft_id)
    flags = curation.all_flags
    if "drop_flagged" in request.POST:
        if flags:
            shown.require(request.POST.get(shown.FIELD), preview.of_flags(curation))
        changed = actions.replace_rationales(actor=request.user, draft=draft, keys=list(flags), rationale="")
        _say(request, changed, f"The rationales of {counted(changed, 'item')} will be left out.")
        return redirect("release_draft_rationales", draft_id)
    chosen = [candidate for candidate in curation.selection.items if candidate.key in curation.visible]
    page = pages.paged(request, sorted(chosen, key=lambda candidate: candidate.key not in flags))
    context = {
        "draft": draft,
        "page": page,
        "rows": [row | {"flag": flags.get(row["key"])} for row in _rows(request, curation, list(page))],
        "flags": len(flags),
        "hidden_flags": len(flags.keys() - curation.visible.keys()),
        "caveat": CAVEAT,
        "blocking": bool(curation.flags),
        "stamp": shown.stamp(preview.of_flags(curation)),
    }
    return render(request, "releases/drafts/rationales.html", context)


@allow(Permission.CURATE_RELEASES)
def item(request: Request, draft_id: int, key: int) -> HttpResponse:
    draft, curation = opened(request, draft_id)
    if key not in curation.visible:
        raise Http404("This item is not in the draft, or is hidden from you.")
    [row] = _rows(request, curation, [curation.visible[key]])
    form = forms.RationaleForm(request.POST or None, initial={"rationale": row["rationale"]})
    if fingerprint := request.POST.get("clear"):
        _say(
            request,
            actions.clear_flag(actor=request.user, draft=draft, key=key, fingerprint=fingerprint),
            "Saved.",
        )
        return redirect("release_draft_item", draft_id, key)
    if form.is_valid():
        with refusals_on(form):
            own = None if "restore" in request.POST else form.cleaned_data["rationale"]
            changed = actions.replace_rationales(actor=request.user, draft=draft, keys=[key], rationale=own)
            _say(request, changed, "Saved.")
            return redirect("release_draft_item", draft_id, key)
    flag = curation.flag(curation.visible[key], row["item"])
    context = {
        "draft": draft,
        "form": form,
        "row": row,
        "flag": flag,
        "cleared": flag and curation.plan.cleared.get(key) == flag.fingerprint,
        "replaced": key in curation.plan.rationales,
        "has_rationale": rationale_question(curation.source.codebook) is not None,
        **display.details(curation.source.codebook, row["item"]),
    }
    return render(request, "releases/drafts/item.html", context)


def _say(request: Request, changed: int, success: str) -> None:
    if changed:
        messages.success(request, success)
    else:
        messages.info(request, "That was so already, and nothing was changed.")


def found(curation: Curation, show: str, words: str) -> list[Candidate]:
    selection, recipe = curation.selection, curation.plan.recipe
    matching = list(curation.visible.values())
    if show in SHOWN:
        keys = {
            "chosen": lambda: {candidate.key for candidate in selection.items},
            "private": lambda: selection.private,
            "out": lambda: set(selection.left_out),
            "hand": lambda: {*recipe.included, *recipe.excluded, *recipe.moved},
            "warned": lambda: {
                c.key for caution in curation.cautions() + curation.rater_cautions() for c in caution.items
            },
        }[show]()
        matching = [candidate for candidate in matching if candidate.key in keys]
    if words := words.strip():
        saying = curation.containing(words)
        matching = [c for c in matching if c.key in saying or words.casefold() in c.id.casefold()]
    return matching


def _rows(request: Request, curation: Curation, candidates: Sequence[Candidate]) -> list[dict[str, Any]]:
    source, selection, included = curation.source, curation.selection, curation.plan.recipe.included
    study_items = source.study_items()
    access.record_reading(request.user, [study_items[candidate.key] for candidate in candidates])
    return [
        display.summary(source.codebook, item)
        | {
            "key": candidate.key,
            "study": candidate.study,
            "item": item,
            "left_out": on_screen(selection.left_out.get(candidate.key, ""), curation.source.codebook),
            "split": selection.split_of(candidate),
            "included": included.get(candidate.key),
            "moved": candidate.key in curation.plan.recipe.moved,
            "fixed": candidate.key in selection.fixed,
        }
        for candidate, item in curation.opened(candidates)
    ]
