"""A first description of a chatbot, from the example request in its maker's manual. Nothing is run."""

import json
import re
import shlex
from itertools import pairwise
from typing import Any
from urllib.parse import parse_qsl

from clinquorum.core.errors import Invalid
from clinquorum.core.files.storable import repaired
from evaluation.endpoints import streams
from evaluation.endpoints.bodies import MOST_BRACKETS
from evaluation.placeholders import KEY, MESSAGE, MESSAGES, SESSION, texts_in

_SECRET = re.compile(r"auth(?!or$)|key$|token$|secret|password", re.IGNORECASE)
_SESSION = re.compile(r"(x-)?((session|conversation|thread|chat)[-_]?(id)?|sender)", re.IGNORECASE)
_WORDS = re.compile(
    r"(user|chat)?_?(message|msg|text|query|question|input|prompt|utterance|content)", re.IGNORECASE
)
_SENT_ANYWAY = {"content-type", "content-length", "host", "connection", "accept-encoding", "cookie"}
_BODY_FLAGS = {"-d", "--data", "--data-raw", "--data-binary", "--json"}


def settings_in(example: str) -> dict[str, Any]:
    """From a curl command, or from the JSON alone. Whatever looks like a key becomes its placeholder."""
    example = example.strip()
    if not set(example) & set("\"'"):
        # A word processor has been at it.
        example = example.translate(str.maketrans("“”‘’", "\"\"''"))
    if example.startswith("{"):
        return {"body": _body(example)}
    try:
        words = shlex.split(re.sub(r"[\\^`][ \t]*\r?\n", " ", example))
    except ValueError:
        words = []
    url = next((word for word in words if re.match("https?://", word)), "")
    bodies = [value for flag, value in pairwise(words) if flag in _BODY_FLAGS]
    if not url or len(bodies) != 1:
        raise Invalid({"example": "Paste a curl command that sends JSON, or that JSON alone."})
    lines = (value.partition(":") for flag, value in pairwise(words) if flag in ("-H", "--header"))
    headers = {name.strip(): text.strip() for name, _, text in lines if name.lower() not in _SENT_ANYWAY}
    if {"-u", "--user"} & set(words):
        headers["Authorization"] = "Basic name-and-password"
    url, _, query = url.partition("?")
    return {
        "url": re.sub("//[^/]*@", "//", url),
        "headers": _marked(headers),
        "query": _marked(dict(parse_qsl(query))),
        "body": _body(bodies[0]),
    }


def _body(written: str) -> dict[str, Any]:
    if (
        not isinstance(body := streams.decoded(written), dict)
        or len(re.findall("[{[]", written)) > MOST_BRACKETS
    ):
        raise Invalid({"example": "What it sends is not JSON with names and values. Check its quotes."})
    marked: dict[str, Any] = _marked(json.loads(repaired(json.dumps(body, ensure_ascii=False))))
    # Where several fields may be the user's words, the admin chooses.
    if MESSAGES not in texts_in(marked) and len(places := _places(marked)) == 1:
        holder, name = places[0]
        holder[name] = MESSAGE
    return marked


def _marked(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {each: _marked(inner, each) for each, inner in value.items()}
    if isinstance(value, list):
        turns = value and all(isinstance(each, dict) and {"role", "content"} <= each.keys() for each in value)
        return MESSAGES if turns else [_marked(each) for each in value]
    if isinstance(value, str) and _SECRET.search(name):
        scheme = re.match("[A-Za-z-]+ ", value) if name.lower() == "authorization" else None
        return (scheme[0] if scheme else "") + KEY
    return SESSION if _SESSION.fullmatch(name) else value


def _places(value: Any) -> list[tuple[dict[str, Any], str]]:
    if isinstance(value, list):
        return [place for each in value for place in _places(each)]
    if not isinstance(value, dict):
        return []
    own = [(value, name) for name, each in value.items() if isinstance(each, str) and _WORDS.fullmatch(name)]
    return own + _places(list(value.values()))
