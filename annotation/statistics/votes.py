"""Ratings as arrays, numbered so that neither their order nor who the raters are affects a figure."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.codebooks.kinds import type_of
from annotation.codebooks.kinds.base import Level
from annotation.codebooks.schema import Answers, Kind, Question, Value
from annotation.statistics.inputs import Rating
from clinquorum.core.estimates import Floats, Ints, distinct_rows, renumber
from clinquorum.core.reporting.wording import name_of

Mask = NDArray[np.bool_]
MISSING = -1


@dataclass(frozen=True)
class Scale:
    """The answers to a question, and how far apart they lie."""

    kind: Kind
    values: tuple[Value, ...]

    @property
    def level(self) -> Level:
        return type_of(self.kind).level

    @property
    def binary(self) -> bool:
        return type_of(self.kind).binary

    @property
    def size(self) -> int:
        return len(self.values)

    @property
    def ordered(self) -> bool:
        return type_of(self.kind).unit is not None

    @cached_property
    def scores(self) -> Floats:
        """Each answer as a number: a scale's own, 1 for yes and 0 for no, or a level's position."""
        numeric = self.level == "interval" or self.binary
        return np.array(self.values if numeric else range(self.size), dtype=np.float64)


@dataclass(frozen=True)
class Votes:
    """The answers to one question. Every array before `clusters` has an entry for each answer.

    For a turn's question, an item here is one turn, and the turns of a conversation share its cluster.
    """

    scale: Scale
    item: Ints
    rater: Ints
    specialty: Ints
    choice: Ints
    # For each item of the study, a number that it shares with identical items.
    clusters: Ints
    # For each turn, the item that it is in.
    owner: Ints | None = None
    # Where the last answer on the scale is "n/a", the scale without it.
    proper: Scale | None = None

    def where(self, keep: Mask) -> "Votes":
        at = np.flatnonzero(keep)
        return replace(
            self,
            item=self.item[at],
            rater=self.rater[at],
            specialty=self.specialty[at],
            choice=self.choice[at],
        )

    @cached_property
    def applying(self) -> "Votes":
        """Without "n/a": for rates and means."""
        if self.proper is None:
            return self
        return replace(self.where(self.choice < self.proper.size), scale=self.proper, proper=None)

    def as_boolean(self, yes: Iterable[Value]) -> "Votes":
        is_yes = np.array([value in yes for value in self.scale.values], dtype=np.int64)
        return replace(
            self, scale=Scale(Kind.BOOLEAN, (False, True)), choice=is_yes[self.choice], proper=None
        )

    @cached_property
    def counts(self) -> Ints:
        """How many raters gave each answer (column) on each item (row)."""
        shape = len(self.clusters), self.scale.size
        return np.bincount(self.item * shape[1] + self.choice, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def patterns(self) -> tuple[Ints, Ints]:
        """The distinct rows of `counts`, and which of them each item has."""
        return distinct_rows(self.counts)

    @cached_property
    def per_item(self) -> Ints:
        return np.bincount(self.item, minlength=len(self.clusters))

    @cached_property
    def raters(self) -> Ints:
        return np.flatnonzero(np.bincount(self.rater))

    @cached_property
    def scores(self) -> Floats:
        return self.scale.scores[self.choice]


class RatingTable:
    """A study's ratings, with an entry in each array for each rating."""

    def __init__(self, ratings: Sequence[Rating], questions: Sequence[Question]) -> None:
        ratings, item, rater = merge_parts(ratings)
        self.item_ids, self.item = np.unique(item, return_inverse=True)
        self.items = len(self.item_ids)
        self.clusters = self._clusters(ratings)
        # Ratings from elsewhere are often imported against one stand-in text, which is not what was rated.
        self.stand_in_text = self.items > 1 and not self.clusters.any() and not any(r.when for r in ratings)
        if self.stand_in_text:
            self.clusters = np.arange(self.items)
        specialties = list(map(attrgetter("specialty"), ratings))
        self.specialties = sorted(set(specialties))
        self.specialty = _encode(specialties, {name: n for n, name in enumerate(self.specialties)})
        days = list(map(attrgetter("when"), ratings))
        self.day = _encode(days, {day: day.toordinal() if day else 0 for day in set(days)})
        self._choices = _choices(ratings, [question for question in questions if not question.by_turn])
        self._turns = {q.key: _turn_choices(ratings, q) for q in questions if q.by_turn}
        self._number_raters(rater)

    def votes(self, question: Question) -> Votes:
        scale, proper = Scale(question.kind, question.values), None
        if question.not_applicable:
            scale, proper = Scale(Kind.NOMINAL, question.type.allowed), scale
        if question.by_turn:
            row, turn, choice = self._turns[question.key]
            width = int(turn.max(initial=0)) + 1
            units, unit = np.unique(self.item[row] * width + turn, return_inverse=True)
            owner = units // width
            rater, specialty = self.rater[row], self.specialty[row]
            return Votes(scale, unit, rater, specialty, choice, renumber(self.clusters[owner]), owner, proper)
        choice = self._choices[question.key]
        votes = Votes(scale, self.item, self.rater, self.specialty, choice, self.clusters, None, proper)
        return votes.where(choice != MISSING) if (choice == MISSING).any() else votes

    def _clusters(self, ratings: Sequence[Rating]) -> Ints:
        example = np.zeros(self.items, dtype=np.int64)
        example[self.item] = np.arange(len(self.item))
        first: dict[str | int, int] = {}
        digests = (ratings[n].digest for n in example.tolist())
        return renumber(
            np.array([first.setdefault(d or n, n) for n, d in enumerate(digests)], dtype=np.int64)
        )

    def _number_raters(self, given: Ints) -> None:
        """Order raters by specialty, then by a checksum of their answers, which does not identify them."""
        ids, rater = np.unique(given, return_inverse=True)
        by_day = np.argsort(self.day * (self.items + 1) + self.item, kind="stable")
        latest = np.zeros(len(ids), dtype=np.int64)
        np.maximum.at(latest, rater[by_day], np.arange(len(by_day)))
        specialty = self.specialty[by_day[latest]]
        mixed = self.item
        by_turn = (
            np.bincount(row, (turn + 1) * (choice + 1), len(rater)).astype(np.int64)
            for row, turn, choice in self._turns.values()
        )
        for choice in (*self._choices.values(), *by_turn):
            mixed = (mixed * 48_271 + choice + 2) % 1_000_003
        order = np.lexsort((np.bincount(rater, mixed * mixed % 1_000_003) % 1009, specialty))
        self.rater = np.argsort(order)[rater]
        self.rater_ids: list[int] = ids[order].tolist()
        self.rater_specialties = [self.specialties[n] for n in specialty[order]]
        seen: Counter[str] = Counter()
        self.aliases = []
        for name in self.rater_specialties:
            title = name_of(name) or "Rater"
            seen[title] += 1
            self.aliases.append(f"{title} {seen[title]}")


