from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import blinding, specialties
from annotation.admission import gate
from annotation.consensus.terms import OutcomeKind, Stage
from annotation.models import Assignment, Purpose, Study
from annotation.panels.queries import shortfall
from annotation.queue import stalls
from annotation.studies import actions, outlook, queries, settings_pages, workload
from annotation.studies.forms import NewStudyForm, StudySettingsForm
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import User
from clinquorum.core.roles import Permission

RARE_KINDS = (OutcomeKind.NOT_REACHED, OutcomeKind.SUMMARISED, OutcomeKind.UNRATED)


@allow(Permission.MANAGE_STUDIES)
def new_study(request: Request) -> HttpResponse:
    form = NewStudyForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect("study", actions.create_study(actor=request.user, **form.settings()).slug)
    return render(request, "studies/new.html", {"form": form})


@allow(Permission.MANAGE_STUDIES)
def study_settings(request: Request, slug: str) -> HttpResponse:
    study, form = settings_pages.edit(
        request, slug, lambda study: StudySettingsForm(request.POST or None, study=study)
    )
    if form.is_valid():
        return redirect("study", slug)
    return render(request, "studies/settings.html", {"study": study, "form": form})


@allow(Permission.READ_REPORTS)
def study(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    counts = queries.item_counts(study)
    on_panel = blinding.on_panel(request.user, study)
    by_question = queries.question_counts(
        study, blinding.reportable_on_panel(request.user) if on_panel else None
    )
    kinds = [
        kind
        for kind in OutcomeKind
        if kind not in RARE_KINDS
        or counts["outcomes"].get(kind)
        or any(question["outcomes"].get(kind) for question in by_question.values())
    ]
    context = {
        "study": study,
        "counts": counts,
        "stages": [(stage, label, counts["stages"][stage]) for stage, label in queries.STAGE_LABELS.items()],
        "outcomes": [
            (kind, queries.outcome_label(study, kind), counts["outcomes"][kind])
            for kind in kinds
            if kind in counts["outcomes"]
        ],
        "columns": [queries.outcome_label(study, kind) for kind in kinds],
        "questions": [
            {
                "label": study.codebook.by_key[key].label,
                "asked": found["asked"],
                "unsettled": found["asked"] - sum(found["outcomes"].values()),
                "by_kind": [found["outcomes"].get(kind, 0) for kind in kinds],
            }
            for key, found in by_question.items()
        ],
        "seats": [specialties.count(number, specialty) for specialty, number in study.specialties.items()],
        "on_panel": on_panel,
        "simulated": study.members.filter(auditor__simulated=True).exists(),
    }
    context["outlook"] = outlook.of([study]).get(study.pk)
    if request.user.can(Permission.MANAGE_STUDIES):
        context["shortfall"] = lacks = shortfall(study)
        auditors = study.members.values("auditor")
        rated = Assignment.objects.filter(auditor__in=auditors, state=Assignment.State.SUBMITTED, study=study)
        begun = rated.exclude(purpose=Purpose.PRACTICE).exists()
        if not (begun or study.is_closed) and (counts["stages"][Stage.BLIND] or not counts["items"]):
            context["checklist"] = _checklist(study, staffed=not lacks)
        # To a rater, the ratings still needed would give away a hidden check, or that an item has split.
        if not (study.is_closed or (on_panel and begun)):
            context["workload"] = workload.ahead_of(study)
        context["shut_out"] = gate.shut_out(study)
        context["stalled"] = sum(map(len, stalls.find(study).values()))
    return render(request, "studies/progress.html", context)


def _checklist(study: Study, *, staffed: bool) -> dict[str, Any]:
    invited = User.objects.filter(auditor__memberships__in=study.members.able())
    joined = [user.has_usable_password() for user in invited]
    return {
        "staffed": staffed,
        "invited": len(joined),
        "joined": sum(joined),
        "all_joined": bool(joined) and all(joined),
    }
