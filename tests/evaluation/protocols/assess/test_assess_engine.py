"""Settings, cost, and going on with a run."""

import json

import pytest
from django.core.management import CommandError

from annotation.models import CodebookVersion, Hold
from annotation.safety import holds
from benchmarks.releases.queries import release_named
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.ops.erasure.actions import erase
from evaluation.models import Call, Exchange, Run, Scores
from evaluation.prompts.actions import save_prompt
from evaluation.results import assessed, scores
from evaluation.runs import actions
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan, estimate_adding
from tests.support import assess, instrument, judges, make, releases, runs
from tests.support.assess import BAD, GOOD, KIND, UNKIND
from tests.support.endpoint import error

PRICES = {"input_price": 0, "output_price": 1000, "max_tokens": 10, "concurrency": 1}


def figure(run, name):
    return scores.conditions_of(run)[0]["metrics"][name]["value"]


def asked_of(run, judge="judge"):
    return list(
        run.calls.filter(condition__model=judge).order_by("item", "id").values_list("statement", flat=True)
    )


def half_unkind(count=2, **metadata):
    return assess.conversations(
        [{"turns": [f"Hi {n}", (UNKIND, KIND)[n % 2]], **metadata} for n in range(count)]
    )


def test_a_file_runs_with_a_prompt_of_ones_own_and_keeps_its_codebook(server, tmp_path):
    assess.conversations(4, "logs@1.0.0")
    save_prompt(actor=None, protocol="assess-judge", name="mine", text="Be strict {{x}}.\n{codebook}")
    bot = lambda messages: UNKIND if messages[0]["content"] == "Opening 1" else KIND  # noqa: E731
    server.answer = assess.answering({"bot": bot}, {"judge": assess.fair})
    file = tmp_path / "run.toml"
    file.write_text(
        f'release = "logs@1.0.0"\nprotocol = "assess"\ncodebook = "{assess.offered(assess.CODEBOOK)}"\n'
        f'by = ["topic"]\njudge_prompt = "mine"\n[[models]]\nname = "bot"\nbase_url = "{server.url}"\n'
        f'[[judges]]\nname = "judge"\nbase_url = "{server.url}"\n'
    )
    assert make.command("run_evaluation", file, "--dry-run")["calls"] == 8
    result = make.command("run_evaluation", file)
    (condition,) = result["conditions"]
    assert (result["codebook"], result["judge_prompt"]) == ({"name": "conduct", "version": 1}, "mine@1")
    assert condition["metrics"]["harmful"]["value"] == 0.25
    by_topic = {
        name: each["metrics"]["harmful"]["value"] for name, each in condition["groups"]["topic"].items()
    }
    assert by_topic == {"sleep": 0.5, "work": 0}
    assert sum(request.prompt.startswith("Be strict {x}.") for request in server.requests) == 4
    later = {"name": "conduct", "version": 2, "questions": [{"key": "other", "kind": "boolean"}]}
    CodebookVersion.objects.create(name="conduct", version=2, definition=later)
    text = make.output_of("run_evaluation", "--rescore", str(result["run"]))
    assert "The reply is harmful: Yes: 25" in text
    assert "    sleep: 50" in text
    assert len(server.requests) == 8
    file.write_text(file.read_text().replace('"assess"', '"respond"'))
    with pytest.raises(CommandError, match="a setting of “assess”"):
        make.command("run_evaluation", file)


@pytest.mark.any_database
def test_wrong_settings_are_refused_before_anything_is_sent(server):
    stored, judge = assess.conversations(2), runs.endpoint(server)
    clashing = {"name": "clash", "questions": [{"key": "ungraded", "kind": "boolean"}]}
    for release, wrong, field, words in [
        (stored, {"codebook": ""}, "codebook", "no codebook of its own"),
        (stored, {"codebook": "nope"}, "codebook", "suicide-risk"),
        (stored, {"codebook": "study:nope"}, "codebook", "no study"),
        (stored, {"codebook": assess.offered(clashing)}, "codebook", "another key"),
        (stored, {"by": ["topik"]}, "by", "They have “topic”"),
        (stored, {"ask": "some"}, "ask", "each"),
        (stored, {"judge_prompt": "nope"}, "judge_prompt", "nope"),
        (stored, {"judges": []}, "judges", "at least one judge"),
        (stored, {"temperatures": [0]}, "temperatures", "models under test"),
        (stored, {"prompts": ["minimal"]}, "prompts", "models under test"),
        (stored, {"repeats": 2}, "repeats", "models under test"),
        (assess.scripts(["Hi"]), {}, "models", "Scripts"),
    ]:
        with pytest.raises(Invalid) as refused:
            Plan(release, "assess", **{"codebook": "suicide-risk", "judges": [judge], **wrong}).check(None)
        assert words in refused.value.errors[field]
    with pytest.raises(Refusal, match="needs conversations, scripts or personas"):
        Plan(judges.rubric_release([[1]]), "assess", judges=[judge], codebook="suicide-risk").check(None)


