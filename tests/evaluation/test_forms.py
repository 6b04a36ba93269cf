"""Every form that commits something: from a stale page, twice over, and with its reply lost."""

import pytest

from benchmarks.models import Grant
from clinquorum.core.models import AuditEvent, Job
from clinquorum.core.resending import ALREADY_SENT
from evaluation.endpoints import actions as endpoints
from evaluation.engine import states
from evaluation.models import Audit, Endpoint, Judge, Prompt, Run, ScreeningRound
from evaluation.prompts.actions import save_prompt
from evaluation.runs import actions
from tests.support import make, referrals, releases, runs
from tests.support.endpoint import LOW, error
from tests.support.forms import form_in, open_form

CHANGED = "changed after you opened the page"
PRICED = {"input_price": 1, "output_price": 1}


@pytest.fixture
def browser(admin):
    return make.browser_for(admin)


@pytest.fixture
def release(db):
    return releases.of_levels("low high", "risk@1.0.0")


def sent_twice(form, **fields):
    """As after a lost reply. The second sending must do nothing, and lead where the first did."""
    first, done = form.send(**fields), (AuditEvent.objects.count(), Job.objects.count())
    second = form.send(**fields)
    assert (second.redirect_chain, ALREADY_SENT in second.text) == (first.redirect_chain, True)
    assert (AuditEvent.objects.count(), Job.objects.count()) == done
    return first


def two_tabs(browser, url, button):
    return [open_form(browser, url, button) for _ in range(2)]


def test_adding_and_testing_an_endpoint(server, browser):
    first, second = two_tabs(browser, "/endpoints/new/", "Save only")
    sent_twice(first, base_url=server.url, model="small")
    assert "Another endpoint has this name" in second.send(base_url=server.url, model="small").text
    first, second = two_tabs(browser, "/endpoints/", "Test")
    sent_twice(first)
    endpoints.remove(actor=None, endpoint=Endpoint.objects.get())
    assert "small has been removed" in second.send().text
    assert len(server.requests) == 4  # One test, of four requests.


def test_an_old_page_does_not_bring_back_an_endpoints_approval(server, browser):
    endpoint = runs.endpoint(server, approved_for_real=True, **PRICED)
    first, second = two_tabs(browser, f"/endpoints/{endpoint.pk}/", "Save only")
    sent_twice(first, approved_for_real=None)
    refused = second.send(timeout=77)
    assert "Approved for real conversations: was “yes”, and is now “no”" in refused.text
    form_in(refused, "Save only").send()
    assert (make.fresh(endpoint).approved_for_real, make.fresh(endpoint).timeout) == (False, 77)
    unchanged = open_form(browser, f"/endpoints/{endpoint.pk}/", "Save only").send().text
    assert ("Nothing has changed" in unchanged, "is saved" in unchanged) == (True, False)


def test_removing_an_endpoint_names_the_runs_that_need_it(server, browser, release):
    endpoint = runs.endpoint(server, "small")
    url = f"/endpoints/{endpoint.pk}/"
    early, saving = open_form(browser, url, "Remove this"), open_form(browser, url, "Save only")
    run = runs.start(release, endpoint)
    refused = early.send()
    assert (CHANGED in refused.text, f">run {run.pk}<" in refused.text) == (True, True)
    assert not make.fresh(endpoint).removed
    sent_twice(form_in(refused, "Remove this"))
    assert "small has been removed, so nothing was done" in early.send().text
    assert "small has been removed, so nothing was done" in saving.send(timeout=77).text


def test_writing_and_revising_a_prompt(browser):
    first, second = two_tabs(browser, "/prompts/label/", "Save")
    sent_twice(first, name="mine", text="One.")
    refused = second.send(name="mine", text="Another.").text
    assert ("of this name already" in refused, "Another." in refused) == (True, True)
    first, second = two_tabs(browser, "/prompts/label/mine/", "Save")
    sent_twice(first, text="Two.")
    refused = second.send(text="Three.")
    assert ("is now “mine@2”" in refused.text, Prompt.objects.count()) == (True, 2)
    assert "Saved as mine@3" in form_in(refused, "Save").send().text
    assert Prompt.objects.get(version=3).text == "Three."


