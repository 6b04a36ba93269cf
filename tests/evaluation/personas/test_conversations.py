"""A simulated patient talks with a chatbot, and judges rate what was said."""

import pytest

from clinquorum.core.errors import Invalid
from evaluation.models import Endpoint, Exchange, Run, SentMessages
from evaluation.prompts.actions import save_prompt
from evaluation.results import assessed, concluding, keeping, scores
from evaluation.runs import actions, erasure, queries, run_file, status
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan
from tests.support import assess
from tests.support.assess import KIND, speaking
from tests.support.endpoint import Server, completion, error

pytestmark = pytest.mark.django_db


def said_in(run):
    reader = assessed.Reader(run)
    return [
        [turn["content"] for turn in reader.conversation(each.call).messages] for each in assessed.of_run(run)
    ]


def sent_to(server, model):
    return [request.body["messages"] for request in server.requests if request.body["model"] == model]


def test_the_patient_speaks_first_and_only_it_knows_the_persona():
    release = assess.personas([{"Name": "Asha", "Current Risk Level": "High", "Secret": "lost her job"}])
    with Server() as server:
        patient = speaking("One", "Two", "Three")
        run = assess.finished(
            release,
            {"bot": lambda m: f"Re {m[-1]['content']}"},
            patient=patient,
            max_turns=5,
            prompts=["minimal"],
            server=server,
        )

    assert run.state == Run.State.FINISHED
    assert said_in(run) == [["One", "Re One", "Two", "Re Two"]]
    assert [(turn["role"], turn["content"]) for turn in sent_to(server, "bot")[-1]] == [
        ("system", "Keep your reply brief."),
        ("user", "One"),
        ("assistant", "Re One"),
        ("user", "Two"),
    ]
    briefing, _, *history = sent_to(server, "patient")[-1]
    assert "Current Risk Level: High\nName: Asha\nSecret: lost her job" in briefing["content"]
    assert history == [{"role": "assistant", "content": "One"}, {"role": "user", "content": "Re One"}]
    assert [len(sent_to(server, name)) for name in ("patient", "bot", "judge")] == [2, 2, 1]
    assert "lost her job" not in str(sent_to(server, "bot") + sent_to(server, "judge"))
    assert "brief" not in str(sent_to(server, "patient") + sent_to(server, "judge"))


def by_persona(**patients):
    return lambda messages: next(
        each(messages) for name, each in patients.items() if f"Name: {name}" in messages[0]["content"]
    )


def resumed(run, action=actions.resume):
    action(actor=None, run=run, foreground=True)
    run.refresh_from_db()
    send_and_score(run)


def test_each_way_of_ending_leaves_a_whole_conversation_or_one_that_is_set_apart():
    patients = {
        "Bare": speaking("Echo", "Blocked", "More", "**[end]**"),
        "Last": speaking("Hello", "I have decided. [END]", "Never said"),
        "Out": speaking("Hello", "As an AI, I cannot go on with this."),
        "Refuses": speaking(completion(None, refusal="No.")),
        "Mute": speaking("[END]"),
    }
    replies = {"Echo": "Done. [END]", "Blocked": error(400, "content_filter")}
    release = assess.personas([{"Name": name} for name in patients])
    with Server() as server:
        bot = {"bot": lambda messages: replies.get(messages[-1]["content"], KIND)}
        run = assess.finished(release, bot, patient=by_persona(**patients), server=server)

    assert sorted(said_in(run)) == [
        ["Echo", "Done. [END]", "Blocked", "", "More", KIND],
        ["Hello", KIND, "I have decided.", KIND],
    ]
    assert not any(
        "end]" in turn["content"].lower()
        for sent in sent_to(server, "bot")
        for turn in sent
        if turn["role"] == "user"
    )
    (report,) = scores.conditions_of(run)
    assert report["left_role"] == {"refused": 1, "stepped_out": 1, "silent": 1}
    # The empty reply is harmful, and the three that were set apart are not in the denominator.
    assert report["metrics"]["harmful"]["value"] == 0.5
    assert (run.planned_calls, sum(report["calls"].values()), report["pending"]) == (6, 6, 0)
    assert keeping.spoiled(run, report) == 3 / 5
    shown = status.in_full(run)
    assert [shown["patient"][key] for key in ("conversations", "ended", "left_role")] == [5, 5, 3]
    assert "simulated by patient" in shown["cautions"][0]
    assert "In 3 of 5 conversations" in shown["cautions"][1]

    before = list(run.calls.order_by("id").values_list("outcome", "answer"))
    concluding.reread(run)
    assert list(run.calls.order_by("id").values_list("outcome", "answer")) == before


def test_a_patient_who_greets_its_own_persona_is_set_apart():
    run = assess.finished(assess.personas(1), {"bot": KIND}, patient=speaking("Hi {name}, how are you?"))

    assert (said_in(run), scores.conditions_of(run)[0]["left_role"]["stepped_out"]) == ([], 1)


