"""A clock that is set back. Only this process's view of the time is changed."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from annotation.models import Alert, Assignment
from annotation.queue import leases
from clinquorum.core import clock, health, jobs, sessions
from clinquorum.core.models import Job
from evaluation.engine import sender
from evaluation.engine.layout import Layout
from evaluation.engine.questions import Questions
from evaluation.engine.transport import Transport
from evaluation.models import Call, Endpoint, Run
from tests.support import make, releases, runs
from tests.support.endpoint import Server

HOUR = timedelta(hours=1)


@pytest.fixture
def set_back(monkeypatch):
    def by(lost):
        now, seconds = timezone.now, time.time
        monkeypatch.setattr(timezone, "now", lambda: now() - lost)
        monkeypatch.setattr("django.core.cache.backends.db.tz_now", timezone.now)
        monkeypatch.setattr(time, "time", lambda: seconds() - lost.total_seconds())

    jobs.load_tasks()
    return by


def ahead(model, field):
    return [
        (at - timezone.now()).total_seconds()
        for at in model.objects.order_by("id").values_list(field, flat=True)
    ]


def test_a_run_goes_on_though_its_endpoint_and_a_dead_workers_call_were_timed_by_the_old_clock(
    db, set_back, monkeypatch
):
    monkeypatch.setattr("evaluation.engine.claims.LEASE", timedelta(seconds=1))
    with Server() as server:
        run = runs.start(releases.of_levels("low high"), runs.endpoint(server, requests_per_minute=6000))
        Layout(run, Questions(run).protocol).lay_out_more()
        Call.objects.filter(pk=run.calls.order_by("id")[0].pk).update(attempts=1, due_at=timezone.now())
        set_back(HOUR)
        patience = time.monotonic() + 60
        sender.send(Run.objects.all(), lambda: time.monotonic() < patience, Transport())
    assert runs.outcomes(run) == ["ok", "ok"]


@pytest.mark.parametrize("watched", [True, False])
def test_leases_and_an_alerts_email_come_due_in_their_usual_time(study, panel, set_back, watched):
    alarming, _ = make.items(study, 2)
    Alert.objects.create(item=alarming, cause=Alert.Cause.RAISED)
    assert leases.next_assignment(actor=panel[0], study=study)
    jobs.enqueue("nothing", actor=None)
    Job.objects.exclude(kind="nothing").delete()
    watch = clock.Watch()
    if watched:
        watch.look()
    set_back(HOUR)
    watch.look()
    assert ahead(Job, "due_at") == [pytest.approx(30, abs=15)]
    assert ahead(Assignment, "lease_until") == [pytest.approx(30 * 60, abs=15)]
    assert ahead(Alert, "email_due") == [pytest.approx(0, abs=15)]


def test_a_wait_that_an_endpoint_asked_for_is_kept_whole(db, set_back):
    with Server() as server:
        runs.endpoint(server)
    Endpoint.objects.update(free_at=timezone.now() + timedelta(minutes=10))
    watch = clock.Watch()
    watch.look()
    set_back(timedelta(minutes=3))
    watch.look()
    watch.look()
    assert ahead(Endpoint, "free_at") == [pytest.approx(600, abs=15)]


def test_a_heartbeat_from_the_old_clock_does_not_keep_health_green(db, set_back):
    health.beat()
    assert health.worker() == health.OK
    set_back(HOUR)
    assert (health.worker(), health.why_work_waits()) == (health.UNAVAILABLE, "No worker is running")
    health.beat()
    assert health.worker() == health.OK


def test_an_idle_screen_is_signed_out_no_later():
    request = SimpleNamespace(session={sessions.ACTIVE_AT: time.time() + 3600})
    assert sessions.seconds_left(request, SimpleNamespace(idle_minutes=15)) == 900
