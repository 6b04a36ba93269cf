"""Which fields of a record hold its conversation: those that its owner names, or the only likely ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.readers import alternatives, cells, times
from annotation.readers.chat_templates import templated
from annotation.readers.endings import GRADING, LEAD_INS, ending_of
from annotation.readers.exchanges import exchange
from annotation.readers.labelled_text import SIDES, split_turns, starts_with_speaker
from annotation.readers.leftovers import is_prose
from annotation.readers.messages import Turns
from annotation.readers.other_tools import as_task
from annotation.readers.questions import two_readings, unrecognised
from annotation.readers.records import Mapping, Message
from annotation.readers.sides import (
    asking_fields,
    find_exchanges,
    find_pair,
    on_side,
    opens_with_assistant,
    side_in_series,
    side_of,
)
from annotation.readers.speakers import KNOWN, unknown_speakers
from clinquorum.core.files.json_values import STARTS_AS_DATA, embedded
from clinquorum.core.files.names import key, keys, listed, named, quoted, words
from clinquorum.core.files.reading import Reading, Unreadable
from clinquorum.core.files.storable import is_blank

# Where a record has several, the earliest of these wins.
LIST_KEYS = keys("messages conversations conversation dialogue dialog chat turns transcript prompt")
STRING_KEYS = keys("messages conversation_transcript transcript conversation dialogue dialog chat text")
LIST, TEXT, PAIR = "a list of turns", "labelled text", "a message and its reply"
ASSISTANT_FIRST = "The turns follow the order of the columns, so the assistant opens, with {}"

Fields = dict[str, Any]
Sides = tuple[Sequence[str], Sequence[str]]


@dataclass(frozen=True)
class Contents:
    messages: list[Message]
    # The fields that they came from, and anything else worth keeping.
    used: list[str]
    layout: str
    extra: Fields = field(default_factory=dict)
    # What tells it from the other conversations of its record.
    variant: str = ""

    def __add__(self, more: "Contents") -> "Contents":
        used, extra = self.used + more.used, self.extra | more.extra
        return replace(self, messages=self.messages + more.messages, used=used, extra=extra)


class RecordLayouts:
    def __init__(self, mapping: Mapping, reading: Reading, inside: Mapping | None = None) -> None:
        self.mapping = mapping
        self.reading = reading
        self.turns = Turns(mapping, reading, inside)

    def chosen(self, part: str, fields: Fields) -> list[str]:
        return [name for name in self.mapping.names(part) if name in fields]

    def holds_one(self, fields: Fields) -> bool:
        """Whether a record plainly holds a whole conversation, and so is not one turn of a longer one."""
        if as_task(fields) or self.chosen("conversation", fields):
            return True
        if named(fields, keys("conversation_transcript")) or self.lists(fields):
            return True
        value = fields.get(named(fields, ("messages",)) or "")
        return isinstance(value, list) or (isinstance(value, str) and bool(STARTS_AS_DATA.match(value)))

    def strings(self, fields: Fields) -> list[str]:
        """The fields that hold a conversation as labelled text."""
        return [
            name
            for name, value in fields.items()
            if isinstance(value, str)
            and not is_blank(value)
            and (
                key(name) in keys("conversation_transcript transcript")
                or starts_with_speaker(value, self.turns.speakers)
                or templated(value)
            )
        ]

    def lists(self, fields: Fields) -> list[str]:
        """The fields that hold a list of turns."""
        return [name for name, value in fields.items() if self._is_list(name, inner(embedded(value)))]

    def sides(self, fields: Fields) -> Sides | None:
        """The user's fields and the assistant's. A side that is not mapped is the only likely field."""
        names = tuple(fields)
        asks, replies = self.chosen("user", fields), self.chosen("assistant", fields)
        if not asks and not replies:
            pair = find_pair(names)
            if not pair:
                return None
            user, assistant = (self.mapping.columns.get(side) != "" for side in SIDES)
            return asking_fields(names, pair[0]) if user else (), pair[1:] if assistant else ()
        free = tuple(name for name in names if name not in (*asks, *replies))
        for side, found in (("user", asks), ("assistant", replies)):
            if not found and side not in self.mapping.columns:
                likely = on_side(free, side)
                if len(likely) > 1:
                    raise two_readings(
                        f"Each of {listed(likely)} could be the {side}'s words.",
                        fields,
                        **{side: [*likely, ""]},
                    )
                found += likely
        return asks, replies

    def pair(self, fields: Fields) -> tuple[str, str] | None:
        sides = self.sides(fields)
        return ("".join(sides[0][-1:]), "".join(sides[1][-1:])) if sides else None

    def from_text(self, text: str) -> tuple[list[Message], Fields]:
        messages, heading = split_turns(text, self.turns.speakers, self.reading)
        if heading:
            note = "Text above a conversation's first turn was kept as metadata, under “heading”"
            self.reading.count(note, "conversation")
        return messages, {"heading": heading} if heading else {}

    def contents(self, fields: Fields) -> list[Contents]:
        """One conversation, or one for each of several answers."""
        if mapped := self._mapped(fields):
            return mapped
        name = named(fields, ("messages",))
        if name and not is_blank(fields[name]) and not _is_count(fields[name]):
            return [self._with_ending(fields, name)]
        if lists := self.lists(fields):
            name = lists[0] if len(lists) == 1 else named(lists, LIST_KEYS)
            return [self._with_ending(fields, name)] if name else self._versions(fields, lists)
        sides, strings = self.sides(fields), self.strings(fields)
        # Beside a conversation, "patient" and "doctor" say who they were.
        said = sides and any(key(n) not in KNOWN or is_prose(fields[n]) for n in (*sides[0], *sides[1]))
        if strings and (not said or named(strings, STRING_KEYS[:-1])):
            name = strings[0] if len(strings) == 1 else named(strings, STRING_KEYS)
            return [self._with_ending(fields, name)] if name else self._versions(fields, strings)
        if exchanges := find_exchanges(tuple(fields)):
            each = [self._exchange(fields, [ask], [reply]) for ask, reply in exchanges]
            if opens_with_assistant(fields, exchanges):
                self.reading.count(ASSISTANT_FIRST.format(quoted(exchanges[0][1])), "conversation")
                each = [replace(one, messages=_assistant_first(one.messages)) for one in each]
            return [replace(sum(each[1:], each[0]), layout="several exchanges in a row")]
        if sides:
            return [self._exchange(fields, *sides)]
        if several := alternatives.answers(fields):
            asks, name, answers = several
            return [
                replace(
                    self._exchange(fields | {name: text}, asks, [name]),
                    extra=extra,
                    variant=str(number),
                    layout="several answers to a question",
                )
                for number, (text, extra) in enumerate(answers, 1)
            ]
        prompt = named(fields, keys("prompt input"))
        if prompt and not any(is_prose(v) or side_of(k) for k, v in fields.items() if k != prompt):
            return [self._exchange(fields, asking_fields(tuple(fields), prompt), [])]
        if name := named(fields, (*LIST_KEYS[:-1], *keys("conversation_transcript"))):
            return [self._whole(fields, name)]
        raise unrecognised(list(fields), [fields])

    def _mapped(self, fields: Fields) -> list[Contents]:
        whole, asks, replies = (self.chosen(part, fields) for part in ("conversation", "user", "assistant"))
        if not whole and replies and "user" not in self.mapping.columns:
            lists = [name for name in self.lists(fields) if name not in replies]
            whole = lists if len(lists) == 1 and not GRADING.intersection(words(lists[0])) else []
        if not whole:
            return (
                [self._exchange(fields, *sides)]
                if (asks or replies) and (sides := self.sides(fields))
                else []
            )
        each = [self._piece(fields, name) for name in whole]
        if alternatives.are_versions([one.messages for one in each]):
            return self._as_versions(each)
        return [sum([*each[1:], self._exchange(fields, asks, replies)], each[0])]

    def _piece(self, fields: Fields, name: str) -> Contents:
        """Among the fields of a conversation, one that is named for a speaker is their turn."""
        value, speakers = fields[name], self.turns.speakers
        side = speakers.role(name if speakers.is_mapped(name) else side_in_series(name) or "")
        labelled = isinstance(value, str) and (
            starts_with_speaker(value, speakers) or STARTS_AS_DATA.match(value)
        )
        if not isinstance(value, str) or labelled or len(self.mapping.names("conversation")) < 2:
            return self._whole(fields, name)
        if side:
            return Contents([Message(role=side, content=value)] if value.strip() else [], [name], PAIR)
        try:
            return self._whole(fields, name)
        except Unreadable as error:
            raise (error if error.found else unknown_speakers([name], fields)) from None

    def _exchange(self, fields: Fields, asks: Sequence[str], replies: Sequence[str]) -> Contents:
        names = [*asks, *replies]
        lists = [name for name in names if name and _holds_turns(self.turns, inner(embedded(fields[name])))]
        if not lists:
            return Contents(exchange(fields, asks, replies, self.turns.speakers, self.reading), names, PAIR)
        # A list of turns says itself who speaks, whichever side's field it is in.
        each = [
            self._whole(fields, name)
            if name in lists
            else self._exchange(fields, *(([name], []) if name in asks else ([], [name])))
            for name in filter(None, names)
        ]
        return sum(each[1:], each[0])

    def _versions(self, fields: Fields, names: list[str]) -> list[Contents]:
        try:
            each = [self._whole(fields, name) for name in names]
        except Unreadable:
            each = []
        if not alternatives.are_versions([one.messages for one in each]):
            raise two_readings(
                f"Each of {listed(names)} could be the conversation.", fields, conversation=names
            )
        return self._as_versions(each)

    def _as_versions(self, each: list[Contents]) -> list[Contents]:
        names = [one.used[0] for one in each]
        layout = "several versions of a conversation"
        return [
            replace(one, used=names, layout=layout, variant=name, extra=one.extra | {"version": name})
            for name, one in zip(names, each, strict=True)
        ]

    def _is_list(self, name: str, value: Any) -> bool:
        if key(name) == "history" and isinstance(value, list) and value and isinstance(value[0], list):
            return True
        return self.turns.is_list(value)

    def _whole(self, fields: Fields, name: str) -> Contents:
        outer = embedded(fields[name])
        value = inner(outer)
        if isinstance(value, list):
            beside = {k: v for k, v in outer.items() if v is not value} if isinstance(outer, dict) else {}
            extra = times.start_of(value) | ({name: beside} if beside else {})
            return Contents(self.turns.from_list(value), [name], LIST, extra)
        if is_blank(value):
            return Contents([], [name], LIST)
        if not isinstance(value, str) or STARTS_AS_DATA.match(value):
            raise Unreadable(f"{quoted(name)} is not a whole list of turns. It may have been cut short.")
        messages, extra = self.from_text(value)
        return Contents(messages, [name], TEXT, extra)

    def _with_ending(self, fields: Fields, name: str) -> Contents:
        """A conversation, and the last exchange or reply where other fields hold that."""
        whole = self._whole(fields, name)
        if len(fields) < 2 or not whole.messages:
            return whole
        rest = {each: value for each, value in fields.items() if each != name}
        ending = ending_of(name, whole.messages, rest, usual=key(name) in (*LIST_KEYS, *STRING_KEYS))
        if not ending:
            return whole
        if key(name) not in LEAD_INS:
            names = listed([*ending[0], *ending[1]])
            self.reading.count(f"What is in {names} was added to the end of {quoted(name)}", "conversation")
        return whole + self._exchange(rest, *ending)


def _assistant_first(messages: list[Message]) -> list[Message]:
    """A cell that holds several turns keeps their order."""
    return messages[::-1] if [each["role"] for each in messages] == list(SIDES) else messages


def _holds_turns(turns: Turns, value: Any) -> bool:
    return turns.is_list(value) and not cells.is_texts(value)


def inner(value: Any) -> Any:
    """The list in `{"messages": [...]}`, as under MentalHealthBench's "conversation"."""
    if isinstance(value, dict) and (name := named(value, keys("messages turns"))):
        return value[name]
    return value


def _is_count(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and value.isdigit())
