"""The rates of `respond` and the score of `rubric`, corrected by the clinicians' sample of verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from annotation.statistics.results.comparing import Difference, pooled
from annotation.statistics.results.measures import Flags, Measure, estimate_all
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.sections import Section
from evaluation.models import Condition, Run
from evaluation.protocols.respond.protocol import Respond
from evaluation.results.audit import evidence
from evaluation.results.audit.answers import Checked
from evaluation.results.audit.evidence import Evidence
from evaluation.results.audit.evidence import Reply as Reply
from evaluation.results.loading import Sheet
from evaluation.results.verdicts import Ruling
from evaluation.scoring import margins, sampling
from evaluation.scoring import tuned as tuning
from evaluation.scoring.correcting import Stratum, corrected_rate

# A few heavy penalties can decide a rubric's score. A smaller sample often misses them, and looks too sure.
FEW_CRITERIA = 100


@dataclass(frozen=True)
class _Figure:
    """One of the report's own measures, for a model or a condition, and over the same replies."""

    # The name of its evidence, which it shares with the same rate at other levels of risk.
    source: str
    measure: Measure
    evidence: Evidence
    inside: Flags

    def tuned(self) -> margins.Corrected:
        found = tuning.correct(self.evidence.sample, self.evidence.parts, self.inside)
        few = self.measure.style == "score" and found.checked < min(FEW_CRITERIA, self.inside.sum())
        return replace(found, unreliable=True) if few else found

    def plain(self, items: int) -> Estimate:
        """With full weight for the judges. It needs a sample in which only urgency changed the chances."""
        judged, urgent = self.evidence.parts.judged[0], self.evidence.urgent
        errors = self.evidence.parts.rated[0] - judged
        seen = self.inside & (self.evidence.sample.weights > 0)
        strata = [Stratum(judged[self.inside & side], errors[seen & side]) for side in (urgent, ~urgent)]
        return corrected_rate(strata, items)


@dataclass(frozen=True)
class _Group:
    model: str
    conditions: Sequence[Condition]
    whole_model: bool
    figures: Mapping[str, _Figure]


def draw(
    run: Run,
    rulings: Sequence[Ruling],
    size: int,
    seed: int,
    earlier: Mapping[tuple[int, str], float] | None = None,
    *,
    tilted: bool = True,
) -> list[tuple[Ruling, float]]:
    """`earlier` is the sample to enlarge, by call and key. Only the tuned estimator allows for a tilt."""
    before = {each: earlier[key] for each in rulings if earlier and (key := (each.call, each.key)) in earlier}
    return sampling.draw_verdicts(
        rulings, size, seed, evidence.flagged(run, rulings) if tilted else (), before
    )


def corrected(
    sheet: Sheet, rulings: Sequence[Ruling], sample: Sequence[Checked], tuned: bool = False
) -> list[Section]:
    """For each model over all of its conditions, as the sample was drawn, and then for each of several."""
    if not (tuned or isinstance(sheet.protocol, Respond)):
        return []
    return [
        {
            "model": group.model,
            "setting": (
                group.conditions[0].setting
                if len(group.conditions) == 1
                else f"all {len(group.conditions)} setups"
            ),
            "conditions": [each.pk for each in group.conditions],
            "whole_model": group.whole_model,
            "rates": dict(_rates(sheet, group.figures, tuned)),
        }
        for group in _groups(sheet, evidence.gathered(sheet, rulings, _known(sample)))
    ]


def differences(
    sheet: Sheet, rulings: Sequence[Ruling], sample: Sequence[Checked]
) -> dict[str, dict[tuple[str, str], Difference]]:
    """For each compared headline, one model's tuned figure less another's."""
    groups = _groups(sheet, evidence.gathered(sheet, rulings, _known(sample)))
    models, found = [group for group in groups if group.whole_model], {}
    for name in (each.name for each in sheet.protocol.headlines if each.compared):
        figures = {group.model: group.figures[name].tuned() for group in models if name in group.figures}
        if pairs := list(combinations(figures, 2)):
            found[name] = {(of, less): margins.difference(figures[of], figures[less]) for of, less in pairs}
    return found


def expected_width(
    sheet: Sheet, rulings: Sequence[Ruling], sample: Sequence[Checked], drawn: Sequence[tuple[Ruling, float]]
) -> dict[str, Section]:
    """By model, the width of its first headline's interval once all that is `drawn` has been rated."""
    planned = evidence.gathered(sheet, rulings, {(each.call, each.key): (w, False) for each, w in drawn})
    found = {}
    for group in _groups(sheet, evidence.gathered(sheet, rulings, _known(sample))):
        leading = [
            group.figures[each.name] for each in sheet.protocol.headlines if each.name in group.figures
        ]
        if group.whole_model and leading:
            first, weights = leading[0], planned[leading[0].source].sample.weights
            width = tuning.expected_width(first.evidence.sample, first.evidence.parts, weights, first.inside)
            if width is not None:
                found[group.model] = {
                    "label": first.measure.label,
                    "style": first.measure.style,
                    "width": width,
                }
    return found


def _known(sample: Sequence[Checked]) -> evidence.Known:
    return {
        (each.ruling.call, each.ruling.key): (each.weight, each.majority)
        for each in sample
        if each.majority is not None
    }


def _groups(sheet: Sheet, gathered: Mapping[str, Evidence]) -> Iterator[_Group]:
    by_model: dict[str, list[Condition]] = defaultdict(list)
    for condition in sheet.run.conditions.filter(unsupported="") if gathered else ():
        by_model[condition.model].append(condition)
    for model, conditions in by_model.items():
        measures = {each.pk: sheet.scoring(each).measures for each in conditions}
        for group in [conditions, *([each] for each in conditions if len(conditions) > 1)]:
            scored, figures = [measures[each.pk] for each in group], {}
            for source, found in gathered.items():
                theirs = np.isin(found.conditions, [each.pk for each in group])
                for name, measure in scored[0].items():
                    corrects = measure.part == found.part if found.part else name == source
                    if corrects and measure.due.any() and not name.endswith("_worst_case"):
                        together = pooled([each[name] for each in scored], by_answer=True)
                        figures[name] = _Figure(source, together, found, theirs & together.due[found.items])
            yield _Group(model, group, group is conditions, figures)


def _rates(sheet: Sheet, figures: Mapping[str, _Figure], tuned: bool) -> Iterator[tuple[str, Section]]:
    raw = (
        estimate_all({name: each.measure for name, each in figures.items()}, sheet.clusters)
        if figures
        else {}
    )
    for name, figure in figures.items():
        sample, calls = figure.evidence.sample, figure.evidence.calls
        items = estimates.count_independent(sample.clusters[figure.inside])
        rate: Section = {
            "label": figure.measure.label,
            "overall": name.removesuffix("_unmarked") == figure.source,
            "replies": len(np.unique(calls[figure.inside])),
            "checked": len(np.unique(calls[figure.inside & (sample.weights > 0)])),
            "judged": raw[name],
            "corrected": figure.plain(items) if items and not tuned else raw[name],
        }
        if tuned:
            found = figure.tuned()
            rate |= {"style": figure.measure.style, "weight": round(found.weight, estimates.DECIMALS)}
            rate["judged"] = _not_negative(raw[name])
            rate["corrected"] = _not_negative(found.estimate) if items else raw[name]
        yield name, rate


def _not_negative(found: Estimate) -> Estimate:
    """A rubric's penalties can outweigh its points, and its score is then 0."""
    if found["value"] is None or found["low"] is None or found["high"] is None:
        return found
    return found | estimates.estimate(max(found["value"], 0), max(found["low"], 0), max(found["high"], 0))
