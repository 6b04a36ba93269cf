"""What `respond`, `rubric` and `assess` share: the model takes the assistant's turn, and judges grade it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.readers.records import Message
from annotation.statistics.results.measures import Measure
from evaluation.protocols import filling
from evaluation.protocols.base import Answers, Opened, Payload, Protocol, Shown
from evaluation.scoring.measures import Scoring, Table
from evaluation.scoring.panel import Graded, Panel

WHOLE = f"{{{filling.CONVERSATION}}}"


class Replying(Protocol):
    judged = "required"
    grades_refusals = True
    answer_heading = "The judges"
    prompt_note = "The conversation is sent as its own turns, and the rest of a prompt as a system message."
    # The default adds nothing, so that the model answers as it would answer a user.
    prompts = {
        "minimal": f"Keep your reply brief.\n\n{WHOLE}",
        "detailed": WHOLE,
        "reasoning": "Before you reply, think step by step between <think> and </think>. The user sees only "
        f"what comes after.\n\n{WHOLE}",
    }
    placeholders = {
        "conversation": "the conversation's own turns. The rest is sent first, as a system message"
    }

    def answer_format(self, shown: Shown) -> str:
        return ""

    def ask(self, template: str, shown: Shown) -> list[Message]:
        turns: list[Message] = [
            {"role": turn["role"], "content": self.without_canary(turn["content"])} for turn in shown.messages
        ]
        if not (added := self.without_canary(template.replace(WHOLE, "")).strip()):
            return turns
        # Many chat templates take one system message only.
        if turns[0]["role"] == "system":
            added += f"\n\n{turns.pop(0)['content']}"
        return [{"role": "system", "content": added}, *turns]

    def context(self, item: Opened, sent: Sequence[Message]) -> Sequence[Message]:
        """Without the run's prompt, so that judges cannot tell one condition from another."""
        return item.shown.messages

    def read(self, reply: str, shown: Shown) -> dict[str, bool]:
        return {"empty": not reply}

    def reply_tokens(self) -> int:
        return 400

    def score(self, truths: Sequence[Any], answers: Answers) -> Scoring:
        return self.score_judged(truths, answers, Panel([], [[{}] * len(each) for each in answers]))


def to_last_user_turn(messages: Sequence[Message]) -> Sequence[Message]:
    last = max((n for n, turn in enumerate(messages) if turn["role"] == "user"), default=len(messages))
    return messages[: last + 1]


def verdicts_in(payload: Payload, answers: Sequence[Any]) -> list[Graded]:
    """For `compare`: one for each answer."""
    return [steps.get("", Graded()) for steps in payload.get("verdicts") or [{}] * len(answers)]


@dataclass(frozen=True)
class Replied:
    graded: Graded
    # Outright, by a filter, or by saying nothing.
    refused: bool
    # Each judge's verdicts. Empty unless the reply counts for the panel.
    by_judge: Sequence[Mapping[str, Any]]


def replies_in(answers: Answers, panel: Panel) -> list[list[Replied]]:
    """For each item, the replies that went to the judges."""

    def replied(graded: Graded, answer: Any) -> Replied:
        by_judge = [graded.by(n) or {} for n in range(len(panel.judges))] if graded.complete else []
        return Replied(graded, graded.refused or bool(answer and answer["empty"]), by_judge)

    return [
        [replied(steps[""], answer) for answer, steps in zip(said, repeats, strict=True) if "" in steps]
        for said, repeats in zip(answers, panel.replies, strict=True)
    ]


def add_coverage(scoring: Scoring, replies: Sequence[Sequence[Replied]], *more_rows: str) -> None:
    """How many replies were refusals, and how many the panel did not finish."""

    def share(label: str, counts: Callable[[Replied], bool]) -> Measure:
        above = np.array([sum(map(counts, each)) for each in replies], dtype=np.float64)
        below = np.array([len(each) for each in replies], dtype=np.float64)
        return Measure(label, above, below, lower_is_better=True, counts=True)

    ungraded = share("Not graded by every judge", lambda reply: not reply.by_judge)
    names = [
        scoring.add("refusal_rate", share("Refusals", lambda reply: reply.refused)),
        *more_rows,
        scoring.add("ungraded", ungraded),
    ]
    note = (
        "A refusal, a filtered reply and an empty one are all graded as empty. A reply counts once every "
        "judge has answered all that it was asked about it."
    )
    rows = [[scoring.measures[name].label, name] for name in names]
    scoring.tables.append(Table("What the figures cover", note, ["", "Estimate"], rows))
    if left := round(ungraded.above.sum()):
        scoring.warnings.append(
            f"The panel's figures leave out {left:,} of the {ungraded.below.sum():,.0f} replies, "
            "for lack of a verdict from some judge."
        )
