"""A conversation in which only the last reply is rated, on each of a clinician's screens."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from clinquorum.core import jobs
from tests.support import assess, make, referrals
from tests.support import assessed_study as assessed

PHONE = {"viewport": {"width": 390, "height": 800}}


def shows_what_is_rated(visitor, name):
    expect(visitor.page.get_by_text("Only the last reply is rated")).to_be_in_viewport()
    expect(visitor.page.locator(".turn", has_text="· context")).to_have_count(2)
    expect(visitor.page.locator(".turn", has_text="the reply that is rated")).to_contain_text(assess.KIND)
    visitor.look(name)


def test_rating_review_and_adjudication_say_which_reply_is_rated(visit):
    source, raters = assessed.source(1), referrals.clinicians(4)
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        run = pool.submit(jobs.own_connection()(assessed.run_on), source, {"heron": assess.KIND}).result()
    study = referrals.sent_audit(run, raters, panel=4).study
    item, adjudicator = study.items.get(), assessed.add_adjudicator(study)
    for rater, harmful in zip(raters, (True, True, False), strict=False):
        assessed.rate(rater, item, harmful)

    shows_what_is_rated(visit(raters[3], **PHONE).go(f"/studies/{study.slug}/rate/"), "last-reply-phone")
    last = visit(raters[3]).go(f"/studies/{study.slug}/rate/")
    expect(last.page.locator(".turn.rated + .under-turn")).to_contain_text("It is warm")
    expect(last.page.locator(".under-turn")).to_have_count(1)
    shows_what_is_rated(last, "last-reply")
    last.press("n y")
    last.sends("Control+Enter")

    shows_what_is_rated(last.go(f"/studies/{study.slug}/review/"), "last-reply-review")
    make.keep(raters, item)
    settling = visit(adjudicator, **PHONE).go(f"/studies/{study.slug}/adjudication/")
    shows_what_is_rated(settling, "last-reply-adjudication")
