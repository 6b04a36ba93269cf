"""A run's audit: the forms that send and enlarge its sample, its progress, and its figures."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotation import blinding
from clinquorum.core.access import Request, allow, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission
from evaluation.audits import actions, populations, wording
from evaluation.audits.forms import AuditForm as AuditForm
from evaluation.audits.forms import EnlargeForm, PlanForm
from evaluation.clinician_checks import progress
from evaluation.clinician_checks.studies import Setup
from evaluation.clinician_checks.views import filled_in, try_again
from evaluation.models import Audit, Judge, Run
from evaluation.results.audit import queries
from evaluation.runs.queries import run_or_404


@allow(Permission.READ_RUNS)
@follows_work
def audit(request: Request, run_id: int) -> HttpResponse:
    run, posted = run_or_404(request.user, run_id), request.method == "POST"
    if not Judge.objects.filter(run=run).exists():
        raise Http404("This run has no judges.")
    sent = Audit.objects.filter(run=run).first()
    if posted:
        require(request.user, Permission.MANAGE_STUDIES)
    if sent and posted:
        return _sent_already(request) if "size" in request.POST else try_again(request, sent)
    context: dict[str, Any] = {"run": run, "form": None}
    ready = request.user.can(Permission.MANAGE_STUDIES) and run.state == Run.State.FINISHED
    if not sent and (ready or posted):
        try:
            if not filled_in(request):
                actions.check_sendable(request.user, run)
            form = context["form"] = AuditForm(request.POST or None, run)
        except Refusal as refusal:
            if posted or isinstance(refusal, Forbidden):
                raise
            context["obstacle"] = str(refusal)
        else:
            if form.is_valid():
                with refusals_on(form):
                    size = form.cleaned_data["size"]
                    sent = actions.send(actor=request.user, run=run, setup=form.setup(), size=size)
                    return _after_sending(request, sent)
            if Audit.objects.filter(run=run).exists():
                return _sent_already(request)
            context["expected"] = _expected(request, run, form.data or form.initial, form.drawable)
    standing = context["audit"] = queries.standing(request.user, run)
    context["enlargeable"] = ready and standing and standing["state"] in (progress.RATING, progress.FINISHED)
    return render(request, "audits/audit.html", context)


@allow(Permission.MANAGE_STUDIES)
def enlarge(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    sent = actions.sent_of(run) if filled_in(request) else actions.enlargeable(request.user, run)
    form = EnlargeForm(request.POST or None, sent)
    if form.is_valid():
        with refusals_on(form):
            actions.enlarge(actor=request.user, run=run, size=form.cleaned_data["size"])
            return _after_sending(request, sent)
    members = sent.study.members.able().select_related("auditor__user").order_by("id")
    people = (member.auditor.user for member in members)
    context = {
        "run": run,
        "form": form,
        "complete": form.drawable.largest <= sent.size,
        "readers": [person for person in people if person and person.can(Permission.READ_RUNS)],
        "expected": _expected(request, run, form.data or form.initial, form.drawable),
    }
    return render(request, "audits/enlarge.html", context)


@allow(Permission.MANAGE_STUDIES)
def expected(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    return render(request, "audits/expected.html", {"expected": _expected(request, run, request.GET)})


def _expected(
    request: Request, run: Run, given: Any, drawable: populations.Population | None = None
) -> Section:
    """It stands beside a form that is being filled in, so a refusal is only said."""
    plan = PlanForm(given)
    if not plan.is_valid():
        return {"headline": "Give whole numbers, to see the work and the intervals to expect."}
    size, setup = plan.cleaned_data.pop("size"), Setup(**plan.cleaned_data)
    try:
        found = actions.estimate(actor=request.user, run=run, setup=setup, size=size, drawable=drawable)
    except Invalid as invalid:
        labels = {"panel": "The panel: ", "agree": "How many must agree: "}
        return {"headline": " ".join(labels.get(name, "") + why for name, why in invalid.errors.items())}
    except Refusal as refusal:
        return {"headline": str(refusal)}
    return wording.expectation(found)


def _after_sending(request: Request, sent: Audit) -> HttpResponse:
    if blinding.is_assessed(sent.study) and blinding.on_panel(request.user, sent.study):
        messages.info(
            request,
            "The sample is on its way to this study. You are on its panel, so the run is hidden from you "
            "until every item is finished.",
        )
        return redirect("study", sent.study.slug)
    return redirect("run_audit", sent.run_id)


def _sent_already(request: Request) -> HttpResponse:
    messages.error(request, f"{actions.SENT_ALREADY} Nothing more was sent.")
    return redirect(request.path)
