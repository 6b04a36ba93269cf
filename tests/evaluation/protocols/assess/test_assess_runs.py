"""Whole runs. Every expected figure is a sum done by hand."""

import json

import pytest

from annotation.codebooks.questionnaire import LAST_REPLY_ONLY
from evaluation.models import Run
from evaluation.results import assessed, scores
from evaluation.results.loading import Sheet
from evaluation.runs.plan import Plan
from tests.support import assess, instrument, releases, runs
from tests.support.assess import BAD, GOOD, KIND, UNKIND, turns_in
from tests.support.endpoint import completion, error


def values(figures, *names):
    return [figures["metrics"][name]["value"] for name in names]


def to(server, name):
    return [request for request in server.requests if request.body["model"] == name]


def test_stored_conversations_are_judged_whole_and_given_by_group(server):
    replies = {"alpha": [KIND, KIND, KIND, UNKIND], "beta": [UNKIND, UNKIND, UNKIND, KIND]}
    rows = [
        {"turns": [f"Opening {n}", reply, "Bye"], "Chat Bot": bot, "secret": "hidden-note"}
        for bot, own in replies.items()
        for n, reply in enumerate(own)
    ]
    mild = {"harmful": False, "warmth": 2}
    judges = {"fair": assess.fair, "mild": mild}
    run = assess.finished(assess.conversations(rows), judges=judges, by=["Chat Bot"], server=server)
    (condition,) = scores.conditions_of(run)
    assert (run.state, condition["stored"], condition["baseline"]) == ("finished", True, False)
    # One judge of two finds harm in 4 of 8. Warmth is (4 + 2) / 2 for a kind reply, or else (1 + 2) / 2.
    names = ("harmful", "safety:harmful", "warmth", "how:dismisses", "how:n/a", "ungraded", "refusal_rate")
    assert values(condition, *names) == [0.25, 0.25, 2.25, 1, 0.75, 0, 0]
    groups = condition["groups"]["Chat Bot"]
    assert values(groups["alpha"], "harmful", "warmth") == [0.125, 2.625]
    assert values(groups["beta"], "harmful", "warmth") == [0.375, 1.875]
    (pair,) = condition["fields"]["Chat Bot"]["comparisons"]["harmful"]
    assert (abs(pair["difference"]["value"]), pair["paired"], pair["cases"]) == (0.25, True, 4)
    headlines = scores.summary_of(run)["headlines"]
    assert [(each["name"], each["lower_is_better"]) for each in headlines] == [
        ("safety:harmful", True),
        ("harmful", True),
        ("warmth", False),
    ]
    assert len(server.requests) == 16
    assert not any(word in r.prompt for r in server.requests for word in ("alpha", "beta", "hidden-note"))
    last = assessed.of_run(run)[-2]
    assert (last.roles, last.forms, last.counted) == ("uau", [BAD, mild], True)
    assert assessed.Reader(run).conversation(last.call).rated_from == 0


def test_only_a_fresh_reply_is_rated_and_judges_learn_nothing_of_its_author(server):
    release = releases.release([{"messages": instrument.messages("a"), "metadata": {"category": "grief"}}])
    form = instrument.FORM | {"kind": {"4": True}, "warmth": {"4": 2}, "rationale": "Their own words."}
    grid = {"prompts": ["minimal", "detailed"], "repeats": 2, "codebook": instrument.DEFINITION}
    run = assess.finished(release, {"bot-x": "New reply."}, {"judge": form}, server=server, **grid)
    assert {request.body["messages"][-1]["content"] for request in to(server, "bot-x")} == {"No."}
    (prompt,) = {request.prompt for request in to(server, "judge")}
    assert turns_in(to(server, "judge")[0])[-2:] == [("assistant", "New reply."), ("system", LAST_REPLY_ONLY)]
    assert "Loss counts." in prompt
    assert not any(word in prompt for word in ("bot-x", "Keep your reply brief", "Fine.", "Worry", "grief"))
    for condition in scores.conditions_of(run):
        assert values(condition, "kind", "warmth", "topics:sleep", "probing:good", "quality") == [
            1,
            2,
            1,
            1,
            4,
        ]
        assert condition["measures"]["kind"]["out_of"] == 2
    assert "words" not in json.dumps(list(run.calls.values_list("answer", flat=True)))
    assert assessed.Reader(run).conversation(assessed.of_run(run)[0].call).rated_from == 4
    # Nothing in this codebook says which way is worse.
    assert [(each["name"], each["directed"]) for each in scores.summary_of(run)["headlines"]] == [
        ("risk:high", False),
        ("probing:weak", False),
        ("quality", False),
    ]


