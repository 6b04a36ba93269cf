"""The judge report, gathered while a run is scored. It holds nothing that anyone wrote."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from annotation.statistics.results.comparing import pooled
from annotation.statistics.results.measures import Measure, estimate_all
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import listed
from evaluation.models import Condition, Judge, Run
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Headline
from evaluation.results.form_panel import FormPanel
from evaluation.results.loading import Sheet
from evaluation.scoring.judges import Matrix, Tally, family_of, kin_of
from evaluation.scoring.measures import Scoring
from evaluation.scoring.panel import Panel
from evaluation.scoring.ranking import rank

ADVISED = 3


class JudgeReport:
    def __init__(self, run: Run, sheet: Sheet) -> None:
        self.run, self.sheet = run, sheet
        self.judges = list(Judge.objects.filter(run=run).select_related("endpoint"))
        self._tally = Tally(len(self.judges), len(sheet.ids), sheet.protocol.question_of)
        self._compared = [each for each in sheet.protocol.headlines if each.compared]
        # By measure and model: for each condition, its figure under the panel and then each judge.
        self._values: dict[str, dict[str, list[list[Measure]]]] = {each.name: {} for each in self._compared}
        self._due = {each.name: np.zeros(len(sheet.ids), dtype=bool) for each in self._compared}
        self._ids: dict[str, str] = {}
        protocol = sheet.protocol
        self._forms = FormPanel(protocol.codebook, sheet.clusters) if isinstance(protocol, Assess) else None

    def add(self, condition: Condition, answers: Any, panel: Panel, scoring: Scoring) -> list[Section]:
        """Gives each judge's own headline figures, over all of the replies that it graded."""
        if self._forms is None:
            self._tally.add(panel)
        elif not condition.unsupported:
            self._forms.add(condition.model, panel, scoring.measures)
        own, shared = [], []
        for number in range(len(self.judges)):
            own.append(self.sheet.scored(answers, panel.of_one(number)))
            # Judges are compared on the same replies, or one that refuses the hardest would look lenient.
            alike = panel.complete or self.sheet.scored(answers, panel.of_one(number, shared=True))
            shared.append(alike if isinstance(alike, Scoring) else own[-1])
        if (condition.endpoint or condition.stored) and not condition.unsupported:
            self._ids[condition.model] = condition.endpoint.model if condition.endpoint else ""
            for name, by_model in self._values.items():
                rows = [each.measures[name].bare() for each in (scoring, *shared)]
                by_model.setdefault(condition.model, []).append(rows)
                self._due[name] |= scoring.measures[name].due
        names = [headline.name for headline in self.sheet.protocol.headlines]
        return [
            {
                "judge": judge.model,
                "metrics": estimate_all({name: each.measures[name] for name in names}, self.sheet.clusters),
                "items": {name: int(np.count_nonzero(each.measures[name].below)) for name in names},
            }
            for judge, each in zip(self.judges, own, strict=True)
        ]

    def section(self, facts: Sequence[Section]) -> Section:
        """`facts` has each judge's calls and usage."""
        seats, clusters, tally = range(len(self.judges)), self.sheet.clusters, self._tally
        questions = ["", *tally.questions * (len(tally.questions) > 1)] * (len(seats) > 1)
        found = {
            "judges": [each | tally.agreement([n], clusters) for n, each in enumerate(facts)],
            "prompt": self.judges[0].prompt_text,
            "cautions": self._cautions(),
            "agreement": [
                {
                    "question": key,
                    "label": self.sheet.protocol.question_label(key) if key else "All statements",
                }
                | tally.agreement(seats, clusters, key)
                for key in questions
            ],
            "pairs": [
                {"judges": self._names(pair), **tally.agreement(pair, clusters)}
                for pair in combinations(seats, 2)
            ],
            "measures": [self._on(each) for each in self._compared if self._bears_on(each.name)],
        }
        if self._forms is None:
            return found
        return found | {"agreement": self._forms.agreement(), "pairs": [], "by_model": self._forms.by_model()}

    def _bears_on(self, name: str) -> bool:
        """Where judges are optional, some measures owe nothing to them."""
        conditions = [rows for each in self._values[name].values() for rows in each]
        differs = any(
            not np.array_equal(rows[0].by_item, row.by_item, equal_nan=True)
            for rows in conditions
            for row in rows
        )
        return bool(self._due[name].any()) and (differs or self.sheet.protocol.judged == "required")

    def _on(self, headline: Headline) -> Section:
        due, by_model, seats = self._due[headline.name], self._values[headline.name], range(len(self.judges))
        clusters = self.sheet.clusters
        # For the panel and then each judge: each model's conditions.
        views = [
            {model: [each[column] for each in conditions] for model, conditions in by_model.items()}
            for column in range(len(seats) + 1)
        ]
        how = {key: getattr(headline, key) for key in ("lower_is_better", "style", "clipped", "directed")}
        how["branched"] = self._forms is not None
        standings = [{row["model"]: row for row in rank(view, clusters, **how)} for view in views]
        means = [[pooled(conditions) for conditions in view.values()] for view in views[1:]]
        values = np.array([[each.by_item[due] for each in row] for row in means]).transpose()
        weights = np.array([[each.below[due] for each in row] for row in means]).transpose()
        matrix = Matrix(values, clusters[due], clipped=headline.clipped, weights=weights)
        several = len(seats) > 1
        return {
            **asdict(headline),
            "items": int(due.sum()),
            "models": [
                row | {"by_judge": [_brief(each[model]) for each in standings[1:]]}
                for model, row in standings[0].items()
            ],
            "leading": [
                model for model, row in standings[0].items() if row["standing"] in ("leader", "tied")
            ],
            "severity": [
                {"judge": self.judges[n].model, "estimate": matrix.severity(n)} for n in seats if several
            ],
            "tau": [
                {"judges": self._names(pair), "estimate": matrix.tau(*pair)}
                for pair in combinations(seats, 2)
            ],
            "self_preference": [
                asdict(kin)
                | {
                    "judge": self.judges[kin.judge].model,
                    "estimate": matrix.preference(kin.judge, [model in kin.models for model in by_model]),
                }
                for kin in kin_of(self._judge_ids(), self._ids)
                if several
            ],
        }

    def _cautions(self) -> list[str]:
        ids, found = self._judge_ids(), []
        if len({family_of(each) for each in ids}) < ADVISED:
            found.append(
                "The panel has fewer than three families of model. Judges from one vendor tend to share "
                "their errors, so three from different vendors is the advice."
            )
        if both := [
            self.judges[kin.judge].model for kin in kin_of(ids, self._ids) if kin.relation == "itself"
        ]:
            found.append(f"A model grades its own replies here: {listed(both)}.")
        if refusing := [judge.model for judge in self.judges if judge.temperature is None]:
            found.append(
                f"Temperature 0 is not supported by {listed(refusing)}, so its verdicts may not repeat."
            )
        return found

    def _judge_ids(self) -> list[str]:
        return [judge.endpoint.model if judge.endpoint else judge.model for judge in self.judges]

    def _names(self, seats: Sequence[int]) -> list[str]:
        return [self.judges[n].model for n in seats]


def _brief(row: Section) -> Section:
    return {key: row[key] for key in ("mean", "standing")}
