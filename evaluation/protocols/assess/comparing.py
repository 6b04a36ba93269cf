"""The judges' forms about one item, in words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotation.codebooks import questionnaire, scores
from annotation.codebooks.schema import NOT_REACHED, Answers, Codebook, Question
from annotation.statistics.results import metrics
from benchmarks.labels import forms
from benchmarks.labels.source import OUTCOME_NAMES
from evaluation.protocols.assess import scoring
from evaluation.protocols.assess.judging import FORM
from evaluation.protocols.base import Comparison, Payload, row
from evaluation.protocols.replying import verdicts_in
from evaluation.scoring.panel import Graded


def rows(codebook: Codebook, payload: Payload, answers: Sequence[Any], *, labelled: bool) -> list[Comparison]:
    """One for each question and score, with the leading one first."""
    questions, graded = forms.labelled(codebook), verdicts_in(payload, answers)
    first = metrics.of(codebook)[scoring.headlines(codebook)[0].name].key
    return [
        row(
            key,
            questions[key].label,
            _in_words(questions[key], payload["labels"], payload.get("roles", "")) if labelled else "",
            [_by_judges(codebook, questions[key], each) for each in graded],
            OUTCOME_NAMES.get(payload["outcomes"].get(key, ""), "") if labelled else "",
        )
        for key in sorted(metrics.by_key(codebook), key=lambda key: key != first)
    ]


def _by_judges(codebook: Codebook, question: Question, graded: Graded) -> str:
    """Empty unless every judge filled in the form."""
    if not graded.complete:
        return ""
    form, given = questionnaire.of(codebook, graded.roles), graded.verdicts[FORM]
    if question.key not in codebook.by_key:
        given = [scores.of(form, answers) for answers in given]
    said = Counter(_in_words(question, answers, graded.roles) for answers in given)
    if len(said) == 1:
        return next(iter(said))
    return " / ".join(f"{words} ({count} of {len(given)} judges)" for words, count in said.most_common())


def _in_words(question: Question, answers: Answers, roles: str) -> str:
    answer = answers.get(question.key, NOT_REACHED)
    if answer == NOT_REACHED:
        return "Not asked"
    if not (question.by_turn and isinstance(answer, dict)):
        return forms.in_words(question, answer)
    # As people count turns: from 1, without system prompts.
    return "; ".join(
        f"turn {len(roles[: int(turn) + 1].replace('s', ''))}: {forms.in_words(question, answer[turn])}"
        for turn in sorted(answer, key=int)
    )
