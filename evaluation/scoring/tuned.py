"""Judges' figures corrected by a sample of clinicians' ratings, with the judges' weight tuned on that sample.

This is power-tuned prediction-powered inference (PPI++; Angelopoulos, Duchi and Zrnic, 2023), for ratios:

    clinicians' figure on the sample + weight (judges' figure on all - judges' figure on the sample)

The weight is the slope of the clinicians' answers on the judges', kept between 0 and 1. Every array has an
entry for each conversation that judges rated. `margins` turns what is found here into intervals.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from annotation.statistics.results.measures import FEW_ITEMS, Flags
from clinquorum.core import estimates
from clinquorum.core.estimates import Floats, Ints
from evaluation.scoring.margins import Cell, Corrected, Spread

UNRATED = "Clinicians rated none of these conversations."
NOT_APPLYING = "Clinicians found that this applies to none of the conversations that they rated here."
# Between judges and clinicians, for planning a sample before anyone has rated.
ASSUMED_CORRELATION = 0.7
# A spread cannot be told from fewer ratings than this.
LEAST_IN_CELL = 2
# A figure is marked if more of its group than this is in strata of which no conversation in it was rated.
MOST_UNSEEN = 0.2


@dataclass(frozen=True)
class Sample:
    # How many conversations each rated one stands for, and 0 for the rest.
    weights: Floats
    # Numbers from 0, shared by conversations that were drawn alike. Any grouping that ignores the clinicians'
    # answers is sound, so it may be worked out again after the judges change.
    strata: Ints
    # Numbers from 0, shared by the repeats of one item, and by different models' replies to it.
    clusters: Ints


@dataclass(frozen=True)
class Parts:
    """One figure, Σ above / Σ below. What `rated` has for a conversation without a weight is ignored."""

    # Each is (above, below).
    judged: tuple[Floats, Floats]
    rated: tuple[Floats, Floats]
    # The least and the most that the figure can be: (0, 1) for a rate.
    bounds: tuple[float, float]


class _Ratio(NamedTuple):
    value: float
    below: float
    # How far each conversation moves the value, for each one that it stands for.
    pull: Floats


def correct(sample: Sample, parts: Parts, within: Flags | None = None) -> Corrected:
    """`within` picks a model or a group. The weight is tuned on the whole of the strata that it touches."""
    return _together(sample, [parts], within)[0]


def correct_shares(sample: Sample, options: Sequence[Parts], within: Flags | None = None) -> list[Corrected]:
    """Shares that add up to 1, and still do: they have one weight, and make room for any raised to 0."""
    found = _together(sample, options, within)
    total = sum(each.value for each in found)
    return [replace(each, value=each.value / total) for each in found] if total else found


def expected_width(
    sample: Sample,
    parts: Parts,
    planned: Floats,
    within: Flags | None = None,
    correlation: float = ASSUMED_CORRELATION,
) -> float | None:
    """From end to end of the interval, had the conversations with `planned` weights been rated.

    Ratings in hand give the spread of the judges' errors. With too few to trust, clinicians are assumed to
    vary as the judges did, and to have `correlation` with them. None if nothing would be rated.
    """
    found = correct(sample, parts, within)
    if found.unreliable:
        # Judges stand in for clinicians on every conversation. Given no weight, their spread is all error.
        every = Sample(np.ones(len(planned)), np.zeros_like(sample.strata), sample.clusters)
        (found,) = _together(every, [replace(parts, rated=parts.judged)], within, weight=0)
        if found.reason or not planned[(cell := found.cells[0]).rows].any():
            return None
        found = replace(found, cells=[cell._replace(variance=cell.variance * (1 - correlation**2), skew=0)])
    cells = []
    for cell in found.cells:
        weights = planned[cell.rows][planned[cell.rows] > 0]
        cells.append(cell._replace(rated=len(weights), worth=_worth(weights)) if len(weights) else cell)
    low, high = replace(found, cells=cells).interval()
    return high - low


def _together(
    sample: Sample,
    figures: Sequence[Parts],
    within: Flags | None,
    weight: float | None = None,
) -> list[Corrected]:
    rows = np.arange(len(sample.weights)) if within is None else np.flatnonzero(within)
    if not sample.weights[rows].any():
        return [Corrected.undefined(UNRATED) for _ in figures]
    if weight is None:
        near = np.isin(sample.strata, np.unique(sample.strata[rows]))
        weight = _tune(sample.weights, figures, np.flatnonzero(near & (sample.weights > 0)))
    cells = [rows[sample.strata[rows] == stratum] for stratum in np.unique(sample.strata[rows])]
    unseen = sum(len(cell) for cell in cells if not sample.weights[cell].any()) > MOST_UNSEEN * len(rows)
    if any(np.count_nonzero(sample.weights[c]) < min(LEAST_IN_CELL, len(c)) for c in cells):
        cells = [rows]
    # The rated stand for exactly their own cell, whoever was lost to a tie or an erasure.
    weights = np.zeros(len(sample.weights))
    for cell in cells:
        weights[cell] = sample.weights[cell] * len(cell) / sample.weights[cell].sum()
    found = [_correct(parts, weights, cells, sample.clusters, weight) for parts in figures]
    return [replace(each, unreliable=True) for each in found] if unseen else found


def _ratio(parts: tuple[Floats, Floats], rows: Ints, weights: Floats) -> _Ratio:
    above, below = (each[rows] for each in parts)
    if not (total := float(weights @ below)):
        return _Ratio(0.0, 0.0, np.zeros(len(rows)))
    value = float(weights @ above) / total
    return _Ratio(value, total, (above - value * below) / total)


def _tune(weights: Floats, figures: Sequence[Parts], rated: Ints) -> float:
    shared = spread = 0.0
    for parts in figures:
        theirs, judges = (_ratio(each, rated, weights[rated]) for each in (parts.rated, parts.judged))
        # Rounding leaves judges who always said the same a spread, by which nothing should be divided.
        if np.abs(judges.pull).max() * judges.below > 1e-9:
            shared += float(weights[rated] @ (theirs.pull * judges.pull))
            spread += float(weights[rated] @ judges.pull**2)
    return min(max(shared / spread, 0.0), 1.0) if spread else 0.0


def _worth(weights: Floats) -> float:
    """Kish's effective size: (Σ w)² / Σ w²."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def _correct(
    parts: Parts, weights: Floats, cells: Sequence[Ints], clusters: Ints, weight: float
) -> Corrected:
    rows, rated = np.concatenate(cells), np.flatnonzero(weights)
    theirs, judges = (_ratio(each, rated, weights[rated]) for each in (parts.rated, parts.judged))
    if not theirs.below:
        return Corrected.undefined(NOT_APPLYING)
    everyone = _ratio(parts.judged, rows, np.ones(len(rows)))
    weight = weight if judges.below else 0.0
    (low, high), shift = parts.bounds, weight * (everyone.value - judges.value)
    applying = rated[parts.rated[1][rated] > 0]
    # The part of the whole that one conversation has, where the figure applies to it.
    one = 1 / float(weights[applying].sum())
    errors, pulls, found = np.zeros(len(weights)), np.zeros(len(weights)), []
    errors[rated] = theirs.pull - weight * judges.pull
    pulls[rows] = weight * everyone.pull
    for cell in cells:
        seen = cell[weights[cell] > 0]
        shares = weights[seen] / len(cell)
        mean = float(shares @ errors[seen])
        apart = errors[seen] - mean
        pulls[cell] += mean
        pulls[seen] += weights[seen] * apart
        worth, sizes = _worth(shares), shares * apart * len(cell)
        square, own = float(sizes @ sizes), _ratio(parts.rated, seen, shares)
        level = min(max((own if own.below else theirs).value + shift, low), high)
        found.append(
            Cell(
                rows=cell,
                rated=len(seen),
                worth=worth,
                variance=square * worth * len(seen) / max(len(seen) - 1, 1),
                skew=float((sizes**3).sum()) / square * worth if square > 1e-24 else 0.0,
                one=one,
                applies=float(shares @ (parts.rated[1][seen] > 0)),
                room=(level - low, high - level),
            )
        )
    by_cluster = np.bincount(clusters, pulls).astype(np.float64)
    alone = float(weights[rated] @ theirs.pull**2)
    # What repeats of one item have in common. It is estimated with noise, and never narrows the interval.
    common = max(float(by_cluster @ by_cluster - pulls @ pulls), 0)
    items = min(estimates.count_independent(clusters[rows]), 1 / one)
    return Corrected(
        value=min(max(theirs.value + shift, low), high),
        bounds=parts.bounds,
        weight=weight,
        checked=len(applying),
        unreliable=estimates.count_independent(clusters[applying]) < FEW_ITEMS,
        cells=found,
        spread=Spread(alone + common, items, by_cluster),
    )
