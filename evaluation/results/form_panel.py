"""Where judges filled in a codebook: how far they agree, and how the models compare on every metric."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from annotation.codebooks.schema import Codebook
from annotation.statistics import measures
from annotation.statistics.agreement import Within
from annotation.statistics.inputs import Rating
from annotation.statistics.results import report
from annotation.statistics.results.comparing import pooled
from annotation.statistics.results.groups import Group, Grouping
from annotation.statistics.results.measures import Measure
from annotation.statistics.votes import RatingTable
from clinquorum.core.estimates import Ints
from clinquorum.core.reporting.sections import Section
from evaluation.scoring.panel import Panel


class FormPanel:
    def __init__(self, codebook: Codebook, clusters: Ints) -> None:
        self._codebook, self._clusters = codebook, clusters
        self._ratings: list[Rating] = []
        self._by_model: dict[str, list[Mapping[str, Measure]]] = {}

    def add(self, model: str, panel: Panel, scored: Mapping[str, Measure]) -> None:
        """One condition. Each of its conversations is a unit, and those on one item are drawn together."""
        self._by_model.setdefault(model, []).append(scored)
        for cluster, repeats in zip(self._clusters.tolist(), panel.replies, strict=True):
            for graded in (each for steps in repeats for each in steps.values() if each.complete):
                unit, (forms,) = len(self._ratings), graded.verdicts.values()
                self._ratings += [
                    Rating(unit, str(cluster), judge, "", None, form, graded.roles)
                    for judge, form in enumerate(forms)
                ]

    def agreement(self) -> list[Section]:
        """As clinicians' is worked out: on each question, among the judges who reached it."""
        if not any(rating.rater for rating in self._ratings):
            return []
        found, spread = measures.of(self._codebook, self._ratings)
        table = RatingTable(spread, [question for question, _ in found])
        compared = [(question, Within(table.votes(question))) for question, _ in found]
        return [
            {
                "question": question.key,
                "label": question.label,
                "verdicts": among.paired_items,
                "agreement": among.raw_agreement(),
                "alpha": among.alpha(),
            }
            for question, among in compared
        ]

    def by_model(self) -> Section:
        """Each model as a group, on the mean of its conditions. Its items pair it with the others."""
        size, models = len(self._clusters), list(self._by_model.values())
        together = {}
        for name, first in models[0][0].items() if models else ():
            own = [pooled([scored[name] for scored in conditions]) for conditions in models]
            together[name] = replace(
                first,
                above=np.concatenate([each.above for each in own]),
                below=np.concatenate([each.below for each in own]),
                scope=None,
            )
        groups = [Group(model, model, np.arange(size) + n * size) for n, model in enumerate(self._by_model)]
        found = report.grouped(together, {"": Grouping(groups)}, np.tile(self._clusters, len(groups)))
        return {"models": found["groups"][""], "comparisons": found["fields"][""]["comparisons"]}
