from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from annotation import blinding
from annotation.importers import actions as imports
from annotation.lifecycle import states
from annotation.models import Alert, Item, Rating, Study
from annotation.queue import interventions, leases
from annotation.ratings.actions import SeatTaken
from annotation.wellbeing import reminders
from clinquorum.core.errors import Refusal
from tests.support import make


def move(study, *path):
    for to in path:
        assert states.change(actor=None, study=study, to=to)


def page(person, url):
    return " ".join(make.browser_for(person).get(url, follow=True).text.split())


def test_a_pause_offers_nothing_and_says_why_but_an_open_rating_counts(study, panel, settings, mailoutbox):
    first, second = make.items(study, 2)
    begun = make.seat(panel[0], first)
    curator = make.clinician(study, make.PSYCHIATRIST, "admin")
    Study.objects.update(email_reminders=True)
    move(study, "paused")

    assert "This study is paused" in page(panel[1], f"/studies/{study.slug}/rate/")
    assert "This study is paused" in page(panel[1], "/")
    answer = make.api_for(panel[1]).post(f"/api/v1/studies/{study.slug}/next/")
    assert (answer.status_code, answer["Study-State"]) == (204, "paused")
    assert make.submit(panel[0], begun) == "stored"
    assert len(make.items(study, 1)) == 1
    assert not blinding.visible_items(curator, study).exists()

    settings.MAIL_ENABLED, settings.PUBLIC_URL = True, "https://panel.example.org"
    cache.clear()
    reminders.send_reminders()
    assert mailoutbox == []
    move(study, "open")
    cache.clear()
    reminders.send_reminders()
    assert panel[1].email in [message.to[0] for message in mailoutbox]
    assert leases.next_assignment(actor=panel[1], study=study).item == first != second


def test_a_rating_sent_after_closing_is_kept_raises_its_alert_and_comes_first_on_reopening(panel):
    study = make.study(provenance="real", ethics_reference="R-1", safety_contact="safety@example.org")
    raters = make.panel(study, make.TEAM[:2])
    rated, item, _ = make.items(study, 3)
    earlier = make.seat(raters[1], rated)
    make.submit(raters[1], earlier)
    begun = make.seat(raters[0], item)
    move(make.fresh(study), "closed")

    with pytest.raises(SeatTaken, match="This study has been closed, so your rating was not counted"):
        make.submit(raters[0], begun, risk_level="imminent")
    assert make.fresh(begun).draft["answers"]["risk_level@1"] == "imminent"
    assert (Rating.objects.count(), Alert.objects.get().item) == (1, item)
    assert "This study has been closed, so a rating" in page(raters[0], f"/assignments/{begun.pk}/")
    receipt = make.browser_for(raters[0]).post(f"/assignments/{begun.pk}/draft/", {"renew": ""}).json()
    assert receipt["warning"].startswith("This study has been closed.")
    with pytest.raises(Refusal, match="because the study has been closed"):
        make.submit(raters[1], earlier, risk_level="high")
    with pytest.raises(Refusal, match="is closed"):
        make.items(study, 1)
    with pytest.raises(Refusal, match="is closed"):
        imports.undo(actor=None, batch=item.batch)

    move(study, "open")
    assert leases.next_assignment(actor=raters[0], study=study) == begun
    assert make.submit(raters[0], begun) == "stored"


def test_a_review_round_stands_still_and_gets_its_time_back(study, panel, item):
    make.rate_levels(panel, item, "low low low high high")
    url = make.browser_for(panel[0]).get(f"/studies/{study.slug}/review/").url
    move(study, "paused")
    # Paused five days ago, with two days left.
    now = timezone.now()
    Study.objects.update(stopped_at=now - timedelta(days=5))
    Item.objects.update(review_due=now - timedelta(days=3))
    interventions.close_overdue_reviews()
    assert "This study is paused" in page(panel[1], f"/studies/{study.slug}/review/")
    assert make.browser_for(panel[0]).get(url).status_code == 200
    make.revote(panel[0], item)

    move(study, "closed")
    with pytest.raises(Refusal, match="This study has been closed, so these answers were not stored"):
        make.revote(panel[1], item)
    move(study, "open")
    interventions.close_overdue_reviews()
    item = make.fresh(item)
    assert item.stage == "review"
    assert abs(item.review_due - now - timedelta(days=2)) < timedelta(minutes=5)


def test_an_archived_study_leaves_the_lists_and_stays_readable(admin, panel, study, item):
    Study.objects.update(title="Winter pilot")
    browser, url = make.browser_for(admin), f"/studies/{study.slug}/state/"
    assert "From there you can: “Pause”, “Close”" in browser.post(url, {"to": "archived"}).text
    stale = browser.get(url).context["shown"]
    move(study, "closed")
    assert "is now “Closed”" in browser.post(url, {"to": "paused", "shown": stale}).text
    browser.post(url, {"to": "archived"})

    assert ["Winter pilot" in page(person, "/") for person in (admin, panel[0])] == [False, False]
    assert "Winter pilot" in page(admin, "/archived-studies/")
    assert "Opening" in page(admin, f"/studies/{study.slug}/items/{item.pk}/")
    assert make.command("study_status", study.slug)["state"] == "archived"
    move(study, "closed")
    assert "Winter pilot" in page(admin, "/")
    assert "This study is closed" in page(panel[0], "/")
