"""API keys at rest. They are encrypted under the installation's secret key, which is not in the database."""

import base64
import re

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from clinquorum.core.errors import Refusal


def seal(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode() if key else ""


def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode() if sealed else ""
    except InvalidToken:
        raise Refusal(
            "An endpoint's API key cannot be read, because the installation's secret key has changed. "
            "An admin can enter the API key again."
        ) from None


def spellings(key: str) -> re.Pattern[str]:
    """The key as a server may echo it: escaped for JSON, an address or a web page."""
    escaped = r"\\{{1,4}}u00{0:02x}|%{0:02x}|&#x0*{0:x};|&#0*{0};"
    each = (
        rf"(?:\\{{0,4}}{re.escape(c)}|(?i:{escaped.format(ord(c))}))" if not c.isalnum() else c for c in key
    )
    return re.compile("".join(each))


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("endpoint-keys", "", algorithm="sha256").digest()))
