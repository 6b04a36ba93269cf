"""Server-sent events, as the HTML standard defines them."""

import json
import re
from collections import deque
from dataclasses import dataclass
from typing import Any

DONE = "[DONE]"
BROKE_OFF = "The stream broke off before the reply was whole."
_BEGINS = re.compile(r"\s*(data|event|id|retry)?:")


@dataclass(frozen=True)
class Event:
    name: str
    text: str
    # The text as JSON, or None.
    data: Any


def is_stream(body: str) -> bool:
    return bool(_BEGINS.match(body))


def decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def events_in(body: str) -> tuple[list[Event], bool]:
    """And whether the last one was closed, as it is not where a stream breaks off within it."""
    found = []
    # Not `splitlines`, which also breaks at characters that JSON leaves unescaped.
    blocks = re.sub("\r\n?", "\n", body).split("\n\n")
    for block in blocks:
        lines = (line.partition(":") for line in block.split("\n"))
        fields = [(name, value.removeprefix(" ")) for name, _, value in lines if name in ("data", "event")]
        if fields:
            text = "\n".join(value for name, value in fields if name == "data")
            found.append(Event(dict(fields).get("event", "message"), text, decoded(text)))
    return found, not blocks[-1].strip()


def as_completion(body: str) -> dict[str, Any] | None:
    """An OpenAI-style stream as the response that was asked for. None unless it is whole."""
    whole: dict[str, Any] = {}
    parts: dict[str, list[str]] = {}
    finish, done = None, False
    for event in events_in(body)[0]:
        chunk = event.data
        if done := event.text.strip() == DONE:
            break
        if event.name == "error":
            return {"error": (isinstance(chunk, dict) and chunk.get("error")) or chunk or event.text or "?"}
        if not isinstance(chunk, dict):
            if event.name == "message" and event.text.strip():
                return None
            continue
        choices = chunk.get("choices")
        choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
        if error := chunk.get("error") or choice.get("error"):
            return {"error": error}
        whole |= {name: chunk[name] for name in ("id", "model", "usage") if chunk.get(name)}
        finish, delta = choice.get("finish_reason") or finish, choice.get("delta")
        for name in ("content", "refusal", "reasoning", "reasoning_content"):
            if isinstance(delta, dict) and (piece := delta.get(name)) is not None:
                if not isinstance(piece, str):
                    return None
                parts.setdefault(name, []).append(piece)
    if not (finish or done):
        return None
    message = {name: joined(pieces) for name, pieces in parts.items()}
    if not message and finish != "content_filter":
        return whole
    return whole | {"choices": [{"message": message, "finish_reason": finish}]}


def spells_out(body: str, secret: str) -> bool:
    """Whether the pieces in any one field of its events add up to hold it."""
    pieces: dict[str, list[str]] = {}
    waiting = deque(("", each.text if each.data is None else each.data) for each in events_in(body)[0])
    while waiting:
        path, value = waiting.popleft()
        if isinstance(value, dict):
            waiting += ((f"{path}.{name}", each) for name, each in value.items())
        elif isinstance(value, list):
            waiting += ((path, each) for each in value)
        else:
            pieces.setdefault(path, []).append("" if value is None else str(value))
    return any(secret in "".join(each) for each in pieces.values())


def joined(pieces: list[str]) -> str:
    """A server in JavaScript can cut an emoji between its two halves."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
