"""One spelling for each JSON value, so that equal content has an equal hash.

Keys are sorted by code point, nothing is spaced, only what JSON requires is escaped, and a whole number is
written as an integer. Published hashes depend on every one of these rules.
"""

import hashlib
import json
from decimal import Decimal

import msgspec

from clinquorum.core.errors import Refusal

_encode = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"), check_circular=False
).encode
_encode_quickly = msgspec.json.Encoder(order="sorted").encode
# The two encoders differ on floats alone. In MessagePack each float begins with this byte, and little else
# holds it, so packing a value is a far quicker search than walking it.
_FLOAT_MARK, _pack = 0xCB, msgspec.msgpack.Encoder().encode
# How Python's spelling of a whole float shows in JSON. A match inside a string only costs a second pass.
_WHOLE_FLOAT_SIGNS = (".0,", ".0]", ".0}", "e+")


def canonical(value: object) -> str:
    """The canonical JSON of a value whose keys are all text."""
    quickly = _without_floats(value)
    return _in_general(value) if quickly is None else quickly.decode()


def canonical_utf8(value: object) -> bytes:
    return _without_floats(value) or utf8(_in_general(value))


def _without_floats(value: object) -> bytes | None:
    try:
        return None if _FLOAT_MARK in _pack(value) else _encode_quickly(value)
    except (TypeError, UnicodeEncodeError, OverflowError):
        # Keys that are numbers, halves of surrogate pairs and huge integers.
        return None


def _in_general(value: object) -> str:
    try:
        text = _encode(value)
    except ValueError:
        raise Refusal("A release cannot hold a number that is infinite or not a number.") from None
    if isinstance(value, float) or any(sign in text for sign in _WHOLE_FLOAT_SIGNS):
        return _encode(json.loads(text, parse_float=_number))
    return text


def _number(written: str) -> int | float:
    # PostgreSQL's jsonb gives 1e22 back as an integer and -0.0 without its sign.
    number = float(written)
    return int(Decimal(written)) if number.is_integer() else number


def sha256(text: str | bytes) -> str:
    return hashlib.sha256(utf8(text) if isinstance(text, str) else text).hexdigest()


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise Refusal("A release cannot hold text with half of a Unicode surrogate pair.") from None
