"""What people do to runs. With `foreground`, the caller goes on to `foreground.send_and_score`."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from benchmarks.releases import access
from clinquorum import __version__
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission
from evaluation import protocols
from evaluation.endpoints import money
from evaluation.endpoints.queries import still_asked
from evaluation.engine import dialogues, judging, policies, states
from evaluation.engine.questions import replies_to_grade
from evaluation.judges import seating
from evaluation.models import Call, Condition, Endpoint, Judge, Patient, Run
from evaluation.outcomes import Outcome
from evaluation.results import keeping
from evaluation.runs.plan import Plan, check_cap

REMOVED = "Its endpoint was removed before the run had finished."


def start(*, actor: Actor, plan: Plan, foreground: bool = False) -> Run:
    """The plan's endpoints may be unsaved ones, from a run's file."""
    plan.check(actor)
    with transaction.atomic():
        run = Run.objects.create(
            release=plan.release,
            protocol=plan.protocol,
            options=plan.options,
            split=plan.split,
            recovers=plan.recovers,
            repeats=plan.repeats,
            concurrency=plan.concurrency,
            cost_cap=plan.cost_cap,
            planned_calls=plan.calls,
            actor=actor,
            code_version=__version__,
        )
        _save_new(actor, plan.all_endpoints)
        for condition in plan.conditions:
            condition.run = run
        Condition.objects.bulk_create(plan.conditions)
        seating.seat(run, plan.judges)
        if plan.patient:
            dialogues.cast(run, plan.patient)
        _set_going(actor, run, "run.started", foreground)
    return run


@transaction.atomic
def cancel(*, actor: Actor, run: Run) -> None:
    """Calls in flight are paid for, so their replies are still stored."""
    run = _locked(actor, run)
    if not run.sending and run.state != Run.State.PAUSED:
        raise Refusal(f"This run is {run.state} already.")
    run.foreground = False
    states.move(run, Run.State.CANCELLED)
    audit.record(actor, "run.cancelled", run)


@transaction.atomic
def set_cap(*, actor: Actor, run: Run, cost_cap: float | None) -> None:
    run = _locked(actor, run)
    check_cap(cost_cap)
    if cost_cap != run.cost_cap:
        if cost_cap is not None:
            money.check_cap(money.endpoints_of(run))
        Run.objects.filter(pk=run.pk).update(cost_cap=cost_cap)
        audit.record(actor, "run.cap_changed", run, cap="none" if cost_cap is None else f"{cost_cap:g}")


@transaction.atomic
def resume(*, actor: Actor, run: Run, foreground: bool = False, without_removed: bool = False) -> None:
    """Send what has not been sent. A run that is going already is joined, which is safe.

    `without_removed` gives up the conditions and judges that wait for an endpoint which has been removed.
    """
    run = _locked(actor, run)
    if run.state == Run.State.FINISHED:
        raise Refusal("This run has finished.")
    if without_removed:
        _give_up_removed(actor, run)
    _set_going(actor, run, "run.resumed", foreground)


@transaction.atomic
def retry(*, actor: Actor, run: Run, foreground: bool = False) -> int:
    """Failed calls alone. Asking again after a refusal or an unreadable reply would flatter the model."""
    run = _locked(actor, run)
    if run.active:
        raise Refusal("This run is still going. Its failed calls can be sent again once it stops.")
    keeping.keep(run)
    count = retriable(run).update(outcome=Outcome.PENDING, finished_at=None, restarts=0)
    dialogues.recount(run)
    if not (count or judging.waiting(run).exists()):
        raise Refusal("This run has no failed call that could be sent again.")
    _set_going(actor, run, "run.retried", foreground)
    return count


@transaction.atomic
def add_judges(*, actor: Actor, run: Run, judges: Sequence[Endpoint], foreground: bool = False) -> None:
    """They grade the stored replies. No reply is asked for again, but a stopped run resumes."""
    run = _locked(actor, run)
    seating.check_added(run, judges, capped=run.cost_cap is not None)
    keeping.keep(run)
    _save_new(actor, judges)
    seating.seat(run, judges)
    replies_to_grade(run).update(to_judge=True)
    _set_going(actor, run, "run.judges_added", foreground)


@transaction.atomic
def withdraw_judge(*, actor: Actor, run: Run, name: str, then_score: bool = True) -> None:
    """A reply counts when every judge has graded it, so one that cannot answer would void the run."""
    run = _locked(actor, run)
    if run.active:
        raise Refusal("This run is still going. A judge can be taken off once it stops.")
    judge = seating.unseat(run, name)
    audit.record(actor, "run.judge_withdrawn", run, endpoint=judge.endpoint_id or 0)
    if then_score and run.state == Run.State.FINISHED:
        run.foreground = False
        states.move(run, Run.State.SCORING)


@transaction.atomic
def rescore(*, actor: Actor, run: Run, foreground: bool = False) -> None:
    run = _locked(actor, run)
    if run.state != Run.State.FINISHED:
        raise Refusal("Only a finished run can be rescored.")
    run.foreground, run.to_reread = foreground, True
    run.save(update_fields=["to_reread"])
    states.move(run, Run.State.SCORING)
    audit.record(actor, "run.rescored", run, code_version=__version__)


def retriable(run: Run) -> QuerySet[Call]:
    failed = states.failed_calls(run).filter(condition__unsupported="", exchange__erased=False)
    return failed.exclude(endpoint__removed=True)


def _save_new(actor: Actor, endpoints: Sequence[Endpoint]) -> None:
    for endpoint in endpoints:
        if endpoint.pk is None:
            require(actor, Permission.MANAGE_ENDPOINTS)
            endpoint.save()


def _give_up_removed(actor: Actor, run: Run) -> None:
    removed = list(still_asked(run).filter(removed=True))
    if patient := Patient.objects.filter(run=run, endpoint__in=removed).first():
        raise Refusal(f"{patient.model} plays the patient, so the run cannot go on until it is added again.")
    for judge in Judge.objects.filter(run=run, endpoint__in=removed):
        if protocols.named(run.protocol).judged == "required" and Judge.objects.filter(run=run).count() == 1:
            raise Refusal(f"{judge.model} is the run's only judge. Take it off, and add another.")
        seating.unseat(run, judge.model)
    waiting = run.conditions.filter(endpoint__in=removed, unsupported="")
    if run.laid_out == run.planned_calls:
        pending = run.calls.filter(outcome=Outcome.PENDING)
        waiting = waiting.filter(Q(pk__in=pending.values("condition")) | Q(pk__in=pending.values("partner")))
    waiting.update(unsupported=REMOVED)
    if removed:
        audit.record(actor, "run.endpoints_given_up", run, endpoints=[each.pk for each in removed])


def _locked(actor: Actor, run: Run) -> Run:
    require(actor, Permission.START_RUNS)
    if run.private:
        access.require_private(actor, run.release)
    return states.locked(run)


def _set_going(actor: Actor, run: Run, action: str, foreground: bool) -> None:
    policies.require_sendable(actor, run.release, private=run.private)
    sitting = Q(conditions__judging=False) | Q(conditions__unsupported="")
    endpoints = list(Endpoint.objects.filter(Q(conditions__run=run) & sitting).distinct().order_by("id"))
    for endpoint in still_asked(run):
        if objection := policies.objection(endpoint, run.release, capped=run.cost_cap is not None):
            raise Refusal(objection)
    run.sender, run.foreground, run.finished_at = actor, foreground, None
    run.save(update_fields=["sender", "finished_at"])
    states.move(run, Run.State.QUEUED)
    sent_to = [endpoint.pk for endpoint in endpoints]
    audit.record(actor, action, run, release=run.release_id, endpoints=sent_to)
    if run.private and endpoints:
        access.log_private_use(actor, run.release, run=run.pk)
