"""Items as the rows of three tables: items, votes and turns. Each answer has the shape that the API takes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmarks.content.header import Column, ColumnType, Header
from benchmarks.content.items import Item, Split
from benchmarks.exports.v1.rows import _CONVERSIONS, ByColumn

NOT_APPLICABLE = "n/a"
PASSAGE_PARTS = ("turn", "start", "end")
Roots = Mapping[str, Any]


def item_table(header: Header, split: Split, items: Sequence[Item]) -> ByColumn:
    shared = {"split": split.value, "canary": header.canary}
    return _table(header.columns, [_roots(item, item.payload, item.text) | shared for item in items])


def vote_table(header: Header, split: Split, items: Sequence[Item]) -> ByColumn:
    rows = []
    for item in items:
        votes = item.payload.get("votes", ())
        texts = item.text.get("votes") or [None] * len(votes)
        rows += [_roots(item, *vote) | {"split": split.value} for vote in zip(votes, texts, strict=True)]
    return _table(header.vote_columns, rows)


def turn_table(header: Header, split: Split, items: Sequence[Item]) -> ByColumn:
    """A row for each message but the system's. `payload` has its labels, and `text` is the message."""
    shared, rows = {"split": split.value, "canary": header.canary}, []
    for item in items:
        by_turn = {key: label for key, label in item.payload["labels"].items() if isinstance(label, dict)}
        for turn, message in enumerate(item.text.get("messages", ())):
            if message["role"] != "system":
                labels = {key: label.get(str(turn)) for key, label in by_turn.items()}
                rows.append(_roots(item, {"turn": turn, "labels": labels}, message) | shared)
    return _table(header.turn_columns, rows)


def _roots(item: Item, payload: Any, text: Any) -> dict[str, Any]:
    return {"id": item.id, "payload": payload, "text": text, "messages": item.text.get("messages")}


def _table(columns: Iterable[Column], rows: Sequence[Roots]) -> ByColumn:
    return {column.name: [_value(column, roots) for roots in rows] for column in columns}


def _value(column: Column, roots: Roots) -> Any:
    value: Any = roots
    for key in column.path:
        if (value := _part(value, key)) is None:
            return None
    match column.type:
        case ColumnType.OPTIONS:
            # Only some of its options have an answer. Each has a column of its own.
            return None if isinstance(value, dict) else value
        case ColumnType.QUOTES:
            messages = roots["messages"]
            return messages and [messages[p["turn"]]["content"][p["start"] : p["end"]] for p in value]
        case ColumnType.NUMBER if value == NOT_APPLICABLE:
            return value
    convert = _CONVERSIONS.get(column.type)
    return convert(value) if convert else value


def _part(value: Any, key: str) -> Any:
    """Under "n/a", any answer says whether it is that. Under an option, a list says whether it holds it."""
    if isinstance(value, dict):
        return value.get(key, False if key == NOT_APPLICABLE else None)
    if isinstance(value, list):
        return key in value
    return value == key if key == NOT_APPLICABLE else None
