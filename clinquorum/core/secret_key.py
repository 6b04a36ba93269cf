"""The database keeps a fingerprint of its secret key, so that no other takes its place unnoticed."""

from django.conf import settings
from django.core.cache import cache
from django.db import connection
from django.utils.crypto import salted_hmac

from clinquorum.core.errors import Refusal

# In the cache's table, which a new installation may hold and still take a restore.
TABLE, ENTRY = "core_cacheentry", "secret_key"
# For data whose key was lost before any fingerprint was kept.
UNKNOWN = "unknown"


def fingerprint(key: str) -> str:
    return salted_hmac("backup", "", secret=key, algorithm="sha256").hexdigest()


def remembered() -> str | None:
    prepared = TABLE in connection.introspection.table_names()
    return cache.get(ENTRY) if prepared else None


def remember(mark: str) -> None:
    cache.set(ENTRY, mark, timeout=None)


def check() -> None:
    if remembered() in (None, fingerprint(settings.SECRET_KEY)):
        return
    file = settings.DATA_DIR / "secret_key"
    advice = (
        f"Set CLINQUORUM_SECRET_KEY as it was, or unset it if the key was the one in {file}."
        if settings.SECRET_KEY_IS_GIVEN
        else f"Put the earlier key back in {file}, or set CLINQUORUM_DATA_DIR and CLINQUORUM_SECRET_KEY as "
        "they were. A backup holds the key in its manifest.json."
    )
    raise Refusal(
        f"The secret key is not the one that this database was used with. {advice} If it is lost for good, "
        "run `clinquorum accept_secret_key`. Second factors and endpoints' keys must then be set up again."
    )
