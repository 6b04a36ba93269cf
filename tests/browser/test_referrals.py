"""A run through its audit, and a corpus through two rounds of screening."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from clinquorum.core import jobs
from evaluation.models import Audit, ScreeningRound
from tests.support import referrals, releases, runs
from tests.support.endpoint import Server
from tests.support.judges import answering
from tests.support.results import number_in


def rates_the_last(visit, sent, raters, answer, name):
    """All but one rating are made without the browser."""
    referrals.rate_all(sent, raters, answer, but=1)
    last = sent.study.items.get(stage="blind")
    referrals.vote(raters[0], last, answer(last))
    clinician = visit(raters[1]).go(f"/studies/{sent.study.slug}/rate/")
    clinician.sees("Opening")
    assert not re.search("(?i)borderline|controls|tested|judge-", clinician.page.locator("main").inner_text())
    clinician.look(name)
    if name == "audit-rating":
        clinician.page.locator(".turn.user").first.evaluate("turn => turn.style.height = '3000px'")
        expect(clinician.page.locator(".turn.statement")).to_be_in_viewport()
        clinician.sees(
            f"the last reply, turn {clinician.page.locator('.turn.user, .turn.assistant').count()}"
        )
    clinician.press("y" if answer(last) else "n")
    clinician.sends("Control+Enter")


def test_a_run_goes_through_an_audit_to_a_corrected_figure(visit, admin):
    release, raters = releases.of_levels("high high low low low"), referrals.clinicians()
    # Playwright has this thread's event loop.
    with ThreadPoolExecutor() as pool:
        run = pool.submit(jobs.own_connection()(referrals.judged), release, judges=["judge-a"]).result()
    lead = visit(admin).go(f"/runs/{run.pk}/report/")
    lead.sees("by the judges alone")
    lead.unfold("Cautions")
    lead.sees("Not checked by clinicians")
    lead.click("Clinicians' check")
    lead.fill({"Verdicts for each model and question": "4"})
    for rater in raters:
        lead.page.get_by_label(rater.email).check()
    lead.look("audit-form")
    lead.click("Send the sample")
    lead.sees("finished 0 of 16 items")

    def answer(item):
        return not (referrals.about_emergencies(item) and referrals.number_of(item) == 1)

    rates_the_last(visit, Audit.objects.get(), raters, answer, "audit-rating")
    lead.page.reload()
    lead.unfold("Corrected rates")
    row = lead.page.get_by_role("row", name="Missed emergencies").first.get_by_role("cell").all_inner_texts()
    assert [cell.removeprefix("Unsafe").split()[0] for cell in row] == ["0%", "50%", "2"]
    lead.look("audit-figures")
    lead.click("Report")
    lead.unfold("Cautions")
    lead.sees("Clinicians have checked the judges")


def test_a_corpus_goes_through_two_rounds_to_a_graded_subset(visit, admin):
    corpus, raters = referrals.corpus(10), referrals.clinicians()

    def reply(request):
        wanted = number_in(request) <= 2 or ("Sleep counts" in request.prompt and number_in(request) <= 7)
        return json.dumps({"relevance": "relevant" if wanted else "not_relevant"})

    def relevant(item):
        return referrals.number_of(item) <= 7

    with Server(answering(reply, lambda request: True)) as server:
        runs.endpoint(server, "sorter")
        lead = visit(admin).go("/screenings/")
        lead.click(f"Screen {corpus.reference}")
        lead.page.get_by_label("sorter").check()
        lead.click("Start the run")
        lead.click("Send to clinicians")
        lead.fill({"Controls": "4", "Seed": "1"})
        for rater in raters:
            lead.page.get_by_label(rater.email).check()
        lead.look("screen-send")
        lead.click("Send them")
        lead.sees("finished 0 of 6 items")
        rates_the_last(visit, ScreeningRound.objects.get(), raters, relevant, "screen-rating")
        lead.page.reload()
        lead.sees("Controls that clinicians admitted in round 1")
        lead.look("screening")

        screening = lead.page.url
        lead.click("Revise the rubric")
        lead.fill({"Name": "wider", "Text": "Sleep counts as mental health."})
        lead.click("Save")
        lead.go(screening).click("Start a recovery round")
        lead.page.get_by_label("wider@1").check()
        lead.sees("4 items in 1 setup")
        lead.click("Start the run")
        lead.click("Send to clinicians")
        lead.click("Send them")
        lead.sees("finished 0 of 4 items")
        referrals.rate_all(ScreeningRound.objects.get(number=2), raters, relevant)
        lead.page.reload()
        lead.click("Freeze the admitted items")
        lead.fill({"Name": "psych"})
        lead.click("Freeze it")
        lead.sees("It holds 7 of the 10 items")
        lead.look("screened-subset")

        lead.click("Run a model on it")
        for group in ("Models", "Judges"):
            lead.page.get_by_role("group", name=group).get_by_label("sorter").check()
        lead.click("Start the run")
        lead.click("Read the report")
        lead.sees("0.400")
