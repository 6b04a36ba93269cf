"""Groups compared two at a time, on every metric at once.

The p-values come from tests and not from resamples, whose smallest p, about 0.001, could never survive
Holm's correction among more than 50 pairs.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypedDict

import numpy as np

from annotation.statistics.results.comparing import SIGNIFICANCE, holm
from annotation.statistics.results.groups import Group
from annotation.statistics.results.measures import Measure, cautioned
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints


class Comparison(TypedDict):
    """`first` less `second`. `cases` is how many they were paired on, or 0."""

    first: str
    second: str
    difference: Estimate
    paired: bool
    cases: int
    p: float
    p_holm: float
    significant: bool


@dataclass(frozen=True)
class _Sums:
    """One group's parts, with a row for each cluster or case and a column for each metric."""

    units: Ints
    above: Floats
    below: Floats

    @classmethod
    def of(cls, measures: Sequence[Measure], members: Ints, units: Ints) -> "_Sums":
        found, row = np.unique(units[members], return_inverse=True)
        above = np.column_stack([np.bincount(row, measure.above[members]) for measure in measures])
        below = np.column_stack([np.bincount(row, measure.below[members]) for measure in measures])
        return cls(found, above.astype(np.float64), below.astype(np.float64))

    def only(self, units: Ints) -> "_Sums":
        rows = np.searchsorted(self.units, units)
        return _Sums(units, self.above[rows], self.below[rows])

    @property
    def value(self) -> Floats:
        return estimates.ratio(self.above.sum(axis=0), self.below.sum(axis=0))

    @property
    def size(self) -> Floats:
        return np.asarray((self.below > 0).sum(axis=0), dtype=np.float64)

    @property
    def plain(self) -> Floats:
        """Whether each row is one yes or no, or nothing."""
        whole = (self.below == 0) | ((self.below == 1) & ((self.above == 0) | (self.above == 1)))
        return np.asarray(whole.all(axis=0))

    @property
    def residuals(self) -> Floats:
        """A ratio's linearisation: (above - value * below) / Σ below."""
        return estimates.ratio(self.above - self.value * self.below, self.below.sum(axis=0))


def compare(
    measures: Mapping[str, Measure],
    groups: Sequence[Group],
    figures: Mapping[str, Mapping[str, Estimate]],
    clusters: Ints,
    cases: Ints,
) -> dict[str, list[Comparison]]:
    """By metric, with Holm's correction over its pairs. `figures` has each group's own estimates.

    Two groups are paired, on the cases in both, if those are at least half of the smaller group's. Groups
    that share an item, as a list of tags makes them, are not: it would be held against itself.
    """
    found: dict[str, list[Comparison]] = {name: [] for name in measures}
    listed = list(measures.values())
    if not listed:
        return found
    by_cluster = {group.name: _Sums.of(listed, group.members, clusters) for group in groups}
    by_case = (
        by_cluster if cases is clusters else {g.name: _Sums.of(listed, g.members, cases) for g in groups}
    )
    for one, other in combinations(groups, 2):
        first, second = by_case[one.name], by_case[other.name]
        shared = np.intersect1d(first.units, second.units, assume_unique=True)
        paired = 2 * len(shared) >= max(4, min(len(first.units), len(second.units)))
        if paired := paired and not np.isin(one.members, other.members).any():
            first, second = first.only(shared), second.only(shared)
            gaps, p_values = _resampled_gaps(first, second), _paired_p(first, second)
        else:
            first, second = by_cluster[one.name], by_cluster[other.name]
            p_values = _unpaired_p(first, second)
        for column, (name, size) in enumerate(
            zip(measures, np.minimum(first.size, second.size), strict=True)
        ):
            if not size:
                continue
            difference = apart(figures[one.name][name], figures[other.name][name])
            if paired:
                difference = _paired_interval(gaps[:, column], measures[name].style, int(size))
            found[name].append(
                Comparison(
                    first=one.name,
                    second=other.name,
                    difference=cautioned(difference, int(size)),
                    paired=paired,
                    cases=len(shared) if paired else 0,
                    p=float(f"{p_values[column]:.6g}"),
                    p_holm=1.0,
                    significant=False,
                )
            )
    for rows in found.values():
        for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
            row["p_holm"], row["significant"] = adjusted, adjusted < SIGNIFICANCE
    return found


