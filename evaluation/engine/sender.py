"""The engine's loop. A worker runs one for all of its runs, and a command runs one for its own."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.db.models import QuerySet
from django.utils import timezone

from clinquorum.core import clock, jobs
from clinquorum.core.errors import Refusal
from evaluation.engine import dialogues, judging, policies, states, timers
from evaluation.engine.endpoint_sender import POLL_SECONDS, RENEW_SECONDS, EndpointSender
from evaluation.engine.layout import Layout
from evaluation.engine.questions import Questions
from evaluation.engine.sharing import Shares
from evaluation.engine.transport import Transport
from evaluation.models import Endpoint, Judge, Run

LOOK_SECONDS = 0.5
# It rests after each pass. On SQLite it does for as long as the pass took, so clinicians get the write lock.
LEAST_REST, MOST_REST = 0.01, 0.25

logger = logging.getLogger(__name__)
_serving = threading.Lock()
# Set when the worker is told to stop.
stopping = threading.Event()


def serve() -> None:
    """Work every background run. However many there are, they take one of this process's threads."""
    runs = Run.objects.filter(foreground=False)
    # A run that starts as the loop ends finds the lock still taken, so look again after letting go.
    while runs.filter(state__in=Run.SENDING).exists():
        if stopping.is_set() or not _serving.acquire(blocking=False):
            return
        try:
            send(runs, lambda: not stopping.is_set(), Transport())
        finally:
            _serving.release()


def join() -> None:
    """A chore. A nudge reaches one worker alone, so this is how others join in or take over."""

    def serve_here() -> None:
        with jobs.own_connection():
            serve()

    if not _serving.locked() and Run.objects.filter(foreground=False, state__in=Run.SENDING).exists():
        threading.Thread(target=serve_here, name="sender", daemon=True).start()


class RunSender:
    """One process's work on one run."""

    def __init__(self, run: Run, wire: Transport) -> None:
        self.run, self.questions = run, Questions(run)
        asked = dict.fromkeys(condition.endpoint_id for condition in self.questions.conditions.values())
        endpoints = Endpoint.objects.in_bulk([pk for pk in asked if pk])
        self.senders = [
            EndpointSender(run, endpoints[pk] if pk else None, self.questions, wire) for pk in asked
        ]
        self.layout = Layout(run, self.questions.protocol)
        self.openings = dialogues.Openings(run, self.questions) if self.questions.patient else None
        self._beat_at, self.handing_over = 0.0, False

    @property
    def in_flight(self) -> bool:
        return any(each.claimed for each in self.senders)

    @property
    def laying_out(self) -> bool:
        return self.run.sending and self.run.laid_out < self.run.planned_calls and not self.openings

    @property
    def outdated(self) -> bool:
        """Whether the panel has changed since it began."""
        judges = Judge.objects.filter(run=self.run).only("id")
        return bool(self.questions.protocol.judged) and list(judges) != self.questions.judges

    def look(self) -> None:
        """Notice what others have done to the run, and say that it is being worked."""
        fresh = Run.objects.select_related("sender", "release__retraction")
        run = fresh.defer("summary", "release__content").get(pk=self.run.pk)
        self.run.state, self.run.laid_out, self.run.planned_calls = run.state, run.laid_out, run.planned_calls
        if not run.sending:
            return
        policies.require_sendable(run.sender, run.release, private=run.private)
        if run.state == Run.State.QUEUED or time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + RENEW_SECONDS
            sending = Run.objects.filter(pk=run.pk, state__in=Run.SENDING)
            sending.update(state=Run.State.RUNNING, heard_at=timezone.now())

    def advance(self, shares: Shares) -> None:
        if self.laying_out:
            self.layout.lay_out_more()
        self.handing_over = bool(
            self.run.sending
            and self.questions.protocol.judged
            and judging.hand_over(self.run, self.questions)
        )
        opened = self.openings and self.run.sending and self.openings.open_more()
        spoke = self.openings and any(each.ended for each in self.senders)
        for each in self.senders:
            if opened or (self.handing_over and not each.claimed):
                each.due = 0
            each.turn(shares.of(each))
        # The other side's turn has come.
        for each in self.senders if spoke else ():
            each.due = 0
        if self.run.sending and not (self.in_flight or any(each.has_work for each in self.senders)):
            states.end_sending(self.run)


def send(runs: QuerySet[Run], carry_on: Callable[[], bool], transport: Transport) -> None:
    """Until none of these runs is sending, or `carry_on` says no."""
    shares, look_at = Shares(), 0.0
    working: dict[int, RunSender] = {}
    # A command may have no worker beside it to do this.
    watch = clock.Watch(timers.of_runs)
    try:
        while carry_on():
            started = time.monotonic()
            if started >= look_at or not working:
                look_at = started + LOOK_SECONDS
                watch.look()
                _look(runs, working, transport)
                if not working:
                    return
                shares.update(_senders(working))
            senders = _senders(working)
            for pk, each in list(working.items()):
                with _pausing_on_fault(each.run):
                    each.advance(shares)
                if not (each.run.sending or each.in_flight):
                    del working[pk]
            if working:
                took = time.monotonic() - started if connection.vendor == "sqlite" else 0
                rest = min(max(took, LEAST_REST), MOST_REST)
                hurry = any(each.laying_out or each.handing_over for each in working.values()) or any(
                    not sender.due for sender in senders
                )
                transport.wait(rest, 0 if hurry else POLL_SECONDS)
    finally:
        transport.close()
        with suppress(DatabaseError, InterfaceError):
            for sender in _senders(working):
                sender.leave()
            shares.update([])


def _senders(working: dict[int, RunSender]) -> list[EndpointSender]:
    return [sender for each in working.values() for sender in each.senders]


def _look(runs: QuerySet[Run], working: dict[int, RunSender], transport: Transport) -> None:
    for pk in [pk for pk, each in working.items() if not each.in_flight and each.outdated]:
        del working[pk]
    for run in runs.filter(state__in=Run.SENDING).exclude(pk__in=list(working)).order_by("id"):
        with _pausing_on_fault(run):
            working[run.pk] = RunSender(run, transport)
    for each in working.values():
        with _pausing_on_fault(each.run):
            each.look()


@contextmanager
def _pausing_on_fault(run: Run) -> Iterator[None]:
    """One run's trouble stops no other. The database's does, and the sweeper starts them all again."""
    try:
        yield
    except (OperationalError, InterfaceError):
        raise
    except Refusal as refusal:
        states.pause(run, str(refusal))
    except Exception:
        logger.exception("Run %s has been paused.", run.pk)
        states.pause(run, "Something went wrong. The server's log has the details.")
