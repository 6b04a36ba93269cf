"""The form that starts a trial, and its result."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from clinquorum.core.access import Request, allow
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from evaluation.judges import progress
from evaluation.results.audit import tuning
from evaluation.runs.forms import unstamped_if_estimating
from evaluation.runs.queries import run_or_404
from evaluation.trials import actions, queries
from evaluation.trials.forms import TrialForm


@allow(Permission.START_RUNS)
def new(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    form = TrialForm(unstamped_if_estimating(request), request.user, run)
    context: dict[str, Any] = {"run": run, "form": form, "first": tuning.prompt_of(run)}
    if form.is_valid():
        with refusals_on(form):
            plan = form.plan()
            if "start" in request.POST and not request.htmx:
                return redirect("trial", actions.start(plan).pk)
            estimate = plan.estimate()
            short = plan.cost_cap is not None and plan.cost_cap < (estimate.likely_cost or 0)
            context |= {"estimate": estimate, "short": short}
    if request.htmx:
        # Without the run, whose cost so far is no part of this.
        return render(request, "judges/estimate.html", context | {"run": None})
    return render(request, "trials/new.html", context)


@allow(Permission.READ_RUNS)
@follows_work
def trial(request: Request, run_id: int) -> HttpResponse:
    found = queries.trial_or_404(request.user, run_id)
    context = {"run": found.run, "trial": queries.in_full(request.user, found)}
    return render(request, "trials/trial.html", context | {"progress": progress.in_words(found.run)})
