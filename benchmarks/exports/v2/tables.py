"""One table as JSON Lines, which holds any answer as it is, and as CSV and Parquet, which cannot."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.content.canonical import canonical
from benchmarks.content.header import Column, ColumnType
from benchmarks.exports.background import Background, SummedFile
from benchmarks.exports.v1.rows import ByColumn, for_spreadsheet, spelt, spreadsheet_columns
from benchmarks.exports.v1.tables import _ARROW_TYPES, _csv_cell, one_line
from benchmarks.exports.v2.rows import NOT_APPLICABLE, PASSAGE_PARTS

_NESTED = {
    ColumnType.OPTIONS: pa.list_(pa.string()),
    ColumnType.QUOTES: pa.list_(pa.string()),
    ColumnType.PASSAGES: pa.list_(pa.struct([(part, pa.int64()) for part in PASSAGE_PARTS])),
    ColumnType.TURNS: pa.string(),
}
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def flat_columns(columns: Iterable[Column]) -> tuple[Column, ...]:
    """As a spreadsheet has them, in format 1's types."""
    return tuple(replace(c, type=ColumnType.JSON) if c.type in _NESTED else c for c in columns)


def flat_table(columns: Iterable[Column], table: ByColumn) -> ByColumn:
    return table | {c.name: _as_json(table[c.name]) for c in columns if c.type in _NESTED}


def _as_json(values: Iterable[object]) -> list[object]:
    return [canonical(value) if isinstance(value, dict | list) else value for value in values]


class TableFiles:
    def __init__(
        self,
        stack: ExitStack,
        background: Background,
        columns: Sequence[Column],
        path_of: Callable[[str], Path],
        create: Callable[[Path], SummedFile],
    ) -> None:
        self._background, self._columns = background, columns
        self._schema = pa.schema([(c.name, (_ARROW_TYPES | _NESTED)[c.type]) for c in columns])
        self._jsonl, self._csv = create(path_of("jsonl")), create(path_of("csv"))
        parquet = stack.enter_context(pa.OSFile(os.fsencode(path_of("parquet")), "wb"))
        self._parquet = stack.enter_context(pq.ParquetWriter(parquet, self._schema, compression="snappy"))
        self._csv.write("\ufeff".encode())
        self._write_csv([[_csv_cell(column.name) for column in spreadsheet_columns(columns)]])

    def write(self, table: ByColumn, flat: ByColumn, breaks: Iterable[str]) -> None:
        rows = (dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True))
        if not (lines := "".join(f"{_encode(row)}\n" for row in rows)):
            return
        self._jsonl.write(one_line(lines.encode(), breaks))
        self._write_csv(spelt(for_spreadsheet(self._columns, flat).values(), _csv_cell))
        typed = {}
        for field, column in zip(self._schema, self._columns, strict=True):
            if field.type == pa.string():
                typed[column.name] = flat[column.name]
            else:
                typed[column.name] = [None if v == NOT_APPLICABLE else v for v in table[column.name]]
        self._background.run(self._parquet.write_table, pa.Table.from_pydict(typed, self._schema))

    def _write_csv(self, rows: Iterable[Sequence[bytes]]) -> None:
        self._csv.write(b"\r\n".join([*map(b",".join, rows), b""]))