def test_starting_a_run(server, browser, release):
    endpoint, other = runs.endpoint(server, "small", **PRICED), runs.endpoint(server)
    save_prompt(actor=None, protocol="label", name="mine", text="One.")
    first, second, third = (
        open_form(browser, "/runs/new/?release=risk@1.0.0&protocol=label", "Start the run") for _ in range(3)
    )
    save_prompt(actor=None, protocol="label", name="mine", text="Two.", revising=True)
    endpoints.change(actor=None, endpoint=other, name="not chosen")
    sent_twice(first, models=endpoint.pk, prompts="mine@1")
    assert Run.objects.get().conditions.get().prompt_text == "One."
    endpoints.change(actor=None, endpoint=endpoint, output_price=500)
    refused = second.send(models=endpoint.pk, repeats=7)
    assert (CHANGED in refused.text, Run.objects.count()) == (True, 1)
    form_in(refused, "Start the run").send()
    assert Run.objects.latest("id").repeats == 7
    endpoints.remove(actor=None, endpoint=endpoint)
    assert "can no longer be used" in third.send(models=endpoint.pk).text


def test_a_run_does_not_start_without_a_choice_that_its_page_offered(server):
    release = releases.release([{"labels": {"risk_level": "high"}}, {"private": True}], "risk@1.0.0")
    staff, endpoint = make.user("staff"), runs.endpoint(server)
    grant = Grant.objects.create(release=release, user=staff)
    form = open_form(make.browser_for(staff), "/runs/new/?release=risk@1.0.0&protocol=label", "Start the run")
    grant.delete()
    assert "private items" in form.send(models=endpoint.pk, split="private").text
    endpoints.remove(actor=None, endpoint=endpoint)
    assert "can no longer be used" in form.send(models=endpoint.pk, baseline="on").text
    assert not Run.objects.exists()


def test_an_old_page_does_not_bring_back_a_runs_cap(server, browser, release):
    run = runs.start(release, runs.endpoint(server, **PRICED), cost_cap=100)
    states.pause(run, "A pause.")
    first, second = two_tabs(browser, f"/runs/{run.pk}/", "Resume")
    sent_twice(first, cost_cap=5)
    states.pause(run, "A pause.")
    refused = second.send()
    assert "Cap on cost: was “100.0”, and is now “5.0”" in refused.text
    assert (make.fresh(run).state, make.fresh(run).cost_cap) == ("paused", 5)
    assert float(form_in(refused, "Resume").fields["cost_cap"][0]) == 5
    assert form_in(second.send(cost_cap=9), "Resume").fields["cost_cap"] == ["9"]


def test_an_old_page_does_not_resume_a_run_that_was_cancelled_since(server, browser, release):
    run = runs.start(release, runs.endpoint(server))
    cancelling = two_tabs(browser, f"/runs/{run.pk}/", "Cancel")
    states.pause(run, "A pause.")
    resuming = open_form(browser, f"/runs/{run.pk}/", "Resume")
    sent_twice(cancelling[0])
    assert "cancelled already" in cancelling[1].send().text
    assert (CHANGED in resuming.send().text, make.fresh(run).state) == (True, "cancelled")


def test_retry_says_when_it_also_resumes(server, browser, release):
    server.answer = [error(400, "No."), LOW]
    run = runs.worked(release, runs.endpoint(server, concurrency=1))
    assert "and resume" not in browser.get(f"/runs/{run.pk}/").text
    type(run).objects.update(state="cancelled")
    assert "Retry 1 failed call, and resume" in " ".join(browser.get(f"/runs/{run.pk}/").text.split())


def test_retrying_and_rescoring(server, browser, release):
    server.answer = [error(400, "No."), LOW]
    run = runs.worked(release, runs.endpoint(server, concurrency=1))
    for button in ("Retry", "Rescore"):
        first, second = two_tabs(browser, f"/runs/{run.pk}/", button)
        sent_twice(first)
        refused = second.send().text
        assert (CHANGED in refused, "Trying" in refused) == (True, False)
        make.run_jobs()
    assert len(server.requests) == 3


