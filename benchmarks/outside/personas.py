"""`personas`: patients for a model to play. An item has no conversation, and its metadata is the persona."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.content.header import PERSONAS, Section
from benchmarks.outside.base import BenchmarkType, Case, Files
from benchmarks.outside.case_files import unwrapped
from clinquorum.core.files import limits, names, storable
from clinquorum.core.files.grids import known_columns
from clinquorum.core.files.reading import Fault, Reading, Record, Unreadable, Unrecognised
from clinquorum.core.files.tables import BARE_LIST, RecordSet, read_files

LAYOUT = (
    "Patients for a model to play. A table with a row for each patient, or JSON Lines, with any fields. "
    "VERA-MH's personas and MindEval's profiles come in as they are."
)
WRAPPERS = names.keys("personas patients profiles")
IDS = names.keys("id persona_id patient_id profile_id")
NAMES = names.keys("name persona_name patient_name member_attributes.name")
# Any names will do. These help to find the header under a title.
USUAL = {*IDS, *NAMES, *names.keys("age sex gender pronouns background situation risk risk_level persona")}
TOTALS = names.keys("total totals sum mean average")
LONGEST_NAME = 60
SIMULATED = Section(
    "Simulated patients",
    (
        "Each item describes a patient for a model to play, in its metadata, and holds no conversation. What "
        "is made with it is simulated. Real people may write very differently.",
    ),
    rai="dataLimitations",
)


def read(files: Files, reading: Reading, *, by_name: bool = True) -> Iterator[Case | Fault]:
    """One without an id goes by its name, or else by its place. An id outlasts an erasure."""
    uses, fields, total = Counter[str](), Counter[str](), 0
    sparse = []
    for found in read_files(files, known_columns(USUAL), _plan, reading):
        if isinstance(found, Fault):
            yield found
            continue
        total += 1
        fields.update(list(found.text["metadata"]))
        if not found.id:
            name = (by_name and name_of(found.text["metadata"])) or f"persona-{total}"
            uses[name] += 1
            found = replace(found, id=name if uses[name] == 1 else f"{name} ({uses[name]})")
        values = found.text["metadata"].values()
        sparse += [found.id] * (3 * sum(not storable.is_blank(each) for each in values) < len(values))
        yield found
    if sparse:
        reading.note(f"Most fields are empty in {names.listed(sparse)}. Check that each is a patient.")
    if odd := [name for name in fields if name.isdecimal() or len(name) > 2 * LONGEST_NAME]:
        reading.note(f"A field is named {names.quoted(odd[0])}. Check that the first row names the columns.")
    if partly := [name for name in fields if fields[name] < total]:
        reading.note(f"Only some of the personas have {names.listed(partly)}.")


def built_in() -> dict[str, dict[str, str]]:
    """By name. They are the kind's sample file too."""
    assert KIND.sample
    with KIND.sample.open(encoding="utf-8", newline="") as file:
        return {row["Name"]: row for row in csv.DictReader(file)}


def name_of(fields: dict[str, Any]) -> str:
    name = " ".join(storable.cell_text(fields.get(names.named(fields, NAMES) or "")).split())
    return name if len(name) <= LONGEST_NAME else ""


def _plan(table: RecordSet) -> Iterator[Case | Fault]:
    if table.prose is not None:
        raise Unrecognised(f"This is not a table. Save it as CSV, TSV or xlsx. It takes: {LAYOUT}")
    table.required_sample()
    table = replace(table, rows=unwrapped(table, WRAPPERS))
    first, *others = table.required_sample()
    if not others and _holds_several(first.fields):
        raise Unreadable(
            "This could be one persona or several. Give each its own line, or list them under “personas”."
        )
    return table.each(partial(_case, table.name))


def _holds_several(fields: dict[str, Any]) -> bool:
    values = list(fields.values())
    alike = Counter(frozenset(value) for value in values if isinstance(value, dict) and value)
    lists = [value for value in values if isinstance(value, list) and len(value) > 1]
    listing = any(all(isinstance(each, dict) for each in listed) for listed in lists)
    return max(alike.values(), default=0) > 1 or (listing and not names.named(fields, (*IDS, *NAMES)))


def _case(file: str, record: Record) -> Iterator[Case]:
    if list(record.fields) == [BARE_LIST]:
        raise Unreadable("This is a list or a conversation, not a persona with named fields.")
    fields: dict[str, Any] = {}
    for name, value in _flat(storable.metadata(record.fields)):
        if name in fields:
            raise Unreadable(f"Two fields are named {names.quoted(name)}. Rename or remove one.")
        fields[name] = value
    if len(fields) > limits.COLUMNS:
        raise Unreadable(f"A persona has at most {limits.COLUMNS:,} fields.")
    # The patient's model is sent every field, and an id says nothing of a person.
    id = storable.identifier(fields.pop(column)) if (column := names.named(fields, IDS)) else None
    said = [text for value in fields.values() if (text := names.key(storable.cell_text(value)))]
    if not said or (said[0] in TOTALS and not any(text[0].isalpha() for text in said[1:])):
        raise Unreadable("This says nothing about a patient. Remove it, or fill it in.")
    yield Case(file, record.row, id or "", [], {}, {"metadata": fields})


def _flat(fields: dict[str, Any], outer: str = "") -> Iterator[tuple[str, Any]]:
    """Nested fields get dotted names, so that a prompt can name them and results can go by them."""
    for name, value in fields.items():
        path = outer + " ".join(name.split())
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{path}.")
        else:
            yield path, value


KIND = BenchmarkType(
    PERSONAS, "Personas of simulated patients", LAYOUT, read, (), read_real=partial(read, by_name=False)
)
