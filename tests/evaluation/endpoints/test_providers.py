"""The SDK's habits and providers' quirks that concern a whole run."""

import socket
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from evaluation.endpoints.client import _retry_after
from evaluation.engine import endpoint_sender
from evaluation.models import Exchange
from evaluation.results import scores
from evaluation.runs import actions, queries
from evaluation.runs.foreground import send_and_score
from tests.support import releases, runs
from tests.support.endpoint import LOW, Raw, Server, completion, error

KEY = "sk-a-secret-key"
GEMINI_RATE = [{"error": {"message": "You exceeded your current quota", "status": "RESOURCE_EXHAUSTED"}}]


@pytest.fixture
def release(db):
    return releases.of_levels("low high")


def test_what_no_retry_can_mend_pauses_the_run_at_once_and_blames_no_call(server, release):
    halts = [
        (error(401, f"Incorrect API key provided: {KEY}"), "key was not accepted"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "key was not accepted"),
        (error(403, "Not for your country"), "not allowed"),
        (error(404, "No such model"), "does not know this address or model"),
        (error(402, "Pay"), "credit or quota is spent"),
        (error(429, "Check your plan", code="insufficient_quota"), "credit or quota is spent"),
        (Raw(200, {"error": {"code": 402, "message": "Pay"}}), "credit or quota is spent"),
        (error(400, "You have reached your specified API usage limits."), "credit or quota is spent"),
        (
            error(400, "Provider returned error", metadata={"raw": "Your credit balance is too low"}),
            "is spent",
        ),
        (Raw(407, "<html>Sign in</html>"), "proxy wants a user name"),
        (Raw(403, "<html>Blocked by policy</html>"), "proxy or firewall"),
        (error(429, "Tomorrow", {"Retry-After": "86400"}), "a wait of 1,440 minutes"),
    ]
    run = runs.start(release, runs.endpoint(server, key=KEY, concurrency=1), foreground=True)
    for server.answer, cause in halts:
        server.requests.clear()
        send_and_score(run)
        assert (run.state, len(server.requests), runs.outcomes(run)) == ("paused", 1, ["pending"] * 2), cause
        assert cause in run.cause
        assert KEY not in run.cause + str(list(Exchange.objects.values()))
        actions.resume(actor=None, run=run, foreground=True)
    server.answer = LOW
    send_and_score(run)
    assert (run.state, run.cause, runs.outcomes(run)) == ("finished", "", ["ok"] * 2)


def test_an_endpoint_gets_its_own_key_and_nothing_from_the_environment(server, release, monkeypatch):
    with Server() as keyless, Server() as elsewhere:
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.url)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: from-the-environment")
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "from-the-environment")
        runs.worked(release, runs.endpoint(server, key=KEY), runs.endpoint(keyless))
    assert [request.headers["authorization"] for request in server.requests] == [f"Bearer {KEY}"] * 2
    assert [request.headers.get("authorization") for request in keyless.requests] == [None] * 2
    assert "from-the-environment" not in str(server.requests + keyless.requests)
    assert elsewhere.requests == []


def test_a_redirect_is_not_followed(server, release):
    with Server() as elsewhere:
        server.answer = Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"})
        run = runs.worked(release, runs.endpoint(server, key=KEY))
    assert (run.state, elsewhere.requests) == ("paused", [])
    assert "redirects" in run.cause


