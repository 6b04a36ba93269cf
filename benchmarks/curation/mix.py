"""How many items have each label, in several sets side by side."""

from collections import Counter, defaultdict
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
    alike, sizes = _alike(sets), list(map(len, sets))
    mixes = [_of_question(q, alike, sizes) for q in sorted(questions, key=lambda q: q is not codebook.level)]
    if codebook.level:
        counts = [Counter(candidate.urgent for candidate in items) for items in sets]
        mixes.insert(1, _mix("Urgent", {True: "Yes", False: "No"}, {None: "Not settled"}, counts, sizes))
    return mixes


def _alike(sets: Sequence[Sequence[Candidate]]) -> list[tuple[Candidate, list[int]]]:
    """One item for all that share their very mapping of labels, and their reasons for lacking any.

    With each goes its number in each set. Noisy raters give far more patterns of outcomes than of labels.
    """
    reasons: dict[int, frozenset[tuple[str, str]]] = {}
    found: dict[object, tuple[Candidate, list[int]]] = {}
    for place, items in enumerate(sets):
        for item in items:
            if (why := reasons.get(id(item.outcomes))) is None:
                why = frozenset(each for each in item.outcomes.items() if each[1] in (OFF_PATH, *_WHY))
                reasons[id(item.outcomes)] = why
            if (key := (id(item.labels), why)) not in found:
                found[key] = item, [0] * len(sets)
            found[key][1][place] += 1
    return list(found.values())


def _of_question(
    question: Question, alike: Sequence[tuple[Candidate, list[int]]], sizes: Sequence[int]
) -> Mix:
    key, same = question.key, defaultdict(list)
    for each in alike:
        same[repr(each[0].labels.get(key, ...)), each[0].outcomes.get(key)].append(each)
    counts: list[Counter[Any]] = [Counter() for _ in sizes]
    for group in same.values():
        candidates, numbers = zip(*group, strict=True)
        for counted, column in zip(counts, zip(*numbers, strict=True), strict=True):
            counted.update(dict.fromkeys(_choices(question, candidates[0]), sum(column)))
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
