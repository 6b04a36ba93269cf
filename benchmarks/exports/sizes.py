"""The limit on whatever of an export is held in memory whole: a document, or a line of its content."""

import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from clinquorum.core.errors import Refusal

# Several times the longest item that an import takes, with every character escaped.
MOST_BYTES = 100 * 1024**2
_DOCUMENTS = (".json", ".md", ".txt", ".sha256")
_PIECE = 1024**2


def lines(file: IO[bytes], name: str) -> Iterator[bytes]:
    while line := file.readline(MOST_BYTES + 1):
        if len(line) > MOST_BYTES:
            raise _too_large(f"A line of {name}")
        yield line


def check_folder(folder: Path) -> None:
    for path in (*folder.glob("*"), *folder.glob("content/*")):
        if path.suffix in _DOCUMENTS and path.is_file() and path.stat().st_size > MOST_BYTES:
            raise _too_large(path.name)


def check_zip(archive: zipfile.ZipFile) -> None:
    """Before unpacking, which could take minutes and fill the disk."""
    for member in (each for each in archive.infolist() if each.file_size > MOST_BYTES):
        path = PurePosixPath(member.filename)
        if path.suffix in _DOCUMENTS:
            raise _too_large(path.name)
        if path.parent.name == "content":
            with archive.open(member) as file:
                unended = 0
                while piece := file.read(_PIECE):
                    end = piece.rfind(b"\n")
                    unended = unended + len(piece) if end < 0 else len(piece) - end - 1
                    if unended > MOST_BYTES:
                        raise _too_large(f"A line of content/{path.name}")


def _too_large(what: str) -> Refusal:
    return Refusal(f"{what} is over {MOST_BYTES >> 20} MB, the most that a release can have there.")
