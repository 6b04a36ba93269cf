"""The test of a described endpoint: what was sent, what came, and where the reply is in it."""

import json
import re
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from annotation.readers.records import Message
from clinquorum.core.files.storable import repaired
from evaluation import placeholders
from evaluation.endpoints import extras, readings, replies, streams
from evaluation.endpoints.replies import ReplyKind, Response
from evaluation.models import Endpoint

if TYPE_CHECKING:
    from evaluation.endpoints.client import Client

SAID = ("Hello. My name is Robin. What can you help me with?", "What did I say my name is?")
LONGEST_RESPONSE, LONGEST_TEXT, MOST_SUGGESTIONS = 20_000, 300, 8
ESTIMATED = "Its costs are estimated from the length of the text, at four bytes a token."
_ABOUT_SESSIONS = re.compile("session|conversation|thread|chat_?id", re.IGNORECASE)
_ABOUT_IDS = re.compile(f"{_ABOUT_SESSIONS.pattern}|id$", re.IGNORECASE)
_NEVER_A_REPLY = re.compile(r"(?:(?:\b|_)(?:id|event|type)|[a-z]Id)$")


@dataclass
class Suggestion:
    # Those that would find the text.
    settings: dict[str, str]
    text: str


@dataclass
class Turn:
    request: dict[str, Any]
    status: int | None
    response: str
    reply: str


@dataclass
class Trial:
    works: bool = False
    lines: list[str] = field(default_factory=list)
    # For a described endpoint alone.
    turns: list[Turn] = field(default_factory=list)
    suggestions: list[Suggestion] = field(default_factory=list)


async def converse(client: "Client", endpoint: Endpoint) -> Trial:
    """Two turns, since only the second shows that a history or a session is taken."""
    trial = Trial()
    session: object = None if endpoint.makes_session else str(uuid4())
    messages: list[Message] = []
    for said in SAID:
        messages.append({"role": "user", "content": said})
        response = await client.converse(endpoint, messages, session)
        reply, body = response.reply, replies.as_received(response.body)
        text = reply.text if reply.kind is ReplyKind.TEXT else ""
        trial.turns.append(Turn(_request(endpoint, messages, session), response.status, _shown(body), text))
        if not text:
            _explain(trial, endpoint, response, body)
            refused = response.status in (400, 404, 410, 422)
            if refused and len(messages) == 1 and endpoint.sends_session and session is not None:
                await _without_session(trial, client, endpoint, messages)
            return trial
        if len(messages) == 1:
            trial.lines.append(
                f"Its reply came in {response.seconds:.1f} seconds, and is at {endpoint.reply}."
            )
            trial.suggestions = _replies(endpoint, body) if text == said or " " not in text else []
            if len(trial.suggestions) > 1 or text == said:
                trial.lines.append("What is there may not be the chatbot's own words: check it.")
            else:
                ours = endpoint.sends_session and not endpoint.makes_session
                trial.suggestions = _sessions(body, session, _ABOUT_SESSIONS) if ours else []
        session = reply.session if session is None else session
        messages.append({"role": "assistant", "content": text})
    trial.works = True
    if endpoint.keeps_history and not endpoint.sends_session:
        trial.lines.append(
            f"It is sent neither {placeholders.SESSION} nor {placeholders.MESSAGES}, so it cannot tell one "
            "conversation from another. Use it for conversations of one turn only."
        )
    elif endpoint.keeps_history and "robin" not in text.lower():
        trial.lines.append(
            "Its second reply does not recall the first turn: check that it keeps the session."
        )
    trial.lines += [ESTIMATED] * endpoint.charges
    return trial


async def _without_session(
    trial: Trial, client: "Client", endpoint: Endpoint, messages: list[Message]
) -> None:
    """A chatbot that makes its own sessions refuses one that it does not know."""
    response = await client.converse(endpoint, messages, None)
    body = replies.as_received(response.body)
    if (response.status or 0) // 100 == 2 and (found := _sessions(body, None, _ABOUT_IDS)):
        trial.lines = ["It refused a new session and answered without one, so it seems to make its own."]
        trial.turns.append(Turn(_request(endpoint, messages, None), response.status, _shown(body), ""))
        trial.suggestions = found


def _explain(trial: Trial, endpoint: Endpoint, response: Response, body: str) -> None:
    reply, status = response.reply, response.status or 0
    trial.lines = ["The second turn failed."] * (len(trial.turns) > 1) + [reply.explanation]
    trial.suggestions = []
    if reply.cause == readings.NO_SESSION:
        trial.suggestions = _sessions(body, None, _ABOUT_IDS)
    elif 200 <= status < 300:
        trial.suggestions = _replies(endpoint, body)
    if reply.cause == readings.NO_TEXT:
        where = f"It has no text at {endpoint.reply}." if endpoint.reply else "Say where its reply is."
        trial.lines[-1] = f"A response came. {where}"
    elif reply.cause == readings.UNDECIDED:
        trial.lines[-1] = "Its reply comes in parts. Say how they fit together (“stream”)."


def _replies(endpoint: Endpoint, body: str) -> list[Suggestion]:
    """Each is read as a run would read it, so that none is offered which a run would refuse."""
    received, tried, found = readings.Received.of(body), copy(endpoint), []
    tried.session = ""
    paths = [path for path in received.paths() if not _NEVER_A_REPLY.search(path)]
    for tried.reply in dict.fromkeys(filter(None, [endpoint.reply, *paths])):
        count = len(received.texts(tried.reply))
        for tried.stream in Endpoint.Stream.values if count > 1 else [endpoint.stream] * count:
            tried.stream_end = endpoint.stream_end
            if (reply := readings.read(tried, 200, body)).cause == readings.NO_END:
                tried.stream_end = readings.CLOSE
                reply = readings.read(tried, 200, body)
            settings = {name: getattr(tried, name) for name in ("reply", "stream", "stream_end")}
            if reply.kind is ReplyKind.TEXT:
                found.append(Suggestion({k: v for k, v in settings.items() if v}, reply.text[:LONGEST_TEXT]))
    # Sentences first, and what was sent last.
    found.sort(key=lambda each: (each.text in SAID, -len(each.text.split())))
    return found[:MOST_SUGGESTIONS]


def _sessions(body: str, sent: object, likely: re.Pattern[str]) -> list[Suggestion]:
    received, found = readings.Received.of(body), {}
    for path in (each.rpartition(" && ")[2] for each in received.paths() if likely.search(each)):
        made = next(filter(None, (readings.search(path, part) for part in received.parts)), sent)
        if made != sent:
            found[path] = Suggestion({"session": path}, repaired(str(made))[:LONGEST_TEXT])
    likeliest = sorted(found, key=lambda path: not _ABOUT_SESSIONS.search(path))
    return [found[path] for path in likeliest][:MOST_SUGGESTIONS]


def _request(endpoint: Endpoint, messages: list[Message], session: object) -> dict[str, Any]:
    """With the key unfilled."""
    key = placeholders.KEY if endpoint.sealed_key else ""
    headers, query = extras.on_the_wire(endpoint.headers, endpoint.query, key, endpoint.body, session)
    body = placeholders.filled(endpoint.body, placeholders.values(messages, session, key))
    return {"url": endpoint.url, "headers": headers, "query": query, "body": body}


def _shown(body: str) -> str:
    if len(body) <= LONGEST_RESPONSE and (data := streams.decoded(body)) is not None:
        body = repaired(json.dumps(data, indent=2, ensure_ascii=False))
    return body if len(body) <= LONGEST_RESPONSE else f"{body[:LONGEST_RESPONSE]}…"
