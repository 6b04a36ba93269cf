"""What an endpoint's address and key may be."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from clinquorum.core.errors import Invalid
from evaluation.endpoints.presets import YOURS
from evaluation.models.endpoint import LONGEST_ADDRESS


def clean_address(written: str, *, whole: bool = False) -> str:
    """Unless it is `whole`, the address up to /chat/completions, which people often paste with it."""
    address = written.strip() if whole else written.strip().rstrip("/").removesuffix("/chat/completions")
    field, example = ("url", "9000/chat") if whole else ("base_url", "8080/v1")
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or len(address) > LONGEST_ADDRESS or not re.fullmatch("[!-~]+", address):
        raise Invalid({field: f"Give an address such as http://127.0.0.1:{example}."})
    if "@" in parts.netloc or "?" in address or "#" in address:
        why = "An address is shown in reports, so it cannot hold a password or a query."
        raise Invalid({field: f"{why} A query has a setting of its own."})
    if YOURS in address:
        raise Invalid({field: f"Give the address with your own name in place of {YOURS}."})
    if whole and "{" in address:
        raise Invalid(
            {field: "Nothing is filled in here. A header or the query can hold {session} or {key}."}
        )
    return address


def origin(address: str) -> tuple[str, str]:
    """A stored key goes only where this is the same."""
    return urlsplit(address)[:2]


def clean_key(written: str) -> str:
    key = written.strip()
    if not re.fullmatch("[!-~]{0,8000}", key):
        raise Invalid({"api_key": "A key has no spaces, line breaks or accents. Copy it again."})
    return key


def is_local(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
