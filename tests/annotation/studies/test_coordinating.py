"""A study's tabs, its checklist, its workload, and whom it waits for."""

from datetime import timedelta

import pytest
from django.core import mail
from django.core.cache import cache
from django.urls import reverse
from django.utils import timezone

from annotation.models import ActiveMinute, Assignment, Member, Study
from annotation.panels import actions as panels
from annotation.ratings import actions as ratings
from annotation.studies import tabs, workload
from annotation.studies.outlook import Rater, days_for
from annotation.wellbeing import reminders
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent
from tests.clinquorum.ops.test_home import words
from tests.support import conduct, make


def remind(admin, rater, way="email"):
    member = Member.objects.get(auditor__user=rater)
    url = reverse("remind", args=[member.study.slug])
    return make.browser_for(admin).post(url, {way: member.pk}, follow=True).text


@pytest.mark.any_database
def test_each_page_is_under_one_of_six_tabs(admin, study):
    browser = make.browser_for(admin)
    assert len(tabs.TABS) == 6
    for tab, pages in tabs.TABS.items():
        for name, label in pages.items():
            context = browser.get(reverse(name, args=[study.slug])).context
            assert [link.label for link in context["tabs"] if link.current] == [tab]
            assert [link.label for link in context["pages"] if link.current] == [label] * (len(pages) > 1)
    page = words(make.user("researcher"), f"/studies/{study.slug}/")
    assert f"{study.title} Progress Agreement Results Synthetic" in page


@pytest.mark.any_database
def test_the_browser_has_no_default_for_real_or_synthetic(admin):
    browser = make.browser_for(admin)
    assert browser.get("/studies/new/").context["form"]["provenance"].value() is None
    assert "Choose one. There is no default." in browser.post("/studies/new/", {"title": "Pilot"}).text
    assert not Study.objects.exists()
    assert make.study().provenance == "synthetic"


def test_the_checklist_follows_the_steps_and_goes_once_rating_begins(admin, study):
    def page():
        return words(admin, f"/studies/{study.slug}/")

    assert (page().count("To do"), page().count("✓ Done")) == (3, 0)
    item = make.items(study, 1)[0]
    assert "stalled:" not in page()
    panel = make.panel(study)
    panels.invite(actor=None, study=study, email="new@example.org", specialty=make.PSYCHIATRIST)
    assert page().count("✓ Done") == 2
    assert "To do 5 of 6 invited have joined" in page()
    make.rate(panel[0], item)
    assert "Before rating starts" not in page()


def test_the_workload_counts_ratings_hidden_checks_and_hours(study):
    messages = [{"role": role, "content": "word " * 50} for role in ("user", "assistant") * 2]
    make.items(study, 40, messages=messages)
    # 200 words take a minute, and 11 answers 165 seconds: 160 and 200 ratings of 225 seconds.
    ahead = workload.ahead_of(study)
    assert ahead["all"] == "160 to 200 ratings, or about 10 to 12 hours in all"
    assert ahead["each"] == "2 to 2.5 hours each for 5 clinicians"
    conduct.change(study, stop_early=False, repeat_percent=20)
    assert workload.ahead_of(make.fresh(study))["all"].startswith("250 ratings")


def test_the_teams_pace_is_the_median_of_its_latest_ratings(study, panel, monkeypatch):
    monkeypatch.setattr(workload, "MOST_TIMED", 11)
    now = timezone.now()
    for days, item in enumerate(make.items(study, 15)):
        ended = now - timedelta(days=days)
        times = {"started_at": ended - timedelta(seconds=60 + days), "ended_at": ended}
        Assignment.objects.filter(pk=make.rate(panel[days % 2], item).pk).update(**times)
    assert workload.pace_of(study.codebook, []) == workload.Pace(seconds=65, timed=11)


