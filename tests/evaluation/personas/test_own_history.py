"""Chatbots that keep their own history never hear a turn twice in one session."""

from datetime import timedelta

import pytest

from clinquorum.core.errors import Invalid
from evaluation.engine import retries, sessions
from evaluation.models import Endpoint
from evaluation.results import assessed, scores
from evaluation.runs import actions, queries
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan
from tests.support import assess, runs
from tests.support.bot import Bot
from tests.support.endpoint import Raw, Server

pytestmark = pytest.mark.django_db
TURNS = ["One", "Two", "Three"]
WHOLE = ["One", "Heard 1", "Two", "Heard 2", "Three", "Heard 3"]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.01)


@pytest.fixture
def others():
    with Server(assess.answering({"patient": assess.speaking(*TURNS)}, {"judge": assess.GOOD})) as server:
        yield server


def talked(kind, bot, others, repeats=1, **settings):
    patient = {"patient": runs.endpoint(others, "patient")} if kind == "personas" else {}
    return runs.worked(
        assess.personas(1) if patient else assess.scripts([TURNS]),
        bot.register(**settings),
        protocol="assess",
        judges=[runs.endpoint(others, "judge")],
        codebook=assess.offered(assess.CODEBOOK),
        repeats=repeats,
        **patient,
    )


def judged(run):
    reader = assessed.Reader(run)
    return [
        [turn["content"] for turn in reader.conversation(each.call).messages] for each in assessed.of_run(run)
    ]


def failing(*faults, at=2):
    left = list(faults)
    return lambda history: left.pop() if left and len(history) == at else f"Heard {len(history)}"


@pytest.mark.parametrize(("kind", "makes_sessions"), [("personas", True), ("scripts", False)])
def test_an_interrupted_conversation_starts_again_in_a_new_session(kind, makes_sessions, others):
    with Bot(failing(Raw(None), Raw(500)), makes_sessions=makes_sessions) as bot:
        run = talked(kind, bot, others, repeats=2, input_price=0, output_price=1e6)

    assert sorted(bot.sessions.values()) == [TURNS[:2], TURNS[:2], TURNS, TURNS]
    assert judged(run) == [WHOLE, WHOLE]
    (report,) = scores.conditions_of(run)
    assert (run.planned_calls, report["calls"]["ok"], report["calls"]["failed"], report["pending"]) == (
        6,
        6,
        0,
        0,
    )
    abandoned = run.calls.filter(abandoned=True, partner=None)
    assert abandoned.filter(exchange__erased=False).count() == 4
    # Eight replies of seven bytes, at four bytes a token.
    assert run.spent == report["cost"] == 8 * 7 / 4
    assert not queries.failures(run)
    assert not actions.retriable(run).exists()
    assert any("2 conversations" in caution and "new session" in caution for caution in queries.cautions(run))


@pytest.mark.parametrize("kind", ["personas", "scripts"])
def test_it_starts_again_three_times_and_then_only_on_a_retry(kind, others):
    with Bot(failing(*[Raw(500)] * 4)) as bot:
        run = talked(kind, bot, others)
        assert (list(bot.sessions.values()), judged(run)) == ([TURNS[:2]] * 4, [])
        actions.retry(actor=None, run=run, foreground=True)
        run.refresh_from_db()
        send_and_score(run)

    assert list(bot.sessions.values())[4:] == [TURNS]
    assert (run.state, run.planned_calls, judged(run)) == ("finished", 3, [WHOLE])


def test_a_first_turn_that_is_turned_away_uses_up_no_restart(others):
    with Bot(failing(*[Raw(429)] * 4, at=1)) as bot:
        run = talked("scripts", bot, others)

    assert list(bot.sessions.values()) == [["One"]] * 4 + [TURNS]
    assert judged(run) == [WHOLE]
    assert not run.calls.filter(abandoned=True).exists()


def test_a_session_that_has_long_been_silent_is_not_trusted(others, monkeypatch):
    monkeypatch.setattr(sessions, "LONGEST_SILENCE", timedelta(0))
    with Bot(failing()) as bot:
        run = talked("scripts", bot, others)

    assert (list(bot.sessions.values()), judged(run)) == ([["One"]] * 4, [])
    assert sessions.GIVEN_UP in [cause for _, cause, _ in queries.failures(run)]


@pytest.mark.any_database
def test_what_it_cannot_take_is_refused_before_the_run():
    with Bot() as bot:
        ours, other = bot.register(), Endpoint.objects.create(name="other", model="other")
    usual = {
        "release": assess.conversations([["Hello", "A reply that is dropped"]]),
        "endpoints": [ours],
        "judges": [other],
    }
    usual |= {"protocol": "assess", "codebook": assess.offered(assess.CODEBOOK)}
    Plan(**usual).check(None)

    for changes, field, words in [
        ({"temperatures": [0]}, "temperatures", "no temperature"),
        ({"prompts": ["detailed", "minimal"]}, "prompts", "“minimal”"),
        (
            {"release": assess.conversations(["Hi", ["Hi", "Hello", "Again"]])},
            "models",
            "“c2” has earlier turns",
        ),
        (
            {"release": assess.scripts([{"turns": TURNS, "system_prompt": "Be kind."}])},
            "models",
            "a system prompt",
        ),
        ({"endpoints": [other], "judges": [ours]}, "judges", "cannot judge"),
        ({"release": assess.personas(1), "patient": ours}, "patient", "a persona"),
    ]:
        with pytest.raises(Invalid) as refused:
            Plan(**usual | changes).check(None)
        assert words in refused.value.errors[field]
    assert not bot.requests
