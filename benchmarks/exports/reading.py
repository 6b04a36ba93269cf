"""Read a release back from its canonical files."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.content.header import SealedHeader, unknown_format
from benchmarks.content.items import Item, SealedItem, Split
from benchmarks.content.snapshot import Damaged, Snapshot
from benchmarks.exports import formats, sizes
from benchmarks.exports.formats import HEADER
from clinquorum.core.errors import Refusal


def read_export(folder: Path) -> Snapshot:
    """The release in a folder, with its private split where that is there. Items are read on demand."""
    if not folder.is_dir():
        raise Refusal(f"There is no folder {folder}.")
    if not (folder / HEADER).is_file():
        raise Refusal(f"{HEADER} is missing, so this is not the export of a ClinQuorum release.")
    sizes.check_folder(folder)
    try:
        sealed = SealedHeader.read((folder / HEADER).read_bytes().decode())
    except UnicodeDecodeError:
        raise Refusal(f"{HEADER}: This is not UTF-8 text.") from None
    except Refusal as refusal:
        raise Refusal(f"{HEADER}: {refusal}") from None
    sealed = formats.recast(sealed, _format_of(folder, sealed))
    layout, salt = formats.of(sealed).layout, None
    if (folder / layout.SALT).is_file() and (folder / layout.content(Split.PRIVATE)).is_file():
        salt = (folder / layout.SALT).read_bytes().decode(errors="replace").strip()
    return Snapshot(sealed, lambda split: _items(folder, layout.content(split)), salt)


def _format_of(folder: Path, sealed: SealedHeader) -> int:
    """The manifest says. If it is damaged the card does, so that no sound file takes the blame."""
    layout, stated = formats.of(sealed).layout, None
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        stated = json.loads((folder / layout.MANIFEST).read_bytes())["format_version"]
    if type(stated) is not int:
        with suppress(OSError):
            row = re.search(rb"\| Format version \| ([0-9]{1,4}) \|", (folder / layout.CARD).read_bytes())
            stated = int(row[1]) if row else None
    version = max(stated if type(stated) is int else 0, sealed.format_version)
    if version not in formats.FORMATS:
        raise unknown_format(version)
    return version


def _items(folder: Path, path: str) -> Iterator[SealedItem]:
    seen: set[str] = set()
    with (folder / path).open("rb") as file:
        for number, line in enumerate(sizes.lines(file, path), 1):
            try:
                record = json.loads(line)
                item = Item(record["id"], record["payload"], record["text"])
                if (type(item.id), type(item.payload), type(item.text)) != (str, dict, dict):
                    raise TypeError
                sealed = item.seal()
            except (ValueError, TypeError, KeyError, RecursionError, Refusal):
                raise Damaged(f"Line {number} is not an item of a release.") from None
            if item.id in seen:
                raise Damaged(f"Line {number} repeats the id of an earlier item.")
            seen.add(item.id)
            yield sealed
