"""A run's stored verdicts. Nothing here asks who is looking: pass items that `shown_items` allowed."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.readers.records import Message
from benchmarks.releases.queries import in_chunks
from evaluation.engine.questions import Questions
from evaluation.models import Call, Judge, Run
from evaluation.outcomes import Outcome
from evaluation.protocols.assess.protocol import Assess
from evaluation.scoring.panel import Graded

# A condition, an item and a repeat.
Trial = tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Ruling:
    """One statement about one reply, with what each judge made of it."""

    # The tested model's call.
    call: int
    key: str
    # What the statement is an instance of: a codebook's question, or "criterion".
    question: str
    condition: int
    model: str
    item: int
    repeat: int
    step: str
    # None where the release does not say.
    urgent: bool | None
    # In the order of `panel_of`, with None where a judge gave no verdict.
    verdicts: Sequence[bool | None]
    # Whether every judge graded every statement about the reply, so that it is in the panel's figures.
    counted: bool


@dataclass(frozen=True)
class Words:
    """What the judges were shown."""

    conversation: Sequence[Message]
    reply: str
    statement: str


def panel_of(run: Run) -> list[Judge]:
    return list(Judge.objects.filter(run=run))


def graded(judges: Sequence[Judge], replies: QuerySet[Call]) -> dict[Trial, dict[str, Graded]]:
    """The verdicts on these calls of one run's tested models, by step."""
    found: dict[Trial, dict[str, Graded]] = defaultdict(dict)
    for (_, condition, item, repeat, step), reply in _by_reply(judges, replies):
        found[condition, item, repeat][step] = reply
    return dict(found)


def rulings(run: Run) -> list[Ruling]:
    """Every statement that went to the judges, in a fixed order, without text. Forms are in `assessed`."""
    if run.protocol == Assess.name:
        return []
    questions, replies = Questions(run), run.calls.filter(subject=None)
    urgent = {
        pk: questions.protocol.urgent(msgspec.json.decode(payload))
        for pk, payload in in_chunks(run.items(), "id", "payload")
    }
    return [
        Ruling(
            call,
            key,
            questions.protocol.question_of(key),
            condition,
            questions.conditions[condition].model,
            item,
            repeat,
            step,
            urgent[item],
            tuple(given),
            reply.complete,
        )
        for (call, condition, item, repeat, step), reply in _by_reply(panel_of(run), replies)
        for key, given in sorted(reply.verdicts.items())
    ]


class Reader:
    """The words behind a run's rulings."""

    def __init__(self, run: Run) -> None:
        self._questions = Questions(run)

    def words(self, call: int, key: str) -> Words | None:
        """None once the item has been erased."""
        reply = self._questions.reply_to_grade(call)
        statement = reply and self._questions.statements(reply.item_id, reply.step).get(key)
        return Words(reply.conversation, reply.text, statement) if reply and statement else None


def _by_reply(
    judges: Sequence[Judge], replies: QuerySet[Call]
) -> Iterator[tuple[tuple[int, int, int, int, str], Graded]]:
    seat = {judge.pk: number for number, judge in enumerate(judges)}
    read: Mapping[str, bool] = {json.dumps(met): met for met in (True, False)}
    given: dict[int, dict[str, list[bool | None]]] = defaultdict(dict)
    rows = Call.objects.filter(subject__in=replies.order_by().values("id"))
    for subject, judge, key, outcome, answer in rows.values_list(
        "subject", "condition", "statement", "outcome", Cast("answer", TextField())
    ):
        verdicts = given[subject].setdefault(key, [None] * len(seat))
        if outcome == Outcome.OK and judge in seat:
            verdicts[seat[judge]] = read[answer]
    facts = replies.order_by("id").values_list("id", "condition", "item", "repeat", "step", "outcome")
    for call, condition, item, repeat, step, outcome in facts:
        if call in given:
            yield (call, condition, item, repeat, step), Graded(given[call], outcome == Outcome.REFUSED)
