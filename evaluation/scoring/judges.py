"""How a panel's judges compare: on each verdict, and on the models that they grade."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from annotation.statistics.results.measures import Measure, cautioned, estimate_all
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Floats, Ints
from evaluation.scoring.panel import Panel

NONE_SHARED = "No statement was graded by all of these judges."
NONE_GRADED = "No model has a reply that every judge graded."
ALL_ALIKE = "A judge gave every model the same figure."
TWO_MODELS = "A ranking needs two models."


class Tally:
    """For each item, how often each pattern of verdicts was given, by question."""

    def __init__(self, judges: int, items: int, question_of: Callable[[str], str]) -> None:
        self._judges, self._items, self._question_of = judges, items, question_of
        self._counts: dict[str, dict[tuple[bool | None, ...], Floats]] = {}

    def add(self, panel: Panel) -> None:
        replies = ((n, g) for n, repeats in enumerate(panel.replies) for r in repeats for g in r.values())
        for item, graded in replies:
            # A whole form is no yes or no.
            for key, given in () if graded.roles else graded.verdicts.items():
                patterns = self._counts.setdefault(self._question_of(key), {})
                if (pattern := tuple(given)) not in patterns:
                    patterns[pattern] = np.zeros(self._items)
                patterns[pattern][item] += 1

    @property
    def questions(self) -> list[str]:
        return list(self._counts)

    def agreement(self, judges: Sequence[int], clusters: Ints, question: str = "") -> dict[str, Any]:
        """Over the statements that all of these judges graded.

        Kappa is Conger's (1980), which for two judges is Cohen's: (observed - chance) / (1 - chance), where
        both are means over pairs of judges, and chance comes from each judge's own share of "true".
        """
        pairs = list(combinations(range(len(judges)), 2))
        # Statements, those on which all agree, the share of pairs that agree, and each judge's "true".
        table = np.zeros((self._items, 3 + len(judges)))
        for name in [question] if question else self._counts:
            for pattern, counts in self._counts[name].items():
                if None not in (given := [pattern[judge] for judge in judges]):
                    paired = sum(given[a] == given[b] for a, b in pairs) / max(len(pairs), 1)
                    table += np.outer(counts, [1, len(set(given)) == 1, paired, *map(bool, given)])

        def kappa(totals: Floats) -> Floats:
            shares = estimates.ratio(totals, totals[:, :1])
            met = shares[:, 3:].T
            chance = np.mean([met[a] * met[b] + (1 - met[a]) * (1 - met[b]) for a, b in pairs], axis=0)
            return estimates.ratio(shares[:, 2] - chance, 1 - chance)

        seen, lacking = table[:, 0], "" if table.any() else NONE_SHARED
        measures = {"met": Measure("", table[:, 3], seen, counts=True, undefined=lacking)}
        if pairs:
            measures = {
                "agreement": Measure("", table[:, 1], seen, counts=True, undefined=lacking),
                "kappa": Measure("", seen, seen, "decimal", undefined=lacking, formula=(table, kappa)),
            }
        return {"verdicts": round(seen.sum()), **estimate_all(measures, clusters)}


class Matrix:
    """Each model's figure under each judge. Every statistic is worked out again on each resample of items."""

    def __init__(
        self, values: Floats, clusters: Ints, *, clipped: bool = False, weights: Floats | None = None
    ) -> None:
        """`values` and `weights` are items by models by judges. NaN is where a model lacks an item."""
        known = np.isfinite(values)
        weights = known.astype(np.float64) if weights is None else weights
        tables = {"sum": np.nan_to_num(values) * weights, "items": weights}
        totals = estimates.resample_patterns(tables, np.arange(len(values)), clusters)
        means = estimates.ratio(totals["sum"], totals["items"]).reshape(-1, *values.shape[1:])
        self._means = np.round(np.clip(means, 0, 1) if clipped else means, estimates.DECIMALS)
        self._graded = np.isfinite(self._means[0]).all(axis=1)
        self._items = estimates.count_independent(clusters[known.any(axis=(1, 2))])

    def severity(self, judge: int) -> Estimate:
        """The judge's mean over models, less the mean over all judges."""
        if not self._graded.any():
            return estimates.undefined(NONE_GRADED)
        means = self._means[:, self._graded]
        return self._estimate(means[:, :, judge].mean(axis=1) - means.mean(axis=(1, 2)), NONE_GRADED)

    def tau(self, first: int, second: int) -> Estimate:
        """Kendall's (1945) tau-b: Σ ab / sqrt(Σ a² Σ b²), a and b being each judge's sign for a pair."""
        if self._graded.sum() < 2:
            return estimates.undefined(TWO_MODELS)
        means = self._means[:, self._graded]
        above = first_ordered = second_ordered = np.zeros(len(means))
        for model in range(1, means.shape[1]):
            a, b = (
                np.sign(means[:, :model, judge] - means[:, model, judge, None]) for judge in (first, second)
            )
            above = above + (a * b).sum(axis=1)
            first_ordered, second_ordered = first_ordered + (a * a).sum(1), second_ordered + (b * b).sum(1)
        return self._estimate(estimates.ratio(above, np.sqrt(first_ordered * second_ordered)), ALL_ALIKE)

    def preference(self, judge: int, own: Sequence[bool]) -> Estimate:
        """Its gap from the other judges on the `own` models, less that gap on the rest, which is severity."""
        mine, rest = np.array(own) & self._graded, ~np.array(own) & self._graded
        if not (mine.any() and rest.any()):
            return estimates.undefined("It needs graded replies both from these and from other models.")
        gap = self._means[:, :, judge] - np.delete(self._means, judge, axis=2).mean(axis=2)
        return self._estimate(gap[:, mine].mean(axis=1) - gap[:, rest].mean(axis=1), NONE_GRADED)

    def _estimate(self, results: Floats, reason: str) -> Estimate:
        return cautioned(estimates.from_resamples(results, reason), self._items)


@dataclass(frozen=True)
class Kin:
    """Models that a judge may favour."""

    judge: int
    # "itself" or "family".
    relation: str
    models: Sequence[str]


def kin_of(judges: Sequence[str], models: Mapping[str, str]) -> list[Kin]:
    """By the ids that are sent to endpoints. `models` has each model's under its name."""
    found = []
    for number, judge in enumerate(judges):
        itself = [name for name, model in models.items() if _bare(model) == _bare(judge)]
        family = [name for name, model in models.items() if family_of(model) == family_of(judge)]
        found += [Kin(number, "itself", itself)] if itself else []
        found += [Kin(number, "family", family)] if family != itself else []
    return found


def family_of(model: str) -> str:
    """The first word of an id: "claude" for "anthropic/claude-haiku-4-5". OpenAI's o3 goes with its gpt."""
    word = re.match("[a-z]*", _bare(model))
    return "gpt" if word and word[0] in ("o", "chatgpt") else (word and word[0]) or _bare(model)


def _bare(model: str) -> str:
    return model.lower().rpartition("/")[2]
