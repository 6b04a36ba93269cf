"""Every file of an export, in one pass over the release's items and with little memory."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.content.header import SealedHeader
from benchmarks.content.items import Split
from benchmarks.content.snapshot import Snapshot
from benchmarks.exports.background import Background, Progress, SummedFile, checksum
from benchmarks.exports.v1 import layout as first_layout
from benchmarks.exports.v1 import workbook
from benchmarks.exports.v1 import writing as first
from benchmarks.exports.v1.xlsx import Book, NeedsZip64
from benchmarks.exports.v2 import layout, rows
from benchmarks.exports.v2.card import card
from benchmarks.exports.v2.croissant import croissant


class Workbook(workbook.Workbook):
    def __init__(self, book: Book, sealed: SealedHeader, split: Split) -> None:
        from benchmarks.exports.v2.tables import flat_columns

        header = sealed.header
        flat = replace(
            header, columns=flat_columns(header.columns), vote_columns=flat_columns(header.vote_columns)
        )
        super().__init__(book, replace(sealed, header=flat), split)
        if header.turn_columns:
            self._columns["Turns"] = flat_columns(header.turn_columns)


def write_tables(
    snapshot: Snapshot, split: Split, folder: Path, progress: Progress | None = None
) -> dict[str, str]:
    """Write the files that come from a split's items, and give their checksums."""
    if snapshot.sealed.frozen_in == 1:
        # So that its tables are the same, byte for byte, in both formats.
        return first.write_tables(snapshot, split, folder, progress)
    told = 0

    def reached(items: int) -> None:
        nonlocal told
        if progress and items > told:
            progress(items - told)
            told = items

    try:
        return _write_tables(snapshot, split, folder, reached, zip64=False)
    except NeedsZip64:
        return _write_tables(snapshot, split, folder, reached, zip64=True)


def _write_tables(
    snapshot: Snapshot, split: Split, folder: Path, reached: Callable[[int], None], *, zip64: bool
) -> dict[str, str]:
    # Here, so that a process which exports nothing never loads pyarrow.
    from benchmarks.exports.v1.tables import line_breaks, one_line
    from benchmarks.exports.v2.tables import TableFiles, flat_table

    header, done = snapshot.sealed.header, 0
    summed: dict[Path, SummedFile] = {}
    tables = [
        ("Items", header.columns, rows.item_table, first_layout.data),
        ("Votes", header.vote_columns, rows.vote_table, first_layout.votes),
        ("Turns", header.turn_columns, rows.turn_table, layout.turns),
    ]
    spreadsheet = folder / first_layout.data(split, "xlsx")
    spreadsheet.parent.mkdir(exist_ok=True)
    # The background ends first, so that no file is closed under a write.
    with ExitStack() as stack, Background() as background:

        def create(path: Path) -> SummedFile:
            path.parent.mkdir(exist_ok=True)
            summed[path] = SummedFile(background, stack.enter_context(path.open("wb")))
            return summed[path]

        def path_of(place: Callable[[Split, str], str], suffix: str) -> Path:
            return folder / place(split, suffix)

        content = create(folder / layout.content(split))
        book = Workbook(Book(stack, background, spreadsheet, zip64), snapshot.sealed, split)
        outputs = [
            (sheet, columns, tabulate, TableFiles(stack, background, columns, partial(path_of, at), create))
            for sheet, columns, tabulate, at in tables
            if columns
        ]
        for batch in first._batches(snapshot.items(split)):
            texts = [text for item in batch for text in (item.id, item.payload, item.text or "")]
            breaks = line_breaks([snapshot.sealed.text, *texts])
            content.write(one_line(b"".join(first._content_lines(header.canary, batch)), breaks))
            items = [item.open() for item in batch]
            for sheet, columns, tabulate, files in outputs:
                table = tabulate(header, split, items)
                flat = flat_table(columns, table)
                files.write(table, flat, breaks)
                book.write(sheet, flat)
            done += len(batch)
            reached(done)
        book.save()
        background.finish()
    known = {path: file.checksum for path, file in summed.items()}
    return {
        path: known.get(folder / path) or checksum(folder / path) for path in layout.tables(header, split)
    }


def documents(snapshot: Snapshot, table_checksums: Mapping[str, str]) -> dict[str, bytes]:
    """Every other file. The public ones are the same whether or not the private split goes with them."""
    sealed = snapshot.sealed
    files = first.documents(snapshot, table_checksums) | {
        layout.CARD: card(sealed).encode(),
        first_layout.CROISSANT: first._readable(croissant(sealed, table_checksums)).encode(),
    }
    checksums = {
        **table_checksums,
        **{path: hashlib.sha256(data).hexdigest() for path, data in files.items()},
    }
    for split in snapshot.splits:
        listed = sorted(set(layout.files(sealed.header, split)) - {layout.CHECKSUMS[split]})
        files[layout.CHECKSUMS[split]] = "".join(f"{checksums[path]}  {path}\n" for path in listed).encode()
    return files
