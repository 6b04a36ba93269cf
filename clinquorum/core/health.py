"""Whether the database, the broker and a worker are there."""

import sqlite3
import time
from contextlib import closing, suppress

from django.conf import settings
from django.core.cache import cache
from django.db import DatabaseError

from clinquorum.core import jobs
from clinquorum.core.models import User

OK, UNAVAILABLE = "ok", "unavailable"
BEAT_SECONDS = 5
# A few beats, since a long write can hold one up.
SILENCE_SECONDS = 20
WORKER, BEAT_AT = "worker-heartbeat", "worker-heartbeat-at"


def database() -> str:
    try:
        User.objects.exists()
    except DatabaseError:
        return UNAVAILABLE
    return OK


def broker() -> str:
    try:
        if settings.BROKER_FILE:
            # Not through Celery, which would race a starting worker to make the tables.
            with closing(sqlite3.connect(settings.BROKER_FILE)) as db:
                db.execute("SELECT count(*) FROM sqlite_master")
        else:
            from clinquorum.core.broker import app

            with app.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
    # Each transport has errors of its own.
    except Exception:
        return UNAVAILABLE
    return OK


def worker() -> str:
    try:
        return OK if _last_beat() else UNAVAILABLE
    except DatabaseError:
        return UNAVAILABLE


def why_work_waits() -> str:
    """For a page: why nothing is done in the background, or ""."""
    last = _last_beat()
    return "" if last == OK else "The worker cannot reach the broker" if last else "No worker is running"


def beat() -> None:
    cache.set_many({BEAT_AT: time.time(), WORKER: broker()}, SILENCE_SECONDS)


def beat_for_ever() -> None:
    while True:
        with jobs.own_connection(), suppress(DatabaseError):
            beat()
        time.sleep(BEAT_SECONDS)


def _last_beat() -> str:
    """One from before the clock was set back has not expired, and proves nothing."""
    found = cache.get_many([WORKER, BEAT_AT])
    return "" if found.get(BEAT_AT, 0) > time.time() + SILENCE_SECONDS else str(found.get(WORKER, ""))
