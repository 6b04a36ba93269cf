"""An admin sizes a sample of a run's conversations, sends it, and enlarges it."""

from concurrent.futures import ThreadPoolExecutor

from clinquorum.core import jobs
from evaluation.models import Audit
from tests.evaluation.audits.test_sending import SECRET_BOTS, rate
from tests.support import assess, referrals


def test_the_work_to_expect_follows_the_size_and_figures_stay_up_through_an_enlargement(visit, admin):
    release, raters = assess.conversations(12), referrals.clinicians()
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        run = pool.submit(jobs.own_connection()(assess.finished), release, SECRET_BOTS).result()
    lead = visit(admin).go(f"/runs/{run.pk}/audit/")
    lead.sees("Clinicians rate 24 conversations: 72 ratings")
    lead.fill({"Conversations for each model": "4"})
    lead.sees("Clinicians rate 8 conversations: 24 ratings")
    lead.look("sample-form")
    lead.page.get_by_text("Clinicians for each item, and the seed").click()
    lead.fill({"Clinicians for each item, at most": "2"})
    lead.sees("Clinicians rate 8 conversations: 16 ratings")
    for rater in raters:
        lead.page.get_by_label(rater.email).check()
    lead.page.set_viewport_size({"width": 375, "height": 700})
    lead.look("sample-form-phone")
    lead.click("Send the sample")
    lead.sees("finished 0 of 8 items")
    rate(Audit.objects.get(), raters[:2])
    lead.page.reload()
    lead.click("Enlarge the sample")
    lead.fill({"Conversations for each model": "6"})
    lead.sees("Clinicians rate 4 conversations: 8 ratings")
    lead.look("sample-enlarge-phone")
    lead.page.set_viewport_size({"width": 1280, "height": 800})
    lead.click("Send the addition")
    lead.sees("finished 8 of 12 items")
    lead.sees("those of the earlier sample")
    lead.look("sample-enlarged")
