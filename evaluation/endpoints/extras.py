"""What an endpoint adds to every request: `extra_body`, `headers` and `query`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from clinquorum.core.errors import Invalid
from clinquorum.core.files.storable import UNSTORABLE
from evaluation.models import Endpoint
from evaluation.placeholders import KEY, SESSION, texts_in

FIELDS = ("extra_body", "headers", "query")
LONGEST = 20_000
# Local servers take a word such as "none" for a key, and that word may well be in other text.
SHORTEST_SECRET = 8
# A report states these, and the cap counts on them.
_OWN_SETTINGS = {"model", "messages", "temperature", "n", "stream", *Endpoint.TokenParameter.values}
_OWN_HEADERS = {"host", "content-length", "transfer-encoding", "connection"}
_HOLDS_A_KEY = re.compile(r"(proxy-)?authorization|key|(.*[-_])?(api|subscription)[-_]?key", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def clean(endpoint: Endpoint, key: str) -> None:
    """A refusal quotes no value, since one may be a key."""
    for field in FIELDS:
        written = as_text(field, getattr(endpoint, field))
        if len(key) >= SHORTEST_SECRET and key in written:
            raise Invalid({field: f"This holds the API key. A header takes {KEY} in its place."})
    if own := sorted(endpoint.extra_body.keys() & _OWN_SETTINGS):
        raise Invalid({"extra_body": f"“{own[0]}” is set by the endpoint's other settings or by the run."})
    if KEY in json.dumps(endpoint.extra_body):
        raise Invalid({"extra_body": f"{KEY} is filled in only in a header or the query."})
    endpoint.headers, endpoint.query = _pairs("headers", endpoint.headers), _pairs("query", endpoint.query)
    for name, value in endpoint.headers.items():
        if not (_HEADER_NAME.fullmatch(name) and re.fullmatch("[ -~]*", value)):
            raise Invalid({"headers": "A header is one line without accents, and its name has no spaces."})
        if name.lower() in _OWN_HEADERS:
            raise Invalid({"headers": f"“{name}” is set for each request, and cannot be changed."})
    if len({name.lower() for name in endpoint.headers}) < len(endpoint.headers):
        raise Invalid({"headers": "A header is given twice."})


def exposes_a_key(name: str, value: str) -> bool:
    return bool(_HOLDS_A_KEY.fullmatch(name.strip())) and KEY not in value


def exposed_in(body: Any) -> str:
    """The name under which a body holds what looks like a key, if it does."""
    for name, value in body.items() if isinstance(body, dict) else ():
        # A plain "key" is as often the name of something.
        if isinstance(value, str) and value and name != "key" and exposes_a_key(name, value):
            return str(name)
        if inner := exposed_in(value):
            return inner
    return ""


def on_the_wire(
    headers: Mapping[str, str],
    query: Mapping[str, str],
    key: str,
    body: Any = None,
    session: object = SESSION,
) -> tuple[dict[str, str], dict[str, str]]:
    """The headers and the query, filled in. A key that has no other place goes as a bearer token."""
    placed = any(KEY in text for text in texts_in([dict(headers), dict(query), body]))
    sent, asked = (
        {
            name: str(session) if value == SESSION else value.replace(KEY, key).strip()
            for name, value in pairs.items()
            if value != SESSION or session is not None
        }
        for pairs in (headers, query)
    )
    bearer = {"Authorization": f"Bearer {key}"} if key and not placed else {}
    # As the SDK spells its own, which these then replace.
    return bearer | {name.title(): value for name, value in sent.items()}, asked


def as_text(field: str, value: object) -> str:
    try:
        written = json.dumps(value, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        raise Invalid({field: "Give only what JSON can hold. A date needs quotes."}) from None
    if not isinstance(value, dict):
        raise Invalid({field: 'Give names with their values, such as {"store": false}.'})
    if len(written) > LONGEST or UNSTORABLE.search(written) or "\\u0000" in written:
        raise Invalid({field: f"Give up to {LONGEST:,} characters, and no broken ones."})
    return written


def _pairs(field: str, given: Mapping[str, Any]) -> dict[str, str]:
    if not all(name.strip() and type(value) in (str, int) for name, value in given.items()):
        raise Invalid({field: "Each needs a name, and text as its value."})
    pairs = {name.strip(): str(value).strip() for name, value in given.items()}
    for name, value in pairs.items():
        if exposes_a_key(name, value):
            advice = f"Give the key as the API key, which is encrypted, and write {KEY} for it in “{name}”."
            raise Invalid({field: advice})
    return pairs
