"""What is scored by itself: a question, each option of a multiple choice, or a score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation.codebooks import scores
from annotation.codebooks.kinds.boolean import YES_NO
from annotation.codebooks.questionnaire import Questionnaire, cell_key, option_as_question
from annotation.codebooks.schema import Codebook, Kind, Question, Value
from annotation.statistics.results.measures import Measure
from benchmarks.labels import forms
from clinquorum.core.estimates import Floats, Ints
from evaluation.protocols.base import Answers


@dataclass(frozen=True, slots=True)
class Truth:
    """With a `form`, labels and votes are by cell, and NOT_REACHED where their path closes it."""

    labels: Mapping[str, Any]
    # How the leading question was settled.
    outcome: str
    urgent: bool | None
    # The blind votes on each question that was asked.
    votes: Mapping[str, Sequence[Value]]
    form: Questionnaire | None = None


def by_cell(form: Questionnaire, answers: Mapping[str, Any]) -> dict[str, Any]:
    """One form's path, and its scores. A score that a missing answer could change is left out."""
    found = form.path(answers) | scores.of(form, answers)
    return {key: value for key, value in found.items() if value is not None}


@dataclass(frozen=True)
class Part:
    """`truths` and `answers` have an entry for each unit, which is a cell, under the key of `question`."""

    question: Question
    # The key of the codebook's question or score.
    about: str
    truths: Sequence[Truth]
    answers: Answers
    # Each unit's item, and how many items there are. None where the units are the items.
    items: Ints | None = None
    size: int = 0

    def by_item(self, measure: Measure) -> Measure:
        """Added up over each item's units, so that an interval resamples whole conversations."""
        if self.items is None:
            return measure
        return replace(
            measure,
            above=self.total(measure.above),
            below=self.total(measure.below),
            scope=self.total(measure.due.astype(np.float64)) > 0,
            formula=measure.formula and (self.total(measure.formula[0]), measure.formula[1]),
            about=self.about,
        )

    def total(self, by_unit: Floats) -> Floats:
        if self.items is None:
            return by_unit
        totals = np.zeros((self.size, *by_unit.shape[1:]))
        np.add.at(totals, self.items, by_unit)
        return totals


def parts_of(codebook: Codebook, truths: Sequence[Truth], answers: Answers) -> Iterator[Part]:
    """A multiple choice is first scored over all of its options together, as so many yes-or-no answers."""
    cells = [
        [by_cell(truth.form, each) if truth.form and each is not None else each for each in given]
        for truth, given in zip(truths, answers, strict=True)
    ]
    for key, question in forms.labelled(codebook).items():
        if not question.type.takes_several:
            whole = _units(question, question, [None], truths, cells) if question.by_turn else None
            yield whole or Part(question, key, truths, cells)
            continue
        label = f"{question.label} (all options)"
        pooled = replace(question, kind=Kind.BOOLEAN, label=label, options=YES_NO, not_applicable="")
        yield _units(pooled, question, question.values, truths, cells)
        for option in question.choices:
            one = option_as_question(question, option, cell_key(key, None, option.value))
            yield _units(one, question, [option.value], truths, cells)


def _units(
    scored: Question,
    asked: Question,
    options: Sequence[Value | None],
    truths: Sequence[Truth],
    answers: Answers,
) -> Part:
    key = scored.key
    items, units, given = [], [], []
    for number, truth in enumerate(truths):
        for turn in truth.form.groups.get(asked.key, ()) if truth.form else ():
            for cell in (cell_key(asked.key, turn, option) for option in options):
                votes = {key: truth.votes[cell]} if cell in truth.votes else {}
                items.append(number)
                units.append(Truth({key: truth.labels.get(cell)}, truth.outcome, truth.urgent, votes))
                given.append([each and {key: each.get(cell)} for each in answers[number]])
    return Part(scored, asked.key, units, given, np.array(items, dtype=np.int64), len(truths))
