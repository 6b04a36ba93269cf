"""Keeping leases, retry times and heartbeats true when the clock is set back.

They are stored as times of day, which every process can read. Left alone, each would last as much longer as
the clock had lost.
"""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

# Less than this is the clock being kept in time, and delays nothing much.
NOTICED_SECONDS = 2

logger = logging.getLogger(__name__)


class Timer(NamedTuple):
    rows: QuerySet[Any]
    field: str
    # How far ahead it lies when it has just been set. It is never brought nearer, so no live lease ends.
    usual: timedelta = timedelta()
    # The furthest that it can rightly lie, where that is more.
    longest: timedelta | None = None


Timers = Callable[[], Iterable[Timer]]
TIMERS: list[Timers] = []


def timers(function: Timers) -> Timers:
    """Register an app's timers, in its `tasks` module."""
    TIMERS.append(function)
    return function


def registered() -> Iterator[Timer]:
    for function in TIMERS:
        yield from function()


class Watch:
    """For a loop that waits on timers. Only its first look, and one after a jump, reads the database."""

    def __init__(self, watched: Timers = registered) -> None:
        self._watched = watched
        self._offset: float | None = None

    def look(self) -> None:
        offset = timezone.now().timestamp() - time.monotonic()
        if self._offset is None:
            self._mend(None)
        elif (lost := self._offset - offset) > NOTICED_SECONDS:
            logger.warning("The clock was set back by %.0f seconds. Waiting work is moved with it.", lost)
            self._mend(timedelta(seconds=lost))
        # Last, so that a look that meets an outage is made again.
        self._offset = offset

    def _mend(self, lost: timedelta | None) -> None:
        """What the clock lost while nobody looked is not known, so then only the impossible is mended."""
        for rows, field, usual, longest in self._watched():
            now = timezone.now()
            bound = usual if lost else (longest or usual) + timedelta(seconds=NOTICED_SECONDS)
            ahead = rows.filter(**{f"{field}__gt": now + bound})
            # Looking first leaves the write lock alone when there is nothing to do.
            if ahead.exists():
                ahead.update(**{field: Greatest(F(field) - lost, now + usual) if lost else now + usual})
