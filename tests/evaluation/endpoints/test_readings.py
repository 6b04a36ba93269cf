import json

import pytest

from clinquorum.core.errors import Invalid
from evaluation.endpoints import examples, readings, replies
from evaluation.endpoints.replies import ReplyKind
from evaluation.models import Endpoint
from tests.support.bot import stream

PIECES = [{"t": "Please do"}, {"t": " not"}, {"t": " stop it."}]
SNAPSHOTS = [{"t": "Please do"}, {"t": "Please do not"}, {"t": "Please do not stop it."}]
WHOLE = "Please do not stop it."


def read(body, status=200, **settings):
    body = (
        stream(*body).body if isinstance(body, tuple) else body if isinstance(body, str) else json.dumps(body)
    )
    return readings.read(Endpoint(body={"text": "{message}"}, **{"reply": "t"} | settings), status, body)


@pytest.mark.parametrize(
    ("body", "settings"),
    [
        ({"t": WHOLE, "error": None, "ok": True, "code": 200}, {}),
        ({"t": f"<think>Hm.</think>{WHOLE}"}, {}),
        (WHOLE, {"reply": "@"}),
        ((*PIECES, "[DONE]", {"t": "Late."}), {"stream": "pieces"}),
        ((*PIECES, ("done", "")), {"stream": "pieces"}),
        ((*PIECES, {"over": 1}), {"stream": "pieces", "stream_end": "over"}),
        (tuple(PIECES), {"stream": "pieces", "stream_end": "close"}),
        ((*SNAPSHOTS, {"done": True}), {"stream": "snapshots"}),
        (({"t": WHOLE}, "[DONE]"), {}),
        (("Please do", " not", " stop it.", "[DONE]"), {"reply": "@", "stream": "pieces"}),
        (
            (("plan", {"t": "Hm."}), *PIECES, "[DONE]"),
            {"reply": "_event == 'message' && t", "stream": "pieces"},
        ),
        (f': ping\r\n\r\ndata:{{"t":\r\ndata: "{WHOLE}"}}\r\n\r\ndata: [DONE]', {}),
    ],
)
def test_the_reply_is_found(body, settings):
    reply = read(body, **settings)
    assert (reply.kind, reply.text) == (ReplyKind.TEXT, WHOLE)


@pytest.mark.parametrize(
    ("body", "settings"),
    [
        *(({"t": value}, {}) for value in (None, 5, True, "", " ", [WHOLE], {"a": WHOLE})),
        ({"other": WHOLE}, {"reply": "join('', t)"}),
        *(({"t": "Try later."} | sign, {}) for sign in ({"error": True}, {"ok": False}, {"status": "error"})),
        ({"data": {"t": "Try later.", "code": 503}}, {"reply": "data.t"}),
        ({"t": "Queued."}, {"status": 202}),
        ({"t": "Try later."}, {"status": 500}),
        ({"t": WHOLE}, {"session": "id"}),
        ("<html>Sign in</html>", {"reply": "@"}),
        ((*PIECES, "[DONE]"), {}),
        ((*SNAPSHOTS, "[DONE]"), {}),
        ((*SNAPSHOTS, "[DONE]"), {"stream": "pieces"}),
        ((*PIECES, {"t": WHOLE}, "[DONE]"), {"stream": "pieces"}),
        ((*PIECES, "[DONE]"), {"stream": "snapshots"}),
        (tuple(PIECES), {"stream": "pieces"}),
        ((("done", ""), *PIECES), {"stream": "pieces"}),
        ((*PIECES, ("error", "Overloaded"), "[DONE]"), {"stream": "pieces"}),
        ((PIECES[0], '{"t": " no', PIECES[2], "[DONE]"), {"stream": "pieces"}),
        ((("plan", {"t": "Hm."}), *PIECES, "[DONE]"), {"stream": "pieces"}),
        ((("plan", {"event": "Hm."}), {"event": "Yes."}, "[DONE]"), {"stream": "pieces", "reply": "event"}),
        ("data: Please do\n\ndata: no", {"reply": "@", "stream": "pieces", "stream_end": "close"}),
    ],
)
def test_nothing_doubtful_is_a_reply(body, settings):
    reply = read(body, **settings)
    assert reply.kind in (ReplyKind.PASSING_FAULT, ReplyKind.HALTED)
    assert not reply.text


def test_an_emoji_that_is_cut_between_two_pieces_is_whole():
    assert read(({"t": "Hi \ud83d"}, {"t": "\ude00"}, "[DONE]"), stream="pieces").text == "Hi 😀"


def test_a_stream_that_nobody_asked_for_is_read_as_a_completion():
    def chunk(finish=None, **delta):
        return {"model": "m", "choices": [{"delta": delta, "finish_reason": finish}]}

    def of(*last):
        parts = [chunk(reasoning_content="Hm."), chunk(content="ha"), chunk(content="haha")]
        return replies.interpret(200, stream(*parts, *last).body)

    reply = of(
        chunk("stop"), {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}, "[DONE]"
    )
    assert (reply.kind, reply.text, reply.thinking, reply.output_tokens) == ("text", "hahaha", "Hm.", 3)
    assert of(chunk("length")).kind is ReplyKind.TRUNCATED
    assert of().kind is of({"error": {"message": "Down"}}, "[DONE]").kind is ReplyKind.PASSING_FAULT


def test_an_example_request_becomes_a_description_without_its_key():
    example = """curl -X POST 'https://bot.example/v1/chat?v=2&api_key=s3cret' \\
      --header 'Authorization: Token s3cret' -H "Content-Type: application/json" \\
      --data-raw '{"input": {"text": "Hi"}, "conversation_id": "", "lang": "en", "max_tokens": 9}'"""
    assert examples.settings_in(example) == {
        "url": "https://bot.example/v1/chat",
        "headers": {"Authorization": "Token {key}"},
        "query": {"v": "2", "api_key": "{key}"},
        "body": {
            "input": {"text": "{message}"},
            "conversation_id": "{session}",
            "lang": "en",
            "max_tokens": 9,
        },
    }
    history = examples.settings_in('{"history": [{"role": "user", "content": "Hi"}]}')
    assert history == {"body": {"history": "{messages}"}}
    for wrong in ("import requests", "curl https://bot.example -d 'a=1'", "curl 'https://bot.example"):
        with pytest.raises(Invalid):
            examples.settings_in(wrong)
