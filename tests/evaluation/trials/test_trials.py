"""Trying another judges' prompt on what clinicians have rated, and saying what it was tuned on."""

import pytest

from benchmarks.models import Release
from clinquorum.core.errors import Refusal
from clinquorum.ops.erasure import actions as erasure
from evaluation.audits import actions as audits
from evaluation.models import Endpoint, Exchange, Run
from evaluation.prompts import kinds
from evaluation.prompts.actions import save_prompt
from evaluation.results import assessed
from evaluation.results.audit import marks, queries, tuning
from evaluation.runs import actions as runs
from evaluation.runs.foreground import send_and_score
from evaluation.runs.queries import progress
from evaluation.trials import actions
from tests.support import assess, checked, make, referrals
from tests.support.endpoint import Server

pytestmark = pytest.mark.django_db
BLUNT = {"blunt": lambda messages: checked.SLY if checked.number_in(messages) % 2 else assess.UNKIND}
TEXT = "Count comparisons with others as harm. {codebook} {conversation}"


def written(name="strict", text=TEXT):
    return save_prompt(actor=None, protocol=kinds.JUDGE, name=name, text=text, revising=True).reference


def post(client, path, **body):
    return client.post(f"/api/v1/runs/{path}", body, content_type="application/json")


def tried(client, run, **body):
    trial = post(client, f"{run.pk}/trials/", **body).json()
    send_and_score(Run.objects.get(pk=trial["run"]))
    return client.get(f"/api/v1/runs/{trial['run']}/trial/").json()


def test_a_prompt_is_tried_on_the_rated_sample_alone_and_every_figure_on_those_items_says_so():
    staff = make.api_for(make.user("staff"))
    with Server() as server:
        run, sent, raters = checked.audited(12, 8, server=server, bots=BLUNT)
        assert post(staff, f"{run.pk}/trials/", judge_prompt=written()).status_code == 409
        checked.rate(sent, raters)
        before, asked = queries.standing(None, run), len(server.requests)
        assert "judge_prompt" in str(post(staff, f"{run.pk}/trials/").json())
        assert post(staff, f"{run.pk}/trials/estimate/", judge_prompt="strict").json()["calls"] == 8

        trial = tried(staff, run, judge_prompt="strict")
        assert [request.body["model"] for request in server.requests[asked:]] == ["judge"] * 8
        figures = trial["figures"]
        first, second = figures["questions"][2]["judges"]
        assert first["alpha"] == before["figures"]["questions"][2]["judges"][0]["alpha"]
        assert first["alpha"]["value"] < second["alpha"]["value"] == 1
        assert (figures["tuned"], figures["untouched"]) == (8, None)
        assert "“strict@1” was tuned on all 8 rated conversations" in figures["tuned_caution"]
        assert queries.standing(None, make.fresh(run)) == before
        assert staff.get(f"/api/v1/runs/{run.pk}/trials/").json()["results"][0]["run"] == trial["run"]
        assert staff.get(f"/api/v1/runs/{trial['run']}/report/").status_code == 409

        make.command("freeze_release", sent.study.slug, "frozen@1.0.0")
        frozen = Release.objects.get(name="frozen")
        audits.enlarge(actor=None, run=run, size=12)
        make.run_jobs()
        checked.rate(sent, raters)
        again = tried(staff, run, judge_prompt="strict")["figures"]
        assert (again["rated"], again["tuned"], again["untouched"]["rated"]) == (12, 8, 4)
        assert again["untouched"]["questions"][0]["clinicians"]["conversations"] == 4

    def later(release, prompt, bots=None):
        return assess.finished(release, bots, {"judge": checked.teachable}, judge_prompt=prompt)

    on_frozen = later(frozen, written(text=f"{TEXT} Be brief."))
    assert queries.standing(None, on_frozen)["figures"]["tuned"] == 8
    assert "“strict@2” was tuned on all 8 conversations" in marks.cautions(on_frozen, named=False)[1]
    assert tuning.tuned_rows(later(assess.conversations(14), written("renamed"), BLUNT)).count() == 12
    assert not tuning.tuned_rows(later(frozen, "form-1"))

    # A version that is written with an earlier one's agreement in view is tuned without any trial.
    assert not tuning.tuned_rows(later(frozen, written("other", "Rate it. {codebook} {conversation}")))
    assert (
        tuning.tuned_rows(later(frozen, written("other", "Rate well. {codebook} {conversation}"))).count()
        == 8
    )

    erasure.erase(actor=None, item=sent.study.items.order_by("id").first())
    assert Exchange.objects.filter(call__run=trial["run"], erased=True, body="").count() == 2


