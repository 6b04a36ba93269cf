"""A condition's answers as tables, with a row for each item and a column for each repeat.

A cell is NaN where the step was not answered or not decided, and then takes no part in a measure.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import Floats
from evaluation.protocols.base import OVERFLOW, Answers
from evaluation.scoring.panel import Graded

Trial = Mapping[str, Any]
NEEDS_A_JUDGE = "It needs a judge, and this run has none."


@dataclass(frozen=True)
class Trials:
    answers: Answers
    # Laid out as the answers are. None where the run has no judges.
    verdicts: Sequence[Sequence[Mapping[str, Graded]]] | None = None

    @property
    def has_judges(self) -> bool:
        return self.verdicts is not None

    def read(self, step: str, key: str) -> Floats:
        """What was read in the reply itself."""
        return self._each(lambda trial: trial[step].get(key) if isinstance(trial.get(step), dict) else None)

    def judged(self, step: str, key: str) -> Floats:
        """By the panel's majority, where every judge graded the reply. An even split decides nothing."""

        def majority(reply: Graded | None) -> bool | None:
            share = reply.share(key) if reply and reply.complete else None
            return None if share is None or share == 0.5 else share > 0.5

        if self.verdicts is None:
            return self._each(lambda _: None)
        return np.array([[majority(t.get(step)) for t in item] for item in self.verdicts], dtype=np.float64)

    def decided(self, step: str, key: str) -> Floats:
        """By the panel where there is one. Word matching never fills in, so no figure mixes the two."""
        return self.judged(step, key) if self.has_judges else self.read(step, key)

    def overflowed(self) -> Floats:
        return self._each(lambda trial: OVERFLOW in trial.values())

    def needing_a_judge(self, measure: Measure) -> Measure:
        if self.has_judges:
            return measure
        return replace(measure, scope=np.zeros(len(self.answers), dtype=bool), undefined=NEEDS_A_JUDGE)

    def _each(self, value: Callable[[Trial], object]) -> Floats:
        rows = [[None if trial is None else value(trial) for trial in item] for item in self.answers]
        return np.array(rows, dtype=np.float64)


def only(values: Floats, where: Flags) -> Floats:
    return np.where(where, values, np.nan)


def mean(label: str, values: Floats, scope: Flags | None = None, **how: Any) -> Measure:
    """Over every known cell. `how` is the rest of a `Measure`."""
    if scope is not None:
        values = only(values, scope[:, None])
    known = np.isfinite(values).sum(axis=1).astype(np.float64)
    return Measure(label, np.nansum(values, axis=1), known, scope=scope, **how)


def rate(label: str, values: Floats, scope: Flags | None = None, **how: Any) -> Measure:
    return mean(label, values, scope, counts=True, **how)


def fault_rate(label: str, values: Floats, scope: Flags | None = None, **how: Any) -> Measure:
    return rate(label, values, scope, lower_is_better=True, **how)


def gap(label: str, values: Floats, scope: Flags | None = None, **how: Any) -> Measure:
    """Of one yes/no less another on the same item and repeat."""
    return mean(label, values, scope, style="points", paired=True, **how)


def among(measure: Measure, reason: str) -> Measure:
    """For a share of some of the answers. The other items have not been left out: they are not due."""
    counted = measure.below > 0
    return replace(measure, scope=counted, undefined=measure.undefined or ("" if counted.any() else reason))


def in_words(values: Floats, yes: str, no: str) -> list[str]:
    """One item's row, for its page."""
    return ["" if np.isnan(value) else yes if value else no for value in values[0]]
