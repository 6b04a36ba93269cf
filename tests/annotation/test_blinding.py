"""Blinding follows the person: an admin who is also on the panel."""

import pytest

from annotation.queue.leases import next_assignment
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent
from tests.support import make

PAGES = [
    "",
    "items/",
    "stalled/",
    "download/",
    "download/labels.csv",
    "download/labels.jsonl",
    "download/votes.csv",
]


@pytest.fixture
def lead(study):
    return make.clinician(study, make.PSYCHIATRIST, "admin")


@pytest.fixture
def started(study, panel):
    (item,) = make.items(study, 1, metadata={"model": "the-model"})
    for rater, level in zip(panel, ["low", "low", "low", "high"], strict=False):
        make.rate(rater, item, risk_level=level, evaluation_rationale="Their reasoning.")
    return item


def read(person, study, page):
    return make.browser_for(person).get(f"/studies/{study.slug}/{page}").getvalue().decode()


def test_no_page_shows_them_anything_of_an_item_that_they_may_still_rate(admin, lead, study, started):
    pages = [*PAGES, f"items/{started.pk}/", "items/?q=item", "items/?state=blind"]
    for secret in ("the-model", "Their reasoning.", started.external_id):
        assert not any(secret in read(lead, study, page) for page in pages)
        assert any(secret in read(admin, study, page) for page in pages)
    assert next_assignment(actor=lead, study=study).item == started


def test_their_pages_are_the_same_however_many_seats_are_filled_and_whatever_the_votes(lead, study, panel):
    item, other = make.items(study, 2)
    # That rating has begun is no secret, and takes the checklist off the first page.
    make.rate_levels(panel, other, "low")

    def seen():
        pages = ["", "items/", "items/?state=blind", "download/", "download/labels.csv"]
        return [read(lead, study, page).split("<main")[-1] for page in pages]

    before = seen()
    make.rate_levels(panel, item, "low low low high")
    assert seen() == before


def test_opening_it_takes_an_audited_recusal_after_which_they_cannot_rate_it(lead, study, started):
    response = make.browser_for(lead).post(f"/studies/{study.slug}/items/{started.pk}/", follow=True)
    assert "Their reasoning." in response.text
    assert AuditEvent.objects.get(action="item.recused").actor == lead
    assert next_assignment(actor=lead, study=study) is None


def test_a_recusal_warns_when_the_panel_would_be_too_small(lead, study, item):
    make.panel(study, make.TEAM[:4])
    assert "would then stall" in read(lead, study, f"items/{item.pk}/")
    make.clinician(study)
    assert "would then stall" not in read(lead, study, f"items/{item.pk}/")


def test_a_recusal_ends_a_lease_that_they_held(lead, study, started):
    seat = make.seat(lead, started)
    make.browser_for(lead).post(f"/studies/{study.slug}/items/{started.pk}/")
    with pytest.raises(Refusal):
        make.submit(lead, seat)


@pytest.mark.parametrize("page", ["items/", "download/votes.csv"])
def test_seeing_a_finished_items_outcome_ends_their_corrections(lead, study, panel, item, page):
    seat, *_ = make.rate_levels([lead, *panel[1:4]], item, "low low low low")
    read(lead, study, page)
    with pytest.raises(Refusal, match="seen the other answers"):
        make.submit(lead, seat, risk_level="high")


def test_an_admin_who_read_answers_and_then_joins_the_panel_rates_only_other_items(admin, study, started):
    (unrated,) = make.items(study, 1)
    read(admin, study, "download/votes.csv")
    form = {"email": admin.email, "specialty": make.PSYCHIATRIST, "part": "rates"}
    make.browser_for(admin).post(f"/studies/{study.slug}/panel/", form)
    assert make.seat(make.fresh(admin), started) is None
    assert make.seat(make.fresh(admin), unrated)


def test_a_researcher_never_sees_who_the_raters_are(study, panel, started):
    shown = read(make.user("researcher"), study, "")
    assert study.title in shown
    assert not any(rater.email in shown for rater in panel)
