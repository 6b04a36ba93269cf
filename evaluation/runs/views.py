"""The list of runs, planning one, and watching it."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.reporting.wording import counted, listed
from clinquorum.core.roles import Permission
from evaluation import protocols
from evaluation.endpoints import money
from evaluation.endpoints.queries import still_asked
from evaluation.engine import states
from evaluation.judges import progress as judging
from evaluation.models import Endpoint, Run
from evaluation.outcomes import FINAL, MEANINGS, Outcome
from evaluation.protocols.assess.protocol import Assess
from evaluation.runs import actions, deleting, queries, rerun
from evaluation.runs.assess_form import AssessForm
from evaluation.runs.forms import ControlForm, RunForm, unstamped_if_estimating
from evaluation.runs.plan import Plan

HEADINGS = {Outcome.TRUNCATED: "cut off", Outcome.UNPARSED: "unreadable"}


@allow(Permission.READ_RUNS)
def runs(request: Request) -> HttpResponse:
    words, state = request.GET.get("q", ""), request.GET.get("state", "")
    page = pages.paged(
        request, queries.matching(queries.readable_runs(request.user), words=words, state=state)
    )
    context = {"page": page, "rows": queries.with_progress(list(page)), "states": Run.State.choices}
    return render(request, "runs/list.html", context | {"filtered": bool(words or state)})


@allow(Permission.START_RUNS)
def new_run(request: Request) -> HttpResponse:
    if "release" not in request.GET:
        page = pages.paged(request, releases.releases().filter(retraction=None).defer(None))
        rows = [(release, protocols.suited_to(release.header)) for release in page]
        return render(request, "runs/choose.html", {"page": page, "rows": rows})
    release = releases.release_or_404(request.GET["release"])
    access.require_standing(release)
    suited = protocols.suited_to(release.header)
    if name := request.GET.get("protocol"):
        protocol = protocols.named(name)(release.header)
    elif len(suited) == 1:
        protocol = suited[0]
    else:
        return render(request, "runs/choose.html", {"rows": [(release, suited)]})
    given = (unstamped_if_estimating(request), request.user, release, protocol)
    codebook, like = request.GET.get("codebook", ""), request.GET.get("like", "")
    form = AssessForm(*given, codebook) if isinstance(protocol, Assess) else RunForm(*given)
    alike = queries.readable_runs(request.user).filter(release=release, protocol=protocol.name)
    if like.isdecimal() and len(like) < 15 and not form.is_bound and (old := alike.filter(pk=like).first()):
        return planning_page(request, form, like=old, gone=listed(rerun.fill_in(form, old)))
    return planning_page(request, form)


def planning_page(
    request: Request, form: RunForm, narrow: Callable[[Plan], Plan] = lambda plan: plan, **context: Any
) -> HttpResponse:
    """Starts the form's run, or shows the form with its estimate."""
    context |= {"form": form, "release": form.release, "protocol": form.protocol}
    if form.is_valid():
        with refusals_on(form):
            plan = narrow(form.plan())
            if "start" in request.POST and not request.htmx:
                return redirect("run", actions.start(actor=request.user, plan=plan).pk)
            plan.check(request.user)
            context |= {"estimate": plan.estimate(), "plan": plan}
    return render(request, "runs/estimate.html" if request.htmx else "runs/new.html", context)


@allow(Permission.READ_RUNS)
@follows_work
def run(request: Request, run_id: int) -> HttpResponse:
    return _run_page(request, queries.run_or_404(request.user, run_id))


