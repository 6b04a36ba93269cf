"""A figure as each item's part in it. The same arrays give its estimate and the list of items behind it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints

Flags = NDArray[np.bool_]
NO_ANSWERS = "No item that this counts was answered."
NO_ITEMS = "The run has no item of this kind."
# A bootstrap over fewer items than this gives too narrow an interval.
FEW_ITEMS = 10


@dataclass(frozen=True)
class Measure:
    """Σ above / Σ below over items, times `scale`. An item with nothing below takes no part."""

    label: str
    above: Floats
    below: Floats
    # A key of `wording.STYLES`. "percent" also makes it a rate.
    style: str = "percent"
    lower_is_better: bool = False
    # The items that would take part if every call had been answered, where that is not all of them.
    scope: Flags | None = None
    scale: float = 1
    # Whether above and below count answers, so that "3 of 40" can be said of it.
    counts: bool = False
    undefined: str = ""
    # For a figure that is no ratio: a table with a row for each item, and a function of its totals.
    formula: tuple[Floats, Callable[[Floats], Floats]] | None = None
    # What above / below is for one item, where the label does not say.
    part: str = ""
    # The key of the question that it is about, where a protocol asks several.
    about: str = ""
    # Whether it is one rate less another on the same items.
    paired: bool = False

    @property
    def by_item(self) -> Floats:
        return estimates.ratio(self.above, self.below)

    @property
    def due(self) -> Flags:
        return np.ones(len(self.above), dtype=bool) if self.scope is None else self.scope

    def within(self, items: Flags, label: str) -> "Measure":
        """The same ratio over some of its items."""
        above, below = self.above * items, self.below * items
        return replace(self, label=label, above=above, below=below, scope=self.due & items)

    def bare(self) -> "Measure":
        """The plain ratio, which is what conditions and models are compared on."""
        return replace(self, scale=1, undefined="", formula=None)


def estimate_all(measures: Mapping[str, Measure], clusters: Ints) -> dict[str, Estimate]:
    """`clusters` has a number for each item, which identical items share."""
    tables = {
        name: measure.formula[0] if measure.formula else np.column_stack([measure.above, measure.below])
        for name, measure in measures.items()
    }
    totals = estimates.resample_patterns(tables, np.arange(len(clusters)), clusters)
    return {name: _estimate(measure, totals[name], clusters) for name, measure in measures.items()}


def cautioned(found: Estimate, items: int) -> Estimate:
    """A bootstrapped estimate, marked if it rests on few independent items."""
    if found["value"] is not None and items < FEW_ITEMS:
        found["unreliable"] = True
    return found


def _estimate(measure: Measure, totals: Floats, clusters: Ints) -> Estimate:
    counted = measure.below > 0
    if not measure.due.any():
        return estimates.undefined(measure.undefined or NO_ITEMS)
    if measure.undefined or not counted.any():
        return estimates.undefined(measure.undefined or NO_ANSWERS)
    items = estimates.count_independent(clusters[counted])
    if measure.formula:
        same = "Every answer and label is the same."
        return cautioned(estimates.from_resamples(measure.formula[1](totals), same), items)
    results = estimates.ratio(totals[:, 0], totals[:, 1]) * measure.scale
    if measure.paired and np.nanmin(results) == np.nanmax(results):
        # Resampling gives no width. Items unlike these are at most as common as Wilson's bound on none.
        unlike, value = estimates.wilson_bounds(0, items)[1], results[0]
        return estimates.estimate(value, value - unlike * (1 + value), value + unlike * (1 - value))
    if measure.style != "percent":
        return cautioned(estimates.from_resamples(results, NO_ANSWERS), items)
    if results[0] in (0, 1) or (measure.counts and measure.below.sum() == items):
        return estimates.wilson(results[0] * items, items)
    return cautioned(estimates.rate_from_resamples(results, items, NO_ANSWERS), items)
