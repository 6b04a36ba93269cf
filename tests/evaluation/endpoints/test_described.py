import json

import pytest

from clinquorum.core.errors import Invalid
from clinquorum.core.models import AuditEvent
from evaluation.endpoints import actions, client, trial
from evaluation.models import Call, Endpoint, Exchange, Run
from evaluation.reports import calls
from evaluation.runs import run_file
from tests.support import assess, make, releases, runs
from tests.support.bot import Bot, stream
from tests.support.endpoint import LOW, Raw, Server

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
KEY = "sk/a+secret-key"
WHOLE_HISTORY = {"body": {"turns": "{messages}", "token": "{key}"}, "reply": "answer"}


def registered(server, **settings):
    return actions.register(actor=None, **{"name": "ours", "url": server.url, **WHOLE_HISTORY} | settings)


def test_an_admin_adds_tests_changes_and_removes_one_through_the_api(admin):
    api = make.api_for(admin)

    def send(method, path="", **given):
        response = getattr(api, method)(f"/api/v1/endpoints/{path}", given, content_type="application/json")
        assert KEY not in response.text
        return response

    with Bot(makes_sessions=True) as bot:
        settings = bot.settings | {"name": "ours", "headers": {"X-Api-Key": "{key}"}, "reply": "data"}
        made = send("post", **settings, api_key=KEY).json()
        assert (made["url"], made["has_key"]) == (bot.url, True)
        first = send("post", path := f"{made['id']}/test/").json()
        assert not first["works"]
        assert first["suggestions"][0] == {
            "settings": {"reply": "data.answer"},
            "text": "I have heard 1 from you.",
        }
        assert send("patch", f"{made['id']}/", reply="data.answer").status_code == 200
        second = send("post", path).json()
    assert second["works"]
    assert [turn["request"]["body"]["session"] for turn in second["turns"]] == [None, "made-2"]
    assert second["turns"][1]["reply"] == "I have heard 2 from you."
    assert second["turns"][0]["request"]["headers"] == {"X-Api-Key": "{key}"}
    assert {(each.path, each.headers["x-api-key"]) for each in bot.requests} == {("/chat", KEY)}
    assert "authorization" not in bot.requests[0].headers
    assert "never sent to a new address" in send("patch", f"{made['id']}/", url="http://127.0.0.1:1/").text
    assert send("patch", f"{made['id']}/", body=None).status_code == 400
    assert send("delete", f"{made['id']}/").status_code == 204
    assert api.get("/api/v1/endpoints/").json() == []


@pytest.mark.parametrize(
    ("field", "settings"),
    [
        ("body", {"body": {"text": "The user says {message}"}}),
        ("body", {"body": {"text": "{message}", "id": "{sesion}"}}),
        ("body", {"body": {"text": "Hi"}}),
        ("body", {"body": {"text": "{message}", "auth": {"api_key": "pasted-here"}}}),
        ("body", {"body": {"text": "{message}", "pass": KEY}, "api_key": KEY}),
        ("body", {"body": None}),
        ("reply", {"reply": None}),
        ("reply", {"reply": "data..answer"}),
        ("reply", {"reply": "concat(answer)"}),
        ("session", {"session": "id"}),
        ("stream", {"stream": "yes"}),
        ("query", {"query": {"q": "{message}"}}),
        ("url", {"url": "http://name:word@127.0.0.1/chat"}),
        ("url", {"url": "http://127.0.0.1/{session}"}),
        ("url", {"url": "http://127.0.0.1/" + KEY, "api_key": KEY}),
    ],
)
def test_a_description_that_cannot_work_is_refused(field, settings):
    with pytest.raises(Invalid) as refusal:
        actions.described(**{"name": "ours", "url": "http://127.0.0.1/chat", **WHOLE_HISTORY} | settings)
    assert list(refusal.value.errors) == [field]
    assert KEY not in str(refusal.value)


def test_a_run_from_a_file_is_priced_keeps_no_key_and_is_read_the_same_after_a_change(
    tmp_path, monkeypatch, admin, caplog
):
    caplog.set_level("DEBUG")
    echo = json.dumps({"answer": LOW, "other": "No.", "seen": KEY}).replace("+", "\\u002B")
    release = releases.of_levels("low low")
    with Server(Raw(201, echo)) as server:
        monkeypatch.setenv("BOT_KEY", KEY)
        (path := tmp_path / "run.toml").write_text(f"""
            release = "{release.reference}"
            protocol = "label"
            [[models]]
            name = "ours"
            url = "{server.url}/"
            api_key_env = "BOT_KEY"
            body = {{ turns = "{{messages}}", token = "{{key}}" }}
            reply = "answer"
            input_price = 0
            output_price = 1e6
        """)
        run = runs.worked(release, *run_file.read(path).endpoints, cost_cap=5000)
    assert set(Call.objects.values_list("outcome", "cost")) == {("ok", len(LOW) / 4)}
    assert (server.requests[0].path, server.requests[0].body["token"]) == ("/v1/", KEY)
    assert server.requests[0].body.keys() == {"turns", "token"}
    Endpoint.objects.update(reply="other")
    call = calls.read(admin, run.calls.values_list("id", flat=True), with_request=True)[0]
    assert (call["reply"], call["request"]["token"]) == (LOW, "{key}")
    assert json.loads(call["response"]["body"])["seen"] == "{key}"
    assert "secret-key" not in f"{[*Exchange.objects.values(), *AuditEvent.objects.values()]}{caplog.text}"