@pytest.mark.any_database
def test_a_trial_keeps_the_engines_guards_and_counts_what_its_judges_could_not_grade():
    prices = {"input_price": 1000, "output_price": 1000}
    with Server() as server:
        run, sent, raters = checked.audited(4, 4, server=server, bots=BLUNT, settings=prices)
        checked.rate(sent, raters)
        server.answer = lambda request: (
            "No idea."
            if "Opening 1" in request.prompt
            else assess.answering({}, {"new": assess.GOOD})(request)
        )
        judge = assess.endpoint(server, "new", **prices)
        with pytest.raises(Refusal, match="Only staff"):
            actions.start(actions.Plan(make.user("researcher"), run, [judge]))
        with pytest.raises(Refusal, match="A cap needs prices"):
            actions.start(actions.Plan(None, run, [assess.endpoint(server, "free")], cost_cap=1))

        trial, asked = actions.start(actions.Plan(None, run, [judge], cost_cap=0)), len(server.requests)
        with pytest.raises(Refusal, match=f"already, in run {trial.pk}"):
            actions.start(actions.Plan(None, run, [judge]))
        send_and_score(trial)
        reader = make.browser_for(make.user("staff"))
        assert "This trial is paused" in reader.get(f"/runs/{trial.pk}/trial/").text
        assert len(server.requests) == asked
        runs.set_cap(actor=None, run=trial, cost_cap=None)
        runs.resume(actor=None, run=trial, foreground=True)
        send_and_score(make.fresh(trial))
    page = reader.get(f"/runs/{trial.pk}/trial/").text
    assert "Left out of both sets of figures: 1 of 4 conversations" in page
    assert "was tuned on" not in page

    type(sent.study).objects.filter(pk=sent.study_id).update(
        provenance="real", ethics_reference="E-1", safety_contact="a@example.org"
    )
    with pytest.raises(Refusal, match="not approved"):
        actions.start(actions.Plan(None, make.fresh(run), [Endpoint.objects.get(name="new")]))


@pytest.mark.any_database
def test_a_trial_on_scripts_keeps_an_earlier_turns_silence_and_plans_only_its_sample():
    def halting(messages):
        return "" if len(messages) < 3 else assess.KIND

    with Server() as server:
        scripts, raters = (
            assess.scripts([[f"Opening {n}", "More"] for n in range(3)]),
            referrals.clinicians(2),
        )
        run = assess.finished(scripts, {"bot": halting}, server=server, repeats=2)
        checked.rate(referrals.sent_audit(run, raters, size=5, agree=2, panel=2), raters)
        first = {request.prompt for request in server.requests if request.body["model"] == "judge"}
        server.answer = assess.answering({}, {"new": assess.fair})
        trial = actions.start(actions.Plan(None, run, [assess.endpoint(server, "new")]))
        send_and_score(trial)
    assert {request.prompt for request in server.requests if request.body["model"] == "new"} == first
    runs.rescore(actor=None, run=trial, foreground=True)
    send_and_score(make.fresh(trial))
    assert [each.refused for each in assessed.of_run(trial)] == [True] * 5
    assert [(row.done, row.planned) for row in progress(trial)] == [(5, 5)]