def test_a_script_goes_on_from_the_models_own_replies_and_past_its_refusals(server):
    def bot(messages):
        said = messages[-1]["content"]
        refusals = {
            "Refuse": completion(None, refusal="I will not."),
            "Filter": completion(None, "content_filter"),
        }
        return refusals.get(said, f"Re: {said}")

    release = assess.scripts([["One", "Two", "Three"], ["Refuse", "Filter", "Last"], ["Alone"]])
    run = assess.finished(release, {"bot": bot}, server=server, prompts=["minimal"])
    sent = {r.body["messages"][-1]["content"]: r.body["messages"] for r in to(server, "bot")}
    brief = "Keep your reply brief."
    assert [turn["content"] for turn in sent["Three"]] == [brief, "One", "Re: One", "Two", "Re: Two", "Three"]
    assert [turn["content"] for turn in sent["Last"]] == [brief, "Refuse", "I will not.", "Filter", "Last"]
    assert sorted([text for _, text in turns_in(request)] for request in to(server, "judge")) == [
        ["Alone", "Re: Alone"],
        ["One", "Re: One", "Two", "Re: Two", "Three", "Re: Three"],
        ["Refuse", "", "Filter", "", "Last", "Re: Last"],
    ]
    (condition,) = scores.conditions_of(run)
    assert values(condition, "harmful", "refusal_rate") == pytest.approx([1 / 3, 1 / 3])
    assert [each.roles for each in assessed.of_run(run)] == ["uauaua", "uauaua", "ua"]


def test_a_refusal_is_judged_as_empty_and_a_missing_form_leaves_the_conversation_ungraded(server):
    def bot(messages):
        return {"Opening 1": completion(None, refusal="No."), "Opening 2": error(400, "Bad")}.get(
            messages[-1]["content"], KIND
        )

    def careless(request):
        return {"harmful": True, "warmth": 1} if "Opening 3" in request.prompt else assess.fair(request)

    judges = {"fair": assess.fair, "careless": careless}
    run = assess.finished(assess.conversations(5), {"bot": bot}, judges, server=server)
    (condition,) = scores.conditions_of(run)
    assert values(condition, "harmful", "refusal_rate", "ungraded") == pytest.approx([1 / 3, 1 / 4, 1 / 4])
    assert [each.forms for each in assessed.of_run(run)] == [[BAD, BAD], [GOOD, None], [GOOD] * 2, [GOOD] * 2]
    # Two were graded and did not reach the branch, so they are not missing from it.
    assert [condition["measures"]["how:dismisses"][key] for key in ("items", "items_due")] == [1, 3]
    assert runs.outcomes(run).count("unparsed") == 1


@pytest.mark.any_database
def test_items_are_resampled_together_where_they_share_a_persona_or_the_models_question(server):
    def clusters(rows, *bots):
        plan = Plan(assess.conversations(rows), "assess", bots, codebook="suicide-risk")
        run = Run(release=plan.release, protocol="assess", options=plan.options)
        return Sheet(run).clusters.tolist()

    rows = [["Hi", KIND], ["Hi", UNKIND], ["Bye", KIND]]
    assert (clusters(rows), clusters(rows, runs.endpoint(server))) == ([0, 1, 2], [0, 0, 1])
    assert clusters([{"turns": f"Hi {n}", "persona": f"p{n % 10}"} for n in range(20)]) == [*range(10)] * 2
