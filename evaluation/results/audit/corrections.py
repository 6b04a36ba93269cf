"""Every figure of a codebook's run, corrected by clinicians' ratings: by condition, by model and by group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from annotation.statistics.results import metrics, pairs
from annotation.statistics.results.comparing import SIGNIFICANCE, Difference, holm
from annotation.statistics.results.measures import FEW_ITEMS, Flags, cautioned
from annotation.statistics.results.report import MOST_COMPARED
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.sections import Section
from evaluation.results.audit.frame import Frame
from evaluation.results.audit.ratings import Ratings
from evaluation.scoring import margins, tuned

# One side less another, and how many items the two have in common.
Gap = tuple[str, str, Difference, int]
# By metric.
Found = dict[str, margins.Corrected]
Figures = Mapping[str, tuple[tuned.Sample, tuned.Parts]]


def difference(first: Estimate, second: Estimate) -> Difference:
    """Of two figures taken as independent, from their intervals. p is read off the margin towards zero."""
    found: Any = pairs.apart(first, second)
    if not (gap := found["value"]):
        return Difference(found, 1.0, 0)
    margin = gap - found["low"] if gap > 0 else found["high"] - gap
    if first.get("unreliable") or second.get("unreliable"):
        found = cautioned(found, 0)
    return Difference(found, math.erfc(estimates.Z * abs(gap) / max(margin, 1e-12) / math.sqrt(2)), 0)


def with_holm(gaps: Sequence[Gap]) -> list[pairs.Comparison]:
    return [
        pairs.Comparison(
            first=first,
            second=second,
            difference=gap.estimate,
            paired=cases > 0,
            cases=cases,
            p=gap.p,
            p_holm=adjusted,
            significant=adjusted < SIGNIFICANCE,
        )
        for (first, second, gap, cases), adjusted in zip(gaps, holm([row[2].p for row in gaps]), strict=True)
    ]


class Corrections:
    def __init__(self, frame: Frame, ratings: Ratings) -> None:
        self.frame, self.codebook = frame, ratings.codebook
        self.figures = frame.figures(ratings)
        self.rated = np.array([each.call in ratings.by_call for each in frame.conversations], dtype=bool)
        self.conditions = np.array([each.condition for each in frame.conversations])

    def section(self) -> Section:
        by_model: dict[str, dict[int, None]] = {}
        for each in self.frame.conversations:
            by_model.setdefault(each.model, {})[each.condition] = None
        conditions: dict[str, Section] = {}
        models, whole = {}, {}
        for model, own in by_model.items():
            conditions |= {str(pk): self._described(self.figures, self.conditions == pk) for pk in own}
            within, figures = np.isin(self.conditions, list(own)), self._weighing_alike(list(own))
            alone = conditions[str(next(iter(own)))]
            models[model] = self._described(figures, within) if len(own) > 1 else alone
            whole[model] = within, self._corrected(figures, within)
        return {"conditions": conditions, "models": models, "comparisons": self._compared(whole)}

    def _weighing_alike(self, conditions: Sequence[int]) -> Figures:
        """As on a leaderboard, a condition with few answers weighs no less."""
        found = {}
        for name, (sample, parts) in self.figures.items():
            totals = {pk: parts.judged[1][self.conditions == pk].sum() for pk in conditions}
            times = np.ones(len(self.conditions))
            for pk, total in totals.items():
                times[self.conditions == pk] = max(totals.values()) / total if total else 1
            judged, rated = ((above * times, below * times) for above, below in (parts.judged, parts.rated))
            found[name] = sample, replace(parts, judged=judged, rated=rated)
        return found

    def _corrected(self, figures: Figures, within: Flags) -> Found:
        found: Found = {}
        for key, (*own, absent) in metrics.by_key(self.codebook).items():
            sample, question = figures[absent.name][0], self.codebook.by_key.get(key)
            if len(own) > 1 and not (question and question.type.takes_several):
                shares = tuned.correct_shares(sample, [figures[each.name][1] for each in own], within)
                found |= {each.name: share for each, share in zip(own, shares, strict=True)}
            else:
                found |= {each.name: tuned.correct(*figures[each.name], within) for each in own}
            found[absent.name] = tuned.correct(*figures[absent.name], within)
            if absent.idle and not found[absent.name].reason:
                # No answer could make it anything else.
                found[absent.name] = replace(found[absent.name], bounds=(0, 0))
        return found

    def _described(self, figures: Figures, within: Flags) -> Section:
        section: Section = self._stated(self._corrected(figures, within), within) | {
            "groups": {},
            "fields": {},
        }
        for field, grouping in self.frame.sheet.groupings.items():
            inside = {
                group.name: within & np.isin(self.frame.places, group.members) for group in grouping.groups
            }
            found = {name: (each, self._corrected(figures, each)) for name, each in inside.items()}
            section["groups"][field] = {
                group.name: {"label": group.label, **self._stated(found[group.name][1], inside[group.name])}
                for group in grouping.groups
            }
            names = [g.name for g in grouping.groups if not g.leftover and self.rated[inside[g.name]].any()]
            notes = list(grouping.notes)
            if len(names) > MOST_COMPARED:
                first = names[::-1] if grouping.by_week else sorted(names, key=lambda n: -inside[n].sum())
                names = [name for name in names if name in first[:MOST_COMPARED]]
                which = "latest weeks" if grouping.by_week else "largest groups"
                notes.append(f"Only the {MOST_COMPARED} {which} are compared with each other.")
            section["fields"][field] = {
                "order": list(inside),
                "by_week": grouping.by_week,
                "ambiguous_dates": grouping.ambiguous_dates,
                "notes": notes,
                "comparisons": self._compared({name: found[name] for name in names}),
            }
        return section

    def _stated(self, found: Found, within: Flags) -> Section:
        return {
            "items": int(within.sum()),
            "rated": int(self.rated[within].sum()),
            "small": len(np.unique(self.frame.clusters[within & self.rated])) < FEW_ITEMS,
            "metrics": {name: each.estimate for name, each in found.items()},
            "checked": {name: each.checked for name, each in found.items()},
        }

    def _compared(self, sides: Mapping[str, tuple[Flags, Found]]) -> dict[str, list[pairs.Comparison]]:
        """By metric, with Holm's correction over its pairs."""
        names = [name for name, metric in metrics.of(self.codebook).items() if not metric.idle]
        found: dict[str, list[Gap]] = {name: [] for name in names}
        for (first, (ours, own)), (second, (theirs, other)) in combinations(sides.items(), 2):
            # Groups made by a list of tags can hold the same conversation, which is not paired with itself.
            overlap = bool((ours & theirs).any())
            cases = (
                0 if overlap else len(np.intersect1d(self.frame.clusters[ours], self.frame.clusters[theirs]))
            )
            for name in names:
                a, b = own[name], other[name]
                if a.reason or b.reason:
                    continue
                gap = difference(a.estimate, b.estimate) if overlap else margins.difference(a, b)
                found[name].append((first, second, gap, cases))
        return {name: with_holm(rows) for name, rows in found.items()}
