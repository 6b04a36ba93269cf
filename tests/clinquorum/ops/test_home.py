import html
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Assignment, Study
from annotation.panels import actions as panels
from annotation.queue import overview
from annotation.ratings import actions as ratings
from annotation.safety import actions as safety
from evaluation.models import Run
from tests.support import conduct, make, releases, runs


def words(person, path="/"):
    response = make.browser_for(person).get(path)
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", response.text)).split())


def test_the_number_of_queries_is_the_same_for_3_studies_and_for_30(db):
    lead = make.user("admin", "clinician")
    browser = make.browser_for(lead)
    kinds = [{}, {"daily_cap": 5, "consent": "I agree."}, {"asks_practice": True, "needs_credential": True}]

    def queries_with(count):
        for number in range(Study.objects.count(), count):
            study = make.study(**kinds[number % 3])
            panels.invite(actor=None, study=study, email=lead.email, specialty=make.PSYCHIATRIST)
            first, second = make.items(study, 2)
            if number % 3 == 0:
                make.rate(lead, first)
                safety.raise_danger(actor=lead, item=second)
                Study.objects.filter(pk=study.pk).update(role_play="open")
            elif number % 3 == 2:
                conduct.give_key(first, "practice")
        browser.get("/")
        with CaptureQueriesContext(connection) as made:
            page = browser.get("/")
        assert len(page.context["work"]) == len(page.context["studies"]) == count
        return len(made)

    assert queries_with(3) == queries_with(30) < 40


def test_an_admin_is_told_what_needs_them(admin, study, panel):
    stalled, held, _ = make.items(study, 3)
    assert "Nothing is waiting for a decision of yours" in words(admin)
    ratings.skip(actor=panel[3], assignment=make.seat(panel[3], stalled))
    make.rate_levels(panel, stalled, "low low low")
    safety.raise_danger(actor=admin, item=held)
    other = make.study(title="Practice first", asks_practice=True)
    panels.invite(actor=None, study=other, email="new@example.org", specialty=make.PSYCHIATRIST)
    make.items(make.study(title="No panel yet"), 2)
    page = words(admin)
    for line in (
        f"1 alert to acknowledge {study.title}",
        f"1 held item to decide on {study.title}",
        f"1 stalled item that no one on the panel can move on {study.title}",
        "1 clinician who cannot start until you act Practice first",
        "1 invited person has not joined new@example.org",
        "No panel yet Synthetic · Finish setting it up",
    ):
        assert line in page
    assert "to acknowledge" not in (theirs := words(make.user("researcher")))
    assert "new@example.org" not in theirs


def test_a_clinician_sees_how_much_waits_and_what_they_did_today(study, panel, monkeypatch):
    items = make.items(study, 14)
    yesterday = make.rate(panel[0], items[0])
    Assignment.objects.filter(pk=yesterday.pk).update(ended_at=timezone.now() - timedelta(hours=26))
    make.rate(panel[0], items[1])
    assert "You have 12 items to rate. You have done 1 today." in words(panel[0])
    conduct.change(study, repeat_percent=10)
    assert "You have about 10 items to rate" in words(panel[0])
    monkeypatch.setattr(overview, "MOST_COUNTED", 5)
    assert "You have 5 or more items to rate" in words(panel[0])


def test_the_likely_finish_follows_the_pace_of_those_who_rate(admin):
    study = make.study(agree=2, panel=2)
    first, second = make.panel(study, [make.PSYCHIATRIST] * 2)
    items = make.items(study, 20)
    for item in items[:10]:
        make.rate(first, item)
    assert "No likely finish: too few clinicians are rating" in words(admin)
    for item in items[:5]:
        make.rate(second, item)
    Assignment.objects.update(ended_at=timezone.now() - timedelta(days=5))
    # The second does one a day, and has 15 to go.
    day = timezone.localdate() + timedelta(days=15)
    assert f"5 of 20 finished Likely finish: {day.day} {day:%b %Y}" in words(admin)
    Study.objects.update(state="paused")
    assert "likely finish" not in words(admin).lower()


@pytest.mark.any_database
def test_staff_and_researchers_get_their_next_step(db):
    staff, researcher = make.user("staff"), make.user("researcher")
    assert "No release has been frozen yet" in words(staff)
    run = runs.start(releases.of_levels("low high"), baseline=True, foreground=True)
    Run.objects.update(state="paused")
    assert f"1 paused run Run {run.pk}" in words(staff)
    assert "paused run" not in words(researcher)
    Run.objects.update(state="finished")
    assert "is the latest to finish. Read its report" in words(researcher)
    assert "Test a model" in words(staff)
    assert "Test a model" not in words(researcher)
