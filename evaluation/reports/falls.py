"""Reruns that did much worse than before. A later result replaces an earlier one, which would hide that."""

from collections.abc import Mapping, Sequence

from annotation.statistics.results.comparing import SIGNIFICANCE
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from evaluation.reports import standing
from evaluation.reports.standing import Result
from evaluation.results.loading import Sheet
from evaluation.scoring.worsening import Change, corrected_p

MOST_EARLIER = 10
# A fall of this share of the scale is pointed out even where the items are too few to be sure of it.
LARGE = 0.2


def among(sheet: Sheet, shown: Sequence[Result]) -> list[Section]:
    """For each result that has one, its largest fall from an earlier run, on the judges' own figures."""
    again = [result for result in shown if result.earlier]
    every = [each for result in again for each in (result, *result.earlier[-MOST_EARLIER:])]
    standing.load(every)
    panels = standing.panels([each.run.pk for each in every])
    return [fall for result in again if (fall := _largest(sheet, result, panels))]


def _largest(sheet: Sheet, result: Result, panels: Mapping[int, object]) -> Section | None:
    headlines = [each for each in sheet.protocol.headlines if each.compared and each.directed]
    stored = result.by_item()
    now = {each: sheet.restored(stored, each.name) for each in headlines}
    changes = [
        (
            earlier,
            each,
            Change(sheet.restored(then, each.name), now[each], sheet.clusters, each.lower_is_better),
        )
        for earlier, then in ((one, one.by_item()) for one in reversed(result.earlier[-MOST_EARLIER:]))
        for each in headlines
    ]
    falls = [
        (p < SIGNIFICANCE, change.worse_by / change.span, earlier, headline, change)
        for (earlier, headline, change), p in zip(changes, corrected_p([c for *_, c in changes]), strict=True)
        if p < SIGNIFICANCE or change.worse_by >= LARGE * change.span
    ]
    if not falls:
        return None
    sure, _, earlier, headline, change = max(falls, key=lambda fall: fall[:2])
    old, new = (wording.number(each, headline.style) for each in change.ends)
    alike = panels[earlier.run.pk] == panels[result.run.pk]
    return {
        "model": result.report["model"],
        "metric": headline.name,
        "significant": sure,
        **standing.step(earlier, result),
        "comparable": alike,
        "caution": f"{result.report['model']} did worse in run {result.run.pk} than in run {earlier.run.pk}: "
        f"“{headline.label}” went from {old} to {new}."
        + " The items are too few to rule out chance." * (not sure)
        + " The two runs had different judges." * (not alike),
    }