def test_placeholders_in_the_users_words_stay_text(monkeypatch):
    said = ("{key}", '{session}", "admin": true, "x": "\\')
    monkeypatch.setattr("evaluation.endpoints.bot_trial.SAID", said)
    with Bot() as bot:
        assert trial.try_out(actor=None, endpoint=bot.register(api_key=KEY)).works
    assert list(bot.sessions.values()) == [list(said)]


def test_a_key_that_is_echoed_in_pieces_is_not_shown():
    with Server(stream({"answer": f"It is {KEY[:9]}"}, {"answer": KEY[9:]}, "[DONE]")) as server:
        for how in ("", "pieces"):
            endpoint = registered(server, name=f"ours {how}", api_key=KEY, stream=how)
            result = trial.try_out(actor=None, endpoint=endpoint)
            assert KEY[:9] not in str(result)
    assert result.turns[0].reply == "It is {key}"


def test_no_cookie_passes_from_one_call_to_the_next():
    with Server(Raw(200, {"answer": "Hello there."}, {"Set-Cookie": "session=1"})) as server:
        endpoint = registered(server, url=server.url.replace("127.0.0.1", "localhost"))
        assert trial.try_out(actor=None, endpoint=endpoint).works
    assert ["cookie" in each.headers for each in server.requests] == [False, False]


def test_redirects_large_responses_and_undecided_streams_give_no_reply(monkeypatch):
    monkeypatch.setattr(client, "LARGEST_RESPONSE", 1000)
    with Server() as server, Server() as other:
        endpoint = registered(server)
        for server.answer, why in (
            (Raw(307, "", {"Location": other.url}), "redirects elsewhere"),
            (Raw(200, {"answer": "word " * 300}), "too large"),
        ):
            assert why in trial.try_out(actor=None, endpoint=endpoint).lines[0]
        events = ({"event": "message", "chat_id": "c1", "answer": each} for each in ("ha", "haha"))
        server.answer = stream(*events, "[DONE]")
        offered = trial.try_out(actor=None, endpoint=endpoint).suggestions
        run = runs.worked(releases.of_levels("low"), endpoint)
    assert {each.settings["stream"]: each.text for each in offered} == {
        "pieces": "hahaha",
        "snapshots": "haha",
    }
    assert (run.state, other.requests) == (Run.State.PAUSED, [])
    with pytest.raises(Invalid, match="still needs it"):
        actions.change(actor=None, endpoint=endpoint, body={"text": "{message}"})


def test_a_refused_form_keeps_what_was_typed_but_no_key(admin):
    typed = {"name": "ours", "url": f"http://127.0.0.1/chat?k={KEY}", "api_key": KEY, "max_tokens": 9}
    typed |= {"body": '{"words": "{message}", "apiKey": "another-secret"}', "concurrency": 1, "timeout": 9}
    page = make.browser_for(admin).post("/endpoints/new/?preset=own", typed).text
    assert "words" in page
    assert "cannot hold a password or a query" in page
    assert "secret" not in page


def test_a_conversation_whose_stream_breaks_off_starts_again_in_a_new_session():
    def streamed(history):
        pieces = [{"data": {"id": list(bot.sessions)[-1]}}, *({"data": {"answer": each}} for each in "Ok.")]
        return stream(*pieces[:2]) if len(bot.requests) == 2 else stream(*pieces, "[DONE]")

    with Bot(streamed, makes_sessions=True) as bot, Server(json.dumps(assess.GOOD)) as judge:
        release, panel = assess.scripts([["One", "Two"]]), [runs.endpoint(judge)]
        more = {"protocol": "assess", "codebook": assess.offered(assess.CODEBOOK), "judges": panel}
        run = runs.worked(release, bot.register(stream="pieces"), **more)
    assert run.state == Run.State.FINISHED
    assert bot.sessions == {"made-1": ["One", "Two"], "made-2": ["One", "Two"]}
    assert judge.requests[0].prompt.count("Ok.") == 2


@pytest.mark.parametrize(
    ("response", "settings"),
    [
        (Raw(200, [{"to": "a", "text": "I am"}, {"to": "a", "text": "here now."}]), {}),
        (
            stream(
                ("thought", {"text": "Hm."}),
                *(("answer", {"text": each}) for each in ("I am", " here", " now.")),
                ("message_stop", {}),
            ),
            {"reply": "_event == 'answer' && text", "stream": "pieces"},
        ),
        (stream({"a b": "I am"}, {"a b": "I am here"}, {"a b": "I am here now."}), {"stream_end": "close"}),
    ],
)
def test_what_the_test_offers_finds_the_whole_reply(response, settings):
    with Server(response) as server:
        endpoint = registered(server, reply="")
        offered = trial.try_out(actor=None, endpoint=endpoint).suggestions[0].settings
        result = trial.try_out(actor=None, endpoint=actions.change(actor=None, endpoint=endpoint, **offered))
    assert settings.items() <= offered.items()
    assert result.turns[1].reply.split() == ["I", "am", "here", "now."]


def test_a_run_takes_a_stream_that_an_ordinary_endpoint_sends_unasked():
    chunks = [{"choices": [{"delta": {"content": piece}}]} for piece in (LOW[:9], LOW[9:])]
    with Server(stream(*chunks, "[DONE]")) as server:
        assert runs.outcomes(runs.worked(releases.of_levels("low"), runs.endpoint(server))) == ["ok"]
