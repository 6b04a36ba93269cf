"""Claiming calls within the limits of an endpoint and a run.

The limits are counted from rows, under the locks that `lock` takes, so they hold across runs and processes.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from functools import cache

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from benchmarks.releases import holds
from clinquorum.core.compiled import compiled
from evaluation.engine.attempts import Attempt
from evaluation.models import Call, Endpoint, Place, Run
from evaluation.outcomes import FINAL, Outcome

LEASE = timedelta(seconds=20)
# How far ahead turns under a rate limit are handed out.
HORIZON = timedelta(seconds=0.5)


class CapReached(Exception):
    """Nothing is in flight, and the next call could take the run over its cap."""


def lock(run_id: int, endpoint_id: int | None) -> tuple[Run, Endpoint | None]:
    """Every write to a run's calls holds the run's lock. An endpoint's is always taken first."""
    endpoint = _locked_endpoint(endpoint_id)[0] if endpoint_id else None
    return _locked_run(run_id)[0], endpoint


def next_calls(run: Run, endpoint: Endpoint | None, most: int, *, stepped: bool) -> list[Call]:
    """The first that could be claimed, each with its item's `text`, `in_study`, `held` and `flagged`."""
    return _next_calls(most, stepped)(run.pk, endpoint.pk if endpoint else None, timezone.now())


@cache
def _next_calls(most: int, stepped: bool) -> Callable[[int, int | None, datetime], list[Call]]:
    @compiled
    def rows(run: int, endpoint: int | None, now: datetime) -> QuerySet[Call]:
        calls = claimable(Call.objects.filter(run=run, endpoint=endpoint), now)
        found = (_in_turn(calls) if stepped else calls).annotate(
            text=F("item__text__digest"),
            in_study=F("item__source__digest"),
            held=F("item__source__held"),
            flagged=holds.troubled_later("item"),
        )
        return found.order_by("id")[:most]

    return rows


def claimable(calls: QuerySet[Call], now: datetime) -> QuerySet[Call]:
    return calls.filter(Q(due_at=None) | Q(due_at__lte=now), outcome=Outcome.PENDING.value)


def _in_turn(calls: QuerySet[Call]) -> QuerySet[Call]:
    """Less those that wait for an earlier step. It is read from the rows, so any process can carry on."""
    trial = {name: OuterRef(name) for name in ("condition", "item", "repeat")}
    earlier = Call.objects.filter(**trial, step=OuterRef("after"))
    # A value is looked up row by row, where PostgreSQL may answer EXISTS by reading every call.
    calls = calls.alias(earlier=Subquery(earlier.values("outcome")[:1]))
    return calls.filter(Q(after="") | Q(earlier__in=FINAL))


def claim(run: Run, endpoint: Endpoint, waiting: Sequence[Attempt]) -> list[tuple[Attempt, datetime]]:
    """Those that may go, each with the time at which it may."""
    now = timezone.now()
    held = _holding_places(now)
    room = endpoint.concurrency - sum(asked == endpoint.pk for asked, _, _ in held)
    room -= len(_lent_places(endpoint.pk, now))
    reserved = [amount for _, run_id, amount in held if run_id == run.pk]
    if run.concurrency:
        room = min(room, run.concurrency - len(reserved))
    gap = timedelta(seconds=60 / endpoint.requests_per_minute if endpoint.requests_per_minute else 0)
    first = max(now, endpoint.free_at)
    times = [time for turn in range(min(room, len(waiting))) if (time := first + gap * turn) <= now + HORIZON]
    if not times:
        return []
    free = dict(claimable(_rows(waiting), now).values_list("id", "attempts"))
    chosen = [attempt for attempt in waiting if free.get(attempt.call.pk) == attempt.call.attempts]
    chosen = chosen[: len(times)]
    each = 0.0
    if run.cost_cap is not None:
        chosen, each = _affordable(chosen, endpoint, run.cost_cap - run.spent - sum(reserved), any(reserved))
    if not chosen:
        return []
    if gap:
        Endpoint.objects.filter(pk=endpoint.pk).update(free_at=first + gap * len(chosen))
    keeps_history = endpoint.keeps_history
    for attempt in chosen:
        call = attempt.call
        call.attempts, call.due_at, call.reserved = call.attempts + 1, now + LEASE, each
        call.reached = keeps_history
        attempt.address_to(endpoint)
    _rows(chosen).update(attempts=F("attempts") + 1, due_at=now + LEASE, reserved=each, reached=keeps_history)
    return list(zip(chosen, times, strict=False))


def still_ours(attempts: Collection[Attempt]) -> list[Attempt]:
    """Less those that another process has claimed since, and those ended by an erasure."""
    rows = _rows(attempts).values_list("id", "attempts", "outcome") if attempts else ()
    pending = {pk: made for pk, made, outcome in rows if outcome == Outcome.PENDING}
    return [attempt for attempt in attempts if pending.get(attempt.call.pk) == attempt.call.attempts]


def renew(attempts: Collection[Attempt]) -> None:
    _rows(still_ours(attempts)).update(due_at=timezone.now() + LEASE)


def give_up(attempts: Collection[Attempt]) -> None:
    _rows(still_ours(attempts)).update(due_at=None, reserved=0)


@compiled
def _locked_endpoint(endpoint: int) -> QuerySet[Endpoint]:
    return Endpoint.objects.select_for_update(no_key=True).filter(pk=endpoint)


@compiled
def _locked_run(run: int) -> QuerySet[Run]:
    return Run.objects.select_for_update(no_key=True).defer("summary").filter(pk=run)


@compiled
def _holding_places(now: datetime) -> QuerySet[Call, tuple[int | None, int, float]]:
    return Call.objects.filter(due_at__gt=now).values_list("endpoint", "run", "reserved")


@compiled
def _lent_places(endpoint: int, now: datetime) -> QuerySet[Place, tuple[int]]:
    return Place.objects.filter(endpoint=endpoint, until__gt=now).values_list("id")


def _rows(attempts: Collection[Attempt]) -> QuerySet[Call]:
    return Call.objects.filter(pk__in=[attempt.call.pk for attempt in attempts])


def _affordable(
    attempts: list[Attempt], endpoint: Endpoint, left: float, in_flight: bool
) -> tuple[list[Attempt], float]:
    """As many as fit if every reply runs to the token limit, and what to reserve for each."""
    each = 0.0
    for count, attempt in enumerate(attempts):
        dearest = max(each, attempt.most_cost(endpoint))
        if dearest and dearest * (count + 1) > left:
            if not count and not in_flight:
                raise CapReached
            return attempts[:count], each
        each = dearest
    return attempts, each
