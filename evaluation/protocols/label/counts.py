"""The figures of one part, unit by unit. docs/results.md gives each one's formula."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from statistics import fmean
from typing import Any

import numpy as np

from annotation.codebooks.schema import NOT_REACHED, Question
from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import Floats, ratio
from evaluation.protocols.base import Answers
from evaluation.protocols.label.parts import Truth

# Past this many options, a row for each and a cell for each pair are more than anyone reads.
MOST_OPTIONS = 12


class Counts:
    """One question as three tables of units by options: the model's answers, the label and the votes.

    They have a last column for "n/a" unless only the answers that apply are wanted. What was not reached is
    in none of them.
    """

    def __init__(
        self, question: Question, truths: Sequence[Truth], answers: Answers, *, applying: bool = False
    ) -> None:
        self.question, key = question, question.key
        self.values = question.values if applying else question.type.allowed
        self.given = [[a[key] for a in given if a and key in a] for given in answers]
        self.labels = [truth.labels.get(key) for truth in truths]
        self.voted = [truth.votes.get(key, ()) for truth in truths]
        self.said, self.votes = self._table(self.given), self._table(self.voted)
        self.label = self._table([[label] if question.voted else [] for label in self.labels])
        self.answered = self.said.sum(axis=1)
        self.labelled: Flags = self.label.sum(axis=1) > 0
        self.asked: Flags = np.array([key in truth.votes for truth in truths], dtype=bool)
        # The replies that dealt with it in any way, and those of them whose own path closed it.
        self.read = _floats(map(len, self.given))
        self.closed = _floats(given.count(NOT_REACHED) for given in self.given)

    def _table(self, rows: Sequence[Sequence[Any]]) -> Floats:
        options = self.values
        column = {option: number for number, option in enumerate(options)}
        cells = [n * len(options) + column[v] for n, row in enumerate(rows) for v in row if v in column]
        counts = np.bincount(np.array(cells, dtype=np.int64), minlength=len(rows) * len(options))
        return counts.reshape(len(rows), len(options)).astype(np.float64)

    def rate(self, label: str, hits: Floats, scope: Flags, *, lower_is_better: bool = False) -> Measure:
        """Of the answers on the items in scope, the share that are hits."""
        return Measure(
            label,
            hits * scope,
            self.answered * scope,
            lower_is_better=lower_is_better,
            scope=scope,
            counts=True,
            about=self.question.key,
        )


def answered(counts: Counts, repeats: Floats) -> Measure:
    measure = counts.rate(f"Answered: {counts.question.label}", counts.read, counts.asked)
    return replace(measure, below=repeats * counts.asked)


def reached(counts: Counts) -> Measure:
    """Where the labels reach the question, the share of the model's forms that reach it too."""
    scope = np.array([label not in (None, NOT_REACHED) for label in counts.labels], dtype=bool)
    measure = counts.rate(f"Reached: {counts.question.label}", counts.read - counts.closed, scope)
    return replace(measure, below=counts.read * scope)


def accuracy(counts: Counts) -> Measure:
    hits = (counts.said * counts.label).sum(axis=1)
    return counts.rate(f"Accuracy: {counts.question.label}", hits, counts.labelled)


def kappa(counts: Counts) -> Measure:
    """Cohen (1968): 1 - Σ w o / Σ w e, where w = (i - j)², o is observed and e expected from the margins."""
    steps = np.arange(counts.said.shape[1])
    weights = (steps[:, None] - steps) ** 2.0
    said, labels = counts.said * counts.labelled[:, None], counts.label * counts.answered[:, None]
    observed = ((counts.label @ weights) * said).sum(axis=1)

    def from_totals(totals: Floats) -> Floats:
        by_label, by_model = np.hsplit(totals[:, 1:], 2)
        expected = ratio(((by_label @ weights) * by_model).sum(axis=1), by_model.sum(axis=1))
        return 1 - ratio(totals[:, 0], expected)

    return replace(
        accuracy(counts),
        label=f"Weighted kappa: {counts.question.label}",
        style="decimal",
        counts=False,
        formula=(np.column_stack([observed, labels, said]), from_totals),
        part="Exact matches",
    )


