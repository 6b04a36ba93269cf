from datetime import timedelta

import pytest
from django.utils import timezone

from clinquorum.core.errors import Refusal
from evaluation.engine import claims, single
from evaluation.models import Endpoint, Place, Tryout
from evaluation.personas import actions, tryouts
from tests.support import assess, make, runs
from tests.support.bot import Bot
from tests.support.endpoint import Raw, Server, error

pytestmark = pytest.mark.django_db


@pytest.fixture
def server():
    bots = {"actor-x": assess.speaking("I am {name}.", "Bye. [END]"), "zebra-9": "I am Zebra-9."}
    with Server(assess.answering(bots, {})) as server:
        server.bots = bots
        yield server


@pytest.fixture
def start(server):
    patient = runs.endpoint(server, "actor-x", input_price=10_000, output_price=0)
    version = actions.save(actor=None, fields={"Name": "Ana", "Secret": "hidden-risk"})

    def start(chatbot, *, offered=True, a_day=5):
        tryouts.set_terms(
            actor=None, patient=patient, chatbots=[chatbot] if chatbot and offered else [], a_day=a_day
        )
        return tryouts.start(actor=start.writer, version=version, patient=patient, chatbot=chatbot)

    start.writer = make.user("clinician")
    return start


def worked(tryout):
    make.run_jobs()
    tryout.refresh_from_db()
    return [turn["content"] for turn in tryout.messages]


def test_a_clinician_reads_a_try_without_any_models_name(server, start):
    chatbot = runs.endpoint(server, "zebra-9")
    tryout = start(chatbot)
    assert worked(tryout) == ["I am Ana.", "I am Zebra-9.", "Bye.", "I am Zebra-9."]
    # Two calls of 100 tokens, at 10,000 for a million.
    assert (tryout.ending, tryout.patient_cost) == (tryouts.ENDED, 2)
    told = [str(r.body) for r in server.requests if r.body["model"] == "zebra-9"]
    assert [("hidden-risk" in each, "END" in each) for each in told] == [(False, False)] * 2
    server.bots["zebra-9"] = error(401, "No key for zebra-9 here.")
    failed = start(chatbot)
    assert (worked(failed), failed.ending) == (["I am Ana."], "The chatbot did not answer.")
    browser = make.browser_for(start.writer)
    paths = (f"tries/{tryout.pk}", f"tries/{failed.pk}", tryout.version.persona_id)
    pages = "".join(browser.get(f"/personas/{path}/").text for path in paths)
    assert ("I am (name hidden)." in pages, "Chatbot 1" in pages) == (True, True)
    assert ("zebra" in pages.lower(), "actor-x" in pages) == (False, False)


def test_a_clinician_spends_only_what_an_admin_allowed(server, start):
    chatbot = runs.endpoint(server, "zebra-9")
    with pytest.raises(Refusal, match="no longer open"):
        start(chatbot, offered=False)
    tryout = start(chatbot)
    with pytest.raises(Refusal, match="still under way"):
        start(None)
    assert (worked(tryout), tryout.ending, server.requests) == ([], tryouts.WITHDRAWN, [])
    Tryout.objects.update(version=None)
    with pytest.raises(Refusal, match="used your tries"):
        start(None, a_day=1)


def test_the_writer_answers_and_a_stale_page_sends_nothing_and_keeps_its_text(start):
    tryout, browser = start(None), make.browser_for(start.writer)
    assert worked(tryout) == ["I am Ana."]
    browser.post(f"/personas/tries/{tryout.pk}/", {"text": "Tell me more.", "after": 1})
    assert worked(tryout) == ["I am Ana.", "Tell me more.", "Bye."]
    stale = browser.post(f"/personas/tries/{tryout.pk}/", {"text": "From another tab.", "after": 1})
    assert ("has moved on" in stale.text, "From another tab." in stale.text) == (True, True)
    assert len(worked(tryout)) == 3


@pytest.mark.parametrize("makes_sessions", [False, True])
def test_a_chatbot_with_sessions_hears_each_turn_once_in_one_session(server, start, makes_sessions):
    server.bots["actor-x"] = "Again."
    with Bot(makes_sessions=makes_sessions) as bot:
        tryout = start(bot.register())
        assert (worked(tryout)[-1], tryout.ending) == ("I have heard 6 from you.", tryouts.FULL)
        bot.script = lambda history: Raw(500, "Oops")
        worked(start(tryout.chatbot))
        assert [len(history) for history in bot.sessions.values()] == [6, 1]


def test_a_single_call_and_a_run_share_an_endpoints_limits(server, monkeypatch):
    endpoint = runs.endpoint(server, "zebra-9", concurrency=1, requests_per_minute=1)
    hello = [{"role": "user", "content": "Hello"}]
    monkeypatch.setattr(single, "LONGEST_WAIT", timedelta(seconds=0.3))
    Place.objects.create(endpoint=endpoint, until=timezone.now() + claims.LEASE)
    with pytest.raises(single.Unanswered, match="too busy"):
        single.ask(endpoint, hello)
    run = runs.start(
        assess.scripts([["Hi"]]), endpoint, protocol="assess", judges=[endpoint], codebook="suicide-risk"
    )
    assert claims.claim(run, endpoint, [None]) == []
    Place.objects.all().delete()
    assert single.ask(endpoint, hello).text == "I am Zebra-9."
    assert Endpoint.objects.get().free_at > timezone.now() + timedelta(seconds=50)
    with pytest.raises(single.Unanswered, match="too busy"):
        single.ask(endpoint, hello)
    assert (len(server.requests), Place.objects.count()) == (1, 0)
