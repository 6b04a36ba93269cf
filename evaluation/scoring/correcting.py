"""What a weighted sample of clinicians' answers says about judges, and about the rates that they gave."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotation.statistics.results.measures import FEW_ITEMS, cautioned
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints

NO_PAIRS = "No sampled verdict has both answers."
ONE_CLASS = "Every answer is the same, so one of the two classes is missing."
UNSAMPLED = "The sample has no reply from some part of this group."


class Pair(NamedTuple):
    """Two answers about one statement."""

    # Shared by pairs that are about the same conversation.
    cluster: int
    weight: float
    said: bool
    truth: bool


class Stratum(NamedTuple):
    """Replies that were equally likely to be drawn."""

    # What the judges made of each, from 0 to 1.
    judged: Floats
    # For those that clinicians checked: their 0 or 1, less the judges' value.
    errors: Floats


def balanced_f1(pairs: Sequence[Pair]) -> Estimate:
    """The mean of the F1 for "true" and the F1 for "false", each 2 hits / (2 hits + disagreements)."""
    if not pairs:
        return estimates.undefined(NO_PAIRS)
    totals, clusters = _cells(pairs)
    neither, wrong, both = totals[:, 0], totals[:, 1] + totals[:, 2], totals[:, 3]
    results = sum(estimates.ratio(2 * hits, 2 * hits + wrong) for hits in (both, neither)) / 2
    rarer = min(len({pair.cluster for pair in pairs if pair.truth is side}) for side in (True, False))
    found = estimates.rate_from_resamples(
        np.asarray(results), estimates.count_independent(clusters), ONE_CLASS
    )
    return cautioned(found, rarer)


def share_true(pairs: Sequence[Pair]) -> Estimate:
    """Of `said`, weighted."""
    if not pairs:
        return estimates.undefined(NO_PAIRS)
    totals, clusters = _cells(pairs)
    results = estimates.ratio(totals[:, 2] + totals[:, 3], totals.sum(axis=1))
    items = estimates.count_independent(clusters)
    return cautioned(estimates.rate_from_resamples(results, items, NO_PAIRS), items)


def corrected_rate(strata: Sequence[Stratum], items: int) -> Estimate:
    """Prediction-powered inference (Angelopoulos and others, 2023): the judges' mean, plus their mean error.

    With N replies and n checked in a stratum that has the share w of all replies, the rate is
    Σ w (mean judged + mean error). Two things are uncertain, and their half-widths add in squares:
    - the rate that clinicians would give these `items` conversations: Wilson's interval;
    - the mean error: z² Σ w² (1 - n/N) s²/n. s² takes in one error of +1 and one of -1 besides those seen,
      so a small sample in which the judges happened to be right does not pass for certainty.
    """
    strata = [stratum for stratum in strata if len(stratum.judged)]
    if not strata or not all(len(stratum.errors) for stratum in strata):
        return estimates.undefined(UNSAMPLED)
    replies = sum(len(stratum.judged) for stratum in strata)
    value = variance = 0.0
    for judged, errors in strata:
        share, checked = len(judged) / replies, len(errors)
        value += share * float(judged.mean() + errors.mean())
        spread = float(np.append(errors, [1.0, -1.0]).var())
        variance += share**2 * (1 - checked / len(judged)) * spread / checked
    value, margin = min(max(value, 0.0), 1.0), estimates.Z * math.sqrt(variance)
    low, high = estimates.wilson_bounds(value, items)
    found = estimates.estimate(
        value,
        max(value - math.hypot(value - low, margin), 0),
        min(value + math.hypot(high - value, margin), 1),
    )
    return cautioned(found, min(sum(len(stratum.errors) for stratum in strata), FEW_ITEMS, items))


def _cells(pairs: Sequence[Pair]) -> tuple[Floats, Ints]:
    """The weight in each cell, numbered 2 said + truth, for the data and for each resample."""
    table = np.zeros((len(pairs), 4))
    for row, pair in zip(table, pairs, strict=True):
        row[2 * pair.said + pair.truth] = pair.weight
    clusters = np.unique([pair.cluster for pair in pairs], return_inverse=True)[1]
    return estimates.resample_patterns({"cells": table}, np.arange(len(pairs)), clusters)["cells"], clusters
