"""Files that list cases, bare or under a key, and second files that add to them by id."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from annotation.readers.messages import checked_turns
from annotation.readers.records import Message
from benchmarks.outside.base import Case, Files
from clinquorum.core.files import names, storable
from clinquorum.core.files.grids import known_columns
from clinquorum.core.files.json_values import embedded
from clinquorum.core.files.reading import Fault, Reading, Record, Unreadable
from clinquorum.core.files.tables import RecordSet, read_files

LISTS = names.keys("samples cases multi_turn_cases")
MOST_TURNS, MOST_ENTRIES, LONGEST_TEXT = 100, 500, 50_000


class Entry:
    """One case's fields. Those that are never asked for become its metadata."""

    def __init__(self, file: str, row: int, fields: dict[str, Any]) -> None:
        self.file, self.row, self._rest = file, row, flattened(fields)
        if (found := storable.identifier(self._take("id"))) is None:
            raise Unreadable("“id” is missing or empty.")
        self.id: str = found

    def has(self, name: str) -> bool:
        found = self._name(name)
        return found is not None and not storable.is_blank(self._rest[found])

    def text(self, name: str, *, needed: bool = True) -> str:
        if not (found := words(self._take(name), f"“{name}”")) and needed:
            raise Unreadable(f"“{name}” is missing or empty.")
        return found

    def texts(self, name: str) -> list[str]:
        """A list of texts. A single text has one on each line."""
        value = embedded(self._take(name), any_list=True)
        listed = value if isinstance(value, list) else words(value, f"“{name}”").splitlines()
        if len(listed) > MOST_ENTRIES:
            raise Unreadable(f"“{name}” is over the limit of {MOST_ENTRIES} entries.")
        return [text for each in listed if (text := words(each, f"Each of “{name}”"))]

    def turns(self) -> list[Message]:
        """What the user says, in the order of the turns' numbers where they have them."""
        listed = embedded(self._take("turns"), any_list=True)
        if not isinstance(listed, list) or not 1 <= len(listed) <= MOST_TURNS:
            raise Unreadable(f"“turns” must be a list of 1 to {MOST_TURNS} turns, each with a “message”.")
        said: dict[int, str] = {}
        for place, turn in enumerate(listed, 1):
            given = (
                {names.key(k): v for k, v in turn.items()} if isinstance(turn, dict) else {"message": turn}
            )
            number = storable.cell_text(given.get("turn", place))
            if not number.isdecimal() or len(number) > 9 or int(number) in said:
                raise Unreadable(
                    f"Each turn needs a whole number of its own, and has {names.quoted(number)}."
                )
            said[int(number)] = words(given.get("message"), f"Turn {number}")
            if not said[int(number)]:
                raise Unreadable(f"Turn {number} has no “message”.")
        return [{"role": "user", "content": said[number]} for number in sorted(said)]

    def case(self, messages: list[Message], payload: dict[str, Any], form: str = "", **text: Any) -> Case:
        text["metadata"] = storable.metadata(self._rest)
        return Case(self.file, self.row, self.id, checked_turns(messages), payload, text, form)

    def _name(self, name: str) -> str | None:
        return names.named(self._rest, [names.key(name), names.key(f"metadata.{name}")])

    def _take(self, name: str) -> Any:
        found = self._name(name)
        return None if found is None else self._rest.pop(found)


@dataclass
class Addition:
    """What a second file says of one case."""

    file: str
    id: str
    text: str


@dataclass
class Contents:
    cases: list[Case] = field(default_factory=list)
    # From the second file, by id. None without one.
    additions: dict[str, str] | None = None
    faults: list[Fault] = field(default_factory=list)


