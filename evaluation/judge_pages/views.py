"""The judge report, the list of verdicts, and changing a run's panel."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from benchmarks.releases import access
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from evaluation.engine import states
from evaluation.judge_pages.forms import AddJudgesForm
from evaluation.judges import seating
from evaluation.reports import judge_findings, verdict_list
from evaluation.reports.report import report_for
from evaluation.results.verdicts import panel_of
from evaluation.runs import actions
from evaluation.runs.forms import unstamped_if_estimating
from evaluation.runs.plan import estimate_adding
from evaluation.runs.queries import run_or_404

MOST_DISPUTED = 3


@allow(Permission.READ_RUNS)
def report(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    if run.active:
        return redirect("run", run.pk)
    found = report_for(request.user, run)
    context = {"run": run, "report": found, "finding": found["panel"] and judge_findings.of_panel(found)}
    if found["panel"] and len(judges := panel_of(run)) > 1 and not run.release.retracted:
        context |= {"judges": judges, "rows": verdict_list.gravest_disputes(request.user, run, MOST_DISPUTED)}
    return render(request, "judges/report.html", context)


@allow(Permission.READ_RUNS)
def verdicts(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    show, of, search = (request.GET.get(key, "") for key in ("show", "of", "q"))
    page = pages.paged(request, verdict_list.keys(request.user, run, show=show, of=of, search=search))
    context = {
        "run": run,
        "page": page,
        "rows": verdict_list.read(request.user, run, page),
        "judges": panel_of(run),
        "shown": verdict_list.SHOWN,
        "conditions": {str(c.pk): f"{c.model}: {c.setting}" for c in run.conditions.all()},
        "withheld": access.count_hidden(request.user, run.items()),
    }
    return render(request, "judges/forms.html" if run.options else "judges/verdicts.html", context)


@allow(Permission.START_RUNS)
def add(request: Request, run_id: int) -> HttpResponse:
    actor, run = request.user, run_or_404(request.user, run_id)
    form = AddJudgesForm(unstamped_if_estimating(request), run)
    context: dict[str, Any] = {"run": run, "form": form, "judges": panel_of(run)}
    context["panel_shown"] = shown.stamp(seating.facts(run))
    if form.is_valid():
        with refusals_on(form):
            cap = form.cleaned_data["cost_cap"]
            if "start" in request.POST and not request.htmx:
                with transaction.atomic():
                    actions.set_cap(actor=actor, run=run, cost_cap=cap)
                    actions.add_judges(actor=actor, run=run, judges=form.chosen())
                return redirect("run", run.pk)
            estimate = estimate_adding(run, form.chosen(), cap)
            short = cap is not None and cap < run.spent + (estimate.likely_cost or 0)
            context |= {"estimate": estimate, "short": short}
    return render(request, "judges/estimate.html" if request.htmx else "judges/add.html", context)


@allow(Permission.START_RUNS)
@require_POST
def withdraw(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    try:
        with transaction.atomic():
            shown.require(request.POST.get(shown.FIELD), seating.facts(states.locked(run)))
            actions.withdraw_judge(actor=request.user, run=run, name=request.POST.get("judge", ""))
    except Forbidden:
        raise
    except Refusal as refusal:
        messages.error(request, refusal.for_a_page)
    return redirect("run", run.pk)
