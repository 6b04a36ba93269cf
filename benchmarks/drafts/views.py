"""The curator's pages on a draft as a whole."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmarks import waiting
from benchmarks.content.versions import next_version
from benchmarks.curation.candidates import ANY_OUTCOME
from benchmarks.curation.cautions import Caution
from benchmarks.curation.mix import label_mix
from benchmarks.curation.selection import DROP, KEEP, Filter
from benchmarks.curation.wording import on_screen
from benchmarks.drafts import actions, forms, preview
from benchmarks.freezing.labelled import facts_of
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.labels.source import HARD
from benchmarks.models import Draft
from benchmarks.releases import queries
from clinquorum.core import shown
from clinquorum.core.access import Request, allow
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission


def opened(request: Request, draft_id: int) -> tuple[Draft, Curation]:
    draft = get_object_or_404(Draft.objects.select_related("job"), pk=draft_id)
    curation = Curation(request.user, Plan.of(draft))
    with one_moment():
        _ = curation.visible, curation.source.withheld
    return draft, curation


@allow(Permission.CURATE_RELEASES)
def new_draft(request: Request) -> HttpResponse:
    form = forms.NewDraftForm(request.POST or None, initial={"studies": request.GET.getlist("study")})
    if form.is_valid():
        with refusals_on(form):
            made = actions.create_draft(actor=request.user, studies=list(form.cleaned_data["studies"]))
            return redirect("release_draft", made.pk)
    return render(request, "releases/drafts/new.html", {"form": form})


@allow(Permission.CURATE_RELEASES)
@require_POST
def new_subset(request: Request, reference: str) -> HttpResponse:
    made = actions.create_draft(actor=request.user, parent=queries.release_or_404(reference))
    return redirect("release_draft", made.pk)


@allow(Permission.CURATE_RELEASES)
def recipe(request: Request, draft_id: int) -> HttpResponse:
    try:
        draft, curation = opened(request, draft_id)
    except Refusal as refusal:
        # Its parent was retracted, or its studies' codebooks have parted. It can still be deleted.
        draft = get_object_or_404(Draft, pk=draft_id)
        context = {"draft": draft, "fault": refusal, "draft_stamp": shown.stamp(preview.of_draft(draft))}
        return render(request, "releases/drafts/unusable.html", context, status=409)
    form = forms.RecipeForm(request.POST or None, curation)
    if form.is_valid():
        with refusals_on(form):
            actions.change_recipe(actor=request.user, draft=draft, **form.settings())
            return redirect("release_draft_freeze" if "go_on" in request.POST else "release_draft", draft_id)
    return _recipe_page(request, draft, curation, form, forms.FilterForm(None, curation))


@allow(Permission.CURATE_RELEASES)
@require_POST
def splits(request: Request, draft_id: int) -> HttpResponse:
    draft, way = get_object_or_404(Draft, pk=draft_id), request.POST.get("splits")
    if way not in (KEEP, DROP):
        raise Refusal("Choose whether to keep or to drop the unsettled splits.")
    actions.choose_splits(actor=request.user, draft=draft, way=way, stamp=request.POST.get(shown.FIELD, ""))
    return redirect("release_draft", draft_id)


@allow(Permission.CURATE_RELEASES)
def filters(request: Request, draft_id: int) -> HttpResponse:
    draft, curation = opened(request, draft_id)
    given = request.POST or request.GET
    form = forms.FilterForm(request.POST or None, curation, given.get("facet", ""))
    if request.htmx:
        return render(request, "releases/drafts/filter_values.html", {"filter_form": form})
    if "remove" in request.POST:
        actions.remove_filter(actor=request.user, draft=draft, fingerprint=request.POST["remove"])
    elif "hard" in request.POST:
        actions.add_filter(actor=request.user, draft=draft, rule=Filter(ANY_OUTCOME, HARD))
    else:
        if form.is_valid():
            with refusals_on(form):
                actions.add_filter(actor=request.user, draft=draft, rule=form.rule())
        if form.errors:
            return _recipe_page(request, draft, curation, forms.RecipeForm(None, curation), form)
    return redirect("release_draft", draft_id)


@allow(Permission.CURATE_RELEASES)
def freeze(request: Request, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(Draft.objects.select_related("job"), pk=draft_id)
    used = [release.version for release in queries.versions_of(draft.name)]
    stopped = draft.job.arguments["version"] if draft.job and draft.job.error else None
    version = stopped if stopped and stopped not in used else next_version(used)
    initial = {"name": draft.name, "version": version, "with_metadata": draft.with_metadata}
    form = forms.FreezeForm(request.POST or None, initial=initial | draft.credits)
    if form.is_valid():
        with refusals_on(form):
            actions.start_freeze(
                actor=request.user, draft=draft, stamp=request.POST.get(shown.FIELD, ""), **form.arguments()
            )
            return redirect("release_freezing", draft.job_id)
    # The name decides which earlier versions count, so after a refusal the page is of the one that was typed.
    name = getattr(form, "cleaned_data", {}).get("name", draft.name)
    with one_moment():
        curation = Curation(request.user, replace(Plan.of(draft), name=name))
        context = {"draft": draft, "form": form, "flags": len(curation.flags)}
        context |= _summary(curation, curation.rater_cautions())
        context["real"] = any(c.study in curation.real_studies for c in curation.selection.items)
        context["stamp"] = shown.stamp(facts_of(curation))
    return render(request, "releases/drafts/freeze.html", context)


@allow(Permission.CURATE_RELEASES)
@follows_work
def freezing(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=actions.JOB)
    if not job.finished:
        return waiting.page(request, job, f"Freezing {job.arguments['name']}@{job.arguments['version']}")
    if job.error:
        return redirect("release_draft_freeze", job.arguments["draft"])
    return redirect("release", job.result["release"])


@allow(Permission.CURATE_RELEASES)
@require_POST
def delete(request: Request, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(Draft, pk=draft_id)
    actions.delete_draft(actor=request.user, draft=draft, stamp=request.POST.get(shown.FIELD, ""))
    messages.success(request, "The draft is deleted. Releases that were frozen from it stand.")
    return redirect("releases")


def _recipe_page(
    request: Request, draft: Draft, curation: Curation, form: forms.RecipeForm, filter_form: forms.FilterForm
) -> HttpResponse:
    plan, selection, source = curation.plan, curation.selection, curation.source
    sets = {"Available": source.candidates, "Chosen": selection.items}
    if selection.private:
        sets["Private"] = [candidate for candidate in selection.items if candidate.key in selection.private]
    mixes, lead = label_mix(source.codebook, list(sets.values())), 2 if source.codebook.level else 1
    context = _summary(curation) | {"draft": draft, "form": form, "filter_form": filter_form}
    context |= {"sets": _sized(sets), "lead_mixes": mixes[:lead], "other_mixes": mixes[lead:]}
    context["draft_stamp"] = shown.stamp(preview.of_draft(draft))
    context["splits_stamp"] = shown.stamp(preview.of_splits(draft))
    context["can_split"] = bool(source.codebook.voted_keys)
    if selection.pending:
        # Splits stay in until the curator drops them, so the selection is one of the two ways already.
        dropped = plan.recipe.splits == DROP
        other = curation.select(replace(plan.recipe, splits=KEEP if dropped else DROP))
        kept, without = (other, selection) if dropped else (selection, other)
        either = {"If kept": kept.items, "If dropped": without.items}
        mixes = label_mix(source.codebook, list(either.values()))
        context |= {"ways": _sized(either), "lead_ways": mixes[:lead], "other_ways": mixes[lead:]}
    return render(request, "releases/drafts/recipe.html", context)


def _sized(sets: dict[str, Any]) -> list[tuple[str, int]]:
    return [(name, len(items)) for name, items in sets.items()]


def _summary(curation: Curation, more: Sequence[Caution] = ()) -> dict[str, Any]:
    selection, codebook = curation.selection, curation.source.codebook
    return {
        "plan": curation.plan,
        "selection": selection,
        "flow": [(on_screen(step.reason, codebook), step) for step in selection.flow],
        "rules": [(on_screen(str(rule), codebook), rule) for rule in curation.plan.recipe.filters],
        "undecided": selection.pending and not curation.plan.recipe.splits,
        "hidden": len(curation.source.candidates) - len(curation.visible),
        "cautions": [
            (caution.message, [c for c in caution.items if c.key in curation.visible])
            for caution in (*curation.cautions(), *more)
        ],
    }
