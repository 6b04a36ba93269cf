"""A run's judged conversations as arrays, from which its sample is drawn and its figures are corrected."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from annotation.codebooks import definitions, questionnaire
from annotation.codebooks.schema import Answers, Codebook
from annotation.statistics.results import metrics, parts
from annotation.statistics.results.measures import Measure
from annotation.statistics.results.metrics import Metric
from clinquorum.core.estimates import Ints
from evaluation.models import Run
from evaluation.protocols.assess.options import Options
from evaluation.results import assessed
from evaluation.results.assessed import Assessed
from evaluation.results.audit.ratings import Ratings
from evaluation.results.loading import Sheet
from evaluation.scoring import sampling, tuned


class Frame:
    """Every array has an entry for each of `conversations`: those that the whole panel graded."""

    def __init__(self, run: Run) -> None:
        self.codebook = definitions.parse(Options.read(run.options).codebook)
        self.metrics = metrics.of(self.codebook)
        self.sheet = Sheet(run)
        self.conversations = [each for each in assessed.of_run(run) if each.counted]
        # Each one's item's place in the sheet.
        self.places = np.array([self.sheet.index[each.item] for each in self.conversations], dtype=np.int64)
        self.clusters = self.sheet.clusters[self.places]
        self._known: dict[str, parts.Parts] = {}

    @cached_property
    def judged(self) -> dict[str, Measure]:
        return parts.measures(self.codebook, [self._parts(each, given(each)) for each in self.conversations])

    @cached_property
    def candidates(self) -> list[sampling.Candidate]:
        """Each is flagged if a judge found harm in it, or two judges are far apart."""
        leading = [each for each in self.metrics.values() if each.leads]
        watched = leading or [each for each in self.metrics.values() if not each.absent]
        bounds, found = {metric.name: self.bounds(metric) for metric in watched}, []
        for each in self.conversations:
            own = [self._parts(each, [form]) for form in given(each)]
            flagged = any(
                sampling.stands_out([_value(one, m) for one in own], bounds[m.name], m.worse) for m in watched
            )
            found.append(sampling.Candidate(each.call, each.model, flagged))
        return found

    @cached_property
    def strata(self) -> Ints:
        kinds = ((each.model, each.flagged) for each in self.candidates)
        return np.array(sampling.strata_of(kinds), dtype=np.int64)

    def bounds(self, metric: Metric) -> tuple[float, float]:
        """The least and the most that it can be. A sum over turns has no end but what was seen."""
        if not metric.is_mean:
            return 0.0, 1.0
        seen = self.judged[metric.name]
        ends = [*_ends(self.codebook, metric.key), *seen.by_item[seen.below > 0].tolist()]
        return min(ends), max(ends)

    def figures(self, ratings: Ratings | None = None) -> dict[str, tuple[tuned.Sample, tuned.Parts]]:
        """By metric, what `tuned` takes. Without ratings every weight is 0, as for planning a sample."""
        ratings = ratings or Ratings(self.codebook, {})
        rated = [ratings.by_call.get(each.call) for each in self.conversations]
        theirs, found = parts.measures(ratings.codebook, [each.parts if each else None for each in rated]), {}
        weights = np.array([each.weight if each else 0.0 for each in rated])
        for own in metrics.by_key(ratings.codebook).values():
            # Whoever answered a question has a part in the share to which it does not apply.
            sample = tuned.Sample(weights * (theirs[own[-1].name].below > 0), self.strata, self.clusters)
            for metric in own:
                judged, said = self.judged[metric.name], theirs[metric.name]
                ends = [*self.bounds(metric), *said.by_item[said.below > 0].tolist()]
                said = said if weights.any() else judged
                sides = (judged.above, judged.below), (said.above, said.below)
                found[metric.name] = sample, tuned.Parts(*sides, bounds=(min(ends), max(ends)))
        return found

    def _parts(self, conversation: Assessed, forms: Sequence[Answers]) -> parts.Parts:
        # Most forms recur.
        known = self._known
        if (key := repr((conversation.roles, forms))) not in known:
            known[key] = parts.of_forms(questionnaire.of(self.codebook, conversation.roles), forms)
        return known[key]


def given(conversation: Assessed) -> list[Answers]:
    """Each judge's form, of one that is counted."""
    return [form for form in conversation.forms if form is not None]


def _value(found: parts.Parts, metric: Metric) -> float | None:
    above, below = found.get(metric.name, (0, 0))
    return above / below if below else None


def _ends(codebook: Codebook, key: str) -> list[float]:
    if key in codebook.by_key:
        values = [float(value) for value in codebook.by_key[key].values]
        return [min(values), max(values)]
    score = next(score for score in codebook.scores if score.key == key)
    ends = [_ends(codebook, part) for part in score.mean or score.sum]
    return [end for pair in ends for end in pair] + [
        sum(side) for side in zip(*ends, strict=True) if score.sum
    ]
