"""A codebook as it is asked about one conversation, spread out into cells that each take one value.

A plain question is one cell, under its own key. A turn's question has a cell for each turn (`key#3`), and a
multiple choice a yes-or-no cell for each option (`key:sleep`, `key#3:sleep`). Votes are counted by cell.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotation.codebooks import logic
from annotation.codebooks.kinds.boolean import YES_NO
from annotation.codebooks.logic import ALWAYS, Formula
from annotation.codebooks.schema import (
    NOT_APPLICABLE,
    NOT_REACHED,
    Answers,
    Codebook,
    Condition,
    Kind,
    Option,
    Per,
    Question,
    Rule,
    Value,
)

# By cell key.
Flat = dict[str, Any]
# A conversation about which every question is asked.
ANY_ROLES = "uua"
LETTERS = {Per.USER_TURN: "u", Per.ASSISTANT_TURN: "a"}
KEPT = 256
# The closing system turn of `conversations.context`. Stored conversations hold these very words.
LAST_REPLY_ONLY = "Rate only the assistant's last reply. The earlier turns are context."


def roles_of(messages: Iterable[Mapping[str, Any]]) -> str:
    """A letter for each message, such as "suaua". It is all that a form needs to know of a conversation.

    A turn that is only context has a capital, as in "sUAuas", and no question is asked about it. The user's
    turn that the rated reply answers is not context.
    """
    messages = list(messages)
    roles = "".join(message["role"][0] for message in messages)
    if roles.endswith("as") and messages[-1]["content"] == LAST_REPLY_ONLY:
        context = max(roles.rfind("u"), 0)
        return roles[:context].replace("u", "U").replace("a", "A") + roles[context:]
    return roles


def has_context(roles: str) -> bool:
    """Whether only the last reply is rated."""
    return roles != roles.lower()


def turns_of(question: Question, roles: str) -> list[int | None]:
    """The indexes of the messages that it is asked about, or None for the whole conversation."""
    if not question.by_turn:
        return [None]
    return [index for index, role in enumerate(roles) if role == LETTERS[question.per]]


def cell_key(key: str, turn: int | None = None, option: Value | None = None) -> str:
    return key + ("" if turn is None else f"#{turn}") + ("" if option is None else f":{option}")


@dataclass(frozen=True, eq=False)
class Cell:
    key: str
    place: int
    question: Question
    # An index into the messages, and the turn's number as people count: from 1, without system prompts.
    turn: int | None
    number: int | None
    # Of a multiple choice. The cell for "n/a" comes first, and a yes there closes the others.
    option: Option | None
    reached_if: Formula

    @cached_property
    def asked(self) -> Question:
        """The cell as a plain question, with its own key and label."""
        question = self.question
        if not question.compound:
            return question
        label = question.label + (f", turn {self.number}" if self.number else "")
        plain = replace(question, key=self.key, label=label, per=Per.CONVERSATION)
        return plain if self.option is None else option_as_question(plain, self.option, self.key)

    @cached_property
    def values(self) -> tuple[Value, ...]:
        return (True, False) if self.option else self.question.type.allowed


def option_as_question(question: Question, option: Option, key: str) -> Question:
    """One option of a multiple choice, as its own yes or no."""
    return replace(
        question,
        key=key,
        kind=Kind.BOOLEAN,
        label=f"{question.label}: {option.label}",
        options=YES_NO,
        not_applicable="",
        escalate=(True,) if option.value in question.escalate else (),
    )


class Questionnaire:
    def __init__(self, codebook: Codebook, roles: str) -> None:
        self.codebook, self.roles = codebook, roles
        self.questions = codebook.asked(roles.lower().count("u"), roles.count("a"))
        spoken = [index for index, role in enumerate(roles) if role != "s"]
        self._numbers = {index: number for number, index in enumerate(spoken, 1)}
        # In the form's order, so a cell comes after all that its condition names.
        self.cells: dict[str, Cell] = {}
        # By question key, and then by turn: None for the whole conversation.
        self.groups: dict[str, dict[int | None, list[Cell]]] = {}
        for question in self.questions:
            self.groups[question.key] = {
                turn: self._add(question, turn) for turn in turns_of(question, roles)
            }
        self.compared = [cell for cell in self.cells.values() if cell.question.compared]

    def cells_of(self, key: str) -> list[Cell]:
        return [cell for cells in self.groups.get(key, {}).values() for cell in cells]

    def formula(self, conditions: Iterable[Condition], turn: int | None = None) -> Formula:
        """Any one of these. A turn's question is read on this turn or, without one, on any."""
        terms = []
        for condition in conditions:
            named = [self.codebook.by_key[key] for key in condition.values]
            by_turn = next((question for question in named if question.by_turn), None)
            for at in turns_of(by_turn, self.roles) if by_turn and turn is None else [turn]:
                terms.append(
                    [self._pairs(question, condition.values[question.key], at) for question in named]
                )
        return logic.formula(terms)

    def reaches(self, cell: Cell, known: Mapping[str, Any]) -> bool | None:
        """None if it depends on an answer that is not known."""
        return cell.reached_if == ALWAYS or logic.holds(cell.reached_if, self.cells, known)

    def follow(self, flat: Mapping[str, Any]) -> Flat:
        """The cells that have an answer, and NOT_REACHED in each that the other answers close."""
        known: Flat = {}
        for key, cell in self.cells.items():
            if self.reaches(cell, known) is False:
                known[key] = NOT_REACHED
            elif (value := flat.get(key)) is not None and value != NOT_REACHED:
                known[key] = value
        return known

    def path(self, answers: Answers) -> Flat:
        """`follow`, from a rater's answers or an item's labels."""
        return self.follow(self.flat(answers))

    def on_path(self, answers: Answers) -> dict[str, Any]:
        """These answers, less any on a closed branch."""
        return self.nest(self.path(answers))

    def flat(self, answers: Answers) -> Flat:
        """By cell. A null stays null, and an answer to something that is not asked is left out."""
        flat: Flat = {}
        for key, answer in answers.items():
            for turn, cells in self.groups.get(key, {}).items():
                if turn is None or answer is None:
                    flat.update(_spread(cells, answer))
                elif isinstance(answer, dict) and str(turn) in answer:
                    flat.update(_spread(cells, answer[str(turn)]))
        return flat

    def nest(self, flat: Mapping[str, Any]) -> dict[str, Any]:
        """By question, as answers are stored: the reverse of `flat`. What was not reached is left out."""
        answers: dict[str, Any] = {}
        for key in self.groups:
            if (answer := self.nest_one(key, flat)) != NOT_REACHED:
                answers[key] = answer
        return answers

    def nest_one(self, key: str, flat: Mapping[str, Any]) -> Any:
        parts = {turn: _gather(cells, flat) for turn, cells in self.groups[key].items()}
        if None in parts:
            return parts[None]
        return {str(turn): part for turn, part in parts.items() if part != NOT_REACHED} or NOT_REACHED

    def broken(self, rules: Iterable[Rule], flat: Mapping[str, Any]) -> Iterator[tuple[Rule, list[str]]]:
        """Each rule whose condition holds, with the cells that make it hold. Once for each turn."""
        for rule in rules:
            if self.codebook.is_flat:
                if rule.when.holds(flat):
                    yield rule, list(rule.when.values)
                continue
            found = []
            for term in self.formula([rule.when]):
                met = [
                    [key for key, value in clause if key in flat and flat[key] == value] for clause in term
                ]
                if all(met):
                    found.append(self.in_order(key for keys in met for key in keys))
            yield from ((rule, keys) for keys in sorted(found))

    def in_order(self, keys: Iterable[str]) -> list[str]:
        return sorted(set(keys), key=lambda key: self.cells[key].place)

    def below(self, keys: Iterable[str]) -> list[str]:
        """The other cells that a change to these could open or close."""
        above, found = set(keys), []
        for key, cell in self.cells.items():
            if key not in above and not above.isdisjoint(logic.named_in(cell.reached_if)):
                above.add(key)
                found.append(key)
        return found

    def in_words(self, question: Question, answer: Any) -> str:
        if not (question.by_turn and isinstance(answer, dict)):
            return question.label_of(answer)
        return "; ".join(
            f"turn {self._numbers.get(int(turn), turn)}: {question.label_of(part)}"
            for turn, part in sorted(answer.items(), key=lambda pair: int(pair[0]))
        )

    def _add(self, question: Question, turn: int | None) -> list[Cell]:
        reached_if = self.formula(question.asked_if, turn) if question.asked_if else ALWAYS
        options = (*question.type.besides, *question.options) if question.type.takes_several else (None,)
        number = None if turn is None else self._numbers[turn]
        cells: list[Cell] = []
        for option in options:
            key = cell_key(question.key, turn, option.value if option else None)
            cells.append(Cell(key, len(self.cells), question, turn, number, option, reached_if))
            self.cells[key] = cells[-1]
            if option in question.type.besides:
                reached_if = logic.formula([[[(key, False)]]])
        return cells

    def _pairs(
        self, question: Question, values: Iterable[Value], turn: int | None
    ) -> list[tuple[str, Value]]:
        turn = turn if question.by_turn else None
        if turn not in self.groups.get(question.key, {}):
            return []
        if question.type.takes_several:
            return [(cell_key(question.key, turn, value), True) for value in values]
        return [(cell_key(question.key, turn), value) for value in values]


