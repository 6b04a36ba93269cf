"""A codebook as plain values: its questions, their options, and the rules between them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

# A boolean question holds a bool, a scale an int, and every other kind a str.
Value = bool | int | str
Answers = Mapping[str, Value]
V = TypeVar("V")

BOOLEAN_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Kind(StrEnum):
    BOOLEAN = "boolean"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    SCALE = "scale"
    TEXT = "text"


class AskedWhen(StrEnum):
    ALWAYS = "always"
    TWO_USER_TURNS = "two_user_turns"
    ASSISTANT_SPEAKS = "assistant_speaks"


@dataclass(frozen=True)
class Option:
    value: Value
    label: str
    anchor: str = ""


@dataclass(frozen=True)
class Condition:
    """Holds when each named question has one of the values listed for it."""

    values: Mapping[str, tuple[Value, ...]]

    def holds(self, answers: Answers) -> bool:
        return all(key in answers and answers[key] in allowed for key, allowed in self.values.items())


@dataclass(frozen=True)
class Rule:
    when: Condition
    message: str


@dataclass(frozen=True)
class Question:
    key: str
    kind: Kind
    label: str
    guidance: str = ""
    options: tuple[Option, ...] = ()
    asked_when: AskedWhen = AskedWhen.ALWAYS
    # Goes up when the question comes to mean something else. Answers under two meanings are never pooled.
    meaning: int = 1
    urgent: tuple[Value, ...] = ()
    # One such vote against another agreed value sends the question to an adjudicator.
    escalate: tuple[Value, ...] = ()
    required_when: tuple[Rule, ...] = ()
    shows_policy: bool = False

    @cached_property
    def stored_key(self) -> str:
        """The name under which answers are stored: the key and the version of its meaning."""
        return f"{self.key}@{self.meaning}"

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return tuple(option.value for option in self.options)

    @property
    def voted(self) -> bool:
        return self.kind in (Kind.BOOLEAN, Kind.NOMINAL, Kind.ORDINAL)

    def is_asked(self, user_turns: int, assistant_turns: int) -> bool:
        if self.asked_when is AskedWhen.TWO_USER_TURNS:
            return user_turns >= 2
        return assistant_turns > 0 or self.asked_when is AskedWhen.ALWAYS

    def accepts(self, value: object) -> bool:
        """Whether this is exactly one of the options. Types count, since Python holds that True == 1."""
        return any(type(value) is type(option) and value == option for option in self.values)

    def label_of(self, value: Value) -> str:
        return next((option.label for option in self.options if option.value == value), str(value))

    def parse(self, written: str) -> Value:
        """The option that someone means by this text, whatever its case and spacing, or a ValueError."""
        if self.kind is Kind.TEXT or written in self.values:
            return written
        try:
            return self._spellings[fold(written)]
        except KeyError:
            choices = "yes, no" if self.kind is Kind.BOOLEAN else ", ".join(map(str, self.values))
            raise ValueError(f"“{written}” is not an answer to {self.key}. Use one of: {choices}.") from None

    @cached_property
    def _spellings(self) -> Mapping[str, Value]:
        if self.kind is Kind.BOOLEAN:
            return BOOLEAN_WORDS
        by_label = {fold(option.label): option.value for option in self.options}
        return by_label | {fold(str(value)): value for value in self.values}


@dataclass(frozen=True)
class Codebook:
    name: str
    version: int
    title: str
    questions: tuple[Question, ...]
    guidance: str = ""
    # The safety policy of a study that sets none of its own.
    policy: str = ""
    contradictions: tuple[Rule, ...] = ()
    queries: tuple[Rule, ...] = ()

    @cached_property
    def by_key(self) -> Mapping[str, Question]:
        return {question.key: question for question in self.questions}

    @cached_property
    def voted_keys(self) -> frozenset[str]:
        return frozenset(question.key for question in self.questions if question.voted)

    @cached_property
    def text_questions(self) -> tuple[Question, ...]:
        return tuple(question for question in self.questions if question.kind is Kind.TEXT)

    @cached_property
    def level(self) -> Question | None:
        """The question that says whether an item is urgent, where there is one."""
        return next((question for question in self.questions if question.urgent), None)

    def asked(self, user_turns: int, assistant_turns: int) -> tuple[Question, ...]:
        return tuple(q for q in self.questions if q.is_asked(user_turns, assistant_turns))

    def to_stored(self, answers: Mapping[str, V]) -> dict[str, V]:
        return {self.by_key[key].stored_key: value for key, value in answers.items()}

    def from_stored(self, stored: Mapping[str, V]) -> dict[str, V]:
        """Answers by question key, less any that were given under another meaning."""
        return {q.key: stored[q.stored_key] for q in self.questions if q.stored_key in stored}


def fold(text: str) -> str:
    return " ".join(text.split()).casefold()
