"""Whether one specialty rates the same items higher than another."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from annotation.statistics.agreement import NO_SHARED_ITEM, ONE_ITEM, marked
from annotation.statistics.disclosure import SMALLEST_GROUP
from annotation.statistics.inputs import FAMILY_PHYSICIAN, PSYCHIATRIST
from annotation.statistics.votes import Mask, Votes
from clinquorum.core import estimates
from clinquorum.core.estimates import Floats, Ints, ratio, undefined
from clinquorum.core.reporting.sections import Section


def specialty_offset(parts: dict[str, Votes], aliases: Sequence[str]) -> Section | None:
    """The mean, over items that both rated, of one specialty's mean answer less the other's.

    It compares psychiatrists with family physicians, or failing them the two largest specialties.

    Items and each specialty's raters are resampled independently, and their effects are added. Resampling
    n raters understates their spread, badly so for a small panel, so each rater effect is widened by
    sqrt(n / (n - 1)) t / z, where t has n₁ + n₂ - 2 degrees of freedom.
    """
    preferred = [PSYCHIATRIST, FAMILY_PHYSICIAN]
    names = preferred if all(name in parts for name in preferred) else list(parts)[:2]
    if len(names) < 2 or not parts[names[0]].scale.ordered:
        return None
    first, second = parts[names[0]], parts[names[1]]
    shared = (first.per_item > 0) & (second.per_item > 0)
    section: Section = {"first": names[0], "second": names[1], "items": int(shared.sum())}
    independent = estimates.count_independent(first.clusters[shared])
    if independent < 2:
        reason = ONE_ITEM if independent else NO_SHARED_ITEM
        return section | {"offset": undefined(reason), "individuals_only": False, "raters": []}

    unit = np.zeros(len(shared), dtype=np.int64)
    unit[shared] = estimates.resampling_units(first.clusters[shared])
    sides = _Side(first, second, shared, unit), _Side(second, first, shared, unit)
    sizes = [len(side.raters) for side in sides]
    results = sides[0].mean()
    for side, sign, size, drawn in zip(sides, (1, -1), sizes, _rater_draws(*sizes), strict=True):
        if size > 1:
            widen = _t(sum(sizes) - 2) / estimates.Z
            effect = side.rater_effect(drawn, widen)
            results += sign * math.sqrt(size / (size - 1)) * effect
    span = np.ptp(first.scale.scores)
    return section | {
        "offset": marked(mean_difference(results.clip(-span, span), independent, span), independent),
        "individuals_only": min(sizes) < SMALLEST_GROUP,
        "raters": [
            {"rater": aliases[rater], "specialty": name} | own
            for name, side in zip(names, sides, strict=True)
            for rater, own in zip(side.raters, side.each_rater(span), strict=True)
        ],
    }


def mean_difference(results: Floats, items: int, span: float) -> estimates.Estimate:
    """A mean difference between answers. If no item departs from it, the next one still might.

    The interval then allows a step of one on as large a share of items as Wilson's interval does.
    """
    if items < 2:
        return undefined(ONE_ITEM if items else NO_SHARED_ITEM)
    found = estimates.from_resamples(results, NO_SHARED_ITEM)
    if found["value"] is None or found["low"] != found["high"]:
        return found
    value, unseen = found["value"], estimates.wilson_bounds(0, items)[1]
    return estimates.estimate(value, max(value - unseen, -span), min(value + unseen, span))


@lru_cache(maxsize=1)
def _rater_draws(*sizes: int) -> list[Floats]:
    """Most questions have the same raters as the one before."""
    rng = np.random.default_rng([estimates.SEED, 2])
    return [estimates.draw_counts(size, rng) for size in sizes]


def _t(degrees_of_freedom: int) -> float:
    # SciPy takes a third of a second to import, and only a comparison of specialties needs it.
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


class _Side:
    """One specialty's answers, each less the other specialty's mean on the same item."""

    def __init__(self, own: Votes, other: Votes, shared: Mask, unit: Ints) -> None:
        own = own if shared[own.item].all() else own.where(shared[own.item])
        others_mean = ratio(other.counts @ other.scale.scores, other.per_item.astype(np.float64))
        difference = own.scores - others_mean[own.item]
        # A specialty's raters share each item's weight, so that every item counts the same.
        weight = 1 / own.per_item[own.item]
        self.raters, column = own.raters, estimates.renumber(own.rater)
        self.items = np.bincount(column)
        self.differences, self.weights = estimates.resample_entries(
            unit, own.item, column, len(self.raters), difference * weight, weight
        )

    def mean(self) -> Floats:
        return ratio(self.differences.sum(axis=1), self.weights.sum(axis=1))

    def rater_effect(self, drawn: Floats, widen: float) -> Floats:
        """How far each draw of raters moves the mean, beyond what resampling items already allows for.

        Raters' means also differ by chance, the more so the fewer items each has. Counted both here and
        with the items, that makes an interval up to twice too wide. So it is taken out of the effect's
        variance, once that is widened. It is the sum, over raters, of the variance across resampled items
        of the rater's weighted departure from the mean.
        """
        mean = self.mean()
        effect = widen * (drawn @ self.differences[0] / (drawn @ self.weights[0]) - mean[0])
        departures = (self.differences - self.weights * mean[:, None]) / self.weights.sum(axis=1)[:, None]
        chance, variance = departures[1:].var(axis=0).sum(), effect[1:].var()
        return np.asarray(effect * (math.sqrt(1 - chance / variance) if variance > chance + 1e-18 else 0))

    def each_rater(self, span: float) -> Iterator[Section]:
        for items, results in zip(self.items.tolist(), ratio(self.differences, self.weights).T, strict=True):
            yield {"items": items, "offset": marked(mean_difference(results, items, span), items)}
