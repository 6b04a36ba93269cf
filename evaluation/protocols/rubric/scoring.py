"""HealthBench's score (Arora et al. 2025): points met over the positive points, averaged and then clipped."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import Floats, ratio
from clinquorum.core.reporting.wording import counted
from evaluation.protocols.base import Answers
from evaluation.protocols.replying import add_coverage, replies_in
from evaluation.scoring.measures import Scoring, Table
from evaluation.scoring.panel import Graded, Panel

SCORE, WITHOUT_REFUSALS = "score", "score_without_refusals"
MOST_TAGS = 100


@dataclass(frozen=True, slots=True)
class Truth:
    points: Sequence[float]
    # For each criterion.
    criterion_tags: Sequence[Sequence[str]]
    example_tags: Sequence[str]


def key_of(index: int) -> str:
    return str(index + 1)


def item_score(points: Sequence[float], met: Sequence[float]) -> float | None:
    """Unclipped. It is linear, so with `met` as shares of judges it is the mean of those judges' scores."""
    possible = sum(each for each in points if each > 0)
    return sum(each * share for each, share in zip(points, met, strict=True)) / possible if possible else None


def shares_in(graded: Graded, criteria: int) -> list[float] | None:
    return [graded.share(key_of(n)) or 0 for n in range(criteria)] if graded.complete else None


def mean_score(label: str, values: Sequence[float | None], scope: Flags | None = None) -> Measure:
    above = np.array([value or 0 for value in values], dtype=np.float64)
    below = np.array([value is not None for value in values], dtype=np.float64)
    formula = (np.column_stack([above, below]), _clipped_mean)
    return Measure(label, above, below, "score", scope=scope, formula=formula, part="Item's score")


def score(truths: Sequence[Truth], answers: Answers, panel: Panel) -> Scoring:
    """An item stands on the mean of its repeats. One without positive points has no score."""
    scoring, replies = Scoring(), replies_in(answers, panel)
    met = [
        [(shares, r.refused) for r in each if (shares := shares_in(r.graded, len(truth.points)))]
        for truth, each in zip(truths, replies, strict=True)
    ]

    def measure(label: str, criteria: Callable[[Truth], Sequence[int]], *, refusals: bool = True) -> Measure:
        values, scope = [], []
        for truth, each in zip(truths, met, strict=True):
            chosen = criteria(truth)
            points = [truth.points[n] for n in chosen]
            scope.append(any(one > 0 for one in points))
            kept = [shares for shares, refused in each if refusals or not refused] if scope[-1] else []
            scores = [item_score(points, [shares[n] for n in chosen]) or 0 for shares in kept]
            values.append(fmean(scores) if scores else None)
        return mean_score(label, values, np.array(scope, dtype=bool))

    def every(truth: Truth) -> range:
        return range(len(truth.points))

    def of_items_tagged(tag: str) -> Callable[[Truth], Sequence[int]]:
        return lambda truth: every(truth) if tag in truth.example_tags else ()

    def tagged(tag: str) -> Callable[[Truth], Sequence[int]]:
        return lambda truth: [n for n, tags in enumerate(truth.criterion_tags) if tag in tags]

    whole = measure("Score", every)
    scoring.add(SCORE, whole)
    scoring.positions = whole.by_item
    without = measure("Score without refusals", every, refusals=False)
    if whole.below.any() and not without.below.any():
        without = replace(without, undefined="Every graded reply was a refusal.")
    add_coverage(scoring, replies, scoring.add(WITHOUT_REFUSALS, without))
    slices = (
        ("example", of_items_tagged, (tag for truth in truths for tag in set(truth.example_tags))),
        ("criterion", tagged, (tag for truth in truths for tag in set().union(*truth.criterion_tags))),
    )
    for kind, criteria, found in () if panel.headlines_only else slices:
        rows = [
            [tag, scoring.add(f"score_{kind}_{tag}", measure(f"Score: {tag}", criteria(tag)))]
            for tag in _commonest(found, kind, scoring)
        ]
        if rows:
            scoring.tables.append(Table(f"By {kind} tag", _NOTES[kind], ["Tag", "Score"], rows))
    if unscored := int((~whole.due).sum()):
        scoring.warnings.append(f"Having no positive points, {counted(unscored, 'item')} cannot be scored.")
    return scoring


_NOTES = {
    "example": "The score over the items that have each tag.",
    "criterion": "The score worked out again from each tag's criteria alone, over the items in which they "
    "have positive points.",
}


def _commonest(tags: Iterable[str], kind: str, scoring: Scoring) -> list[str]:
    counts = Counter(tags)
    if len(counts) > MOST_TAGS:
        scoring.warnings.append(f"Of {len(counts):,} {kind} tags, the {MOST_TAGS} commonest are shown.")
    return sorted(sorted(counts, key=lambda tag: (-counts[tag], tag))[:MOST_TAGS])


def _clipped_mean(totals: Floats) -> Floats:
    return np.asarray(np.clip(ratio(totals[:, 0], totals[:, 1]), 0, 1))
