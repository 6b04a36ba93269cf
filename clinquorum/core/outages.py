"""Telling a fault of the machine, which passes, from a fault in the code."""

import errno
from pathlib import Path

from django.conf import settings
from django.db import InterfaceError, OperationalError

DISK_FULL = "The server's disk is full."
READ_ONLY = "The server's data cannot be written to."
NO_DATABASE = "The database is not answering."
FULL = {errno.ENOSPC, errno.EDQUOT, "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"}
UNWRITABLE = {errno.EROFS, "25006"}


def cause_of(error: BaseException | None) -> str:
    """In words for a user, or "" if it is no outage."""
    chain = (error, error.__cause__ if error else None)
    codes = {
        getattr(each, name, None) for each in chain for name in ("errno", "sqlite_errorname", "sqlstate")
    }
    if codes & FULL:
        return DISK_FULL
    denied = isinstance(error, PermissionError) and Path(str(error.filename)).is_relative_to(
        settings.DATA_DIR
    )
    if denied or codes & UNWRITABLE or any(str(code).startswith("SQLITE_READONLY") for code in codes):
        return READ_ONLY
    # SQLite calls a mistake in a query an operational error too.
    if isinstance(error, OperationalError | InterfaceError) and "SQLITE_ERROR" not in codes:
        return NO_DATABASE
    return ""
