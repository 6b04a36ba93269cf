"""The working screens in two tabs or two browsers, and when a reply is lost."""

import pytest
from playwright.sync_api import expect

from annotation.models import Adjudication, Assignment, Rating, Revote
from tests.browser.test_rating_screen import LOW, checked
from tests.support import make

NEWER = "Written later, at the other desk."


def saved(visitor):
    expect(visitor.page.locator("#draft-state")).to_have_text("Draft saved")


def draft():
    return Assignment.objects.get(state="open").draft["answers"]


def losing_replies(visitor):
    """Add the end of an address to the list, and the next post there is carried out but loses its reply.

    Call it before the page loads: Chromium can miss a request that closely follows a new route.
    """
    endings = []

    def lose(route):
        if not (endings and route.request.method == "POST" and route.request.url.endswith(endings[0])):
            return route.continue_()
        endings.pop(0)
        route.fetch()
        route.abort()

    visitor.page.route("**/*", lose)
    return endings


@pytest.fixture
def older(visit, study, panel, item):
    """A screen that was left open while its rater went on in another browser."""
    older = visit(panel[0])
    older.page.clock.install()
    older.go(f"/studies/{study.slug}/rate/").press("1")
    saved(older)
    newer = visit(panel[0]).go(older.page.url)
    newer.page.get_by_label("Rationale").fill(NEWER)
    saved(newer)
    return older


def test_renewing_the_seat_from_an_older_screen_leaves_the_newer_draft(older):
    older.page.get_by_text("End of the conversation").click()
    with older.page.expect_response("**/draft/"):
        older.page.clock.fast_forward(60_000)
    assert draft() == {"risk_level@1": "none", "evaluation_rationale@1": NEWER}
    older.click("Use the other draft")
    expect(older.page.get_by_label("Rationale")).to_have_value(NEWER)


def test_an_answer_on_an_older_screen_replaces_the_newer_draft_only_when_told_to(older):
    with older.page.expect_response("**/draft/"):
        older.press("2")
    assert draft()["evaluation_rationale@1"] == NEWER
    older.sees(NEWER)
    older.look("rate-two-drafts")
    older.page.reload()
    older.click("Keep this page's answers")
    saved(older)
    assert draft() == {"risk_level@1": "none", "risk_change@1": "stable"}


def test_two_tabs_of_one_browser_hold_the_same_draft(visit, study, panel, item):
    first = visit(panel[0]).go(f"/studies/{study.slug}/rate/")
    second = first.page.context.new_page()
    second.goto(first.page.url)
    second.get_by_label("Rationale").fill(NEWER)
    expect(first.page.get_by_label("Rationale")).to_have_value(NEWER)
    first.press("3")
    saved(first)
    assert draft() == {"risk_level@1": "moderate", "evaluation_rationale@1": NEWER}


def test_lost_replies_are_not_taken_for_another_tabs_work_or_for_failures(visit, study, panel, item):
    rater = visit(panel[0])
    lost = losing_replies(rater)
    url = rater.go(f"/studies/{study.slug}/rate/").page.url
    lost.append("/draft/")
    rater.press(LOW)
    rater.sees("the server cannot be reached")
    rater.page.keyboard.type("More.")
    saved(rater)
    with rater.page.expect_response(lambda reply: "And+more." in (reply.request.post_data or "")):
        rater.page.keyboard.type(" And more.")
    lost.append(url)
    rater.press("Control+Enter")
    rater.sees("This may not be saved")
    rater.page.keyboard.type(" ")
    rater.sees("You have already rated this item")
    rater.go(url).sees("You have rated this item")
    expect(rater.page.get_by_role("link", name="Discard")).to_have_count(0)
    assert list(Rating.objects.get().texts.values()) == ["More. And more."]


def test_an_abandoned_correction_says_that_it_is_one_and_can_be_discarded(visit, panel, item):
    rater = visit(panel[0]).go(f"/assignments/{make.rate(panel[0], item).pk}/")
    rater.press("3")
    rater.page.reload()
    assert checked(rater)[0] == "moderate"
    expect(rater.page.locator("h1")).to_contain_text("Unsaved correction")
    rater.look("rate-unsaved-correction")
    rater.click("Discard the changes")
    expect(rater.page.locator("h1")).to_contain_text("Your rating")
    assert (checked(rater)[0], rater.page.evaluate("localStorage.length")) == ("low", 0)


def test_keeping_asks_about_a_ticked_change_and_does_not_undo_a_revote(visit, study, panel, item):
    make.rate_levels(panel, item, "low low low high high")
    rater = visit(panel[0])
    lost = losing_replies(rater)
    rater.go(f"/studies/{study.slug}/review/").press("4")
    rater.click("Keep my answer")
    rater.sees("You ticked “High”")
    rater.look("review-keep-or-change")
    lost.append(rater.page.url)
    rater.press("Control+Enter")
    rater.sees("This may not be saved")
    rater.click("Keep my answer")
    rater.sees("Your earlier answer was already saved")
    expect(rater.page.get_by_text("Not saved yet")).to_have_count(0)
    rater.look("review-already-answered")
    assert Revote.objects.get().answers == {"risk_level@1": "high"}


def test_those_who_propose_second_keep_their_reason_and_their_place(visit, study, panel, item):
    make.rate_levels(panel, item, "low low low high high")
    make.keep(panel, item)
    colleague, confirmer = (visit(rater).go(f"/studies/{study.slug}/adjudication/") for rater in panel[1:3])
    make.adjudicate(panel[0], item, "proposal", risk_level="high")
    for late in (colleague, confirmer):
        late.press("4")
        late.page.keyboard.type("My own long reason.")
        late.sends("Control+Enter")
        late.sees("A colleague made a proposal first")
        expect(late.page.locator("#reason")).to_have_value("My own long reason.")
    colleague.look("propose-second")
    confirmer.look("propose-second-confirms")
    confirmer.page.reload()
    assert checked(confirmer) == []
    confirmer.press("y")
    confirmer.sends("Control+Enter")
    assert Adjudication.objects.get(step="confirmation").texts == {"reason": "My own long reason."}


def test_a_draft_that_an_earlier_version_left_in_the_browser_is_restored(visit, study, panel, item):
    rater = visit(panel[0]).go(f"/studies/{study.slug}/rate/")
    key = f"clinquorum:{panel[0].pk}:draft:/assignments/{Assignment.objects.get().pk}/"
    rater.page.evaluate("""key => localStorage.setItem(key, '[["q-risk_level", "high"]]')""", key)
    rater.page.reload()
    saved(rater)
    assert draft() == {"risk_level@1": "high"}
