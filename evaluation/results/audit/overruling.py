"""Where clinicians settled on another answer than the judges', and how much that matters."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from annotation.codebooks import directions, scores
from annotation.codebooks.questionnaire import Flat, Questionnaire
from annotation.codebooks.schema import NOT_APPLICABLE, NOT_REACHED, Answers, Question, Worse
from clinquorum.core.reporting.sections import Section
from evaluation.results.audit.alphas import commonest

# On a scale, two means must be this many points apart.
LEAST_GAP = 1
SIGN = {Worse.HIGHER: 1, Worse.LOWER: -1, Worse.UNSAID: 0}


def differences(form: Questionnaire, labels: Flat, judges: Sequence[Answers]) -> list[Section]:
    """The gravest first. `harm` is how much worse clinicians found it, as a share of the answers' range.

    A branch that only one side took is left out, since the answer that opens it shows the difference.
    """
    theirs = labels | scores.settled(form, form.nest(labels))
    paths = [form.path(answers) | scores.settled(form, answers) for answers in judges]
    found = []
    for key, question, worse in _lines(form):
        label, given = theirs.get(key, NOT_REACHED), [path.get(key, NOT_REACHED) for path in paths]
        numbers = [each for each in given if question.averaged and not isinstance(each, str)]
        panel = [fmean(numbers)] if numbers else commonest(given)
        if label == NOT_REACHED or panel == [NOT_REACHED] or label in panel:
            continue
        if numbers and not isinstance(label, str) and abs(label - panel[0]) < LEAST_GAP - 1e-9:
            continue
        harms = [_harm(question, worse, label, each) for each in panel if each != NOT_REACHED]
        found.append(
            {
                "key": key,
                "label": question.label,
                "clinicians": _in_words(question, label),
                "judges": [_in_words(question, each) for each in given],
                "harm": round(fmean(harms), 4),
            }
        )
    return sorted(found, key=lambda each: gravity([each]), reverse=True)


def gravity(found: Sequence[Section]) -> tuple[float, ...]:
    """Harm that judges missed comes first, then harm that they only imagined, then any other difference."""
    missed = [each["harm"] for each in found if each["harm"] > 0]
    return max(missed, default=0), sum(missed), max(abs(each["harm"]) for each in found), len(found)


def _lines(form: Questionnaire) -> Iterator[tuple[str, Question, Worse]]:
    """A mean or a sum differs only where its questions do."""
    for score in form.codebook.scores:
        if not score.numeric:
            yield score.key, scores.as_question(score), score.worse
    for cell in form.compared:
        apart = cell.option in cell.question.type.besides
        yield cell.key, cell.asked, Worse.UNSAID if apart else directions.worse(form.codebook, cell.question)


def _harm(question: Question, worse: Worse, label: Any, judged: Any) -> float:
    if (label in question.urgent) != (judged in question.urgent):
        return 1.0 if label in question.urgent else -1.0
    values: list[Any] = list(question.values)
    if question.not_applicable and NOT_APPLICABLE in (label, judged):
        # A judge who finds that it does not apply has reported no harm.
        best = sorted(values) if question.averaged or question.type.binary else values
        label, judged = (best[-(SIGN[worse] < 0)] if v == NOT_APPLICABLE else v for v in (label, judged))
    place: Any = float if question.averaged or question.type.binary else values.index
    span = max(map(place, values)) - min(map(place, values))
    return float(SIGN[worse] * (place(label) - place(judged)) / span) if span else 0.0


def _in_words(question: Question, value: Any) -> str:
    if question.averaged and not isinstance(value, str):
        return f"{round(value, 1):g}".replace("-", "−")
    return question.label_of(value)
