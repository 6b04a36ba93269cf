"""Starting `assess` from the page and the API, as staff."""

import pytest

from evaluation.models import Run
from evaluation.prompts.actions import save_prompt
from tests.support import assess, make, runs
from tests.support.forms import form_in

pytestmark = pytest.mark.any_database
NEW = "/runs/new/?release={}&protocol=assess"


@pytest.fixture
def staff(db):
    assess.offered(assess.CODEBOOK)
    return make.user("staff")


@pytest.fixture
def bot(server, db):
    return runs.endpoint(server, "bot")


@pytest.fixture
def judge(server, db):
    server.answer = assess.answering({"bot": assess.KIND}, {"judge": assess.fair})
    return runs.endpoint(server, "judge")


def test_stored_conversations_are_scored_whatever_was_ticked_for_chatbots(staff, bot, judge):
    study, client = make.study("pilot"), make.browser_for(staff)
    page = client.get(NEW.format(assess.conversations(2).reference))
    assert list(page.context["form"].fields["by"].choices) == [("topic", "topic")]
    given = {"codebook": "study:pilot", "judges": [judge.pk], "by": ["topic"], "ask": "each"}
    form_in(page, "Start the run").send(**given, models=[bot.pk], temperatures="hot", repeats=3)
    run = Run.objects.get()
    assert [run.options[key] for key in ("source", "by", "ask")] == ["stored", ["topic"], "each"]
    assert run.options["codebook"] == study.codebook_version.definition
    assert "2 stored conversations" in client.get(f"/runs/{run.pk}/").text


def test_fresh_replies_need_a_chatbot_and_the_codebook_that_was_shown(staff, bot, judge):
    page = make.browser_for(staff).get(NEW.format(assess.conversations(2).reference))
    given = {"codebook": "conduct", "judges": [judge.pk], "source": "replies"}
    assert "Choose at least one chatbot" in form_in(page, "Start the run").send(**given).text
    assess.offered(assess.CODEBOOK | {"version": 2})
    refused = form_in(page, "Start the run").send(**given, models=[bot.pk])
    assert "was “version 1”, and is now “version 2”" in refused.text
    assert not Run.objects.exists()
    form_in(refused, "Start the run").send()
    options = Run.objects.get().options
    assert (options["source"], options["codebook"]["version"]) == ("replies", 2)


def test_a_program_plays_scripts_under_its_own_judges_prompt(staff, bot, judge, server):
    api, release = make.api_for(staff), assess.scripts([{"turns": ["One", "Two"], "topic": "sleep"}])
    save_prompt(actor=staff, protocol="assess-judge", name="mine", text='Like {"a": 1} {{b}} {conversation}')
    body = {"release": release.reference, "protocol": "assess", "codebook": "conduct", "by": ["topic"]}
    body |= {"models": ["bot"], "judges": ["judge"], "judge_prompt": "mine", "ask": "all"}

    def post(path, **changes):
        return api.post(f"/api/v1/{path}/", body | changes, content_type="application/json")

    for field, wrong in {
        "codebook": "no",
        "by": ["no"],
        "ask": "no",
        "judge_prompt": "no",
        "models": [],
    }.items():
        refused = post("runs", **{field: wrong})
        assert (refused.status_code, f'"{field}"' in refused.text) == (400, True)
    assert post("runs/estimate").json()["calls"] == 2 + 1
    assert post("runs").status_code == 201
    make.run_jobs()
    assert [request.body["model"] for request in server.requests] == ["bot", "bot", "judge"]
    assert server.requests[-1].prompt.startswith('Like {"a": 1} {b} <conversation>')
