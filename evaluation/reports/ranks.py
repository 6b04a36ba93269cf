"""Results on the same items, in order of a measure: for a leaderboard, and for a run's finding."""

from collections.abc import Sequence

from annotation.statistics.results.measures import Measure
from clinquorum.core.reporting.sections import Section
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Headline
from evaluation.reports import corrected_ranks, standing
from evaluation.reports.standing import Result
from evaluation.results.loading import Sheet
from evaluation.scoring.ranking import rank

# By measure and model, a figure for each condition.
Figures = dict[str, dict[str, list[Measure]]]


class Standings:
    def __init__(self, sheet: Sheet, shown: Sequence[Result], *, judges_alone: bool = False) -> None:
        self.sheet, self.shown, self.judges_alone = sheet, shown, judges_alone
        self._figures: Figures = {}
        standing.load(shown)

    def figures(self, name: str) -> dict[str, list[Measure]]:
        """By model, a figure for each of its conditions."""
        if name not in self._figures:
            found = self._figures[name] = {}
            for each in self.shown:
                found.setdefault(each.report["model"], []).append(self.sheet.restored(each.by_item(), name))
        return self._figures[name]

    def on(self, headline: Headline) -> list[Section]:
        """The rows of `rank`, each with its standing on corrected figures under "corrected", or None."""
        judged = rank(
            self.figures(headline.name),
            self.sheet.clusters,
            lower_is_better=headline.lower_is_better,
            style=headline.style,
            clipped=headline.clipped,
            directed=headline.directed,
            branched=isinstance(self.sheet.protocol, Assess),
        )
        better = None if self.judges_alone else corrected_ranks.ranked(judged, self.shown, headline)
        return better or [row | {"corrected": None} for row in judged]
