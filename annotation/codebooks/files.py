"""A codebook from a file, which is TOML or a question table, and a codebook as TOML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from annotation.codebooks import definitions, limits, question_table, table_rows
from annotation.codebooks.schema import Codebook
from annotation.codebooks.writing import definition_of
from clinquorum.core.errors import Refusal
from clinquorum.core.files import tables
from clinquorum.core.files.grids import known_columns
from clinquorum.core.files.limits import MB
from clinquorum.core.files.reading import Fault, Reading, Record, Unreadable, Unrecognised
from clinquorum.core.files.toml import TomlTable

STARTS_A_QUESTION = re.compile(rb"^(\xef\xbb\xbf)?\s*(\[\[\s*questions\s*]]|questions\s*=)", re.MULTILINE)
# What `definitions.parse` takes when a question leaves it out.
DEFAULTS = {"asked_when": "always", "meaning": 1}


def read(path: Path, name: str, reading: Reading) -> Codebook:
    """As version 1 under this name, whatever the file calls it. What was passed over goes in the notes."""
    if _is_toml(path):
        written = dict(TomlTable.from_file(path).values)
    else:
        found = list(tables.read_files([path], known_columns(table_rows.BY_KEY), _plan(reading), reading))
        if fault := next((each for each in found if isinstance(each, Fault)), None):
            raise Refusal(str(fault))
        if len(found) != 1:
            raise Refusal(f"{path.name} holds {len(found)} question tables. Keep the one that you mean.")
        assert isinstance(found[0], dict)
        written = found[0]
    return from_values(written, name)


def from_values(written: dict[str, Any], name: str) -> Codebook:
    limits.check_counts(written)
    codebook = definitions.parse(written | {"name": name, "version": 1})
    limits.check(codebook)
    return codebook


def as_toml(codebook: Codebook) -> str:
    """Without its name and version, which it gets on import, and without what is empty or the default."""
    written = _filled(definition_of(codebook), {"name": codebook.name, "version": codebook.version})
    for part in ("questions", "scores"):
        if part in written:
            written[part] = [_entry(entry) for entry in written[part]]
    # Written over several lines, a text would lose its carriage returns.
    return tomli_w.dumps(written, multiline_strings="\\r" not in repr(written), indent=2)


def _is_toml(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.stat().st_size > limits.FILE_BYTES:
        raise Refusal(f"{path.name} is over the limit of {limits.FILE_BYTES // MB} MB for a codebook.")
    try:
        return path.suffix.lower() == ".toml" or bool(STARTS_A_QUESTION.search(path.read_bytes()))
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from error


def _plan(reading: Reading) -> tables.Plan[dict[str, Any]]:
    def plan(table: tables.RecordSet) -> Iterator[dict[str, Any]]:
        if table.prose is not None:
            raise Unrecognised(
                "This is neither TOML with [[questions]] nor a table with the columns “Question ID” and "
                "“Question”."
            )
        table_rows.check_columns(tables.columns_of(table.required_sample()), reading)
        entries = table_rows.entries(_records(table))
        if len(entries) > limits.QUESTIONS:
            raise Unreadable(f"This has {len(entries):,} questions. The limit is {limits.QUESTIONS}.")
        return iter([question_table.definition_from(entries)])

    return plan


def _records(table: tables.RecordSet) -> Iterator[Record]:
    for record in table.rows:
        if isinstance(record, Unreadable):
            raise record
        yield record


def _entry(entry: dict[str, Any]) -> dict[str, Any]:
    entry = _filled(entry, DEFAULTS)
    if "options" in entry:
        plain = all(not o["anchor"] and o["label"] == str(o["value"]) for o in entry["options"])
        entry["options"] = [
            o["value"] if plain else {name: part for name, part in o.items() if name != "anchor" or part}
            for o in entry["options"]
        ]
    return entry


def _filled(table: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in table.items() if value and value != defaults.get(name)}
