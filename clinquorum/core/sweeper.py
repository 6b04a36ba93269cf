"""Chores that every worker repeats. Each must be safe to run twice at once."""

import logging
import time
from collections.abc import Callable

from clinquorum.core import clock, jobs

Chore = Callable[[], None]
INTERVAL_SECONDS = 10
CHORES: list[Chore] = [jobs.nudge_overdue]

logger = logging.getLogger(__name__)


def chore(function: Chore) -> Chore:
    """Register a chore, in an app's `tasks` module."""
    CHORES.append(function)
    return function


def sweep() -> None:
    jobs.load_tasks()
    for function in CHORES:
        _attempt(function)


def sweep_for_ever() -> None:
    jobs.load_tasks()
    watch = clock.Watch()
    while True:
        with jobs.own_connection():
            _attempt(watch.look)
            sweep()
        time.sleep(INTERVAL_SECONDS)


def _attempt(function: Chore) -> None:
    try:
        function()
    except Exception:
        logger.exception("The chore %s failed, and will be tried again.", function.__name__)
