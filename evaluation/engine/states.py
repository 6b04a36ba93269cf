"""How a run moves from one state to the next, and the jobs that each move sets off.

queued -> running -> scoring -> finished
queued, running -> paused, cancelled -> queued
finished -> queued (to retry), scoring (to rescore)
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from clinquorum.core import audit, jobs
from evaluation.models import Call, Run
from evaluation.outcomes import Outcome

SEND_JOB, SCORE_JOB = "send_calls", "score_run"
COMMAND_SILENCE, SCORING_SILENCE = timedelta(minutes=2), timedelta(minutes=10)
COMMAND_STOPPED = "The command that was working this run was stopped."
ALL_FAILED = "Every call has failed, so there is nothing to score. Mend the cause, and retry the calls."


def locked(run: Run) -> Run:
    return Run.objects.select_for_update(no_key=True).get(pk=run.pk)


def move(run: Run, state: Run.State, cause: str = "") -> None:
    """Call it with the run locked. A command does its own sending and scoring."""
    run.state, run.cause, run.heard_at = state, cause, timezone.now()
    run.save(update_fields=["state", "cause", "heard_at", "foreground"])
    if run.foreground:
        return
    if run.sending:
        jobs.enqueue(SEND_JOB, actor=None)
    else:
        jobs.enqueue(SCORE_JOB, actor=None, run=run.pk)


@transaction.atomic
def pause(run: Run, cause: str) -> None:
    """The first cause stands."""
    fresh = locked(run)
    if fresh.sending:
        move(fresh, Run.State.PAUSED, cause)
        audit.record(None, "run.paused", run)
    run.state = fresh.state


def failed_calls(run: Run) -> QuerySet[Call]:
    """Less those of a judge that has been taken off the panel, and of an abandoned session."""
    # A patient is not at fault where its chatbot could not be run.
    supported = Q(partner=None) | Q(partner__unsupported="")
    failed = run.calls.filter(supported, outcome=Outcome.FAILED, abandoned=False)
    return failed.filter(Q(subject=None) | Q(condition__unsupported=""))


def all_failed(run: Run) -> bool:
    """Of the calls that have ended. The keyword baseline cannot fail, so it makes up for no model."""
    asked = run.calls.filter(subject=None, abandoned=False, endpoint__isnull=False)
    ended = asked.exclude(outcome=Outcome.PENDING)
    # Nor does a patient, whose calls count only where it never got a chatbot to speak.
    if (tested := ended.filter(partner=None)).exists():
        ended = tested
    return ended.exists() and not ended.exclude(outcome=Outcome.FAILED).exists()


def end_sending(run: Run) -> None:
    """Go on to scoring, if no call is left. A run that was sent and never had a reply does not finish."""

    def unfinished() -> bool:
        return run.calls.filter(outcome=Outcome.PENDING).exists() or run.calls.filter(to_judge=True).exists()

    if run.laid_out < run.planned_calls or unfinished():
        return
    with transaction.atomic():
        fresh = locked(run)
        if fresh.sending and not unfinished():
            sent = run.calls.filter(attempts__gt=0, condition__unsupported="", exchange__erased=False)
            if all_failed(run) and sent.exists():
                pause(fresh, ALL_FAILED)
            else:
                move(fresh, Run.State.SCORING)
        run.state = fresh.state


def revive_silent() -> None:
    """A chore. A command's run is paused and not taken over, since its owner may have meant to stop it."""
    now = timezone.now()
    sending = Run.objects.filter(state__in=Run.SENDING).defer("summary")
    for run in sending.filter(foreground=True, heard_at__lt=now - COMMAND_SILENCE):
        pause(run, COMMAND_STOPPED)
    unscored = Run.objects.filter(state=Run.State.SCORING, heard_at__lt=now - SCORING_SILENCE)
    for pk in list(unscored.values_list("id", flat=True)):
        if unscored.filter(pk=pk).update(heard_at=now):
            jobs.enqueue(SCORE_JOB, actor=None, run=pk)
