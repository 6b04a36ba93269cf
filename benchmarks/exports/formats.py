"""The export formats, by version. A release can be exported in the one that it names, or any later one.

To add one, write a package beside `v1`, which may reuse its parts, give it a row here, and raise
`content.header.FORMAT_VERSION`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

from benchmarks.content.header import Header, SealedHeader, unknown_format
from benchmarks.content.items import Item, Split
from benchmarks.content.snapshot import Snapshot
from benchmarks.exports.background import Progress
from benchmarks.exports.v1 import card, layout, rows, writing, xlsx
from benchmarks.exports.v2 import layout as layout_2
from benchmarks.exports.v2 import rows as rows_2
from benchmarks.exports.v2 import writing as writing_2
from clinquorum.core.errors import Refusal

# It names the format, so it lies here in all of them.
HEADER = layout.HEADER


class Layout(Protocol):
    """Where each file lies. A later format keeps the paths of format 1, and may add to them."""

    MANIFEST: str
    CARD: str
    SALT: str
    CHECKSUMS: dict[Split, str]

    def content(self, split: Split) -> str: ...

    def files(self, header: Header, split: Split) -> list[str]: ...


class Format(NamedTuple):
    layout: Layout
    write_tables: Callable[[Snapshot, Split, Path, Progress | None], dict[str, str]]
    documents: Callable[[Snapshot, Mapping[str, str]], dict[str, bytes]]
    # By suffix, how to compare the files whose bytes depend on the version of a library.
    same_content: Mapping[str, Callable[[Path, Path], bool]]
    # Pages and the API give these as the files do.
    citation: Callable[[SealedHeader], str]
    item_table: Callable[[Header, Split, Sequence[Item]], rows.ByColumn]
    vote_table: Callable[[Header, Split, Sequence[Item]], rows.ByColumn]


def _same_parquet(first: Path, second: Path) -> bool:
    # pyarrow takes much memory, and most processes never need it.
    from benchmarks.exports.v1.tables import same_parquet

    return same_parquet(first, second)


FORMATS = {
    1: Format(
        layout,
        writing.write_tables,
        writing.documents,
        {".parquet": _same_parquet, ".xlsx": xlsx.same_xlsx},
        card.citation,
        rows.item_table,
        rows.vote_table,
    ),
}
FORMATS[2] = FORMATS[1]._replace(
    layout=layout_2,
    write_tables=writing_2.write_tables,
    documents=writing_2.documents,
    item_table=rows_2.item_table,
    vote_table=rows_2.vote_table,
)


def of(sealed: SealedHeader) -> Format:
    if sealed.format_version not in FORMATS:
        raise unknown_format(sealed.format_version)
    return FORMATS[sealed.format_version]


def recast(sealed: SealedHeader, version: int | None = None) -> SealedHeader:
    """For an export in this format, or else the newest. The text, and so the hash, stay as they are."""
    version = max(FORMATS) if version is None else version
    if version not in FORMATS:
        raise Refusal(f"There is no format {version}. Choose from 1 to {max(FORMATS)}.")
    if version < sealed.frozen_in:
        raise Refusal(
            f"Format {version} cannot hold the answers of {sealed.header.reference}. "
            f"It needs format {sealed.frozen_in}."
        )
    return replace(sealed, format_version=version)
