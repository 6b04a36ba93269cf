"""Check an exported folder, with no database.

The checksums files prove nothing, since whoever edits a file can rewrite them. So the canonical content is
checked against the release's hash, and every other file is made again from it and compared.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.content.header import SealedHeader
from benchmarks.content.items import Split
from benchmarks.content.snapshot import Damaged, Snapshot
from benchmarks.exports import formats
from benchmarks.exports.background import checksum
from benchmarks.exports.formats import HEADER
from benchmarks.exports.reading import read_export
from clinquorum.core.errors import Refusal

CHANGED = "has been changed."
MISSING = "is missing."
ADDED = "is not part of the release."
# What file managers, git and the Hugging Face Hub leave in any folder.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitattributes"}
_LITTER_FOLDERS = {".git", ".cache", "__MACOSX"}


class NotVerified(Refusal):
    def __init__(self, problems: dict[str, str]) -> None:
        self.problems = dict(sorted(problems.items()))
        lines = (f"{path} {problem}" for path, problem in self.problems.items())
        super().__init__("\n".join(["This export does not verify.", *lines]))


@dataclass(frozen=True)
class Verified:
    snapshot: Snapshot
    # Any of the private split's files may be left out. Those that are here were checked.
    private_files: tuple[str, ...]

    @property
    def absent_private_files(self) -> list[str]:
        """Where only some are here."""
        sealed = self.snapshot.sealed
        every = formats.of(sealed).layout.files(sealed.header, Split.PRIVATE) if self.private_files else ()
        return sorted(set(every) - set(self.private_files))


def verify_export(folder: Path, expected_sha256: str | None = None) -> Verified:
    """The release in a folder, or a refusal that names each file at fault."""
    import pyarrow as pa

    try:
        return _verify(folder, expected_sha256)
    except OSError as error:
        raise Refusal(f"{error.filename or folder} could not be checked: {error.strerror}.") from None
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, pa.ArrowException):
        # The hashes hold, but the items are not of the shape that the header gives them.
        raise NotVerified({HEADER: "does not describe the items in this folder."}) from None


def _verify(folder: Path, expected_sha256: str | None) -> Verified:
    snapshot = read_export(folder)
    header, layout = snapshot.sealed.header, formats.of(snapshot.sealed).layout
    present = _present(folder)
    public, private = (set(layout.files(header, split)) for split in Split)
    problems = dict.fromkeys(public - present, MISSING) | dict.fromkeys(present - public - private, ADDED)
    if expected_sha256 and expected_sha256.strip().lower() != snapshot.sealed.sha256:
        problems[HEADER] = f"has the hash {snapshot.sealed.sha256}, not the one that you expected."
    if present & private and snapshot.private_salt is None:
        left = ", ".join(sorted(present & private))
        for path in {layout.SALT, layout.content(Split.PRIVATE)} - present:
            problems[path] = f"is missing. Put it back, or remove the private files that need it: {left}."
    # Everything else is judged by the header, so a changed header would put the blame on sound files.
    problems |= _header_problems(folder, snapshot.sealed) or _differences(folder, snapshot, present)
    if problems:
        raise NotVerified(problems)
    return Verified(snapshot, tuple(sorted(present & private)))


def _present(folder: Path) -> set[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {p.as_posix() for p in paths if p.name not in _LITTER and p.parts[0] not in _LITTER_FOLDERS}


def _listed(file: Path) -> dict[str, str]:
    lines = file.read_bytes().decode(errors="replace").splitlines() if file.is_file() else []
    return {path: digest for digest, _, path in (line.partition("  ") for line in lines)}


def _header_problems(folder: Path, sealed: SealedHeader) -> dict[str, str]:
    """The manifest and the card both state the hash. If one alone differs, that one has been changed."""
    layout = formats.of(sealed).layout
    try:
        stated = json.loads((folder / layout.MANIFEST).read_bytes())["sha256"]
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        stated = None
    card = folder / layout.CARD
    if stated == sealed.sha256 or (card.is_file() and sealed.sha256.encode() in card.read_bytes()):
        return {}
    return {HEADER: CHANGED} if stated or card.is_file() else {}


def _differences(folder: Path, snapshot: Snapshot, present: set[str]) -> dict[str, str]:
    writer = formats.of(snapshot.sealed)
    layout = writer.layout
    problems: dict[str, str] = {}
    checksums: dict[str, str] = {}
    for split in snapshot.splits:
        listed = _listed(folder / layout.CHECKSUMS[split])
        try:
            if layout.content(split) in present:
                checksums |= _table_checksums(folder, snapshot, split, listed)
                continue
        except Damaged:
            salted = split is Split.PRIVATE
            problems[layout.content(split)] = f"or {layout.SALT} {CHANGED}" if salted else CHANGED
        # Without sound content, the checksums file is all there is to go by.
        for path in present.intersection(listed, layout.files(snapshot.sealed.header, split)):
            if checksum(folder / path) != listed[path]:
                problems[path] = CHANGED
        if split is Split.PUBLIC:
            return problems
        snapshot = replace(snapshot, private_salt=None)
    for path in present & checksums.keys():
        if checksum(folder / path) != checksums[path]:
            problems[path] = CHANGED
    for path, content in writer.documents(snapshot, checksums).items():
        if path in present and (folder / path).read_bytes() != content:
            problems[path] = CHANGED
    return problems


def _table_checksums(
    folder: Path, snapshot: Snapshot, split: Split, listed: dict[str, str]
) -> dict[str, str]:
    """What each table's checksum should be.

    Other versions of pyarrow and zlib pack the same content into other bytes. For such a file the listed
    checksum stands, unless the content differs.
    """
    writer = formats.of(snapshot.sealed)
    with TemporaryDirectory() as name:
        checksums = writer.write_tables(snapshot, split, Path(name), None)
        for path, fresh in checksums.items():
            found, same = folder / path, writer.same_content.get(Path(path).suffix)
            if same and listed.get(path) != fresh:
                if not found.is_file():
                    checksums[path] = listed.get(path, fresh)
                elif (actual := checksum(found)) != fresh and same(found, Path(name) / path):
                    checksums[path] = listed.get(path, actual)
    return checksums