def _column(ratings: Sequence[Rating], name: str) -> Ints:
    return np.fromiter(map(attrgetter(name), ratings), np.int64, len(ratings))


def _encode(values: Iterable[Any], codes: dict[Any, int]) -> Ints:
    return np.fromiter(map(codes.__getitem__, values), np.int64)


def _choices(ratings: Sequence[Rating], questions: Sequence[Question]) -> dict[str, Ints]:
    """Each rating's answer to each question, as the position of the option."""
    forms = list(map(attrgetter("answers"), ratings))
    # A loader may hand over one object for all the ratings with the same answers. Read each only once.
    _, first, form = np.unique(np.fromiter(map(id, forms), np.int64), return_index=True, return_inverse=True)
    distinct = [forms[n] for n in first.tolist()]
    choices = {}
    for question in questions:
        codes = {None: MISSING} | {value: n for n, value in enumerate(question.type.allowed)}
        try:
            choices[question.key] = _encode(map(methodcaller("get", question.key), distinct), codes)[form]
        except KeyError as error:
            raise ValueError(f"{error.args[0]!r} is not an answer to {question.key}.") from None
    return choices


def _turn_choices(ratings: Sequence[Rating], question: Question) -> tuple[Ints, Ints, Ints]:
    """For each answer on a turn: its rating, its turn, and the position of its option."""
    codes = {value: n for n, value in enumerate(question.type.allowed)}
    found = [
        (row, int(turn), codes[value])
        for row, rating in enumerate(ratings)
        for turn, value in rating.answers.get(question.key, {}).items()
    ]
    row, turn, choice = np.array(found, dtype=np.int64).reshape(-1, 3).T
    return row, turn, choice


def merge_parts(
    ratings: Sequence[Rating],
    merge: Callable[[Rating, Rating], Answers] = lambda earlier, later: {**earlier.answers, **later.answers},
) -> tuple[list[Rating], Ints, Ints]:
    """One rating for each rater and item, with the ids of those items and raters.

    A later row's answers correct or complete an earlier one's.
    """
    item, rater = _column(ratings, "item"), _column(ratings, "rater")
    order = np.lexsort((rater, item))
    repeats = np.flatnonzero((np.diff(item[order]) == 0) & (np.diff(rater[order]) == 0))
    merged, kept = list(ratings), np.ones(len(ratings), dtype=np.bool_)
    for earlier, later in zip(order[repeats].tolist(), order[repeats + 1].tolist(), strict=True):
        merged[later] = merged[earlier]._replace(answers=merge(merged[earlier], merged[later]))
        kept[earlier] = False
    return list(compress(merged, kept.tolist())), item[kept], rater[kept]
