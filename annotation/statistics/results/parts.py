"""One item's part in each metric. A figure is Σ above / Σ below over items.

An answer weighs 1, and a vote its share of 1. What does not apply is in neither sum, but is counted by the
question's last metric. A question that nobody answered has no part at all.
"""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, Protocol

import numpy as np

from annotation.codebooks import scores
from annotation.codebooks.questionnaire import Cell, Questionnaire
from annotation.codebooks.schema import NOT_APPLICABLE, NOT_REACHED, Answers, Codebook
from annotation.statistics.results import metrics
from annotation.statistics.results.measures import Measure
from annotation.statistics.results.metrics import Metric

# By metric: (above, below).
Parts = dict[str, tuple[float, float]]
# By cell: its label alone, or else every vote on it.
Votes = Mapping[str, Sequence[Any]]


class Voted(Protocol):
    """A cell's finding in consensus."""

    @property
    def label(self) -> Any: ...
    @property
    def final_votes(self) -> Mapping[int, Any]: ...


def of_forms(form: Questionnaire, forms: Sequence[Answers]) -> Parts:
    """From forms that weigh equally, such as judges'. Final labels with none missing are one such form."""
    each = [_of_form(form, answers) for answers in forms]
    if len(each) == 1:
        return each[0]
    parts: Parts = {}
    for *own, absent in metrics.by_key(form.codebook).values():
        if not (answered := [one for one in each if absent.name in one]):
            continue
        if own and own[0].is_mean:
            found = (one[own[0].name] for one in answered)
            parts |= _mean(own[0], absent, [above for above, below in found if below])
        else:
            for metric in (*own, absent):
                above, below = zip(*(one[metric.name] for one in answered), strict=True)
                parts[metric.name] = (fmean(above), fmean(below))
    return parts


def of_findings(form: Questionnaire, cells: Mapping[str, Voted]) -> Parts:
    """From `Consensus.cells`. A label counts whole, and a cell without one by its shares of the votes.

    A score that the labels leave open counts by its shares of the raters' own forms.
    """
    known = form.follow({key: cell.label for key, cell in cells.items()})
    votes = {key: [known[key]] if key in known else list(c.final_votes.values()) for key, c in cells.items()}
    scored = {key: [value] for key, value in scores.settled(form, form.nest(known)).items()}
    if unsettled := [score.key for score in form.codebook.scores if score.key not in scored]:
        by_rater: dict[int, dict[str, Any]] = {}
        for key, cell in cells.items():
            for rater, vote in cell.final_votes.items():
                by_rater.setdefault(rater, {})[key] = vote
        theirs = [scores.settled(form, form.nest(flat)) for flat in by_rater.values()]
        scored |= {key: [one[key] for one in theirs if key in one] for key in unsettled}
    return _of_votes(form, votes, scored)


def measures(codebook: Codebook, items: Sequence[Parts | None]) -> dict[str, Measure]:
    """By metric. None stands for an item that was not rated, and keeps its place."""
    # Callers share one `Parts` between items that were answered alike.
    distinct = {id(parts): parts or {} for parts in items}
    places = {name: place for place, name in enumerate(distinct)}
    rows = np.array([places[id(parts)] for parts in items], dtype=np.int64)
    found = {}
    for name, metric in metrics.of(codebook).items():
        table = np.array([parts.get(name, (0, 0)) for parts in distinct.values()], float).reshape(-1, 2)
        found[name] = Measure(
            metric.label,
            table[rows, 0],
            table[rows, 1],
            metric.style,
            lower_is_better=metric.worse == "higher",
            counts=not metric.is_mean and bool(np.isin(table, (0, 1)).all()),
            about=metric.key,
        )
    return found


def _of_form(form: Questionnaire, answers: Answers) -> Parts:
    votes = {key: [value] for key, value in form.path(answers).items()}
    return _of_votes(form, votes, {key: [value] for key, value in scores.settled(form, answers).items()})


def _of_votes(form: Questionnaire, votes: Votes, scored: Votes) -> Parts:
    parts: Parts = {}
    for key, (*own, absent) in metrics.by_key(form.codebook).items():
        if absent.is_score:
            turns = [[_applying(scored.get(key, ()), special=True)] * (len(own) + 1)]
        elif form.groups.get(key):
            turns = [_of_turn(cells, votes, len(own)) for cells in form.groups[key].values()]
        else:
            turns = [[[None]] * (len(own) + 1)]
        if not (turns := [turn for turn in turns if all(turn)]):
            continue
        if own and own[0].is_mean:
            numbers = ([_number(vote) for vote in turn[0] if vote is not None] for turn in turns)
            parts |= _mean(own[0], absent, [fmean(each) for each in numbers if each])
            continue
        several = not absent.is_score and form.codebook.by_key[key].type.takes_several
        for place, metric in enumerate(own):
            parts[metric.name] = _share([turn[place] for turn in turns], True if several else metric.option)
        parts[absent.name] = (min(turn[-1].count(None) / len(turn[-1]) for turn in turns), 1.0)
    return parts


def _of_turn(cells: Sequence[Cell], votes: Votes, own: int) -> list[list[Any]]:
    """The votes behind each of a question's metrics, with None for one that says it does not apply."""
    question, first = cells[0].question, votes.get(cells[0].key, ())
    if not question.type.takes_several:
        return [_applying(first, special=bool(question.not_applicable))] * (own + 1)
    options = [_applying(votes.get(cell.key, ()), special=False) for cell in cells[-own:]]
    if question.not_applicable:
        return [*options, [False if vote is False else None for vote in first]]
    return [*options, options[0]]


def _applying(votes: Iterable[Any], *, special: bool) -> list[Any]:
    return [None if vote == NOT_REACHED or (special and vote == NOT_APPLICABLE) else vote for vote in votes]


def _share(turns: Sequence[list[Any]], option: Any) -> tuple[float, float]:
    """Its share over the turns where it applies. The item weighs as the turn where it applies most."""
    applies = [1 - votes.count(None) / len(votes) for votes in turns]
    if not (weight := max(applies)):
        return 0.0, 0.0
    return sum(votes.count(option) / len(votes) for votes in turns) * weight / sum(applies), weight


def _mean(metric: Metric, absent: Metric, numbers: Sequence[float]) -> Parts:
    if not numbers:
        return {metric.name: (0.0, 0.0), absent.name: (1.0, 1.0)}
    return {metric.name: (fmean(numbers), 1.0), absent.name: (0.0, 1.0)}


def _number(vote: Any) -> float:
    return float(vote["mean"] if isinstance(vote, dict) else vote)
