"""Every file of an export, in one pass over the release's items and with little memory."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.content.canonical import canonical
from benchmarks.content.header import FORMAT, Column
from benchmarks.content.items import SealedItem, Split
from benchmarks.content.snapshot import Snapshot
from benchmarks.exports.background import Background, Progress, SummedFile, checksum
from benchmarks.exports.v1 import layout
from benchmarks.exports.v1.card import card
from benchmarks.exports.v1.croissant import croissant
from benchmarks.exports.v1.rows import item_table, vote_table
from benchmarks.exports.v1.workbook import Workbook
from benchmarks.exports.v1.xlsx import Book, NeedsZip64
from clinquorum.core.errors import Refusal

# A batch is also a row group in Parquet, so these two are part of the format.
_BATCH_ITEMS = 500
_BATCH_CHARACTERS = 4_000_000


def write_tables(
    snapshot: Snapshot, split: Split, folder: Path, progress: Progress | None = None
) -> dict[str, str]:
    """Write the files that come from a split's items, and give their checksums."""
    told = 0

    def reached(items: int) -> None:
        nonlocal told
        if progress and items > told:
            progress(items - told)
            told = items

    try:
        return _write_tables(snapshot, split, folder, reached, zip64=False)
    except NeedsZip64:
        # Only now, since it changes a workbook's bytes.
        return _write_tables(snapshot, split, folder, reached, zip64=True)


def _write_tables(
    snapshot: Snapshot, split: Split, folder: Path, reached: Callable[[int], None], *, zip64: bool
) -> dict[str, str]:
    # Here, so that a process which exports nothing never loads pyarrow.
    from benchmarks.exports.v1.tables import TableFiles, line_breaks, one_line

    header, done = snapshot.sealed.header, 0
    summed: dict[Path, SummedFile] = {}
    (folder / layout.data(split, "xlsx")).parent.mkdir(exist_ok=True)
    # The background ends first, so that no file is closed under a write.
    with ExitStack() as stack, Background() as background:

        def create(path: Path) -> SummedFile:
            path.parent.mkdir(exist_ok=True)
            summed[path] = SummedFile(background, stack.enter_context(path.open("wb")))
            return summed[path]

        def table_files(columns: Sequence[Column], place: Callable[[Split, str], str]) -> TableFiles:
            return TableFiles(
                stack, background, columns, lambda suffix: folder / place(split, suffix), create
            )

        content = create(folder / layout.content(split))
        book = Book(stack, background, folder / layout.data(split, "xlsx"), zip64)
        workbook = Workbook(book, snapshot.sealed, split)
        outputs = [("Items", item_table, table_files(header.columns, layout.data))]
        if header.vote_columns:
            outputs.append(("Votes", vote_table, table_files(header.vote_columns, layout.votes)))
        for batch in _batches(snapshot.items(split)):
            # Canonical JSON leaves them bare, and all the text of the tables comes from it.
            texts = [text for item in batch for text in (item.id, item.payload, item.text or "")]
            breaks = line_breaks([snapshot.sealed.text, *texts])
            content.write(one_line(b"".join(_content_lines(header.canary, batch)), breaks))
            items = [item.open() for item in batch]
            for sheet, tabulate, files in outputs:
                table = tabulate(header, split, items)
                files.write(table, breaks)
                workbook.write(sheet, table)
            done += len(batch)
            reached(done)
        workbook.save()
        background.finish()
    known = {path: file.checksum for path, file in summed.items()}
    return {
        path: known.get(folder / path) or checksum(folder / path) for path in layout.tables(header, split)
    }


def documents(snapshot: Snapshot, table_checksums: Mapping[str, str]) -> dict[str, bytes]:
    """Every other file. The public ones are the same whether or not the private split goes with them."""
    sealed, header = snapshot.sealed, snapshot.sealed.header
    manifest = {
        "format": FORMAT,
        "format_version": sealed.format_version,
        "name": header.name,
        "version": header.version,
        "sha256": sealed.sha256,
    }
    texts = {
        layout.HEADER: sealed.text,
        layout.MANIFEST: _readable(manifest),
        layout.CARD: card(sealed),
        layout.CROISSANT: _readable(croissant(sealed, table_checksums)),
        layout.CANARY: f"{header.canary}\n",
        **{path: _readable(report) for path, report in layout.reports(header).items()},
    }
    if Split.PRIVATE in snapshot.splits:
        texts[layout.SALT] = f"{snapshot.private_salt}\n"
    files = {path: text.encode() for path, text in texts.items()}
    checksums = {
        **table_checksums,
        **{path: hashlib.sha256(data).hexdigest() for path, data in files.items()},
    }
    for split in snapshot.splits:
        listed = sorted(set(layout.files(header, split)) - {layout.CHECKSUMS[split]})
        files[layout.CHECKSUMS[split]] = "".join(f"{checksums[path]}  {path}\n" for path in listed).encode()
    return files


def _content_lines(canary: str, items: Iterable[SealedItem]) -> Iterator[bytes]:
    """In pieces, so that each text is copied once."""
    start = f'{{"canary":{canonical(canary)},"id":'
    for item in items:
        if item.text is None:
            raise Refusal("The text of an item has been erased from this release, so it cannot be exported.")
        yield f'{start}{canonical(item.id)},"payload":{item.payload},"text":'.encode()
        yield item.text_utf8
        yield b"}\n"


def _readable(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def _batches(items: Iterable[SealedItem]) -> Iterator[list[SealedItem]]:
    batch: list[SealedItem] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item.payload) + len(item.text or "")
        if len(batch) == _BATCH_ITEMS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
