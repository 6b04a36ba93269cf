"""Whether a new version is worse than an old one on the same items, and how large a change could hide."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from annotation.statistics.results import signs
from annotation.statistics.results.comparing import SIGNIFICANCE, holm
from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import DECIMALS, Floats, Ints, ratio

POWER = 0.8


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
        return signs.p_above(*self._worse_first, self.clusters, margin) if self.worse_by > margin else 1.0

    def detectable(self, margin: float, tests: int) -> float | None:
        """The worsening that would be found 4 times in 5, among this many tests. None if none could be.

        After Connor (1987), the d for which n (d - margin)² = (z_level + z_power)² (variance + span · d).
        The last term is the spread that the change itself brings, if it falls on as few items as it can.
        """
        sums, weights = signs.by_cluster(*self._worse_first, self.clusters)
        if 2.0 ** (1 - len(sums)) * tests >= SIGNIFICANCE or margin >= self.span:
            return None
        squares, total = float((weights**2).sum()), float(weights.sum())
        variance = float(((sums - weights * sums.sum() / total) ** 2).sum()) / squares
        z = NormalDist().inv_cdf(1 - SIGNIFICANCE / tests / 2) + NormalDist().inv_cdf(POWER)
        k, span = z * z * squares / total**2, self.span
        beyond = k * span / 2 + math.sqrt((k * span / 2) ** 2 + k * (variance + span * margin))
        return round(min(margin + beyond, span), DECIMALS)

    @property
    def _worse_first(self) -> tuple[Measure, Measure]:
        return (self.new, self.old) if self.lower_is_better else (self.old, self.new)


def corrected_p(changes: Sequence[Change], margin: float = 0) -> list[float]:
    return holm([change.p(margin) for change in changes])
