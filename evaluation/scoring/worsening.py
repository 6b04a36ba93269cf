"""Whether a new version is worse than an old one on the same items, and how large a change could hide.

The paired bootstrap of `comparing` gives the intervals, but not the test. On a dozen items its smallest
p-values are too small, and those are the ones that Holm's correction over many figures relies on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from annotation.statistics.results.comparing import SIGNIFICANCE, holm
from clinquorum.core.estimates import DECIMALS, Floats, Ints, ratio, renumber
from evaluation.scoring.measures import Flags, Measure

POWER = 0.8
# With more differences than this, their sum is near enough to normal.
MOST_EXACT = 300
# Differences are rounded to whole numbers of this mean size. The test stays exact, as signs play no part.
GRAIN = 120


@dataclass(frozen=True)
class Change:
    """One figure in two versions. `clusters` has a number for each item, shared by those that go together."""

    old: Measure
    new: Measure
    clusters: Ints
    lower_is_better: bool

    @property
    def shared(self) -> Flags:
        return (self.old.below > 0) & (self.new.below > 0)

    @property
    def by_item(self) -> Floats:
        """How much worse each item is, or NaN unless both versions have it."""
        gaps = np.round(self.new.by_item - self.old.by_item, DECIMALS)
        return gaps if self.lower_is_better else -gaps

    @property
    def ends(self) -> tuple[float, float]:
        """The old figure and the new, over the shared items."""
        shared = self.shared
        old, new = (float(ratio(m.above[shared].sum(), m.below[shared].sum())) for m in (self.old, self.new))
        return old, new

    @property
    def worse_by(self) -> float:
        old, new = self.ends
        return round(new - old if self.lower_is_better else old - new, DECIMALS)

    @property
    def span(self) -> float:
        """How far one item can move: as far as any two lie apart, and at least from no to yes."""
        values = np.concatenate([self.old.by_item[self.shared], self.new.by_item[self.shared]])
        return max(float(np.ptp(values)), 1.0) if len(values) else 1.0

    def p(self, margin: float = 0) -> float:
        """Fisher's (1935) test: if the versions are equal, each cluster's difference could have either sign.

        It is twice the chance of a sum as bad as this one, to match the reports' 95% intervals.
        """
        if not self.worse_by > margin:
            return 1.0
        sums, weights = self._by_cluster()
        return min(1.0, 2 * chance_of_sum(np.round(sums - margin * weights, DECIMALS)))

    def detectable(self, margin: float, tests: int) -> float | None:
        """The worsening that would be found 4 times in 5, among this many tests. None if none could be.

        After Connor (1987), the d for which n (d - margin)² = (z_level + z_power)² (variance + span · d).
        The last term is the spread that the change itself brings, if it falls on as few items as it can.
        """
        sums, weights = self._by_cluster()
        if 2.0 ** (1 - len(sums)) * tests >= SIGNIFICANCE or margin >= self.span:
            return None
        squares, total = float((weights**2).sum()), float(weights.sum())
        variance = float(((sums - weights * sums.sum() / total) ** 2).sum()) / squares
        z = NormalDist().inv_cdf(1 - SIGNIFICANCE / tests / 2) + NormalDist().inv_cdf(POWER)
        k, span = z * z * squares / total**2, self.span
        beyond = k * span / 2 + math.sqrt((k * span / 2) ** 2 + k * (variance + span * margin))
        return round(min(margin + beyond, span), DECIMALS)

    def _by_cluster(self) -> tuple[Floats, Floats]:
        """Weighted differences, and their weights: the harmonic mean of an item's answers in each version."""
        if not (shared := self.shared).any():
            return np.zeros(0), np.zeros(0)
        weights = 2 / (1 / self.old.below[shared] + 1 / self.new.below[shared])
        units = renumber(self.clusters[shared])
        sums, totals = (np.bincount(units, each) for each in (weights * self.by_item[shared], weights))
        return sums.astype(np.float64), totals.astype(np.float64)


def corrected_p(changes: Sequence[Change], margin: float = 0) -> list[float]:
    return holm([change.p(margin) for change in changes])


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
