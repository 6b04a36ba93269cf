"""What an endpoint's address and key may be."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from clinquorum.core.errors import Invalid
from evaluation.endpoints.presets import YOURS
from evaluation.models.endpoint import LONGEST_ADDRESS


def clean_address(written: str) -> str:
    """The address up to /chat/completions, which people often paste with it."""
    address = written.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or len(address) > LONGEST_ADDRESS or not re.fullmatch("[!-~]+", address):
        raise Invalid({"base_url": "Give an address such as http://127.0.0.1:8080/v1."})
    if "@" in parts.netloc or "?" in address or "#" in address:
        why = "An address is shown in reports, so it cannot hold a password or a query."
        raise Invalid({"base_url": f"{why} A query has a setting of its own."})
    if YOURS in address:
        raise Invalid({"base_url": f"Give the address with your own name in place of {YOURS}."})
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
