"""What a described endpoint's settings may be."""

import re

import jmespath
from jmespath.functions import Functions

from clinquorum.core.errors import Invalid
from evaluation.endpoints import extras
from evaluation.models import Endpoint
from evaluation.placeholders import ALL, KEY, MESSAGE, MESSAGES, SESSION, texts_in

# So that it cannot be nested too deeply to fill in.
MOST_BRACKETS = 200
PATHS = ("reply", "session", "stream_end")
SETTINGS: dict[str, type] = {"body": dict, **dict.fromkeys((*PATHS, "stream"), str)}


def clean(endpoint: Endpoint, key: str) -> None:
    """A refusal quotes no value, since one may be a key."""
    if not endpoint.described:
        if given := [name for name in SETTINGS if getattr(endpoint, name)]:
            raise Invalid({given[0]: "This is for a chatbot with its own API, which has a url and a body."})
        return
    _clean_body(endpoint, key)
    if len(key) >= extras.SHORTEST_SECRET and key in endpoint.url:
        raise Invalid({"url": "An address is shown in reports, so it cannot hold the API key."})
    for field in ("headers", "query"):
        values = getattr(endpoint, field).values()
        if any(each in value for value in values for each in (MESSAGE, MESSAGES)):
            raise Invalid({field: "The user's words can be sent in the body only."})
        if any(SESSION in value and value != SESSION for value in values):
            raise Invalid({field: f"{SESSION} must be the whole value."})
    for name in PATHS:
        setattr(endpoint, name, _path(name, getattr(endpoint, name)))
    if endpoint.session and not endpoint.sends_session:
        raise Invalid({"session": f"The session is never sent back. Put {SESSION} in the body."})
    if endpoint.reply and endpoint.session == endpoint.reply:
        raise Invalid({"session": "This is the reply's path. The session has one of its own."})
    if endpoint.extra_body:
        raise Invalid({"extra_body": "Put these in the body."})
    if endpoint.json_schema:
        raise Invalid({"json_schema": "A chatbot with its own API cannot be sent a schema."})
    endpoint.takes_temperature = False


def _clean_body(endpoint: Endpoint, key: str) -> None:
    written = extras.as_text("body", endpoint.body)
    if written.count("{") + written.count("[") > MOST_BRACKETS:
        raise Invalid({"body": "This holds too many lists and objects."})
    texts = list(texts_in(endpoint.body))
    if len(key) >= extras.SHORTEST_SECRET and key in written:
        raise Invalid({"body": f'This holds the API key. Write "{KEY}" in its place.'})
    if exposed := extras.exposed_in(endpoint.body):
        advice = f'Give the key as the API key, which is encrypted, and write "{KEY}" in “{exposed}”.'
        raise Invalid({"body": advice})
    for each in ALL:
        if written.count(each) > texts.count(each):
            raise Invalid({"body": f'{each} must be a whole value, with no other text: "{each}".'})
    if any(re.fullmatch(r"\s*\{+\s*\w+\s*\}+\s*", text) and text not in ALL for text in texts):
        raise Invalid({"body": f"It holds a placeholder that is not known. Use: {', '.join(ALL)}."})
    if MESSAGE not in texts and MESSAGES not in texts:
        where = f'Write "{MESSAGE}" where the user\'s words go, or "{MESSAGES}" for the whole conversation.'
        raise Invalid({"body": where})


def _path(name: str, written: str) -> str:
    try:
        if path := written.strip():
            waiting = [jmespath.compile(path).parsed]
            while waiting:
                node = waiting.pop()
                waiting += [each for each in node["children"] if isinstance(each, dict)]
                if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
                    raise ValueError
    except (ValueError, RecursionError):
        raise Invalid({name: "This is no JMESPath. Write it as data.answer, or replies[0].text."}) from None
    return path