@allow(Permission.START_RUNS)
@require_POST
def control(request: Request, run_id: int) -> HttpResponse:
    run, wanted = queries.run_or_404(request.user, run_id), request.POST.get("do")
    try:
        with transaction.atomic():
            run = states.locked(run)
            # Stopping a run is safe whatever its page showed.
            if wanted == "cancel":
                actions.cancel(actor=request.user, run=run)
                return redirect("run", run.pk)
            form = ControlForm(request.POST, run, _facts(run), with_cap="cost_cap" in request.POST)
            if form.is_valid():
                _do(request, run, wanted, form)
                return redirect("run", run.pk)
    except Forbidden:
        raise
    except Refusal as refusal:
        messages.error(request, refusal.for_a_page)
        return redirect("run", run.pk)
    if run.active and form.non_field_errors():
        messages.error(request, str(form.non_field_errors()[0]).removesuffix(shown.GO_ON))
        return redirect("run", run.pk)
    return _run_page(request, run, form)


@allow(Permission.MANAGE_STUDIES)
@require_POST
def delete(request: Request, run_id: int) -> HttpResponse:
    run = queries.run_or_404(request.user, run_id)
    try:
        deleting.delete(actor=request.user, run=run, stamp=request.POST.get(shown.FIELD))
    except Refusal as refusal:
        messages.error(request, refusal.for_a_page)
        return redirect("run", run_id)
    messages.success(request, f"Run {run_id} is deleted.")
    return redirect("runs")


def _do(request: Request, run: Run, wanted: str | None, form: ControlForm) -> None:
    actor = request.user
    if "cost_cap" in form.fields:
        actions.set_cap(actor=actor, run=run, cost_cap=form.cleaned_data["cost_cap"])
    if wanted in ("resume", "resume_without"):
        actions.resume(actor=actor, run=run, without_removed=wanted == "resume_without")
    elif wanted == "retry":
        messages.info(request, f"Trying {counted(actions.retry(actor=actor, run=run), 'call')} again.")
    elif wanted == "rescore":
        actions.rescore(actor=actor, run=run)


def _facts(run: Run) -> shown.Facts:
    return {
        "State": run.get_state_display(),
        "Failed calls": actions.retriable(run).count(),
        "Removed endpoints that it needs": _removed(run),
    }


def _removed(run: Run) -> str:
    return listed([each.name for each in still_asked(run).filter(removed=True)])


def _run_page(request: Request, run: Run, cap: ControlForm | None = None) -> HttpResponse:
    progress = queries.progress(run)
    done, judges = sum(row.done for row in progress), judging.of_judges(run)
    scored = ["ok", "refused"] if protocols.named(run.protocol).grades_refusals else ["ok"]
    prices = Endpoint.objects.filter(conditions__run=run).values_list("input_price", flat=True)
    context = {
        "run": run,
        "progress": progress,
        "stored": any(row.condition.stored for row in progress),
        "done": done,
        "unanswered": done - sum(row.outcomes[outcome] for row in progress for outcome in scored),
        "meanings": {HEADINGS.get(outcome, outcome.value): MEANINGS[outcome] for outcome in FINAL},
        "judges": judges,
        "patient": queries.patient_progress(run),
        "graded": judging.totals(judges),
        "failures": queries.failures(run),
        "priced": any(price is not None for price in prices),
        "unpriced": None in prices,
    }
    if run.active:
        # Judges make most of a run's calls, and how many is not known until the replies are in.
        left = None if judges else queries.time_left(run, done)
        context |= {
            "waits": queries.waits(run),
            "unattended": queries.unattended(run),
            "minutes_left": left and max(round(left.total_seconds() / 60), 1),
        }
    else:
        retriable = actions.retriable(run).count()
        sends = run.state != Run.State.FINISHED or retriable > 0
        with_cap = sends and bool(prices) and None not in prices and len(money.spent(run)) == 1
        context |= {
            "cautions": queries.cautions(run),
            "retriable": retriable,
            "removed": _removed(run),
            "cap": cap or ControlForm(None, run, _facts(run), with_cap=with_cap),
        }
        if request.user.can(Permission.MANAGE_STUDIES):
            context["deletion"] = {
                "obstacle": deleting.why_it_stays(run),
                "stamp": shown.stamp(deleting.facts(run)),
            }
    return render(request, "runs/run.html", context)