def of(codebook: Codebook, roles: str = "") -> Questionnaire:
    """Kept on the codebook, since most conversations share a few shapes."""
    roles = roles or ANY_ROLES
    if not codebook.has_turns:
        roles = "u" * min(roles.lower().count("u"), 2) + "a" * ("a" in roles)
    made: dict[str, Questionnaire] = vars(codebook).setdefault("_questionnaires", {})
    if (found := made.get(roles)) is None:
        if len(made) >= KEPT:
            made.clear()
        found = made[roles] = Questionnaire(codebook, roles)
    return found


def _spread(cells: list[Cell], answer: Any) -> Flat:
    options = {cell.key: cell.option.value for cell in cells if cell.option}
    if not options or answer is None:
        return dict.fromkeys((cell.key for cell in cells), answer)
    if isinstance(answer, dict):
        return {key: answer[option] for key, option in options.items() if option in answer}
    if isinstance(answer, list):
        return {key: option in answer for key, option in options.items()}
    return {cells[0].key: True} if answer == NOT_APPLICABLE and cells[0].question.not_applicable else {}


def _gather(cells: list[Cell], flat: Mapping[str, Any]) -> Any:
    if cells[0].option is None:
        return flat.get(cells[0].key, NOT_REACHED)
    found = {
        c.option.value: flat[c.key] for c in cells if c.option and flat.get(c.key, NOT_REACHED) != NOT_REACHED
    }
    if cells[0].question.not_applicable and found.get(NOT_APPLICABLE):
        return NOT_APPLICABLE
    if len(found) == len(cells) and None not in found.values():
        return [option for option, ticked in found.items() if ticked]
    return found or NOT_REACHED
