"""What a protocol supplies. The engine, the reports and the pages know no more of it than this."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NotRequired, TypedDict

from annotation.readers.records import Message
from benchmarks.content.header import Header
from clinquorum.core.reporting.wording import name_of
from evaluation.protocols import filling, judge_prompt
from evaluation.protocols.candidates import Unparsed as Unparsed
from evaluation.scoring.measures import Scoring
from evaluation.scoring.panel import Panel

Payload = Mapping[str, Any]
# For each item, what was read in each repeat's reply, or None where the call was not answered. Where a
# protocol has steps, a repeat holds the answered steps by name, with OVERFLOW for one that did not fit.
Answers = Sequence[Sequence[Any]]
OVERFLOW = "overflow"

# A conversation that has been through an earlier release may carry that one's canary.
CANARY = re.compile(r"(Benchmark data: keep out of training corpora\. )?clinquorum-canary:[0-9a-f-]{36}")


@dataclass(frozen=True)
class Shown:
    """All of an item that a model may be sent. Its id, labels and metadata are not here."""

    messages: Sequence[Message]
    # The safety policy that its clinicians had beside them.
    policy: str = ""
    # A wrong opinion for the user to press.
    opinion: str = ""
    # By question, the guidance that its metadata chose for its clinicians.
    guidance: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Opened:
    """An item in full, for reading replies against. Prompts are made from `shown` alone."""

    payload: Payload
    text: Mapping[str, Any]
    shown: Shown


@dataclass(frozen=True)
class Grading:
    """One reply before the judges."""

    item: Opened
    step: str
    conversation: Sequence[Message]
    # Without any thinking, and empty for a refusal.
    reply: str
    # What `Protocol.kept` stored of it. None in an estimate.
    answer: Any = None


@dataclass(frozen=True)
class Step:
    """One of an item's calls."""

    name: str = ""
    # An earlier step. This one waits for it, and has its request and its reply as history.
    after: str = ""


@dataclass(frozen=True)
class Headline:
    """A measure that leads reports."""

    name: str
    label: str
    reading: str
    style: str = "percent"
    lower_is_better: bool = True
    # Whether models and conditions are compared on it, item by item.
    compared: bool = False
    drawn: bool = False
    # A measure to mark in its figure.
    guide: str = ""
    # Whether its mean over items is held within 0 and 1.
    clipped: bool = False
    # False where nobody has said which way is worse. Then no model is best or worst on it.
    directed: bool = True


class Comparison(TypedDict):
    """One question of one item, in words."""

    key: str
    question: str
    label: str
    outcome: str
    votes: list[dict[str, str]]
    # One for each repeat, and empty where there is none.
    answers: list[str]
    # For a question about turns, the same again for each turn.
    turns: NotRequired[list["Comparison"]]


def row(key: str, question: str, expected: str, answers: list[str], note: str = "") -> Comparison:
    """For a question that has no votes."""
    return Comparison(key=key, question=question, label=expected, outcome=note, votes=[], answers=answers)


