"""Finding the reply in a described endpoint's response. Where there is doubt, there is no reply."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import jmespath

from clinquorum.core.files.storable import repaired
from evaluation.endpoints import streams
from evaluation.endpoints.replies import Reply, ReplyKind, read_completion
from evaluation.models import Endpoint

# As the path: the response, or each event, is itself the text. As `stream_end`: nothing marks the end.
WHOLE, CLOSE = "@", "close"
# Under this name a path finds an event's own name.
EVENT = "_event"
LONGEST_SESSION, MOST_PATHS, DEEPEST = 2000, 200, 8
NO_TEXT = "The response holds no text at the reply's path. Test the endpoint to see what it holds."
NO_SESSION = "The first response holds no session at the session's path."
UNDECIDED = (
    "The reply comes in parts, and the endpoint's settings do not say how they fit together. "
    "Set “stream” to “pieces” or “snapshots”."
)
NO_END = f"{streams.BROKE_OFF} If it never marks its end in a usual way, say how it does, in “stream_end”."
_KINDS = (EVENT, "event", "type")
_ENDS = re.compile(
    r"((message|response|stream|chat|workflow)[._-]?)?(done|end|stop|completed?|finish(ed)?|final)", re.I
)
_FAILS = re.compile(r"(.*[._-])?(error|fail|failed|failure|aborted|cancell?ed|incomplete)", re.I)
# These change the request, which here is as its description has it.
_NOT_ADJUSTED = (ReplyKind.NO_TEMPERATURE, ReplyKind.OTHER_TOKEN_PARAMETER, ReplyKind.TRUNCATED)


class _NoReply(Exception):
    def __init__(self, cause: str, kind: ReplyKind = ReplyKind.PASSING_FAULT) -> None:
        self.reply = Reply(kind, cause=cause)


@dataclass(frozen=True)
class Received:
    """A response of status 2xx: one part, or a stream's events."""

    body: str
    parts: list[Any]
    events: list[streams.Event] | None = None
    closed: bool = True

    @classmethod
    def of(cls, body: str) -> "Received":
        if not streams.is_stream(body):
            return cls(body, [streams.decoded(body)])
        events, closed = streams.events_in(body)
        done = next((n + 1 for n, each in enumerate(events) if each.text.strip() == streams.DONE), None)
        parts = [
            (each.data if isinstance(each.data, dict) else {}) | {EVENT: each.name}
            if not isinstance(each.data, list)
            else each.data
            for each in events[:done]
        ]
        return cls(body, parts, events[:done], closed)

    def texts(self, path: str) -> list[tuple[Any, str]]:
        """What the path finds that is text, each with its part."""
        if path != WHOLE:
            found = [(part, search(path, part)) for part in self.parts]
        elif self.events is None:
            plain = self.parts[0] is None and not self.body.lstrip().startswith(("<", "{", "[", "null"))
            found = [(None, self.body if plain else self.parts[0])]
        else:
            said = [
                (part, event)
                for part, event in zip(self.parts, self.events, strict=True)
                if event.name == "message" and event.text.strip() != streams.DONE
            ]
            if any(isinstance(event.data, dict) for _, event in said):
                return []
            quoted = all(isinstance(event.data, str) for _, event in said)
            found = [(part, event.data if quoted else event.text) for part, event in said]
        return [(part, text) for part, text in found if isinstance(text, str) and text]

    def paths(self) -> list[str]:
        """Those that may hold text. Where events are of several kinds, each path names its kind."""
        found = {WHOLE: None}
        for part in self.parts:
            found |= dict.fromkeys(islice(_paths(part, "", DEEPEST), max(MOST_PATHS - len(found), 0)))
        paths = []
        for path in found:
            name, kinds = _kinds([part for part, _ in self.texts(path)])
            paths += [f"{name} == '{kind}' && {path}" for kind in kinds[:10]] or [path]
        return paths


def search(path: str, data: Any) -> Any:
    try:
        return jmespath.search(path, data) if path else None
    except (ValueError, TypeError, RecursionError):
        # A function was given what it cannot take, such as the null of a field that is missing.
        return None


def read(endpoint: Endpoint, status: int, body: str, *, session: object = None) -> Reply:
    """`session` is the one that was sent."""
    if not 200 <= status < 300:
        return _failure(endpoint, status, body, session)
    received = Received.of(body)
    for number, part in enumerate(received.parts):
        if _is_error(part):
            said = received.events[number].text if received.events else body
            return _failure(endpoint, 200, said, session)
    try:
        if status == 202:
            raise _NoReply("The endpoint took the request for later, and gave no reply (HTTP 202).")
        text = _streamed(endpoint, received) if received.events is not None else _plain(endpoint, received)
    except _NoReply as none:
        return none.reply
    # As a completion, so that thinking and a reason for stopping mean what they do anywhere else.
    finish = next(filter(None, (search(_FINISH, part) for part in reversed(received.parts))), None)
    choice = {"message": {"content": text}, "finish_reason": finish}
    reply = read_completion(200, json.dumps({"choices": [choice]}))
    if reply.kind is ReplyKind.TEXT and not reply.text:
        return Reply(ReplyKind.PASSING_FAULT, cause=NO_TEXT)
    made = next(filter(_is_session, (search(endpoint.session, part) for part in received.parts)), None)
    if endpoint.makes_session and made is None and session is None and reply.kind is ReplyKind.TEXT:
        return Reply(ReplyKind.PASSING_FAULT, cause=NO_SESSION)
    return replace(reply, session=made)


_FINISH = "finish_reason || choices[0].finish_reason || stop_reason || delta.stop_reason || done_reason"