def apart(first: Estimate, second: Estimate) -> Estimate:
    """The difference of two independent figures, from their own intervals (Newcombe 1998, method 10)."""
    a, a_low, a_high = first["value"], first["low"], first["high"]
    b, b_low, b_high = second["value"], second["low"], second["high"]
    if a is None or a_low is None or a_high is None or b is None or b_low is None or b_high is None:
        return estimates.undefined("One of the groups has no figure.")
    gap = a - b
    return estimates.estimate(
        gap, gap - math.hypot(a - a_low, b_high - b), gap + math.hypot(a_high - a, b - b_low)
    )


def _resampled_gaps(first: _Sums, second: _Sums) -> Floats:
    rows = np.arange(len(first.units))
    tables = {"a": first.above, "b": first.below, "c": second.above, "d": second.below}
    a, b, c, d = estimates.resample_patterns(tables, rows, rows, most_patterns=0).values()
    return estimates.ratio(a, b) - estimates.ratio(c, d)


def _paired_interval(gaps: Floats, style: str, size: int) -> Estimate:
    found = estimates.from_resamples(gaps, "One of the groups has no figure.")
    if style == "percent" and (gap := found["value"]) is not None and found["low"] == found["high"]:
        # Resampling gives no width. Cases unlike these are at most as common as Wilson's bound on none.
        unlike = estimates.wilson_bounds(0, size)[1]
        return estimates.estimate(gap, gap - unlike * (1 + gap), gap + unlike * (1 - gap))
    return found


def _paired_p(first: _Sums, second: _Sums) -> Floats:
    """McNemar's exact test for one yes or no a case. Else the paired t test, but no less than 2^(1 - k):
    the chance that a coin sends k differences all one way."""
    from scipy import stats

    gaps = estimates.ratio(first.above, first.below) - estimates.ratio(second.above, second.below)
    either = (first.below > 0) | (second.below > 0)
    size, differing = either.sum(axis=0), (either & ~(np.abs(gaps) < 1e-9)).sum(axis=0)
    variance = ((first.residuals - second.residuals) ** 2).sum(axis=0) * estimates.ratio(size, size - 1.0)
    p = np.maximum(_t_test(first.value - second.value, variance, size - 1.0), 2.0 ** (1.0 - differing))
    fewer = np.minimum((gaps > 0).sum(axis=0), (gaps < 0).sum(axis=0))
    plain = first.plain * second.plain * (first.below == second.below).all(axis=0)
    p = np.where(plain, 2 * stats.binom.cdf(fewer, differing, 0.5), p)
    return np.where(np.minimum(first.size, second.size) > 1, np.minimum(p, 1), 1)


def _unpaired_p(first: _Sums, second: _Sums) -> Floats:
    """Fisher's exact test, as twice the smaller tail, for one yes or no a conversation. Else the larger of
    Welch's p and Student's, since a small group that happens not to vary fools the first and unequal spreads
    the second, and no less than the chance of dealing the clusters into exactly these two groups."""
    from scipy import special, stats

    m, n, gap = first.size, second.size, first.value - second.value
    one, other = ((s.residuals**2).sum(axis=0) * estimates.ratio(s.size, s.size - 1) for s in (first, second))
    share = np.nan_to_num(one / np.maximum(one + other, 1e-60))
    freedom = 1 / (share**2 / np.maximum(m - 1, 1) + (1 - share) ** 2 / np.maximum(n - 1, 1))
    pooled = estimates.ratio((one * m * (m - 1) + other * n * (n - 1)) * (m + n), (m + n - 2) * m * n)
    p = np.maximum(_t_test(gap, one + other, freedom), _t_test(gap, pooled, m + n - 2))
    p = np.maximum(p, 2 / special.comb(m + n, m))
    if (plain := (first.plain * second.plain * m * n) > 0).any():
        drawn, size, hits = m[plain], (m + n)[plain], first.above.sum(axis=0)[plain]
        all_hits = hits + second.above.sum(axis=0)[plain]
        as_many = stats.hypergeom.sf(hits - 1, size, all_hits, drawn)
        as_few = stats.hypergeom.sf(drawn - hits - 1, size, size - all_hits, drawn)
        p[plain] = 2 * np.minimum(as_many, as_few)
    return np.asarray(np.minimum(p, 1))


def _t_test(gap: Floats, variance: Floats, freedom: Floats) -> Floats:
    """Two-sided. It is 1 where there is no gap, or nothing to tell the variance from."""
    from scipy import special

    t = np.round(np.abs(gap), estimates.DECIMALS) / np.sqrt(np.maximum(variance, 1e-60))
    return np.asarray(np.nan_to_num(2 * special.stdtr(freedom, -t), nan=1))
