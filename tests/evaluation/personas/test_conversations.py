"""A simulated patient talks with a chatbot, and judges rate what was said."""

import pytest

from evaluation.models import Run
from evaluation.results import assessed
from tests.support import assess
from tests.support.assess import speaking
from tests.support.endpoint import Server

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
