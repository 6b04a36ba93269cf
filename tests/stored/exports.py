"""Releases in format 1, and a digest of each file that is written for them.

`format-1.json` is what `python tests/stored/exports.py` printed with version 0.1.0 on the path. It is never
made again: a difference from it means that exports which people hold no longer verify.
"""

import hashlib
import json
import tempfile
import zipfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.content.header import SealedHeader
from benchmarks.content.items import Item, PartHasher, SealedItem, Split
from benchmarks.content.snapshot import Snapshot
from benchmarks.exports.reading import read_export
from benchmarks.exports.writing import write_export

HERE = Path(__file__).parent
# Those that the card has an address for, then one of the Hub's that it lacks, and other terms.
LICENCES = (
    "cc-by-4.0 cc-by-sa-4.0 cc-by-nc-4.0 cc-by-nc-sa-4.0 cc0-1.0 odc-by apache-2.0 mit gpl-3.0 Ask_*us*"
)


def stored(path=HERE / "0.1.0.zip", with_private=False):
    """Each release of a stored backup."""
    with zipfile.ZipFile(path) as backup:
        tables = json.loads(backup.read("manifest.json"))["tables"]

        def rows(name):
            lines = backup.read(f"tables/benchmarks_{name}.jsonl").splitlines()
            return [
                dict(zip(tables[f"benchmarks_{name}"]["columns"], json.loads(line), strict=True))
                for line in lines
            ]

        releases, items, texts = rows("release"), rows("releaseitem"), rows("releasetext")
    text_of = {row["item_id"]: row["content"] for row in texts}
    for release in releases:
        sealed = SealedHeader.read(release["content"])
        own = {
            split: [
                SealedItem(row["external_id"], row["payload"], text_of[row["id"]], row["text_sha256"])
                for row in items
                if (row["release_id"], row["split"]) == (release["id"], split)
            ]
            for split in Split
        }
        salt = release["private_salt"] if with_private else None
        yield sealed.header.reference, Snapshot(sealed, own.get, salt)


def unusual(folder):
    """What the demo lacks: a private split, awkward text, a parent, licences, long text and many rows."""
    with zipfile.ZipFile(HERE.parent / "benchmarks" / "exports" / "format-1.zip") as export:
        export.extractall(folder)
    original = read_export(folder / "risk-1.0.0")
    header, items = json.loads(original.sealed.text), list(original.items(Split.PUBLIC))
    yield "private split", original

    def changed(items, **changes):
        hasher = PartHasher()
        for item in items:
            hasher.add(item)
        parts = header["parts"] | {"public": vars(hasher.part)}
        sealed = SealedHeader.read(json.dumps(header | changes | {"parts": parts}))
        return Snapshot(sealed, {Split.PUBLIC: items}.get)

    for licence in LICENCES.split():
        yield f"licence {licence}", changed(items, credits=header["credits"] | {"licence": licence})
    parent = {"name": "whole", "version": "2.0.0", "sha256": "ab" * 32}
    yield "subset", changed(items, parent=parent, credits=header["credits"] | {"citation": "Cite\r\n1. us"})
    first = items[0].open()
    said = [*(f"{start}x" for start in "=+-@\t\r'|%;"), "long 😟 " * 9000]
    texts = [first.text | {"messages": [{"role": "user", "content": words}]} for words in said]
    yield (
        "long and formulas",
        changed([Item(w[:2], first.payload, t).seal() for w, t in zip(said, texts, strict=True)]),
    )
    yield "two batches", changed([Item(str(n), first.payload, first.text).seal() for n in range(501)])


def content_of(file):
    """Its bytes, less the packing of xlsx and Parquet, which depends on zlib and pyarrow."""
    if file.suffix == ".xlsx":
        with zipfile.ZipFile(file) as book:
            return b"".join(name.encode() + book.read(name) for name in book.namelist())
    if file.suffix == ".parquet":
        with pq.ParquetFile(file) as table:
            types = [(each.path, each.physical_type) for each in table.schema]
            return json.dumps(
                [types, *(table.read_row_group(n).to_pylist() for n in range(table.num_row_groups))]
            ).encode()
    return file.read_bytes()


def digests(snapshot, folder):
    """By file. One that lists the checksums of packed files, or of such a list, has their paths instead."""
    write_export(snapshot, folder)
    files = {
        path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()
    }
    varying = {
        hashlib.sha256(file.read_bytes()).hexdigest(): path
        for path, file in files.items()
        if path.endswith((".xlsx", ".parquet", "croissant.json"))
    }
    found = {}
    for path, file in files.items():
        content = content_of(file)
        for checksum, name in varying.items():
            content = content.replace(checksum.encode(), name.encode())
        found[path] = hashlib.sha256(content).hexdigest()[:16]
    return found


def everything(folder):
    releases = dict([*stored(), *unusual(folder)])
    return {name: digests(release, folder / str(n)) for n, (name, release) in enumerate(releases.items())}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print(json.dumps(everything(Path(name)), indent=1))