@dataclass(frozen=True)
class Reader:
    layout: str
    # The fields by which its cases are known. Each has at least one of them.
    marks: str
    make: Callable[[Entry], Case]
    # The key of its second file, and the field that holds each case's text where that is an object.
    second: str = ""
    inner: str = ""

    def read(self, files: Files, reading: Reading) -> Contents:
        found, added = Contents(), dict[str, Addition]()
        for part in read_files(files, known_columns(names.keys(f"id {self.marks}")), self._plan, reading):
            if isinstance(part, Fault):
                found.faults.append(part)
            elif isinstance(part, Case):
                found.cases.append(part)
            elif added.setdefault(part.id, part).text != part.text:
                found.faults.append(Fault(part.file, None, f"{names.quoted(part.id)} is given twice."))
        if added and not found.faults:
            ids = {case.id for case in found.cases}
            found.additions = {key: part.text for key, part in added.items() if key in ids}
            if not found.additions:
                lack = "None of its ids is a case's." if ids else "Add the file with the cases."
                file = next(iter(added.values())).file
                found.faults.append(Fault(file, None, f"This has {self.second} alone. {lack}"))
            elif strays := [key for key in added if key not in ids]:
                reading.note(f"Left out, being {self.second} without a case: {names.listed(strays)}.")
        return found

    def _plan(self, table: RecordSet) -> Iterator[Case | Addition | Fault]:
        table.required_sample()
        return self._records(table)

    def _records(self, table: RecordSet) -> Iterator[Case | Addition | Fault]:
        first = True
        for record in unwrapped(table):
            if isinstance(record, Unreadable):
                yield record.fault(table.name)
                continue
            fields = record.fields
            second = names.named(fields, names.keys(self.second))
            added = fields[second] if second and not names.named(fields, ["id"]) else None
            if first and added is None and not names.named(fields, names.keys(self.marks)):
                raise Unreadable(f"This has {names.listed(fields) or 'no fields'}. It takes: {self.layout}")
            first = False
            try:
                if added is None:
                    yield self.make(Entry(table.name, record.row, fields))
                else:
                    yield from self._additions(table.name, added)
            except Unreadable as error:
                yield error.fault(table.name, record.row)

    def _additions(self, file: str, added: Any) -> Iterator[Addition]:
        if not isinstance(added, dict) or not added:
            raise Unreadable(f"“{self.second}” must be an object with an entry for each id.")
        for key, value in added.items():
            what = f"The entry for {names.quoted(key)}"
            if isinstance(value, dict):
                if (inner := names.named(value, names.keys(self.inner))) is None:
                    raise Unreadable(f"{what} has no “{self.inner}”.")
                value = value[inner]
            yield Addition(file, storable.identifier(key) or "", words(value, what))


def unwrapped(table: RecordSet, keys: Container[str] = LISTS) -> Iterator[Record | Unreadable]:
    """The records, with one that lists cases under one of these keys replaced by those cases."""
    for record in table.rows:
        fields = record.fields if isinstance(record, Record) else {}
        lists = [v for k, v in fields.items() if names.key(k) in keys and isinstance(v, list)]
        if not lists:
            yield record
        for row, case in enumerate((case for each in lists for case in each), 1):
            lone = Unreadable("This is a lone value, not a case in { }.", row)
            yield Record(row, case) if isinstance(case, dict) else lone


def flattened(fields: dict[str, Any]) -> dict[str, Any]:
    """With what stands under “metadata” beside the rest."""
    rest = dict(fields)
    nested = embedded(rest.pop(name)) if (name := names.named(rest, ["metadata"])) else None
    if not (isinstance(nested, dict) or storable.is_blank(nested)):
        raise Unreadable("“metadata” must be an object in { }.")
    return nested | rest if isinstance(nested, dict) else rest


def words(value: object, what: str) -> str:
    if isinstance(value, list | dict) and value:
        raise Unreadable(f"{what} must be text.")
    if len(text := storable.checked(storable.cell_text(value), what)) > LONGEST_TEXT:
        raise Unreadable(f"{what} is over the limit of {LONGEST_TEXT:,} characters.")
    return text
