"""Format 1's dataset card, with the turns, the private split, and how to read the new kinds of answer."""

from benchmarks.content.header import Header, SealedHeader
from benchmarks.content.items import Split
from benchmarks.exports.v1 import card as first
from benchmarks.exports.v1.layout import data, votes
from benchmarks.exports.v2.layout import turns

_END_OF_FRONT_MATTER, _LICENCE = "\n---\n", "\n\n## Licence\n\n"
_ANSWERS = """## How answers are written

| Type | In JSON Lines | In Parquet | In CSV and xlsx |
|---|---|---|---|
| options | A list of those that apply | A list | The list, as JSON |
| turns | An object with an answer under each turn that was reached | The object, as JSON | The same |
| passages | A list of `turn`, `start` and `end` | A list | The list, as JSON |
| quotes | A list of the passages' words | A list | The list, as JSON |

A turn is a place in `messages`, from 0. A passage runs from `start` up to `end`, in Unicode code points.

An answer that does not apply is `n/a`, and the column of the same name that ends in `:n/a` is then true.
Parquet gives each column one type, so there `n/a` is null in any column that is not text. In CSV and xlsx,
pandas reads `n/a` as missing unless you pass `keep_default_na=False, na_values=[""]`."""
_TURNS = """## Columns of the turns

`turns/` has a row for each turn of the user's or the assistant's, as JSON Lines, CSV and Parquet:

    datasets.load_dataset("FOLDER", "turns", split="public")"""
_PRIVATE = """## The private split

If you have been given its files, put them in this folder, and load them with:

    datasets.load_dataset("FOLDER", "private", split="private")"""


def card(sealed: SealedHeader) -> str:
    header = sealed.header
    front, _, body = first.card(sealed).partition(_END_OF_FRONT_MATTER)
    body, _, licence = body.rpartition(_LICENCE)
    blocks = [body]
    if header.turn_columns:
        blocks += [_TURNS, first._columns(header.turn_columns)]
    if sealed.frozen_in > 1:
        blocks.append(_ANSWERS)
    if header.parts[Split.PRIVATE].items:
        blocks.append(_PRIVATE)
    return front + _configs(header) + _END_OF_FRONT_MATTER + "\n\n".join(blocks) + _LICENCE + licence


def _configs(header: Header) -> str:
    """The private split has configurations of its own, so that the public ones load without its files."""
    added = [("turns", Split.PUBLIC, turns, header.turn_columns)]
    if header.parts[Split.PRIVATE].items:
        added += [
            ("private", Split.PRIVATE, data, header.columns),
            ("private_votes", Split.PRIVATE, votes, header.vote_columns),
            ("private_turns", Split.PRIVATE, turns, header.turn_columns),
        ]
    return "".join(
        f"\n- config_name: {name}\n  data_files:\n  - split: {split}\n    path: {path_of(split, 'parquet')}"
        for name, split, path_of, columns in added
        if columns
    )
