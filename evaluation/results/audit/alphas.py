"""Judges' forms beside clinicians', on a weighted sample.

Like is compared with like. Clinicians' figures are over pairs of clinicians, and a judge's over its pairs
with each of those clinicians, on the same conversations. Neither is held against a consensus, which is
steadier than any one rater.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from annotation.codebooks.schema import Answers, Codebook, Question
from annotation.statistics import coefficients, measures
from annotation.statistics.agreement import NO_OVERLAP, ONE_ITEM, Comparison, marked
from annotation.statistics.inputs import Rating
from annotation.statistics.results import pairs
from annotation.statistics.votes import Scale
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints
from clinquorum.core.reporting.sections import Section

# Judges match clinicians when their alpha is at most this far below, over the whole of its interval.
MARGIN = 0.1
# To match clinicians who agree less than this is no ground for trust.
POOR = 0.4
MATCHES, SHORT, BOTH_POOR, UNSURE = "matches", "short", "both_poor", "unsure"


class Forms(NamedTuple):
    """All that was said of one conversation."""

    roles: str
    weight: float
    # Shared by conversations that are resampled together.
    cluster: int
    clinicians: Sequence[Answers]
    judges: Sequence[Answers]


class Panel(NamedTuple):
    """Judges who answer as one: by their commonest answer, or on a scale by their mean."""

    name: str
    # Places in `Forms.judges`.
    seats: Sequence[int]


class Unit(NamedTuple):
    """One question about one conversation or turn, with the answers of those who reached it."""

    conversation: int
    clinicians: list[Any]
    judges: dict[int, Any]


def by_question(codebook: Codebook, sample: Sequence[Forms], panels: Sequence[Panel]) -> list[Section]:
    """A row for each question, option of a multiple choice, and score, that a clinician reached."""
    # Where one clinician rated a conversation, judges would be compared on it and clinicians would not.
    sample = [each for each in sample if len(each.clinicians) > 1] or sample
    if not sample:
        return []
    # A judge's number is negative.
    ratings = [
        Rating(number, "", rater, "", None, answers, each.roles)
        for number, each in enumerate(sample)
        for rater, answers in (*enumerate(each.clinicians), *((~n, f) for n, f in enumerate(each.judges)))
    ]
    found, spread = measures.of(codebook, ratings)
    weights = np.array([each.weight for each in sample])
    clusters = np.unique([each.cluster for each in sample], return_inverse=True)[1]
    return [
        {"key": question.key, "about": source.key, "label": question.label}
        | _row(question, units, panels, weights / weights.mean(), clusters)
        for question, source in found
        if (units := _units(question, spread))
    ]


def commonest(answers: Sequence[Any]) -> list[Any]:
    """Several, if they tie."""
    counts = Counter(answers)
    return [answer for answer, count in counts.items() if count == max(counts.values())]


class Weighted(Comparison):
    """Agreement in which each conversation counts for as many as it stands for.

    With `judged`, it is between those answers and the clinicians'. A unit then weighs as much as it does
    among clinicians, which is once for each of their answers.
    """

    def __init__(
        self, scale: Scale, rated: Floats, judged: Floats | None, at: Ints, weights: Floats, clusters: Ints
    ) -> None:
        kept = rated.sum(axis=1) > 1 if judged is None else judged.sum(axis=1) > 0
        self.scale, self.weights, self.clusters = scale, weights, clusters
        self.rated, self.at = rated[kept], at[kept]
        self.judged = None if judged is None else judged[kept]
        self.conversations, self.independent = len(set(self.at.tolist())), 0
        if self.conversations:
            self._count_classes(self.rated, np.arange(len(self.at)), clusters[self.at], by_turn=True)
        self.obstacle = {0: NO_OVERLAP, 1: ONE_ITEM}.get(self.independent, "")

    @cached_property
    def totals(self) -> coefficients.Totals:
        raters = self.rated.sum(axis=1)
        if self.judged is None:
            parts, times = coefficients.measures_within(self.rated, self.scale), np.ones(len(raters))
            other, others = self.rated, raters - 1
        else:
            parts, times = coefficients.measures_between(self.judged, self.rated, self.scale), raters / 2
            other, others = self.judged, self.judged.sum(axis=1) * times
        if self.scale.level == "interval":
            apart = np.abs(np.subtract.outer(self.scale.scores, self.scale.scores))
            parts["distance"] = (other @ apart * self.rated).sum(axis=1) / others
        tables = {}
        for name, part in parts.items():
            tables[name] = np.zeros((len(self.weights), *part.shape[1:]))
            np.add.at(tables[name], self.at, (part.T * times * self.weights[self.at]).T)
        # Every conversation has a row, so that all comparisons share their resamples.
        return estimates.resample_patterns(tables, np.arange(len(self.weights)), self.clusters)

    def distance(self) -> Estimate:
        """The mean absolute difference between two answers."""
        if self.obstacle:
            return estimates.undefined(self.obstacle)
        means = estimates.ratio(self.totals["distance"], self.totals["pairable"].sum(axis=1))
        found = estimates.from_resamples(means, NO_OVERLAP)
        if found["low"] == found["high"]:
            # Resampling gives no width. Other conversations are at most as common as Wilson's bound on none.
            unlike = estimates.wilson_bounds(0, self.independent)[1]
            rest = means[0] * (1 - unlike)
            found = estimates.estimate(means[0], rest, rest + unlike * max(np.ptp(self.scale.scores), 1))
        return marked(found, self.independent)

    def summary(self) -> Section:
        return {
            "conversations": self.conversations,
            "alpha": self.alpha(),
            "distance": self.distance() if self.scale.level == "interval" else None,
        }

    def less(self, other: "Weighted") -> Estimate:
        """Its alpha less the other's, by a paired bootstrap."""
        own, theirs = self.alpha(), other.alpha()
        if reason := own.get("reason") or theirs.get("reason"):
            return estimates.undefined(reason)
        gaps = coefficients.alpha(self.totals, self.scale) - coefficients.alpha(other.totals, other.scale)
        found = estimates.from_resamples(gaps, NO_OVERLAP)
        if found["low"] == found["high"]:
            # Nobody ever differed, which a small sample does not make certain.
            found = pairs.apart(own, theirs)
        return marked(found, min(self.rarer_class, other.rarer_class))