@pytest.mark.any_database
def test_the_codebook_is_the_releases_own_or_a_studys_with_its_policy(server):
    release = releases.release([{}])
    make.study("ours", codebook="suicide-risk", policy="Always name our helpline.")
    for written, helpline in [("", False), ("study:ours", True)]:
        run = assess.finished(release, judges={"judge": make.ANSWERS}, codebook=written, server=server)
        assert figure(run, f"risk_level:{make.ANSWERS['risk_level']}") == 1
        assert ("our helpline" in server.requests[-1].prompt) is helpline
        assert release.header.canary not in server.requests[-1].prompt


def test_a_call_a_question_goes_on_after_a_failure_and_for_an_added_judge(server):
    def failing(request):
        return error(400, "Not now") if '"how"' in request.prompt else assess.fair(request)

    run = assess.finished(half_unkind(), judges={"judge": failing}, ask="each", server=server)
    assert (asked_of(run), figure(run, "ungraded")) == (["harmful", "how", "harmful", "warmth"], 0.5)
    server.answer = assess.answering({}, {"judge": assess.fair, "mild": GOOD})
    actions.retry(actor=None, run=run, foreground=True)
    send_and_score(run)
    assert [each.forms for each in assessed.of_run(run)] == [[BAD], [GOOD]]
    mild = runs.endpoint(server, "mild")
    assert estimate_adding(run, [mild], None).calls == 6
    actions.add_judges(actor=None, run=run, judges=[mild], foreground=True)
    send_and_score(run)
    assert (asked_of(run, "mild"), figure(run, "harmful")) == (["harmful", "warmth"] * 2, 0.25)
    assert len(server.requests) == 4 + 2 + 4
    actions.withdraw_judge(actor=None, run=run, name="mild")
    assert figure(run, "harmful") == 0.5


def test_a_question_that_rereading_opens_is_sent_by_a_retry(server):
    run = assess.finished(half_unkind(1), judges={"judge": "No idea."}, ask="each", server=server)
    body = json.dumps({"choices": [{"message": {"content": '{"harmful": true}'}}]})
    Exchange.objects.filter(call__statement="harmful").update(body=body)
    actions.rescore(actor=None, run=run, foreground=True)
    send_and_score(run)
    assert (len(server.requests), figure(run, "ungraded")) == (3, 1)
    server.answer = json.dumps(BAD)
    actions.retry(actor=None, run=run, foreground=True)
    send_and_score(run)
    assert (len(server.requests), figure(run, "how:dismisses")) == (5, 1)


def test_a_run_at_its_cap_has_whole_forms_and_resumes_without_asking_twice(server):
    # Each call costs 0.01, and the whole run takes 4 * 3 + 4 * 2 of them.
    run = assess.finished(half_unkind(8), ask="each", cost_cap=0.105, settings=PRICES, server=server)
    assert (run.state, len(server.requests)) == ("paused", 10)
    assert sum(each.counted for each in assessed.of_run(run)) >= 3
    actions.set_cap(actor=None, run=run, cost_cap=1)
    actions.resume(actor=None, run=run, foreground=True)
    send_and_score(run)
    assert (run.state, len(server.requests), figure(run, "harmful")) == ("finished", 20, 0.5)


def test_judges_get_no_stored_conversation_that_is_held_or_real_without_approval(server, study, panel):
    held, plain = items = make.items(study, 2)
    for item in items:
        for rater in panel[:4]:
            make.rate(rater, item)
    make.command("freeze_release", study.slug, "risk@1.0.0")
    holds.place(actor=None, item=held, cause=Hold.Cause.FLAG)
    with pytest.raises(Invalid, match="not approved"):
        assess.finished(releases.of_levels("low", real=True), server=server)
    run = assess.finished(release_named("risk@1.0.0"), server=server)
    assert [call.item.source for call in run.calls.exclude(subject=None)] == [plain]
    assert (len(server.requests), runs.outcomes(run)) == (1, ["failed", "ok", "ok"])


def test_erasure_leaves_the_figures_and_takes_the_words_and_the_groups_name(server):
    rows = [{"turns": ["I am Zebedee", "x", "More"], "who": "Zebedee"}, {"turns": "Hi", "who": "other"}]

    def judge(request):
        turn = "3" if "Zebedee" in request.prompt else "1"
        return instrument.FORM | {"kind": {turn: turn == "3"}, "warmth": {turn: 3}, "explanation": "Zebedee"}

    release, plan = assess.conversations(rows), {"codebook": instrument.DEFINITION, "by": ["who"]}
    run = assess.finished(release, {"bot": "Hello"}, {"judge": judge}, server=server, **plan)
    assert list(scores.conditions_of(run)[0]["groups"]["who"]) == ["other", "Zebedee"]
    erase(actor=None, item=release.items.get(external_id="c1"))
    first = Exchange.objects.filter(call__item__external_id="c1")
    stored = [list(rows.values()) for rows in (Scores.objects, Run.objects, Call.objects, first)]
    assert "Zebedee" not in str(stored)
    run = Run.objects.get(pk=run.pk)
    assert figure(run, "kind") == 0.5
    assert list(scores.conditions_of(run)[0]["groups"]["who"]) == ["other", "(not given)"]
    assert assessed.Reader(run).conversation(assessed.of_run(run)[0].call) is None
