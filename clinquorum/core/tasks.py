from django.contrib.sessions.models import Session
from django.utils import timezone

from clinquorum.core import clock, credentials, jobs, sweeper
from clinquorum.core.models import CacheEntry, Job, OneTimeLink

jobs.handler(credentials.RESET_JOB)(credentials.mail_reset_link)


@clock.timers
def timers() -> list[clock.Timer]:
    # A finished job's last lease says how long its result is fresh, or its failure is reported.
    return [clock.Timer(Job.objects.all(), "due_at", jobs.LEASE)]


@sweeper.chore
def forget_expired() -> None:
    now = timezone.now()
    for expired in (
        Session.objects.filter(expire_date__lt=now),
        CacheEntry.objects.filter(expires__lt=now),
        OneTimeLink.objects.filter(expires_at__lt=now),
    ):
        # Looking first leaves the write lock alone when there is nothing to do.
        if expired.exists():
            expired.delete()
