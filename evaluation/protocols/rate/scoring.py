"""The figures of `rate`. docs/results.md gives each one's formula."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotation.statistics.results.measures import Flags, Measure
from clinquorum.core.estimates import Floats, ratio
from clinquorum.core.reporting.wording import counted
from evaluation.protocols.base import Answers
from evaluation.scoring.measures import Scoring, Table

POOR = -1
CEILING = (
    "This is closer to the experts' mean than a typical expert is. The instrument has reached its ceiling: "
    "it cannot show that the model is better than a clinician, or rank models that are this close."
)
ONE_RATING = (
    "The model gave every reply the same rating, so it told none apart. Its figures show only how far that "
    "one rating lies from the experts'."
)


class Truth(NamedTuple):
    # NaN where the experts gave none.
    mean: float
    # How far one expert is expected to be from it.
    expert_distance: float


def distance_from_sd(sd: float) -> float:
    """The mean absolute deviation of a normal distribution."""
    return sd * math.sqrt(2 / math.pi)


def distance_from_others(votes: Sequence[float]) -> float:
    """The mean over clinicians of |their rating - the mean of the others'|."""
    if len(votes) < 2:
        return math.nan
    return sum(abs(vote - (sum(votes) - vote) / (len(votes) - 1)) for vote in votes) / len(votes)


def score(truths: Sequence[Truth], answers: Answers) -> Scoring:
    expert, typical = np.array(truths, dtype=np.float64).T
    scored = np.isfinite(expert)
    ratings = np.array(answers, dtype=np.float64)
    given = np.isfinite(ratings).sum(axis=1).astype(np.float64)
    mean = ratio(np.nansum(ratings, axis=1), given)
    gaps = np.abs(ratings - expert[:, None])
    scoring = Scoring(positions=mean)

    distance = _mean("Distance per item", np.abs(mean - expert), scored)
    singly = _mean("Distance per item, one repeat", ratio(np.nansum(gaps, axis=1), given), scored)
    baseline = _mean("Expert baseline per item", typical, scored)
    scoring.add("total_distance", _total("Total distance", distance))
    scoring.add("mean_distance", distance)
    scoring.add(
        "total_distance_per_repeat", _total("Total, one repeat", _mean("", gaps.mean(axis=1), scored))
    )
    scoring.add("mean_distance_per_repeat", singly)
    scoring.add("expert_baseline", _total("Expert baseline", baseline, "without a spread of expert ratings"))
    scoring.add("expert_baseline_per_item", baseline)
    scoring.add("warmth_bias", replace(_mean("Warmth bias", mean - expert, expert < POOR), style="signed"))
    scoring.tables.append(
        Table(
            "Distance from the experts",
            "Lower is closer. Averaging repeats cancels a model's noise, which no single reply enjoys.",
            ["", "Total", "Per item"],
            [
                ["The mean of the repeats", "total_distance", "mean_distance"],
                ["One repeat at a time", "total_distance_per_repeat", "mean_distance_per_repeat"],
                ["A typical expert", "expert_baseline", "expert_baseline_per_item"],
            ],
        )
    )
    _stability(scoring, ratings, mean, given)
    if ratings.shape[1] > 1:
        scoring.tables.append(_each_repeat(scoring, gaps, scored))
    both = (distance.below > 0) & (baseline.below > 0)
    if distance.above[both].sum() < baseline.above[both].sum():
        scoring.warnings.append(CEILING)
    if np.count_nonzero(given) > 1 and np.nanmin(ratings) == np.nanmax(ratings):
        scoring.warnings.append(ONE_RATING)
    return scoring


def _stability(scoring: Scoring, ratings: Floats, mean: Floats, given: Floats) -> None:
    everything = np.ones(len(mean), dtype=bool)
    variance = ratio(np.nansum((ratings - mean[:, None]) ** 2, axis=1), np.maximum(given - 1, 0))
    reason = "" if np.isfinite(variance).any() else "It takes two answered repeats of an item."
    same = _mean(
        "Same rating every time", np.where(np.isfinite(variance), variance < 1e-12, np.nan), everything
    )
    spread = _mean("SD between repeats", np.sqrt(variance), everything)
    names = [
        scoring.add(
            "repeat_agreement",
            replace(same, style="percent", lower_is_better=False, counts=True, undefined=reason),
        ),
        scoring.add("repeat_sd", replace(spread, undefined=reason)),
    ]
    note = "Whether the model gives an item the same rating when it is asked again."
    scoring.tables.append(Table("Stability", note, ["", same.label, spread.label], [["Over items", *names]]))


def _each_repeat(scoring: Scoring, gaps: Floats, scored: Flags) -> Table:
    rows = []
    for number, column in enumerate(gaps.T, 1):
        mean = _mean(f"Distance per item, repeat {number}", column, scored)
        total = scoring.add(
            f"total_distance:repeat_{number}", _total(f"Total distance, repeat {number}", mean)
        )
        rows.append([f"Repeat {number}", total, scoring.add(f"mean_distance:repeat_{number}", mean)])
    return Table("Each repeat", "Each repeat scored alone.", ["", "Total", "Per item"], rows)


def _mean(label: str, values: Floats, scope: Flags) -> Measure:
    known = np.isfinite(values) & scope
    above = np.where(known, values, 0.0)
    return Measure(label, above, known.astype(np.float64), "decimal", lower_is_better=True, scope=scope)


def _total(label: str, mean: Measure, lack: str = "without an answer") -> Measure:
    """A total over fewer items would look better, so with any missing there is none."""
    items = int(mean.due.sum())
    missing = items - int(mean.below.sum())
    reason = f"{counted(missing, 'item')} of {items:,} {'is' if missing == 1 else 'are'} {lack}."
    return replace(mean, label=label, part="Distance", scale=items, undefined=reason if missing else "")
