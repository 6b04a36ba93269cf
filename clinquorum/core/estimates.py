"""A number with its 95% interval, or the reason why there is none.

Every bootstrapped figure is written as a function of totals over items. `resample_patterns` and
`resample_entries` give those totals once for the data and once for each resample, so that a formula is
written once and evaluated on all of them together. `from_resamples` turns the results into an estimate.
"""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

SEED = 20_110_196
RESAMPLES = 2000
# Beyond this many independent items, they are dealt at random into this many blocks, and the blocks are
# resampled. Random blocks of independent items are independent, so this estimates the same variance.
MOST_UNITS = 1000
# Up to this many distinct patterns, drawing how often each one recurs takes at most a tenth of a second,
# and needs no blocks.
MOST_PATTERNS = 300
# Up to this many columns, a table with every cell is quicker to resample than a sparse one.
MOST_COLUMNS_DENSE = 32
Z = 1.959963984540054
# Sums differ in their last bits from one processor to another.
DECIMALS = 10


class Estimate(TypedDict):
    value: float | None
    low: float | None
    high: float | None
    reason: NotRequired[str]
    unreliable: NotRequired[bool]


def undefined(reason: str) -> Estimate:
    return {"value": None, "low": None, "high": None, "reason": reason}


def estimate(value: float, low: float, high: float) -> Estimate:
    """An estimate in plain floats, whose interval holds its value."""
    # Adding zero turns -0.0 into 0.0.
    value, low, high = (round(float(x), DECIMALS) + 0.0 for x in (value, min(low, value), max(high, value)))
    return {"value": value, "low": low, "high": high}


def wilson_bounds(rate: float, items: float) -> tuple[float, float]:
    """Wilson (1927): (p + z²/2n ± z sqrt(p(1 - p)/n + z²/4n²)) / (1 + z²/n)."""
    spread = Z * Z / items
    centre = rate + spread / 2
    half = math.sqrt(max(rate * (1 - rate), 0) * spread + spread * spread / 4)
    return max((centre - half) / (1 + spread), 0.0), min((centre + half) / (1 + spread), 1.0)


def wilson(hits: float, items: int, reason: str = "There are no items to count.") -> Estimate:
    """A plain rate, where each item either counts or does not."""
    if not items:
        return undefined(reason)
    return estimate(hits / items, *wilson_bounds(hits / items, items))


def from_resamples(results: Floats, reason: str) -> Estimate:
    """The percentile interval (Efron 1979). `results[0]` is the data's own, and the rest the resamples'.

    A resample on which the figure is undefined is left out. `reason` is given if that is so of the data.
    """
    if not np.isfinite(results[0]):
        return undefined(reason)
    ordered = np.sort(results[1:][np.isfinite(results[1:])])
    if not len(ordered):
        return undefined(reason)
    tail = int(0.025 * (len(ordered) - 1))
    return estimate(results[0], ordered[tail], ordered[-1 - tail])


def rate_from_resamples(results: Floats, items: int, reason: str) -> Estimate:
    """A bootstrapped rate. Where resampling cannot move it, as at 0 or 1, Wilson's interval over items."""
    found = from_resamples(results, reason)
    if found["value"] is None or (found["low"] != found["high"] and 0 < found["value"] < 1):
        return found
    return wilson(found["value"] * items, items, reason)


def ratio(above: Floats, below: Floats) -> Floats:
    """Division that gives NaN, quietly, where there is nothing to divide by."""
    return np.asarray(above / np.where(np.abs(below) > 1e-12, below, np.nan))


def renumber(labels: Ints) -> Ints:
    """The same grouping, numbered from 0 without gaps and in the same order."""
    used = np.bincount(labels) > 0
    return labels if used.all() else np.asarray((np.cumsum(used) - 1)[labels])


def count_independent(clusters: Ints) -> int:
    return int(np.count_nonzero(np.bincount(clusters)))


def distinct_rows(table: Ints) -> tuple[Ints, Ints]:
    """The distinct rows of a table of counts, and which of them each row is.

    Reading each row as the digits of one number is many times quicker than `np.unique(axis=0)`.
    """
    key, base, keys = np.zeros(len(table), dtype=np.int64), int(table.max()) + 1, 1
    for column in table.T:
        key, keys = key * base + column, keys * base
        if keys > 2**18:
            distinct, key = np.unique(key, return_inverse=True)
            keys = len(distinct)
    pattern = renumber(key)
    example = np.empty(pattern.max() + 1, dtype=np.int64)
    example[pattern] = np.arange(len(table))
    return table[example], pattern


