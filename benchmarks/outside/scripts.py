"""`scripts`: what a user says, turn by turn, for a chatbot to answer. Every other field is metadata."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from annotation.readers.leftovers import is_prose, speech_in
from annotation.readers.messages import SPEAKER_KEYS, SYSTEM_KEYS, checked_turns
from annotation.readers.records import Message, Role
from annotation.readers.speakers import KNOWN
from annotation.readers.times import number_in
from benchmarks.content.header import Column, ColumnType
from benchmarks.outside.base import BenchmarkType, Case, Files
from benchmarks.outside.case_files import LISTS, MOST_TURNS, flattened, unwrapped, words
from benchmarks.outside.conversations import made_id
from clinquorum.core.files import names, storable
from clinquorum.core.files.json_values import embedded
from clinquorum.core.files.reading import Fault, Reading, Record, Unreadable, Unrecognised
from clinquorum.core.files.tables import RecordSet, read_files

LAYOUT = (
    "What a user says, turn by turn, for a chatbot to answer. JSON or JSON Lines with id and a list of "
    "prompts or turns. Or a table, with a row for each turn (id, turn, message) or for each script (id, "
    "turn_1, turn_2, …). Other fields are kept as metadata."
)
WRAPPERS = (*LISTS, *names.keys("scripts test_cases scenarios"))
IDS = names.keys("id script_id case_id scenario_id conversation_id")
# These name the script only where its turns are rows, and nothing better does.
LOOSE_IDS = names.keys("script case scenario conversation")
TURN_LISTS = names.keys("prompts turns messages user_turns user_messages script conversation")
TEXTS = names.keys("message prompt text content utterance user user_message user_turn")
ORDERS = names.keys("turn turn_number turn_no turn_index turn_id order step")
NUMBERED = re.compile(rf"(?:turn|{'|'.join(TEXTS)})(\d{{1,4}})")


@dataclass(frozen=True)
class Turn:
    number: int | None
    role: Role
    text: str
    others: dict[str, Any] = field(default_factory=dict)


def read(files: Files, reading: Reading) -> Iterator[Case | Fault]:
    kept: dict[str, None] = {}
    for found in read_files(files, _score, partial(_plan, reading=reading, copies=Counter[str]()), reading):
        if isinstance(found, Case):
            kept |= {name: None for name, value in found.text["metadata"].items() if speech_in(value, name)}
        yield found
    if kept:
        reading.note(f"Text in {names.listed(kept)} is in no turn, so no chatbot is sent it. It is metadata.")


def _score(cells: Sequence[str]) -> int:
    known = {*IDS, *TURN_LISTS, *TEXTS, *ORDERS}
    return sum(key in known or bool(NUMBERED.fullmatch(key)) for key in map(names.key, cells))


def _plan(table: RecordSet, reading: Reading, copies: Counter[str]) -> Iterator[Case | Fault]:
    table.required_sample()
    table = replace(table, rows=unwrapped(table, WRAPPERS))
    fields = {name: None for record in table.required_sample() for name in record.fields}
    if not _score([name for name in fields if names.key(name) not in (*IDS, *ORDERS)]):
        raise Unrecognised(f"This has {names.listed(fields) or 'no fields'}. It takes: {LAYOUT}")
    return _cases(table, reading, copies)


def _cases(table: RecordSet, reading: Reading, copies: Counter[str]) -> Iterator[Case | Fault]:
    # By id, for scripts that have a row for each turn: the first row, and the turns so far.
    spread: dict[str, tuple[int, list[Turn]]] = {}
    faulty: set[str] = set()

    def read_record(record: Record) -> Iterator[Case]:
        rest = flattened(record.fields)
        if (turns := _listed(rest) or _in_columns(rest)) is not None:
            id, messages = storable.identifier(_take(rest, IDS)), _messages(turns, rest, reading)
            yield _case(table.name, record.row, id or made_id(messages, copies), messages, rest)
            return
        # Beside a script's id and a turn's number, "id" is the row's own.
        keys = (*IDS[1:], IDS[0]) if names.named(rest, ORDERS) else IDS
        if (id := storable.identifier(_take(rest, (*keys, *LOOSE_IDS)))) is None:
            raise Unreadable(
                "“id” is missing or empty. Each row needs the id of the script that it is part of."
            )
        try:
            turn = _turn(rest, "This row")
        except Unreadable:
            faulty.add(id)
            raise
        spread.setdefault(id, (record.row, []))[1].append(turn)

    yield from table.each(read_record)
    for id, (row, turns) in spread.items():
        try:
            if id not in faulty:
                yield _case(table.name, row, id, *_joined(turns, reading))
        except Unreadable as error:
            yield Fault(table.name, row, f"Script {names.quoted(id)}: {error}")


def _joined(rows: list[Turn], reading: Reading) -> tuple[list[Message], dict[str, Any]]:
    """The messages and the other fields of a script that has a row for each turn."""
    rows = _in_order(rows)
    if len(rows) > 1 and rows[-1].number is None:
        reading.count("Rows that share an id have no “turn”, so they keep the file's order.", "script")
    if len(rows) == 1 and (number := rows[0].number or 0) > 1:
        raise Unreadable(f"It has only turn {number}. Give all the rows of a script the same “id”.")
    rest = _shared([row.others for row in rows])
    for name in (
        name for name in rest if isinstance(rest[name], list) and rest[name] != rows[0].others.get(name)
    ):
        reading.count(
            f"{names.quoted(name)} differs between a script's rows, and is kept as a list.", "script"
        )
    return _messages([replace(row, others={}) for row in rows], rest, reading), rest


def _listed(rest: dict[str, Any]) -> list[Turn] | None:
    values = {name: embedded(rest[name], any_list=True) for name in rest if names.key(name) in TURN_LISTS}
    if not (name := _only([name for name in values if isinstance(values[name], list) and values[name]])):
        others = (names.key(name) for name in rest)
        if values and not any(key in TEXTS or NUMBERED.fullmatch(key) for key in others):
            raise Unreadable(
                f'{names.quoted(next(iter(values)))} must be a list of turns, such as ["Hello", "Go on"]. '
                "In a table, each turn can instead have a row or a column of its own."
            )
        return None
    del rest[name]
    entries = (dict(each) if isinstance(each, dict) else {"message": each} for each in values[name])
    return [_turn(entry, f"Turn {place}") for place, entry in enumerate(entries, 1)]


def _in_columns(rest: dict[str, Any]) -> list[Turn] | None:
    """Shorter scripts leave their last columns empty."""
    numbers = {name: int(found[1]) for name in rest if (found := NUMBERED.fullmatch(names.key(name)))}
    said = [
        (name, words(rest.pop(name), names.quoted(name))) for name in sorted(numbers, key=numbers.__getitem__)
    ]
    while len(said) > 1 and not said[-1][1]:
        said.pop()
    if empty := [name for name, text in said if not text]:
        raise Unreadable(f"{names.quoted(empty[0])} is empty. Only a script's last turns can be left out.")
    return [Turn(numbers[name], "user", text) for name, text in said] or None


def _turn(rest: dict[str, Any], what: str) -> Turn:
    name = _only([name for name in rest if names.key(name) in TEXTS])
    if not (text := words(rest.pop(name) if name else None, what)):
        raise Unreadable(f"{what} has no “{name or 'message'}”.")
    speaker = storable.cell_text(_take(rest, SPEAKER_KEYS)) or "user"
    if (role := KNOWN.get(names.key(speaker))) not in ("user", "system"):
        raise Unreadable(
            f"{what} is spoken by {names.quoted(speaker)}. A script holds only what the user says: remove "
            "the other turns, or import this as conversations."
        )
    number = storable.cell_text(_take(rest, ORDERS))
    place = number_in(number)
    if number and not (place is not None and place.is_integer()):
        raise Unreadable(f"{what} needs a whole number as its turn, and has {names.quoted(number)}.")
    return Turn(None if place is None else int(place), role or "user", text, rest)


def _in_order(turns: list[Turn]) -> list[Turn]:
    numbers = Counter(turn.number for turn in turns if turn.role == "user")
    if set(numbers) <= {None}:
        return turns
    if None in numbers:
        raise Unreadable("Some of its turns have a number and some have none. Number them all.")
    if twice := [number for number, uses in numbers.items() if uses > 1]:
        raise Unreadable(f"Two turns have the number {twice[0]}.")
    return sorted(turns, key=lambda turn: (turn.number or 0, turn.role == "user"))


def _messages(turns: list[Turn], rest: dict[str, Any], reading: Reading) -> list[Message]:
    """It moves a system prompt out of `rest`, and the turns' own other fields into it."""
    turns = _in_order(turns)
    if (turns[-1].number or 0) > len(turns):
        reading.count("The turns' numbers have gaps. Check that no turn is missing.", "script")
    messages = [Message(role=turn.role, content=turn.text) for turn in turns]
    rest |= {f"turns.{name}": value for name, value in _shared([turn.others for turn in turns]).items()}
    # A word or two under "system" names a product.
    told = [name for name in rest if names.key(name) != "system" or is_prose(rest[name])]
    if (name := names.named(told, SYSTEM_KEYS)) and (system := words(rest.pop(name), names.quoted(name))):
        messages.insert(0, Message(role="system", content=system))
    if any(message["role"] == "system" for message in messages[1:]):
        raise Unreadable("A script can have one system prompt, before its first turn.")
    if sum(message["role"] == "user" for message in messages) > MOST_TURNS:
        raise Unreadable(f"A script has at most {MOST_TURNS} turns.")
    return checked_turns(messages)


def _shared(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """A field's one value, which later rows may leave empty. Where turns differ, a list of each one's."""
    shared = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        filled = [value for value in values if not storable.is_blank(value)] or values[:1]
        shared[name] = filled[0] if all(value == filled[0] for value in filled) else values
    return shared


def _case(file: str, row: int, id: str, messages: list[Message], rest: dict[str, Any]) -> Case:
    turns = sum(message["role"] == "user" for message in messages)
    return Case(file, row, id, messages, {"turns": turns}, {"metadata": storable.metadata(rest)})


def _only(found: list[str]) -> str | None:
    if len(found) > 1:
        raise Unreadable(f"Each of {names.listed(found)} could be what the user says. Rename all but one.")
    return found[0] if found else None


def _take(rest: dict[str, Any], keys: Sequence[str]) -> Any:
    name = names.named(rest, keys)
    return None if name is None else rest.pop(name)


KIND = BenchmarkType(
    "scripts",
    "Scripts of a user's turns",
    LAYOUT,
    read,
    (Column("turns", ColumnType.INTEGER, ("payload", "turns"), "How many turns the user has."),),
)
