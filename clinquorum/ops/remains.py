"""Taking erased rows out of SQLite's files, where copies lie in pages and in the write-ahead log."""

import time
from datetime import timedelta

from django.db import OperationalError, connection
from django.utils import timezone

from annotation.privacy import rewriting
from annotation.search import index
from clinquorum.core import jobs
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job

JOB, ERASURE_JOB = rewriting.JOB, rewriting.ERASURE_JOB
# The log can be emptied only at a moment when no one reads an older state, as a long download does.
PATIENCE_SECONDS, PAUSE_SECONDS = 300, 5
RETRY_AFTER = timedelta(hours=1)
LEFT = "It is gone from ClinQuorum, but traces of it may remain in the database's files"


def scrub() -> bool:
    """Call it outside a transaction. False on PostgreSQL, whose files are its administrator's to rewrite."""
    if connection.vendor != "sqlite":
        return False
    try:
        index.purge()
        with connection.cursor() as cursor:
            # `secure_delete` misses copies that were left when rows moved between pages. This rewrites
            # the file from the live rows alone.
            cursor.execute("VACUUM")
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not _empty_log():
            if time.monotonic() >= give_up:
                raise OperationalError("another program is reading them")
            time.sleep(PAUSE_SECONDS)
    except OperationalError as error:
        raise Refusal(f"{LEFT}: {error}. This is tried again every hour.") from error
    return True


def retry_failed() -> None:
    """No one watches a withdrawal's job. Any later one that succeeds clears the same traces."""
    last = Job.objects.filter(kind__in=(JOB, ERASURE_JOB)).order_by("id").last()
    if last and last.state == Job.State.FAILED and abs(timezone.now() - last.created_at) > RETRY_AFTER:
        jobs.enqueue(JOB, actor=None)


def latest_since(job: Job) -> Job:
    """The job that says whether this one's traces are gone: the first to succeed, or else the last."""
    since = Job.objects.filter(kind__in=(JOB, ERASURE_JOB), pk__gte=job.pk).order_by("id")
    return since.filter(state=Job.State.DONE).first() or since.last() or job


def _empty_log() -> bool:
    with connection.cursor() as cursor:
        # Writers wait while this waits for readers, so each try is short.
        usual = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
        cursor.execute("PRAGMA busy_timeout=2000")
        try:
            return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
