"""The items behind a figure. Everything about single items is read through `shown_items`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
from django.db.models import QuerySet
from django.http import Http404
from django.urls import reverse

from annotation.models import Member
from annotation.statistics.results import metrics, report, showing
from annotation.statistics.results.comparing import mean_over
from annotation.statistics.results.groups import Group
from annotation.statistics.results.measures import Measure, estimate_all
from benchmarks.models import ReleaseItem
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core.access import Actor
from clinquorum.core.estimates import Estimate, Floats
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.sections import Section
from evaluation.models import Condition, Run, ScreenedItem
from evaluation.protocols.assess.options import Options
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Comparison, Protocol
from evaluation.protocols.screen.protocol import Screen
from evaluation.reports import corrected
from evaluation.results import scores
from evaluation.results.audit import queries as audits
from evaluation.results.loading import Said, Sheet, said_of
from evaluation.runs import queries as runs

OPENING = 110


def link_to_items(run: int, name: str, of: Sequence[int], less: Sequence[int] = (), **group: str) -> str:
    """To the page of a `Breakdown`. `group` is its `by` and `group`."""
    query = {"measure": name, "of": ",".join(map(str, of)), "less": ",".join(map(str, less)), **group}
    asked = urlencode({key: value for key, value in query.items() if value}, safe=",:")
    return f"{reverse('report_items', args=[run])}?{asked}"


def shown_items(viewer: Actor, run: Run) -> QuerySet[ReleaseItem]:
    """The run's items, less any that this person may still have to rate, or that are held back from them.

    A screening run's answers tell which items were controls, so its panel is never shown them.
    """
    access.require_standing(run.release)
    items = access.readable_items(viewer, run.release) & run.items()
    if viewer is None or run.protocol != Screen.name:
        return items
    panels = Member.objects.filter(auditor__user=viewer, active=True).values("study")
    return items.exclude(pk__in=ScreenedItem.objects.filter(round__study__in=panels).values("row"))


def described(protocol: Protocol, item: ReleaseItem, about: str = "") -> Section:
    messages = releases.read_text(releases.sealed_item(item).text or "{}").messages
    opening = protocol.gist(messages)
    row = compared(protocol, item, Said(), about)
    return {
        "position": item.position,
        "id": item.external_id,
        "split": item.split,
        "opening": short(opening[: 4 * OPENING], OPENING),
        "question": row["question"] if row else "",
        "label": row["label"] if row else "",
        "outcome": row["outcome"] if row else "",
    }


def compared(protocol: Protocol, item: ReleaseItem, said: Said, about: str = "") -> Comparison | None:
    return next((row for row in comparisons(protocol, item, said) if about in ("", row["key"])), None)


def comparisons(protocol: Protocol, item: ReleaseItem, said: Said) -> list[Comparison]:
    opened = releases.sealed_item(item).open()
    return protocol.compare(opened.payload | {"text": opened.text, "verdicts": said.verdicts}, said.answers)


def tallied(answers: Sequence[str]) -> str:
    """Each answer with how often it was given, the commonest first."""
    counts = Counter(answer or "No answer" for answer in answers).most_common()
    if len(answers) < 2:
        return "".join(answer for answer, _ in counts)
    # Brackets keep together an answer that is itself a list.
    return ", ".join(f"({said}) ×{n}" if {",", ";"} & set(said) else f"{said} ×{n}" for said, n in counts)


def conditions_named(viewer: Actor, run: Run, written: str) -> list[Condition]:
    """From ids with commas between. A leaderboard's may be of other runs on the same items."""
    ids = [part.strip() for part in written.split(",") if part.strip()]
    alike = runs.readable_runs(viewer).filter(release=run.release, protocol=run.protocol, split=run.split)
    numbers = {int(part) for part in ids if part.isdecimal() and len(part) < 15}
    found = list(
        Condition.objects.filter(run__in=alike.filter(recovers=run.recovers), pk__in=numbers).select_related(
            "run"
        )
    )
    if len(found) != len(set(ids)) or not all(_same_questions(run, each.run) for each in found):
        raise Http404("There is no such setup.")
    return found


def _same_questions(run: Run, other: Run) -> bool:
    if run == other or not run.options:
        return True
    return len({Options.read(each.options).instrument for each in (run, other)}) == 1


