"""How many items have each label, in several sets side by side."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotation.codebooks.schema import Codebook, Question
from benchmarks.curation.candidates import Candidate
from benchmarks.labels import forms
from benchmarks.labels.source import OFF_PATH, OUTCOME_NAMES, WITHOUT_LABEL
from clinquorum.core.reporting.wording import percent

# Why an item has no label. None can be taken for an answer.
_NOT_ASKED, _WHY = object(), {kind: object() for kind in WITHOUT_LABEL}


class Cell(NamedTuple):
    items: int
    # Of the items in its set. None for an empty set.
    share: float | None

    @property
    def percent(self) -> str:
        return "" if self.share is None else percent(self.share)


@dataclass(frozen=True)
class Mix:
    title: str
    # Each label, with a cell for each set.
    rows: list[tuple[str, list[Cell]]]


def label_mix(codebook: Codebook, sets: Sequence[Sequence[Candidate]]) -> list[Mix]:
    """The codebook's level comes first, and then urgency. An item counts under each choice that it has."""
    questions = forms.labelled(codebook).values()
    alike = list(map(_alike, sets))
    mixes = [_of_question(q, alike) for q in sorted(questions, key=lambda q: q is not codebook.level)]
    if codebook.level:
        counts = [Counter(candidate.urgent for candidate in items) for items in sets]
        mixes.insert(
            1, _mix("Urgent", {True: "Yes", False: "No"}, {None: "Not settled"}, counts, list(map(len, sets)))
        )
    return mixes


def _alike(items: Sequence[Candidate]) -> list[tuple[Candidate, int]]:
    """Most items share their very mappings of labels and outcomes with others, so each is read once."""
    keys = [(id(candidate.labels), id(candidate.outcomes)) for candidate in items]
    by_key = dict(zip(keys, items, strict=True))
    return [(by_key[key], count) for key, count in Counter(keys).items()]


def _of_question(question: Question, sets: Sequence[Sequence[tuple[Candidate, int]]]) -> Mix:
    counts = [Counter[Any]() for _ in sets]
    for alike, counted in zip(sets, counts, strict=True):
        for candidate, items in alike:
            for choice in _choices(question, candidate):
                counted[choice] += items
    notes = [
        "the point nearest to the mean" if question.options else "the nearest whole number"
    ] * question.averaged
    notes += ["on any turn"] * question.by_turn
    title = f"{question.label} ({', '.join(notes)})" if notes else question.label
    met = () if question.options else sorted({n for counted in counts for n in counted if isinstance(n, int)})
    others = {
        None: "No label",
        **{why: OUTCOME_NAMES[kind] for kind, why in _WHY.items()},
        _NOT_ASKED: "Not asked",
    }
    sizes = [sum(items for _, items in alike) for alike in sets]
    return _mix(title, {n: str(n) for n in met} | forms.names(question), others, counts, sizes)


def _choices(question: Question, candidate: Candidate) -> set[Any]:
    if question.key not in candidate.labels:
        return {_NOT_ASKED}
    outcome = candidate.outcomes.get(question.key, "")
    chosen = [None] if outcome == OFF_PATH else forms.choices(question, candidate.labels[question.key])
    return {_WHY.get(outcome) if choice is None else choice for choice in chosen}


def _mix(
    title: str,
    always: Mapping[Any, str],
    if_any: Mapping[Any, str],
    counts: Sequence[Counter[Any]],
    sizes: Sequence[int],
) -> Mix:
    shown = {**always, **{value: name for value, name in if_any.items() if any(c[value] for c in counts)}}
    rows = [
        (name, [Cell(c[value], c[value] / n if n else None) for c, n in zip(counts, sizes, strict=True)])
        for value, name in shown.items()
    ]
    return Mix(title, rows)
