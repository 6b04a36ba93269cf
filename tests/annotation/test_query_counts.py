"""What the benchmark's times rest on. In a test, each transaction adds two queries, for its savepoint."""

import pytest
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.drafts.actions import create_draft
from clinquorum.core import sessions
from tests.speed.served.inside import SLUG
from tests.speed.served.pages import PAGES
from tests.support import make, releases, runs
from tests.support.endpoint import Server

# PostgreSQL also makes sure that no one else is taking the next item.
CLAIM = connection.vendor == "postgresql"
FORM = {f"q-{key}": value for key, value in make.ANSWERS.items()}


def queries_of(work, *arguments):
    with CaptureQueriesContext(connection) as made:
        work(*arguments)
    return len(made)


def test_a_submit_and_the_next_screen(study, panel):
    make.items(study, 10)
    browser = make.browser_for(panel[0])
    screens = [browser.get(f"/studies/{study.slug}/rate/").url]

    def submit():
        screens.append(browser.post(screens[-1], FORM, headers={"HX-Request": "true"})["HX-Push-Url"])

    submit()
    assert queries_of(submit) <= 37 + CLAIM


def test_a_submit_and_the_next_seat_through_the_api(study, panel):
    make.items(study, 10)
    api, take = make.api_for(panel[0]), f"/api/v1/studies/{study.slug}/next/"
    seat = api.post(take).json()["assignment"]

    def submit():
        body = {"answers": make.ANSWERS}
        assert api.post(f"/api/v1/assignments/{seat}/rating/", body, "application/json").status_code == 201
        assert api.post(take).status_code == 200

    assert queries_of(submit) <= 35 + CLAIM


@pytest.mark.any_database
@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL refreshes its own")
def test_starting_discards_statistics_that_would_go_stale(study):
    make.items(study, 2)
    kept = "SELECT name FROM sqlite_master WHERE name LIKE 'sqlite_stat%'"
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE annotation_item")
        assert cursor.execute(kept).fetchall()
        emit_post_migrate_signal(0, False, connection.alias)
        assert not cursor.execute(kept).fetchall()
        # This connection still holds them in memory, and later tests use it.
        cursor.execute("ANALYZE sqlite_master")


def test_no_list_or_dashboard_makes_more_queries_as_its_rows_grow(admin, monkeypatch):
    # Or some page would also note, in its session, that someone is still there.
    monkeypatch.setattr(sessions, "GRAIN_SECONDS", 10**6)
    study = make.study(SLUG)
    seated = make.clinician(study, "nurse", "admin")
    panel = make.panel(study)
    people = {"admin": admin, "seated admin": seated, "ahead": panel[0], 0: panel[1]}
    browsers = {who: make.browser_for(person) for who, person in people.items()}

    def counts(version, times):
        for _ in range(times):
            for levels in ("low low low low", "low low low high high", "low low", ""):
                make.rate_levels(panel, make.items(study, 1)[0], levels)
            make.clinician(study)
            make.items(make.study(), 1)
            draft = create_draft(actor=None, studies=[study])
            with Server() as server:
                run = runs.start(releases.of_levels("low " * times), runs.endpoint(server))
        make.command("freeze_release", SLUG, f"{SLUG}@{version}", "--splits", "keep")
        names = {"release": f"{SLUG}@{version}", "draft": draft.pk, "run": run.pk}

        def visit(who, address):
            assert browsers[who].get(address.format(**names)).status_code == 200

        return {(who, a): queries_of(visit, who, a) for visits in PAGES.values() for who, a in visits}

    few, many = counts("1.0.0", 1), counts("2.0.0", 3)
    assert {page: (few[page], count) for page, count in many.items() if count > few[page]} == {}