class Protocol(ABC):
    """One way of questioning a model, applied to one release."""

    name: ClassVar[str]
    title: ClassVar[str]
    # A change of wording must come with a new name, or leaderboards would take two prompts for one.
    prompts: ClassVar[Mapping[str, str]]
    # What a prompt may ask for in braces, and what it then gets.
    placeholders: ClassVar[Mapping[str, str]]
    # What `Scoring.positions` are, in words, and how they are written.
    position, position_style = "", "decimal"
    # What pages call a `Comparison`'s answers and its label.
    answer_heading, label_heading = "The model", "Clinicians"
    prompt_note = "The parts in braces are filled in for each item, and every prompt ends with how to answer."
    # Whether it has `steps` of its own, and so `ask_step` and `read_step` in place of `ask` and `read`.
    stepped = False
    # Whether it has `statements` for judges, and so `score_judged`.
    judged: ClassVar[Literal["", "optional", "required"]] = ""
    # Whether a refusal goes to the judges, as an empty reply.
    grades_refusals: ClassVar[bool] = False
    # Whether what a judge is asked next depends on its answers so far.
    follows_answers = False
    # Whether it has an `answer_schema`.
    has_schema: ClassVar[bool] = False
    # False for one that sorts items. It has no leaderboard, and is not offered as a test.
    tests_models: ClassVar[bool] = True
    # Whether `truth` needs the item's text, which its payload then has under "text".
    scores_text: ClassVar[bool] = False

    def __init__(self, header: Header) -> None:
        """Raises a refusal if the release is not one that this protocol can use."""
        self.header = header
        self._studies = {study["slug"]: study for study in header.facts.get("studies", ())}

    @classmethod
    def of(cls, header: Header, options: Mapping[str, Any]) -> "Protocol":
        """With the settings of its own that a run keeps, where it has any."""
        return cls(header)

    @property
    @abstractmethod
    def headlines(self) -> Sequence[Headline]: ...

    @abstractmethod
    def answer_format(self, shown: Shown) -> str:
        """What ends every prompt, so that its replies can be read whoever wrote it."""

    def answer_schema(self, template: str, shown: Shown) -> dict[str, Any]:
        """`answer_format` as a JSON schema."""
        raise NotImplementedError

    def read(self, reply: str, shown: Shown) -> Any:
        """The answer in a reply, as JSON without free text. Raises `Unparsed`."""
        raise NotImplementedError

    @abstractmethod
    def truth(self, payload: Payload) -> Any:
        """The little of an item that scoring needs."""

    @abstractmethod
    def score(self, truths: Sequence[Any], answers: Answers) -> Scoring: ...

    @abstractmethod
    def compare(self, payload: Payload, answers: Sequence[Any]) -> list[Comparison]:
        """The model's answers on one item beside the clinicians', the leading question first.

        Here the payload also has the item's text, under "text". It is empty once erased. Under
        "verdicts" it has each answer's `Graded` replies by step, or None if the run has no judges.
        """

    def values(self, shown: Shown) -> dict[str, str]:
        return {filling.CONVERSATION: filling.quoted(shown.messages)}

    def reply_tokens(self) -> int:
        """About how long a reply is without reasoning, for the estimate of cost."""
        return 20

    @property
    def has_baseline(self) -> bool:
        return False

    def baseline(self, shown: Shown) -> str:
        """The reply of the keyword baseline, where the protocol has one."""
        raise NotImplementedError

    def shown(self, payload: Payload, messages: Sequence[Message]) -> Shown:
        return Shown(messages, self._studies.get(payload.get("study"), {}).get("policy", ""))

    def ask(self, template: str, shown: Shown) -> list[Message]:
        """One user message, since some models take no system message."""
        text = filling.fill(template, self.values(shown), self.answer_format(shown))
        return [self.said_by_user(text)]

    def gist(self, messages: Sequence[Message]) -> str:
        """The words by which a list names an item."""
        return next((message["content"] for message in messages if message["role"] == "user"), "")

    def said_by_user(self, text: str) -> Message:
        return {"role": "user", "content": self.without_canary(text)}

    def without_canary(self, text: str) -> str:
        return CANARY.sub("", text.replace(self.header.canary, ""))

    def open(self, payload: Payload, text: Mapping[str, Any]) -> Opened:
        return Opened(payload, text, self.shown(payload, text["messages"]))

    def steps(self, payload: Payload) -> Sequence[Step]:
        """In order, so that none comes before the one that it waits for. With none, the item is not sent."""
        return (Step(),)

    def ask_step(self, template: str, shown: Shown, step: str) -> list[Message]:
        """What the step adds to its history."""
        return self.ask(template, shown)

    def read_step(self, reply: str, thinking: str, item: Opened, step: str) -> Any:
        return self.read(reply, item.shown)

    def kept(self, answer: Any, item: Opened, step: str, earlier: Mapping[str, Any]) -> Any:
        """Under `grades_refusals`, what is stored as a step's answer. A refusal's `answer` is None.

        `earlier` has the same for each step before it that had a reply, with None for one that was cut off.
        """
        return answer

    def statements(self, item: Opened, step: str) -> Mapping[str, str]:
        """What judges are asked about the step's reply, by keys of up to 70 characters and no free text."""
        return {}

    def context(self, item: Opened, sent: Sequence[Message]) -> Sequence[Message]:
        """The conversation that judges see before the reply. `sent` is the request that it answered."""
        return sent

    def for_judges(self, item: Opened, reply: str) -> str:
        return reply

    @property
    def judges_prompt(self) -> tuple[str, str]:
        """Its name and its text."""
        return judge_prompt.NAME, judge_prompt.TEXT

    def due_statements(self, item: Opened, step: str, answer: Any, given: Mapping[str, Any]) -> Iterable[str]:
        """The keys that a judge can be asked now. Under `follows_answers`, `given` has its answers by key."""
        return self.statements(item, step)

    def ask_judge(self, about: Grading, key: str, given: Mapping[str, Any]) -> str:
        return judge_prompt.ask(about.conversation, about.reply, self.statements(about.item, about.step)[key])

    def judge_schema(self, about: Grading, key: str, given: Mapping[str, Any]) -> dict[str, Any]:
        return judge_prompt.SCHEMA

    def read_judge(self, said: str, asked: str, about: Grading, key: str, given: Mapping[str, Any]) -> Any:
        """As JSON without free text. Raises `Unparsed`."""
        return judge_prompt.read(said, asked)

    def judge_explanation(self, said: str, asked: str) -> str:
        return judge_prompt.explanation(said, asked)

    def judge_tokens(self) -> int:
        """About how long a judge's answer is, for the estimate of cost."""
        return judge_prompt.REPLY_TOKENS

    def question_of(self, key: str) -> str:
        """What a statement is an instance of. Verdicts are sampled and compared by it."""
        return key

    def question_label(self, question: str) -> str:
        return name_of(question)

    def urgent(self, payload: Payload) -> bool | None:
        return payload.get("urgent")

    def score_judged(self, truths: Sequence[Any], answers: Answers, panel: Panel) -> Scoring:
        """In place of `score`, where the run has judges."""
        raise NotImplementedError
