"""Differences between models, or between conditions, on the same items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotation.statistics.results import signs
from annotation.statistics.results.measures import Flags, Measure, cautioned, estimate_all
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints

SIGNIFICANCE = 0.05
NOTHING_SHARED = "No item was answered in both."
EMPTY_CONDITION = "No item that this counts was answered in one of its conditions."
# One condition's figure. Bare values have one for each item, or NaN if unanswered, and all weigh the same.
Figure = Measure | Floats


@dataclass(frozen=True)
class Difference:
    estimate: Estimate
    p: float
    items: int


def mean_over(rows: Sequence[Floats]) -> Floats:
    """Each item's mean over the rows that have it. NaN stands for an item that a row lacks."""
    table = np.array(rows, dtype=np.float64)
    return estimates.ratio(np.nansum(table, axis=0), np.isfinite(table).sum(axis=0).astype(np.float64))


def as_measure(figure: Figure, style: str) -> Measure:
    if isinstance(figure, Measure):
        return figure
    known = np.isfinite(figure)
    counts = bool(np.isin(figure[known], (0, 1)).all())
    return Measure("", np.nan_to_num(figure), known.astype(np.float64), style, counts=counts)


def pooled(conditions: Sequence[Measure], *, by_answer: bool = False) -> Measure:
    """The mean of the conditions' figures, as one measure. Of one condition it is that condition's own.

    Each condition's parts are divided by its own Σ below, so that one with few answers weighs no less.
    With `by_answer` they are not, and every answer weighs the same.
    """
    if len(conditions) == 1:
        return conditions[0]
    totals = np.array([each.below.sum() for each in conditions])
    weights = np.ones(len(totals)) if by_answer else np.nan_to_num(estimates.ratio(totals.max(), totals))
    above = np.mean([each.above * weight for each, weight in zip(conditions, weights, strict=True)], axis=0)
    below = np.mean([each.below * weight for each, weight in zip(conditions, weights, strict=True)], axis=0)
    return replace(
        conditions[0],
        above=above,
        below=below,
        scope=np.any([each.due for each in conditions], axis=0),
        counts=all(each.counts for each in conditions) and bool(np.isin([above, below], (0, 1)).all()),
        undefined=EMPTY_CONDITION if totals.any() and not weights.all() else "",
        formula=None,
    )


def mean_of(values: Figure, clusters: Ints, style: str) -> Estimate:
    return estimate_all({"mean": as_measure(values, style)}, clusters)["mean"]


def paired(first: Floats, second: Floats, clusters: Ints, style: str = "decimal") -> Difference:
    return contrast([first], [second], clusters, style)


def contrast(of: Sequence[Figure], less: Sequence[Figure], clusters: Ints, style: str) -> Difference:
    """One mean of conditions less another, over the items that both have.

    The interval is from a paired bootstrap, and p from the sign-flip test.
    """
    sides = [[as_measure(figure, style) for figure in side] for side in (of, less)]
    shared = np.all([np.any([each.below > 0 for each in side], axis=0) for side in sides], axis=0)
    if not shared.any():
        return Difference(estimates.undefined(NOTHING_SHARED), 1.0, 0)
    first, second = (pooled([_only(each, shared) for each in side]) for side in sides)
    if reason := first.undefined or second.undefined:
        return Difference(estimates.undefined(reason), 1.0, 0)
    gaps = np.round(first.by_item - second.by_item, estimates.DECIMALS)
    means = np.round(_resampled_gap(first, second, clusters[shared]), estimates.DECIMALS)
    differing = estimates.count_independent(clusters[shared][gaps != 0])
    if not (differing or means[0]) and style == "percent":
        # Resampling would give no width at all. Two rates differ by at most the share of items that differ.
        most = estimates.wilson_bounds(0, estimates.count_independent(clusters[shared]))[1]
        return Difference(estimates.estimate(0, -most, most), 1.0, int(shared.sum()))
    # The interval is as coarse as the differences are few, however many items agree.
    found = cautioned(estimates.from_resamples(means, NOTHING_SHARED), differing)
    higher, lower = (first, second) if means[0] > 0 else (second, first)
    p = signs.p_above(higher, lower, clusters[shared]) if means[0] else 1.0
    return Difference(found, p, int(shared.sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm (1979): the i-th smallest of m is multiplied by m - i + 1, and none is less than one before it."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def _only(measure: Measure, items: Flags) -> Measure:
    return Measure("", measure.above[items], measure.below[items])


def _resampled_gap(first: Measure, second: Measure, clusters: Ints) -> Floats:
    table = np.column_stack([first.above, first.below, second.above, second.below])
    totals = estimates.resample_patterns({"parts": table}, np.arange(len(table)), clusters)["parts"]
    return estimates.ratio(totals[:, 0], totals[:, 1]) - estimates.ratio(totals[:, 2], totals[:, 3])
