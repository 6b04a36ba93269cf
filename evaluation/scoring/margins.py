"""The interval of a corrected figure, and of the difference between two.

Two things are left to chance: which conversations of each cell were rated, and which items there are at all.
Each has a margin below and one above, and margins add in squares, as in Newcombe's interval for a difference.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.statistics.results.comparing import Difference
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints, Z

DOWN, UP = 0, 1
# No p is given below that of this many standard errors, about 1e-15.
MOST_Z = 8.0


class Cell(NamedTuple):
    """The conversations of one stratum that are in a group."""

    rows: Ints
    rated: int
    # The number of equally weighted ratings that would tell as much.
    worth: float
    # Of the cell's part in the figure, were it to rest on one rating: its variance, and how fast that grows
    # as the figure does (the third moment over the second).
    variance: float
    skew: float
    # One conversation's part of the figure's denominator, and the share of the cell that has such a part.
    one: float
    applies: float
    # How far the cell's own level could fall, and rise.
    room: tuple[float, float]

    def margin(self, side: int, z: float) -> float:
        """A score interval, d² = z² (variance + skew d), which leans as Wilson's does.

        It is at least what conversations unlike any that were rated could do. They may be as common as
        Wilson's bound on none, so a sample in which the judges happened to be right is not certain.
        """
        unrated = len(self.rows) - self.rated
        scale = z * z * unrated / len(self.rows) / self.worth
        lean = scale * (self.skew if side == UP else -self.skew) / 2
        unseen = self.one * unrated * z * z / (self.worth + z * z)
        least = self.room[side] * unseen / (1 + unseen * (1 - self.applies))
        return max(lean + math.sqrt(lean * lean + scale * self.variance), least)


class Spread(NamedTuple):
    """How the figure would vary with other items, had clinicians rated them all."""

    variance: float
    items: float
    # How far each item moves it.
    by_cluster: Floats


@dataclass(frozen=True)
class Corrected:
    value: float
    bounds: tuple[float, float]
    # The judges', from 0 to 1.
    weight: float
    # The rated conversations to which the figure applies.
    checked: int
    # Whether it rests on too few of them, or on none from a large part of its group.
    unreliable: bool
    cells: Sequence[Cell]
    spread: Spread
    # Why there is no figure.
    reason: str = ""

    @classmethod
    def undefined(cls, reason: str) -> "Corrected":
        return cls(0, (0, 0), 0, 0, True, (), Spread(0, 0, np.zeros(0)), reason)

    @property
    def estimate(self) -> Estimate:
        if self.reason:
            return estimates.undefined(self.reason)
        return _marked(estimates.estimate(self.value, *self.interval()), self.unreliable)

    def interval(self) -> tuple[float, float]:
        down, up = (math.hypot(self.for_sample(side, Z), self.for_items(side, Z)) for side in (DOWN, UP))
        return max(self.value - down, self.bounds[0]), min(self.value + up, self.bounds[1])

    def for_sample(self, side: int, z: float) -> float:
        return math.hypot(*(cell.margin(side, z) for cell in self.cells))

    def for_items(self, side: int, z: float) -> float:
        """Wilson's margin over as many items as would give a rate this variance, or his bound on none."""
        low, high = self.bounds
        if high == low:
            return 0.0
        rate, variance = (self.value - low) / (high - low), self.spread.variance / (high - low) ** 2
        items = max(rate * (1 - rate) / variance, self.spread.items) if variance > 1e-18 else math.inf
        end = estimates.wilson_bounds(rate, items * (Z / z) ** 2)[side]
        return (high - low) * max(abs(end - rate), abs(side - rate) * z * z / (self.spread.items + z * z))


def difference(of: Corrected, less: Corrected) -> Difference:
    """One model or group less another. They come from one `Sample`, and have no conversation in common.

    Items that both have are paired. p is the level at which the interval would just reach zero.
    """
    if reason := of.reason or less.reason:
        return Difference(estimates.undefined(reason), 1.0, 0)
    gap, reach = of.value - less.value, of.bounds[1] - of.bounds[0]
    both = math.sqrt(of.spread.variance * less.spread.variance)
    shared = float(of.spread.by_cluster @ less.spread.by_cluster)
    correlation = min(max(shared / both, -1), 1) if both > 1e-18 else 0.0
    items = max(of.spread.items, less.spread.items)

    def margin(side: int, z: float) -> float:
        first, second = of.for_items(side, z), less.for_items(1 - side, z)
        paired = math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))
        # Two that agree on every item may yet differ on others.
        least = min(reach * z * z / (items + z * z), math.hypot(first, second))
        return math.hypot(of.for_sample(side, z), less.for_sample(1 - side, z), max(paired, least))

    near, far = 0.0, MOST_Z
    for _ in range(24):
        z = (near + far) / 2
        near, far = (z, far) if margin(DOWN if gap > 0 else UP, z) < abs(gap) else (near, z)
    found = estimates.estimate(gap, max(gap - margin(DOWN, Z), -reach), min(gap + margin(UP, Z), reach))
    marked = _marked(found, of.unreliable or less.unreliable)
    return Difference(marked, math.erfc(near / math.sqrt(2)), of.checked + less.checked)


def _marked(found: Estimate, unreliable: bool) -> Estimate:
    return {**found, "unreliable": True} if unreliable else found