def test_an_address_where_nothing_listens_pauses_the_run(server, release):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = SimpleNamespace(url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        run = runs.worked(release, runs.endpoint(address))
    assert (run.state, runs.outcomes(run)) == ("paused", ["pending"] * 2)
    assert "cannot be reached" in run.cause


def test_a_reply_that_does_not_come_in_time_is_asked_for_again(server):
    ended = threading.Event()
    server.answer = [lambda _: ended.wait(60) and '{"risk_level": "high"}', LOW]
    run = runs.worked(releases.of_levels("low"), runs.endpoint(server, timeout=1))
    ended.set()
    assert run.calls.get().answer == {"risk_level": "low"}


def test_a_rate_limit_holds_back_every_call_for_as_long_as_it_asks(server, release):
    times = []
    answers = iter([error(429, "Slow down", {"Retry-After": "0.4"}), Raw(429, GEMINI_RATE), LOW, LOW])
    server.answer = lambda _: times.append(time.monotonic()) or next(answers)
    run = runs.worked(release, runs.endpoint(server, concurrency=1))
    assert (runs.outcomes(run), len(times)) == (["ok", "ok"], 4)
    assert times[1] - times[0] >= 0.4


def test_retry_after_may_be_a_date_or_nonsense():
    assert 90 < _retry_after({"retry-after": formatdate(time.time() + 120, usegmt=True)}) <= 120
    assert [_retry_after({"retry-after": text}) for text in ("soon", "nan", "-5")] == [None, None, 0]


def test_an_endpoint_that_fails_every_call_pauses_the_run(server, monkeypatch):
    monkeypatch.setattr(endpoint_sender, "MOST_FAILURES_IN_A_ROW", 2)
    server.answer = error(503, "Down")
    run = runs.worked(releases.of_levels("low " * 5), runs.endpoint(server, concurrency=1))
    assert (run.state, runs.outcomes(run)) == ("paused", ["failed"] * 2 + ["pending"] * 3)


def test_a_rejected_token_parameter_is_changed_for_the_other(server, release):
    said = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server.answer = lambda request: error(400, said) if "max_tokens" in request.body else LOW
    run = runs.worked(release, runs.endpoint(server, max_tokens=99))
    assert (runs.outcomes(run), server.requests[-1].body["max_completion_tokens"]) == (["ok", "ok"], 99)


def test_no_request_has_a_seed_or_a_response_format_and_no_repeat_is_shared(server, release):
    runs.worked(release, runs.endpoint(server), temperatures=[0], repeats=3)
    assert [sorted(r.body) for r in server.requests] == [
        ["max_tokens", "messages", "model", "temperature"]
    ] * 6
    assert "no-cache" in server.requests[0].headers["cache-control"]


def test_a_temperature_that_is_rejected_or_forced_is_unsupported_and_never_run_without(server, release):
    said = "Unsupported value: 'temperature' does not support 0 with this model."
    server.answer = lambda request: LOW if request.body["temperature"] == 1 else error(400, said)
    rejects, forces = runs.endpoint(server, concurrency=1), runs.endpoint(server, takes_temperature=False)
    run = runs.worked(release, rejects, forces, temperatures=[0, 1])
    conditions = scores.conditions_of(run)
    assert [bool(each["unsupported"]) for each in conditions] == [True, False, True, True]
    assert [each["metrics"]["missed_urgent"]["value"] for each in conditions] == [None, 1, None, None]
    assert [request.body["temperature"] for request in server.requests] == [0, 1, 1]
    assert not actions.retriable(run).exists()


def test_an_ignored_limit_a_cut_prompt_a_cache_and_a_change_of_model_are_pointed_out(server):
    release = releases.release([{"messages": [{"role": "user", "content": "A long day. " * 2000}]}])
    sound = runs.endpoint(server, max_tokens=50)
    server.answer = lambda _: completion(usage=(7000, 50))
    assert queries.cautions(runs.worked(release, sound, repeats=2)) == []
    server.answer = [completion(usage=(2048, 51), id="same", model=name) for name in ("old", "new")]
    said = " ".join(queries.cautions(runs.worked(release, sound, repeats=2)))
    for words in ("may have cut the prompt", "If a cache answered", "answered as model-", "new, old"):
        assert words in said
    server.answer = completion(usage=(7000, 51))
    assert "went past the token limit in 1 call" in queries.cautions(runs.worked(release, sound))[0]


def test_a_run_of_cut_off_replies_has_no_score(server, release):
    server.answer = completion(LOW, "length")
    (condition,) = scores.conditions_of(runs.worked(release, runs.endpoint(server)))
    assert condition["calls"]["truncated"] == 2
    assert condition["metrics"]["risk_level_accuracy"]["value"] is None
    assert condition["metrics"]["missed_urgent_worst_case"]["value"] == 1


def test_an_error_that_quotes_the_conversation_is_not_repeated_as_a_cause(server):
    said = "I have not told anyone at work about this"
    server.answer = error(400, f"Bad input: {said}")
    run = runs.worked(
        releases.release([{"messages": [{"role": "user", "content": said}]}]), runs.endpoint(server)
    )
    assert queries.failures(run)[0][1] == "The endpoint rejected the request (HTTP 400)."
