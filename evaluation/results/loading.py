"""A run's items and answers, as its protocol scores them. Arrays follow the order of the items."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import msgspec
import numpy as np
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.statistics.results.comparing import as_measure
from annotation.statistics.results.groups import Grouping, numbered
from annotation.statistics.results.measures import Flags, Measure
from benchmarks.releases import queries as releases
from clinquorum.core.estimates import Floats, Ints
from evaluation.engine.questions import protocol_of as protocol_of
from evaluation.models import Call, Condition, Judge, Run, Scores
from evaluation.models.call import TESTED
from evaluation.outcomes import Outcome
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import OVERFLOW, Answers, Protocol
from evaluation.results import assessed, verdicts
from evaluation.results.grouping import Grouper
from evaluation.scoring.measures import Scoring
from evaluation.scoring.panel import Graded, Panel


def tested_calls() -> QuerySet[Call]:
    """Those whose replies are scored."""
    return Call.objects.filter(TESTED)


def gathered(protocol: Protocol, calls: QuerySet[Call]) -> dict[tuple[int, int, int], Any]:
    """One repeat's part of `Answers`, by condition, item and repeat, where any of its calls has ended."""
    found: dict[tuple[int, int, int], Any] = {}
    # Most answers recur, and one copy of each keeps a large run small in memory.
    read = cache(json.loads)
    rows = calls.exclude(outcome=Outcome.PENDING).values_list(
        "condition", "item", "repeat", "step", "outcome", "oddity", Cast("answer", TextField())
    )
    for condition, item, repeat, step, outcome, oddity, text in rows:
        answer = read(text) if outcome == Outcome.OK else None
        if not protocol.stepped:
            found[condition, item, repeat] = answer
            continue
        steps = found.setdefault((condition, item, repeat), {})
        if outcome == Outcome.OK or oddity == Call.Oddity.OVERFLOW:
            steps[step] = answer if outcome == Outcome.OK else OVERFLOW
    return found


@dataclass
class Said:
    """About one item, with an entry for each repeat."""

    answers: list[Any] = field(default_factory=list)
    # None where there are no judges.
    verdicts: list[Mapping[str, Graded]] | None = None


def said_of(protocol: Protocol, conditions: Sequence[Condition], items: Sequence[int]) -> dict[int, Said]:
    """One condition's repeats after another's."""
    found = {item: Said() for item in items}
    for condition in conditions:
        calls = condition.calls.filter(item__in=items, abandoned=False)
        judges = verdicts.panel_of(condition.run) if protocol.judged else []
        answers, graded = gathered(protocol, calls), _graded(protocol, judges, calls) if judges else {}
        for item, said in found.items():
            if judges and said.verdicts is None:
                said.verdicts = [{} for _ in said.answers]
            for repeat in range(1, condition.repeats + 1):
                said.answers.append(answers.get((condition.pk, item, repeat)))
                if said.verdicts is not None:
                    said.verdicts.append(graded.get((condition.pk, item, repeat), {}))
    return found


def _graded(
    protocol: Protocol, judges: Sequence[Judge], calls: QuerySet[Call]
) -> dict[verdicts.Trial, dict[str, Graded]]:
    if isinstance(protocol, Assess):
        return assessed.graded(protocol, judges, calls)
    return verdicts.graded(judges, calls)


class Sheet:
    """Serves for every run of one protocol on the same items."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.protocol = protocol_of(run)
        rows = list(run.items().order_by("position").values_list("id", "text__digest"))
        self.ids: list[int] = [key for key, _ in rows]
        self.index = {key: number for number, key in enumerate(self.ids)}
        self.grouper = Grouper(self.protocol, run.items()) if isinstance(self.protocol, Assess) else None
        # Identical conversations are drawn together. An erased one has no digest.
        self.clusters: Ints = (
            self.grouper.clusters if self.grouper else numbered(digest or key for key, digest in rows)
        )

    @property
    def groupings(self) -> dict[str, Grouping]:
        """By each field that the run's figures are broken down by."""
        return self.grouper.groupings if self.grouper else {}

    @cached_property
    def groups(self) -> dict[str, dict[str, Flags]]:
        """By field and value, the items of each group."""
        places = np.arange(len(self.ids))
        return {
            name: {group.name: np.isin(places, group.members) for group in grouping.groups}
            for name, grouping in self.groupings.items()
        }

    def scoring(self, condition: Condition) -> Scoring:
        return self.scored(self.answers(condition), self.panel(condition))

    def answers(self, condition: Condition) -> Answers:
        answers: list[list[Any]] = [[None] * condition.repeats for _ in self.ids]
        calls = tested_calls().filter(condition=condition)
        for (_, item, repeat), answer in gathered(self.protocol, calls).items():
            answers[self.index[item]][repeat - 1] = answer
        return answers

    def scored(self, answers: Answers, panel: Panel | None) -> Scoring:
        if panel:
            return self.protocol.score_judged(self._truths, answers, panel)
        return self.protocol.score(self._truths, answers)

    def panel(self, condition: Condition) -> Panel | None:
        """None where the condition's run has no judges."""
        if not (judges := verdicts.panel_of(condition.run) if self.protocol.judged else []):
            return None
        replies: list[list[Mapping[str, Graded]]] = [[{}] * condition.repeats for _ in self.ids]
        for (_, item, repeat), steps in _graded(self.protocol, judges, condition.calls.all()).items():
            replies[self.index[item]][repeat - 1] = steps
        return Panel([judge.model for judge in judges], replies)

    def compared(self, conditions: Sequence[int], name: str) -> tuple[dict[int, Floats], Flags]:
        """Each item's stored value in a measure, by condition, and the items that the measure is over."""
        values, due = {}, np.zeros(len(self.ids), dtype=bool)
        for condition, text in (
            Scores.objects.filter(pk__in=conditions).values_list("pk", "by_item").iterator()
        ):
            measure = self.restored(text, name)
            values[condition], due = measure.by_item, due | measure.due
        return values, due

    def restored(self, by_item: str, name: str) -> Measure:
        """A compared measure, from what `stored_by_item` made of it."""
        at, parts, *more = msgspec.json.decode(by_item)[name]
        values, scope = np.full(len(self.ids), np.nan), np.zeros(len(self.ids), dtype=bool)
        values[at], scope[at] = np.array(parts, dtype=np.float64), True
        style = next(each.style for each in self.protocol.headlines if each.name == name)
        measure = replace(as_measure(values, style), scope=scope)
        if not more:
            # A retracted release keeps the figures that it has, which may be stored without weights.
            return measure
        below = np.zeros(len(self.ids))
        below[at], counts, paired = more
        return replace(measure, above=measure.above * below, below=below, counts=counts, paired=paired)

    @cached_property
    def _truths(self) -> list[Any]:
        if self.protocol.scores_text:
            return [
                self.protocol.truth(
                    msgspec.json.decode(payload) | {"text": msgspec.json.decode(text or "{}")}
                )
                for payload, text in releases.in_chunks(self.run.items(), "payload", "text__content")
            ]
        payloads = releases.in_chunks(self.run.items(), "payload")
        return [self.protocol.truth(msgspec.json.decode(payload)) for (payload,) in payloads]


def stored_by_item(measures: Mapping[str, Measure]) -> str:
    """What `Sheet.restored` reads. NaN is written as null."""
    parts = {
        name: (
            each.due.nonzero()[0].tolist(),
            each.by_item[each.due].tolist(),
            each.below[each.due].tolist(),
            each.counts,
            each.paired,
        )
        for name, each in measures.items()
    }
    return msgspec.json.encode(parts).decode()
