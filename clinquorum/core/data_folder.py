"""The folder that holds an installation's data and its secret key."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clinquorum.core.errors import Refusal

KEY_FILE, LOCK_FILE = "secret_key", "in_use"
WRITTEN = {LOCK_FILE, "backups", "exports", "last_address", "locks", "uploads"}


def prepare(folder: Path) -> str:
    """Make the folder, for its owner's eyes only, and return the secret key that is kept in it."""
    key_file = folder / KEY_FILE
    try:
        if not key_file.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # A mounted volume may belong to someone else, and still be ours to write in.
            with suppress(PermissionError):
                folder.chmod(0o700)
            _write_once(key_file, secrets.token_urlsafe(50))
        return key_file.read_text().strip()
    except OSError as error:
        raise Refusal(
            f"The data folder {folder} cannot be used: {error.strerror}. Set CLINQUORUM_DATA_DIR to another."
        ) from error


def require_writable(folder: Path) -> None:
    """Not asked of every command, since some can work without writing here."""
    for path in (folder, *sorted(folder.glob("*")), *sorted(folder.glob("locks/*"))):
        ours = path == folder or path.name in WRITTEN or ".sqlite3" in path.name or path.parent != folder
        if ours and not os.access(path, os.W_OK) and path.exists():
            raise Refusal(
                f"ClinQuorum cannot write to {path}. Its disk is read-only, or this user lacks permission. "
                "Mend that, or set CLINQUORUM_DATA_DIR to a copy of the data folder that can be written to."
            )


def replace_key(folder: Path, key: str) -> None:
    (folder / KEY_FILE).unlink()
    _write_once(folder / KEY_FILE, key)


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """For a server or a worker. Any number share the folder, and they wait for a restore to end."""
    require_writable(folder)
    with (folder / LOCK_FILE).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


@contextmanager
def to_itself(folder: Path) -> Iterator[None]:
    require_writable(folder)
    with (folder / LOCK_FILE).open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"ClinQuorum is running on {folder}. Stop it, or use a new data folder.") from None
        yield


def _write_once(path: Path, text: str) -> None:
    """Processes that start together must all end up with the same whole file."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
