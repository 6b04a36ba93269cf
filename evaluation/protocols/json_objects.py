"""Finding a model's own JSON answer among its other words."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from evaluation.protocols.candidates import Candidate, meant

# The value of a key that one object gives twice, differently, or that cannot be read. It is no option.
UNCLEAR: Any = object()
_STARTS = re.compile(r'\{\s*"')
_ASIDE = re.compile("draft|example|initial", re.I)
_FLAT = re.compile(r"\{[^{}]*\}?")
_SCALAR = r"""(?:"([^"\n]*)"|'([^'\n]*)'|(true|false|-?\d{1,9}(?:\.\d{1,9})?))(?=\s*(?:[,}\n]|//))"""
# Each false start is decoded afresh, so a reply made of nothing else must not be followed for ever.
MOST_STARTS = 200

Found = tuple[int, int, dict[str, Any]]


def last_object(reply: str, keys: Collection[str], shown: str) -> dict[str, Any] | None:
    """The object with any of these keys that is plainly the answer, as `candidates` decides.

    One that is quoted from the text `shown` is not the model's.
    """
    found, quotable = [], _squeezed(shown)
    for start, end, value in _written(reply, keys):
        whole_reply = (reply[:start] + reply[end:]).strip("` \n") in ("", "json")
        own = whole_reply or _squeezed(reply[start:end]) not in quotable
        candidate = Candidate(reply, start, end, value, plain=own)
        # Where the answer belongs, it may be the model's as well as a quotation.
        if own or (candidate.alone and not reply[end:].strip("` \n")):
            found.append(candidate)

    def agree(one: dict[str, Any], other: dict[str, Any]) -> bool:
        return all(_same(one[key], other[key]) for key in one.keys() & other.keys() & set(keys))

    return {key: value for each in meant(found, agree) for key, value in each.value.items()} or None


def only_repeats(reply: str, found: Mapping[str, Any], keys: Collection[str], shown: str) -> bool:
    """Whether `shown` holds the whole reply, or the object `found` in any order and spelling.

    `last_object` takes either for the model's own, which a judge's answer must more plainly be.
    """
    if _squeezed(reply).strip("`").removeprefix("json") in _squeezed(shown):
        return True
    return any(value == found for _, _, value in _written(shown, keys))


def _written(reply: str, keys: Collection[str]) -> Iterator[Found]:
    """Objects, then those with a slip such as a stray comma or quote, or no end."""
    named = "|".join(map(re.escape, keys))
    rest = reply
    for start, end, value in _objects(reply):
        wrapper, inner = next(iter(value.items()))
        if len(value) == 1 and isinstance(inner, dict) and wrapper not in keys and not _ASIDE.search(wrapper):
            value = inner
        if value.keys() & keys:
            yield start, end, value
        rest = rest[:start] + " " * (end - start) + rest[end:]
    pair = re.compile(rf"""(?:["']|[{{,]\s*)({named})["']?\s*:\s*(?:{_SCALAR})?""", re.I)
    for flat in list(_FLAT.finditer(rest))[:MOST_STARTS]:
        if pairs := [(each[1], _scalar(*each.groups()[1:])) for each in pair.finditer(flat[0])]:
            yield flat.start(), flat.end(), _object(pairs)


def _objects(text: str) -> Iterator[Found]:
    position = 0
    for _ in range(MOST_STARTS):
        if not (start := _STARTS.search(text, position)):
            return
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield start.start(), position, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = value if _same(found.get(key, value), value) else UNCLEAR
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_object)


def _scalar(double: str | None, single: str | None, bare: str | None) -> Any:
    if bare:
        return float(bare) if bare[-1].isdigit() else bare.lower() == "true"
    return double or single or UNCLEAR


def _same(one: object, other: object) -> bool:
    return one == other or str(one).strip().lower() == str(other).strip().lower()


def _squeezed(text: str) -> str:
    return "".join(text.split())