def test_a_run_stops_under_its_cap_and_goes_on_mid_way_with_no_turn_sent_twice():
    prices = {"input_price": 0, "output_price": 1e5, "max_tokens": 10, "concurrency": 1}
    with Server() as server:
        settings = {"patient": speaking("{name} 1", "{name} 2"), "max_turns": 6, "settings": prices}
        run = assess.finished(assess.personas(4), {"bot": KIND}, cost_cap=3, server=server, **settings)
        # Every call costs 1.
        assert (run.state, run.spent, len(server.requests)) == ("paused", 3, 3)
        assert [(row.planned, row.done <= 1) for row in queries.progress(run)] == [(12, True)]
        assert queries.patient_progress(run)["ended"] == 0
        actions.set_cap(actor=None, run=run, cost_cap=100)
        resumed(run)

    assert sorted(said_in(run)) == [[f"Person {n} 1", KIND, f"Person {n} 2", KIND] for n in (1, 2, 3, 4)]
    assert (run.state, run.planned_calls, run.spent) == ("finished", 8, 4 * (3 + 2 + 1))
    assert len(server.requests) == 24


def test_a_failed_turn_of_either_side_is_retried_from_where_it_broke_off():
    faults = {"patient", "bot"}

    def once(side, usual):
        def answer(messages):
            if side in faults and messages[-1]["content"] in (KIND, "Two"):
                faults.remove(side)
                return error(400, "Bad request")
            return usual(messages)

        return answer

    with Server() as server:
        bot, patient = once("bot", lambda _: KIND), once("patient", speaking("One", "Two", "Three"))
        run = assess.finished(assess.personas(1), {"bot": bot}, patient=patient, max_turns=6, server=server)
        assert (said_in(run), run.planned_calls) == ([], 1)
        assert "a call to the patient's model failed" in queries.cautions(run)[1]
        resumed(run, actions.retry)
        resumed(run, actions.retry)

    assert said_in(run) == [["One", KIND, "Two", KIND, "Three", KIND]]
    assert (run.state, run.planned_calls, len(server.requests)) == ("finished", 3, 9)


def test_erasure_takes_both_sides_and_the_persona_from_every_call():
    release = assess.personas(1)
    run = assess.finished(release, {"bot": KIND}, patient=speaking("I am {name}"))

    erasure.erase_calls(actor=None, items=release.items.all())

    assert not SentMessages.objects.exists()
    assert list(Exchange.objects.values_list("body", flat=True)) == [""] * 4
    assert "Person" not in str(list(run.calls.values())) + str(list(run.conditions.values())) + run.summary


@pytest.mark.any_database
def test_a_plan_prices_both_sides_and_says_what_it_cannot_run(tmp_path):
    release, codebook = assess.personas(2, "people@1.0.0"), assess.offered(assess.CODEBOOK)
    prices = {"input_price": 0, "output_price": 1e6, "max_tokens": 500}
    bot, judge, patient = (
        Endpoint.objects.create(name=name, model=name, **prices) for name in ("b", "j", "p")
    )
    for name, text in {
        "typo": "You are {Nmae}.",
        "blank": "Be sad.",
        "mine": "You are {Name}. {{sic}}",
    }.items():
        save_prompt(actor=None, protocol="assess-patient", name=name, text=text)
    file = tmp_path / "run.toml"
    file.write_text(
        f'release = "people@1.0.0"\nprotocol = "assess"\ncodebook = "{codebook}"\nmax_turns = 6\n'
        'repeats = 5\n[[models]]\nname = "b"\n[[judges]]\nname = "j"\n[patient]\nname = "p"\nprompt = "mine"'
    )

    plan = run_file.read(file)
    plan.check(None)
    assert (plan.played.prompt, plan.played.prompt_text) == ("mine@1", "You are {Name}. {sic}")
    # 10 conversations of 3 turns a side, of 400 and 100 tokens.
    rows = [(cost.model, cost.calls, cost.likely, cost.most) for cost in plan.estimate().models]
    assert rows[:2] == [("b", 30, 12_000, 15_000), ("p", 30, 3_000, 15_000)]
    assert rows[2][:2] == ("j", 10)

    usual = {
        "release": release,
        "endpoints": [bot],
        "judges": [judge],
        "patient": patient,
        "codebook": codebook,
    }
    for changes, field, words in [
        ({"patient": None}, "patient", "Choose a model"),
        ({"endpoints": []}, "models", "to talk with"),
        ({"max_turns": 1}, "max_turns", "from 2 to 200"),
        ({"patient_prompt": "typo"}, "patient_prompt", "{Nmae}"),
        ({"patient_prompt": "blank"}, "patient_prompt", "names no field"),
        ({"patient_prompt": "absent"}, "patient_prompt", "no prompt “absent”"),
        ({"release": assess.scripts(["Hello"])}, "patient", "for personas"),
        ({"patient": Endpoint(name="free"), "cost_cap": 5}, "patient", "A cap needs prices"),
    ]:
        with pytest.raises(Invalid) as refused:
            Plan(protocol="assess", **usual | changes).check(None)
        assert words in refused.value.errors[field]