class Breakdown:
    """One measure, item by item, the worst first: of one condition, a mean of several, or a difference.

    With `by` and `group`, it is over the items that have that value in that metadata field.
    """

    ASKED = ("measure", "of", "less", "by", "group")

    def __init__(
        self,
        viewer: Actor,
        run: Run,
        *,
        measure: str = "",
        of: str = "",
        less: str = "",
        by: str = "",
        group: str = "",
    ) -> None:
        self.viewer, self.sheet = viewer, Sheet(run)
        self.shown = shown_items(viewer, run)
        self.of = conditions_named(viewer, run, of) or list(run.conditions.all()[:1])
        self.less = conditions_named(viewer, run, less)
        self.name = measure or self.sheet.protocol.headlines[0].name
        protocol = self.sheet.protocol
        self.metric = metrics.of(protocol.codebook).get(self.name) if isinstance(protocol, Assess) else None
        self.by, self.group = by, self._group(by, group) if by or group else None
        self.estimate: Estimate | None = None
        self.corrected: Section | None = None
        self.measure = self._one() if len(self.of) == 1 and not self.less else self._several()
        if self.group:
            self.measure = self.measure.within(self.sheet.groups[by][group], self.measure.label)
        self.values = self.measure.by_item

    @property
    def order(self) -> str:
        if self.measure.style in ("signed", "points", "score_gap"):
            return "largest"
        if self.metric and not self.metric.worse:
            return "highest"
        return "highest" if self.measure.lower_is_better else "lowest"

    def keys(self, search: str = "") -> list[int]:
        shown = self.shown.filter(external_id__icontains=search.strip())
        allowed = set(shown.values_list("id", flat=True))
        rank = {"largest": -np.abs(self.values), "highest": -self.values, "lowest": self.values}[self.order]
        due, ids = self.measure.due, self.sheet.ids
        return [ids[n] for n in np.argsort(rank, kind="stable").tolist() if due[n] and ids[n] in allowed]

    def heading(self) -> Section:
        def side(conditions: Sequence[Condition]) -> list[Section]:
            return [{"id": c.pk, "run": c.run_id, "model": c.model, "setting": c.setting} for c in conditions]

        return {
            "measure": self.name,
            "label": self.measure.label,
            "part": self.measure.part
            or (self.metric.answer if self.metric else self.measure.label.partition(":")[0]),
            "style": self.measure.style,
            "estimate": self.estimate,
            "corrected": self.corrected,
            "by": showing.field_name(self.by),
            "group": self.group.label if self.group else "",
            "order": self.order,
            "of": side(self.of),
            "less": side(self.less),
            "held": access.held_items(self.viewer, self.sheet.run.items()).count(),
            "withheld": access.count_hidden(self.viewer, self.sheet.run.items()),
        }

    def rows(self, keys: Sequence[int]) -> list[Section]:
        items = self.shown.select_related("text").in_bulk(keys)
        access.record_reading(self.viewer, [item.source_id for item in items.values()])
        of, less = (said_of(self.sheet.protocol, side, keys) for side in (self.of, self.less))
        return [self._row(items[key], of[key], less[key]) for key in keys if key in items]

    def _row(self, item: ReleaseItem, of: Said, less: Said) -> Section:
        protocol, measure, n = self.sheet.protocol, self.measure, self.sheet.index[item.pk]
        value = float(self.values[n]) if np.isfinite(self.values[n]) else None
        if value is None:
            written = "Not counted"
        elif measure.counts:
            written = f"{measure.above[n]:.0f} of {measure.below[n]:.0f}"
        else:
            written = wording.number(value, measure.style)
        said = [compared(protocol, item, answers, measure.about) for answers in (of, less)]
        answers, other_answers = (tallied(row["answers"]) if row else "" for row in said)
        row = {"value": value, "written": written, "answers": answers, "other_answers": other_answers}
        return described(protocol, item, measure.about) | row

    def _group(self, by: str, name: str) -> Group:
        """As in the report, there are none for someone who may still rate an item."""
        known = by in self.sheet.groupings and not access.count_hidden(self.viewer, self.sheet.run.items())
        for group in self.sheet.groupings[by].groups if known else ():
            if group.name == name:
                return group
        raise Http404("There is no such group.")

    def _one(self) -> Measure:
        scoring = self.sheet.scoring(self.of[0])
        if (measure := (scoring.measures | scoring.tallies).get(self.name)) is None:
            raise Http404("There is no such measure.")
        if self.name in scoring.measures and access.may_see_totals(self.viewer, self.sheet.run.release):
            own, clusters = {self.name: measure}, self.sheet.clusters
            if self.metric:
                members = self.group.members if self.group else None
                self.estimate = report.figures(own, clusters, members)["metrics"][self.name]
            else:
                self.estimate = estimate_all(own, clusters)[self.name]
            self.corrected = self._corrected(self.of[0])
        return measure

    def _corrected(self, condition: Condition) -> Section | None:
        found = audits.corrected_figures(self.viewer, condition.run)
        own = found and found["conditions"].get(str(condition.pk))
        if own and self.group:
            own = own["groups"].get(self.by, {}).get(self.group.name)
        figure = corrected.figure(own, self.name)
        return {"estimate": figure, "simulated": found["simulated"]} if found and figure else None

    def _several(self) -> Measure:
        conditions = [*self.of, *self.less]
        if self.metric:
            own = {each.pk: self.sheet.scoring(each).measures[self.name] for each in conditions}
            like, values = own[self.of[0].pk], {pk: each.by_item for pk, each in own.items()}
        else:
            values, like = self._compared(conditions)
        mean = mean_over([values[condition.pk] for condition in self.of])
        if self.less:
            mean -= mean_over([values[condition.pk] for condition in self.less])
        known = np.isfinite(mean).astype(np.float64)
        measure = replace(like, above=np.nan_to_num(mean), below=known, counts=False)
        if self.less:
            return replace(measure, style=wording.of_differences(like.style), part="Difference")
        return measure

    def _compared(self, conditions: Sequence[Condition]) -> tuple[dict[int, Floats], Measure]:
        """Each condition's stored values, and a measure that has all but its parts."""
        on = next((h for h in self.sheet.protocol.headlines if h.compared and h.name == self.name), None)
        if on is None:
            raise Http404("Setups are not compared on this measure.")
        for run in {condition.run for condition in conditions}:
            scores.summary_of(run)
        values, due = self.sheet.compared([condition.pk for condition in conditions], self.name)
        return values, Measure(on.label, np.zeros(0), np.zeros(0), on.style, on.lower_is_better, due)
