"""The placeholders of a described endpoint's request. Each is a whole JSON value, so text stays text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

MESSAGE, MESSAGES, SESSION, KEY = ALL = ("{message}", "{messages}", "{session}", "{key}")


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def last_turn_only(body: Any) -> bool:
    return {MESSAGE, MESSAGES}.intersection(texts_in(body)) == {MESSAGE}


def values(messages: Sequence[Mapping[str, Any]], session: object, key: str) -> dict[str, Any]:
    return {MESSAGE: messages[-1]["content"], MESSAGES: list(messages), SESSION: session, KEY: key}


def filled(value: Any, values: Mapping[str, Any]) -> Any:
    """In one pass, so that a message which reads "{key}" is sent as just that."""
    if isinstance(value, dict):
        return {name: filled(each, values) for name, each in value.items()}
    if isinstance(value, list):
        return [filled(each, values) for each in value]
    return values.get(value, value) if isinstance(value, str) else value