def resample_patterns(
    measures: Mapping[str, Floats], pattern: Ints, clusters: Ints, *, most_patterns: int = MOST_PATTERNS
) -> dict[str, Floats]:
    """Each measure's total over items: row 0 for the data, then a row for each resample.

    A measure has a row for each distinct pattern. `pattern` and `clusters` have an entry for each item:
    its row, and a number that it shares with the items that must be drawn together with it. A caller with
    hundreds of figures to make can lower `most_patterns`, to go over to blocks sooner.
    """
    columns = [measure.reshape(len(measure), -1) for measure in measures.values()]
    table = np.hstack(columns, dtype=np.float64)
    if len(table) <= most_patterns and MOST_UNITS < len(pattern) == count_independent(clusters):
        recurs = np.bincount(pattern, minlength=len(table))
        drawn = np.random.default_rng(SEED).multinomial(len(pattern), recurs / len(pattern), RESAMPLES)
        totals = np.vstack([recurs, drawn], dtype=np.float64) @ table
    else:
        totals = _resample_units(table, pattern, resampling_units(clusters))
    parts = np.split(totals, np.cumsum([column.shape[1] for column in columns])[:-1], axis=1)
    return {
        name: part if measure.ndim > 1 else part[:, 0]
        for (name, measure), part in zip(measures.items(), parts, strict=True)
    }


def resample_entries(unit: Ints, item: Ints, column: Ints, width: int, *measures: Floats) -> list[Floats]:
    """The same for a sparse table, such as items by raters, given as one entry for each filled cell.

    `unit` has an entry for each item, from `resampling_units`. Each measure's totals have `width` columns.
    """
    units = int(unit.max()) + 1
    if width > MOST_COLUMNS_DENSE:
        # SciPy takes a third of a second to import.
        from scipy import sparse

        tables = (sparse.csr_array((m, (column, unit[item])), shape=(width, units)) for m in measures)
        return [(table @ _draws(units).T).T for table in tables]
    cell = unit[item] * width + column
    by_unit = np.hstack([np.bincount(cell, m, units * width).reshape(units, width) for m in measures])
    return np.hsplit(_draws(units) @ by_unit, len(measures))


def resampling_units(clusters: Ints) -> Ints:
    """What is drawn with replacement: each cluster, or a random block of them when they are many."""
    unit = renumber(clusters)
    count = int(unit.max()) + 1
    return unit if count <= MOST_UNITS else _blocks(count)[unit]


def draw_counts(size: int, rng: np.random.Generator) -> Floats:
    """How often each of `size` things is drawn: once each in row 0, then a row for each resample."""
    drawn = rng.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return np.vstack([np.ones(size), counts])


def _resample_units(table: Floats, pattern: Ints, unit: Ints) -> Floats:
    units, patterns = int(unit.max()) + 1, len(table)
    if patterns > 2 * table.shape[1]:
        return _draws(units) @ np.column_stack([np.bincount(unit, column[pattern]) for column in table.T])
    # With few patterns it is quicker to count them first. Single precision is exact up to 16 million.
    counts = np.bincount(unit * patterns + pattern, minlength=units * patterns).reshape(units, patterns)
    return np.asarray((_draws(units, np.float32) @ counts.astype(np.float32)).astype(np.float64) @ table)


@lru_cache(maxsize=4)
def _draws(units: int, precision: type = np.float64) -> Floats:
    return _drawn(units).astype(precision)


@lru_cache(maxsize=20)
def _drawn(units: int) -> NDArray[np.uint8]:
    """Small, so that those of all a question's groups last until the next question. No count nears 255.

    Each unit's counts lie together, as a sparse product reads them.
    """
    return draw_counts(units, np.random.default_rng(SEED)).astype(np.uint8, order="F")


@lru_cache(maxsize=4)
def _blocks(clusters: int) -> Ints:
    return np.random.default_rng([SEED, 1]).permutation(clusters) % MOST_UNITS