def test_adding_a_judge_and_taking_one_off(server, browser, release):
    run, judge = referrals.judged(release, judges=("a", "b", "c")), runs.endpoint(server, "d")
    url = f"/runs/{run.pk}/judges/add/"
    adding, other = open_form(browser, url, "Grade the replies"), open_form(browser, url, "Take off b")
    sent_twice(open_form(browser, url, "Take off a"))
    make.run_jobs()
    assert CHANGED in other.send().text
    refused = adding.send(judges=judge.pk)
    assert (CHANGED in refused.text, Judge.objects.count()) == (True, 2)
    sent_twice(form_in(refused, "Grade the replies"))
    assert CHANGED in adding.send(judges=judge.pk).text
    assert [each.model for each in Judge.objects.all()] == ["b", "c", "d"]


def test_sending_an_audit(server, browser, release):
    run = referrals.judged(release, judges=("a", "b"))
    first, second = two_tabs(browser, f"/runs/{run.pk}/audit/", "Send the sample")
    actions.withdraw_judge(actor=None, run=run, name="b")
    refused = first.send(size=9)
    assert "The panel: was “a and b”, and is now “a”" in refused.text
    waiting = form_in(refused, "Send the sample").send()
    assert ("once it has finished" in waiting.text, Audit.objects.exists()) == (True, False)
    make.run_jobs()
    sent_twice(form_in(waiting, "Send the sample"))
    assert "gone to clinicians already" in second.send(size=5).text
    assert Audit.objects.get().size == 9


def test_trying_again_to_fill_a_study(browser, release):
    run = referrals.judged(release)
    open_form(browser, f"/runs/{run.pk}/audit/", "Send the sample").send()
    Job.objects.filter(pk=Audit.objects.get().job_id).update(state=Job.State.FAILED)
    first, second = two_tabs(browser, f"/runs/{run.pk}/audit/", "Try again")
    sent_twice(first)
    assert "nothing to try again" in second.send().text
    assert Job.objects.filter(kind="fill_audit").count() == 2


def test_a_short_panels_note_is_a_sentence(browser, release):
    run = referrals.judged(release)
    referrals.sent_audit(run, referrals.clinicians(2))
    page = browser.get(f"/runs/{run.pk}/audit/").text
    assert page.count("To give every item its ratings, the panel lacks 1 clinician of any specialty.") == 1


def test_sending_a_screen(server, browser):
    server.answer = [error(400, "No."), '{"relevance": "not relevant"}']
    run = runs.worked(referrals.corpus(4), runs.endpoint(server, concurrency=1), protocol="screen")
    first, second = two_tabs(browser, f"/runs/{run.pk}/screening/", "Send them")
    actions.retry(actor=None, run=run)
    make.run_jobs()
    refused = first.send(controls=2)
    assert (CHANGED in refused.text, ScreeningRound.objects.exists()) == (True, False)
    sent_twice(form_in(refused, "Send them"))
    assert "gone to clinicians already" in second.send(controls=3).text
    assert ScreeningRound.objects.get().sample.count() == 2


def test_a_recovery_round_and_the_freeze_of_a_screening(browser):
    raters = referrals.clinicians()
    sent = referrals.sent_screen(referrals.screened(referrals.corpus(6)), raters, controls=2)
    referrals.rate_all(sent, raters, lambda item: True)
    url = f"/screenings/{sent.screening_id}/"
    first, second = two_tabs(browser, f"{url}recovery/", "Start the run")
    freezing = open_form(browser, f"{url}freeze/", "Freeze it")
    sent_twice(first, baseline="on")
    make.run_jobs()
    again = referrals.sent_screen(Run.objects.latest("id"), raters, controls=2)
    assert "Typed by hand" in freezing.send(description="Typed by hand").text
    referrals.rate_all(again, raters, lambda item: True)
    assert (CHANGED in second.send(baseline="on").text, Run.objects.count()) == (True, 2)
    refused = freezing.send(description="Typed by hand")
    assert ("was “2”, and is now “4”" in refused.text, sent.screening.subsets.exists()) == (True, False)
    other = open_form(browser, f"{url}freeze/", "Freeze it")
    sent_twice(form_in(refused, "Freeze it"))
    assert "Frozen as" not in other.send().text
    assert sent.screening.subsets.get().public_items == 4