def _plain(endpoint: Endpoint, received: Received) -> str:
    if found := received.texts(endpoint.reply):
        return found[0][1]
    if received.parts[0] is None:
        what = "a web page" if received.body.lstrip().startswith("<") else "not JSON"
        raise _NoReply(f"The response is {what}. Check the endpoint's address.")
    raise _NoReply(NO_TEXT)


def _streamed(endpoint: Endpoint, received: Received) -> str:
    found = received.texts(endpoint.reply)
    if not found:
        raise _NoReply(NO_TEXT)
    texts = [text for _, text in found]
    if len(texts) > 1 and not endpoint.stream:
        raise _NoReply(UNDECIDED, ReplyKind.HALTED)
    _require_whole(endpoint, received, last=found[-1][0])
    grow = sum(later.startswith(earlier) for earlier, later in pairwise(texts))
    if endpoint.stream == Endpoint.Stream.SNAPSHOTS:
        if grow * 2 < len(texts) - 1:
            raise _NoReply("The stream's parts do not each hold the reply so far, as its settings say.")
        return texts[-1]
    if (name := _kinds([part for part, _ in found])[0]) and not re.search(rf"{name} *[=!]=", endpoint.reply):
        raise _NoReply("The reply's path finds text in several kinds of event. Test it, and choose one.")
    # Longer than a piece such as "ha", which may well follow itself.
    repeats = len(texts) > 1 and len(texts[-1]) > 10
    if repeats and (grow == len(texts) - 1 or "".join(texts[:-1]).strip() == texts[-1].strip()):
        raise _NoReply("The stream's parts repeat the reply, and its settings say that each adds to it.")
    return streams.joined(texts)


def _require_whole(endpoint: Endpoint, received: Received, last: Any) -> None:
    """The end must come with the last text or after it."""
    events = received.events or []
    start = next(number for number, part in enumerate(received.parts) if part is last)
    # A lost piece may have been a "not".
    if any(each.data is None and each.text.lstrip().startswith('{"') for each in events):
        raise _NoReply(streams.BROKE_OFF)
    if endpoint.stream_end == CLOSE:
        whole = received.closed
    elif endpoint.stream_end:
        whole = any(search(endpoint.stream_end, part) for part in received.parts[start:])
    else:
        whole = events[-1].text.strip() == streams.DONE or any(map(_is_end, received.parts[start:]))
    if not whole:
        raise _NoReply(streams.BROKE_OFF if endpoint.stream_end else NO_END)


def _is_end(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    flagged = any(part.get(name) is True for name in ("done", "final", "finished", "is_final"))
    return flagged or bool(search(_FINISH, part)) or _named(part, _ENDS)


def _is_error(part: Any) -> bool:
    """Many APIs send an error with status 200, and its message where the reply would be."""
    if not isinstance(part, dict):
        return False
    for each in (part, *(part[name] for name in ("data", "result") if isinstance(part.get(name), dict))):
        codes = (str(each.get(name)) for name in ("code", "status", "status_code", "statusCode"))
        if (
            any(each.get(name) for name in ("error", "errors"))
            or any(each.get(name) is False for name in ("ok", "success"))
            or any(re.fullmatch("[45][0-9][0-9]", code) for code in codes)
            or _named(each, _FAILS)
        ):
            return True
    return False


def _named(part: dict[str, Any], words: re.Pattern[str]) -> bool:
    names = (part.get(name) for name in (*_KINDS, "status"))
    return any(isinstance(name, str) and words.fullmatch(name[:100]) for name in names)


def _failure(endpoint: Endpoint, status: int, body: str, session: object) -> Reply:
    if status == 200:
        data = streams.decoded(body)
        error = search("error", data)
        body = json.dumps(
            {"error": error if error and isinstance(error, dict | str) else data or body or "?"}
        )
    reply = read_completion(status, body)
    lost = status in (404, 410) and re.search("session|conversation|thread", reply.said, re.I)
    if lost and session is not None:
        return replace(reply, kind=ReplyKind.PASSING_FAULT, cause=f"Its session is gone (HTTP {status}).")
    about_turns = reply.kind in (ReplyKind.TURN_ORDER, ReplyKind.NO_SYSTEM)
    if reply.kind in _NOT_ADJUSTED or (about_turns and endpoint.keeps_history):
        cause = f"The endpoint rejected the request (HTTP {status})."
        return Reply(ReplyKind.REJECTED, cause=cause, said=reply.said)
    return reply


def _is_session(value: object) -> bool:
    if isinstance(value, str):
        return 0 < len(value) <= LONGEST_SESSION and value == repaired(value)
    return type(value) is int


def _kinds(parts: list[Any]) -> tuple[str, list[str]]:
    """The field by which these events are of several kinds, and those kinds."""
    for name in _KINDS:
        named = (part.get(name) for part in parts if isinstance(part, dict))
        kinds = dict.fromkeys(each for each in named if isinstance(each, str))
        if len(kinds) > 1:
            return name, [kind.replace("'", "\\'") for kind in kinds]
    return "", []


def _paths(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) or type(value) is int:
        yield path or WHOLE
    elif isinstance(value, dict) and depth:
        for name, each in value.items():
            step = name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)
            if name != EVENT:
                yield from _paths(each, f"{path}.{step}" if path else step, depth - 1)
    elif isinstance(value, list) and value and depth:
        # A chatbot may answer in several bubbles, or give the whole history back.
        if len(value) == 1 and path:
            yield from _paths(value[0], f"{path}[0]", depth - 1)
            return
        yield from (f'join(`"\\n\\n"`, {each})' for each in _paths(value[0], f"{path}[*]", min(depth - 1, 1)))
        if len(value) > 1:
            yield from _paths(value[-1], f"{path}[-1]", depth - 1)
