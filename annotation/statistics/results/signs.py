"""Fisher's (1935) sign-flip test: if two sides are equal, each cluster's difference could have either sign.

A paired bootstrap gives the intervals, but not the test. On a dozen items its smallest p-values are too
small, and those are the ones that Holm's correction over many comparisons relies on.
"""

from statistics import NormalDist

import numpy as np

from annotation.statistics.results.measures import Measure
from clinquorum.core.estimates import DECIMALS, Floats, Ints, renumber

# With more differences than this, their sum is near enough to normal.
MOST_EXACT = 300
# Differences are rounded to whole numbers of this mean size. The test stays exact, as signs play no part.
GRAIN = 120


def by_cluster(of: Measure, less: Measure, clusters: Ints) -> tuple[Floats, Floats]:
    """Weighted differences, and their weights: the harmonic mean of an item's answers on each side."""
    if not (shared := (of.below > 0) & (less.below > 0)).any():
        return np.zeros(0), np.zeros(0)
    gaps = np.round(of.by_item - less.by_item, DECIMALS)[shared]
    weights = 2 / (1 / of.below[shared] + 1 / less.below[shared])
    units = renumber(clusters[shared])
    sums, totals = (np.bincount(units, each) for each in (weights * gaps, weights))
    return sums.astype(np.float64), totals.astype(np.float64)


def p_above(of: Measure, less: Measure, clusters: Ints, margin: float = 0) -> float:
    """For `of` being higher by more than the margin. It is twice the one tail, to match 95% intervals."""
    sums, weights = by_cluster(of, less, clusters)
    return min(1.0, 2 * chance_of_sum(np.round(sums - margin * weights, DECIMALS)))


def chance_of_sum(differences: Floats) -> float:
    """Of a sum at least as high as theirs, if each had its sign from the toss of a coin."""
    differences = differences[differences != 0]
    if not len(differences):
        return 1.0
    if len(differences) > MOST_EXACT:
        # Half of the smallest step is the correction for continuity.
        total = differences.sum() - np.abs(differences).min()
        return NormalDist().cdf(-float(total / np.sqrt((differences**2).sum())))
    sizes = np.rint(np.abs(differences) / np.abs(differences).mean() * GRAIN).astype(np.int64)
    sizes //= np.gcd.reduce(sizes)
    # The sum is as high wherever the negative ones come to no more than they do here.
    chances = np.zeros(sizes[differences < 0].sum() + 1)
    chances[0] = 1
    for size in sizes.tolist():
        if size < len(chances):
            chances[size:] += chances[: len(chances) - size].copy()
        chances /= 2
    return float(chances.sum())