def detection(counts: Counts) -> Iterator[tuple[str, dict[str, Measure]]]:
    """The title and the measures of a yes, or of each option against the others."""
    question = counts.question
    if question.type.binary:
        targets = [(question.values.index(True), question.key, question.label)]
    else:
        options = question.options if len(question.options) <= MOST_OPTIONS else ()
        targets = [
            (n, f"{question.key}:{o.value}", f"{question.label}: {o.label}") for n, o in enumerate(options)
        ]
    for column, name, title in targets:
        yes, said = counts.label[:, column] > 0, counts.said[:, column] * counts.labelled
        no = counts.labelled & ~yes
        scope = yes | (said > 0)
        f1 = Measure(
            f"F1: {title}", 2 * said * yes, said + counts.answered * yes, scope=scope, about=question.key
        )
        measures = {
            f"{name}_sensitivity": counts.rate(f"Sensitivity: {title}", said, yes),
            f"{name}_specificity": counts.rate(f"Specificity: {title}", counts.answered - said, no),
            f"{name}_f1": f1,
        }
        yield title, measures


def matches(counts: Counts) -> dict[str, Measure]:
    """How often the model and a clinician give the same answer, and how often two clinicians do."""
    raters = counts.votes.sum(axis=1)
    model = ratio((counts.said * counts.votes).sum(axis=1), counts.answered * raters)
    among = ratio((counts.votes * (counts.votes - 1)).sum(axis=1), raters * (raters - 1))
    figures = {
        "with_clinicians": ("Model with a clinician", model, "percent"),
        "among_clinicians": ("Clinician with another", among, "percent"),
        "agreement_gap": ("Model less clinicians", model - among, "points"),
    }
    return _beside(counts.question, figures, raters >= 2, counts.answered > 0)


def distance(counts: Counts) -> Measure:
    """From the panel's mean, or from the number that the labels give a score."""
    means = [_numbers([label["mean"] if isinstance(label, dict) else label]) for label in counts.labels]
    gaps = [
        [abs(a - b) for a, b in product(_numbers(given), mean)]
        for given, mean in zip(counts.given, means, strict=True)
    ]
    return Measure(
        f"Distance: {counts.question.label}",
        _floats(map(sum, gaps)),
        _floats(map(len, gaps)),
        "decimal",
        lower_is_better=True,
        scope=_floats(map(len, means)) > 0,
        about=counts.question.key,
    )


def distances(counts: Counts) -> dict[str, Measure]:
    """The mean absolute difference between the model and a clinician, and between two clinicians."""
    said, votes = list(map(_numbers, counts.given)), list(map(_numbers, counts.voted))
    model = _floats(map(_apart, map(product, said, votes)))
    among = _floats(_apart(combinations(each, 2)) for each in votes)
    figures = {
        "distance_with_clinicians": ("Model from a clinician", model, "decimal"),
        "distance_among_clinicians": ("Clinician from another", among, "decimal"),
        "distance_gap": ("Model less clinicians", model - among, "signed"),
    }
    found = _beside(counts.question, figures, np.isfinite(among), np.isfinite(model))
    return {name: replace(measure, lower_is_better=True) for name, measure in found.items()}


def _beside(
    question: Question, figures: dict[str, tuple[str, Floats, str]], scope: Flags, replied: Flags
) -> dict[str, Measure]:
    """All on the same units: those with two votes and an answer."""
    both, key = (scope & replied).astype(np.float64), question.key
    return {
        f"{key}_{name}": Measure(
            f"{label}: {question.label}", np.nan_to_num(values) * both, both, style, scope=scope, about=key
        )
        for name, (label, values, style) in figures.items()
    }


def _numbers(answers: Iterable[Any]) -> list[float]:
    return [answer for answer in answers if isinstance(answer, int | float)]


def _apart(pairs: Iterable[tuple[float, float]]) -> float:
    gaps = [abs(one - other) for one, other in pairs]
    return fmean(gaps) if gaps else np.nan


def _floats(values: Iterable[float]) -> Floats:
    return np.fromiter(values, dtype=np.float64)