def _units(question: Question, ratings: Sequence[Rating]) -> list[Unit]:
    units: dict[tuple[int, int | None], Unit] = {}
    for rating in ratings:
        answer = rating.answers.get(question.key)
        for turn, value in (answer or {}).items() if question.by_turn else [(None, answer)]:
            if value is None:
                continue
            unit = units.setdefault((rating.item, turn and int(turn)), Unit(rating.item, [], {}))
            if rating.rater < 0:
                unit.judges[~rating.rater] = value
            else:
                unit.clinicians.append(value)
    return [unit for unit in units.values() if unit.clinicians]


def _answers_of(question: Question, units: Sequence[Unit], panel: Panel) -> Iterator[list[Any]]:
    for unit in units:
        given = [unit.judges[seat] for seat in panel.seats if seat in unit.judges]
        yield [round(fmean(given), estimates.DECIMALS)] if given and question.averaged else commonest(given)


def _row(
    question: Question, units: Sequence[Unit], panels: Sequence[Panel], weights: Floats, clusters: Ints
) -> Section:
    rated = [unit.clinicians for unit in units]
    judged = [list(_answers_of(question, units, panel)) for panel in panels]
    values = question.type.allowed
    if question.averaged:
        values = tuple(sorted({value for side in (rated, *judged) for given in side for value in given}))
    scale, places = Scale(question.kind, values), {value: n for n, value in enumerate(values)}
    at = np.array([unit.conversation for unit in units])

    def counts(side: Sequence[Sequence[Any]]) -> Floats:
        table = np.zeros((len(side), scale.size))
        for row, given in zip(table, side, strict=True):
            for value in given:
                row[places[value]] += 1
        return table

    theirs = counts(rated)
    among = Weighted(scale, theirs, None, at, weights, clusters)
    beside = [Weighted(scale, theirs, counts(side), at, weights, clusters) for side in judged]
    rows = [
        {"judge": panel.name, **each.summary(), "less_clinicians": each.less(among)}
        for panel, each in zip(panels, beside, strict=True)
    ]
    return {
        "clinicians": among.summary(),
        "judges": [
            row | {"standing": _standing(row), "less_first": each.less(beside[0]) if n else None}
            for n, (row, each) in enumerate(zip(rows, beside, strict=True))
        ],
    }


def _standing(row: Section) -> str:
    gap = row["less_clinicians"]
    if gap["value"] is None:
        return UNSURE
    if gap["low"] >= -MARGIN and not gap.get("unreliable"):
        return BOTH_POOR if row["alpha"]["value"] < POOR else MATCHES
    return SHORT if gap["high"] < 0 else UNSURE