def test_an_admin_who_rates_is_not_shown_the_ratings_still_needed(admin, study, panel, item):
    lead = make.clinician(study, make.PSYCHIATRIST, "admin")
    assert "Still to do: 4 to 5 ratings" in words(lead, f"/studies/{study.slug}/")
    make.rate(panel[0], item)
    assert "Still to do" not in words(lead, f"/studies/{study.slug}/")
    assert "Still to do: 3 to 4 ratings" in words(admin, f"/studies/{study.slug}/")
    assert item.external_id not in words(lead, f"/studies/{study.slug}/waiting/")


@pytest.mark.parametrize(
    ("ratings", "raters", "days"),
    [
        (20, [(1, 99), (3, 99)], 5),
        (20, [(10, 10), (1, 10)], 10),
        (21, [(10, 10), (1, 10)], None),
        (1, [], None),
    ],
)
def test_a_quick_rater_cannot_make_up_for_a_slow_one(ratings, raters, days):
    assert days_for(ratings, [Rater(*each) for each in raters]) == days


def test_the_page_says_whom_the_study_waits_for(admin):
    study = make.study(agree=2, panel=3, stop_early=False)
    away, here, done = make.panel(study, [make.PSYCHIATRIST] * 3)
    first, second = make.items(study, 2)
    ratings.skip(actor=away, assignment=make.seat(away, first))
    long_ago = timezone.now() - timedelta(days=9)
    Assignment.objects.update(ended_at=long_ago)
    ActiveMinute.objects.update(minute=long_ago)
    for rater, item in ((here, first), (done, first), (done, second)):
        make.rate(rater, item)
    page = words(admin, f"/studies/{study.slug}/waiting/")
    names = " and ".join(sorted(map(str, (away, here))))
    assert f"Work is waiting for {names}. {away} has not been active here in the last 3 days." in page
    assert f"{away} psychiatrist 1 item to rate. Last active 1 week, 2 days ago · 1 skipped" in page
    assert f"{done} psychiatrist Nothing waiting." in page
    assert "1 stalled item" in page
    assert "Nothing waits that" in remind(admin, done, "told")


def test_no_one_is_reminded_twice_in_a_day(admin, study, panel, item, settings):
    settings.MAIL_ENABLED = True
    opened_by_another_admin = Member.objects.get(auditor__user=panel[0])
    assert "has been emailed a reminder" in remind(admin, panel[0])
    assert "already been reminded" in remind(admin, panel[0])
    with pytest.raises(Refusal, match="already been reminded"):
        reminders.remind(actor=admin, member=opened_by_another_admin, by_email=True)
    assert "is marked as reminded" in remind(admin, panel[1], "told")
    (sent,) = mail.outbox
    assert (sent.to, study.title in sent.body, item.external_id in sent.body) == (
        [panel[0].email],
        True,
        False,
    )
    assert "You get an email" in words(panel[0], f"/studies/{study.slug}/start/")
    events = AuditEvent.objects.filter(action="member.reminded").order_by("id")
    assert [event.details["by"] for event in events] == ["email", "hand"]

    conduct.change(study, email_reminders=True)
    cache.clear()
    reminders.send_reminders()
    assert sorted(sent.to[0] for sent in mail.outbox[1:]) == sorted(rater.email for rater in panel[2:])


def test_a_reminder_that_cannot_go_is_not_counted(admin, study, panel, item, settings, monkeypatch):
    page = words(admin, f"/studies/{study.slug}/waiting/")
    assert f"Work is waiting for you in the study “{study.title}”. http" in page
    assert "Email a reminder" not in page
    assert "gets no reminders by email" in remind(admin, panel[0])
    settings.MAIL_ENABLED = True
    reminders.choose(actor=panel[1], study=study, wanted=False)
    assert "gets no reminders by email" in remind(admin, panel[1])
    monkeypatch.setattr(reminders.mail, "send", lambda **_: False)
    assert "did not take the reminder" in remind(admin, panel[0])
    Study.objects.update(state="paused")
    assert "Nothing waits that" in remind(admin, panel[0], "told")
    assert not Member.objects.exclude(reminded_at=None).exists()
