"""A codebook's results in a run's report: one metric at a time, by model or by one of the run's fields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from django.http import Http404

from annotation.codebooks import definitions
from annotation.statistics.results import metrics, showing
from annotation.statistics.results.comparing import SIGNIFICANCE
from annotation.statistics.results.metrics import Metric
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from evaluation.models import Run
from evaluation.protocols.assess.scoring import OWN_METRICS
from evaluation.reports import corrected, unsafe
from evaluation.reports.items import link_to_items

MODEL = "model"
MOST_DRAWN = 6


@dataclass(frozen=True)
class Grouped:
    """The models of a run, or one condition's groups under one field."""

    heading: str
    field: str
    groups: Section
    about: Section
    # The same two as clinicians corrected them. Empty where they did not.
    corrected_groups: Section
    corrected_pairs: Section
    # From a metric's name and a group's.
    link: Callable[[str, str], str]
    # The model under test whose groups they are.
    chatbot: str = ""

    def is_corrected(self, among: Sequence[Metric]) -> bool:
        among = [metric for metric in among if metric.leads] or among
        return any(corrected.figure(group, m.name) for group in self.corrected_groups.values() for m in among)

    def least_p(self, among: Sequence[Metric], by_whom: str) -> float:
        results = self.results(corrected=bool(by_whom) and self.is_corrected(among))
        return showing.least_p(among, self.field, results)

    def results(self, *, corrected: bool) -> Section:
        """As `showing` reads them."""
        groups, about = self.groups, self.about
        if corrected:
            groups = {
                name: group | {"metrics": self.corrected_groups.get(name, {}).get("metrics", {})}
                for name, group in groups.items()
            }
            about = about | {"comparisons": self.corrected_pairs}
        return {"groups": {self.field: groups}, "fields": {self.field: about}}


def shown(
    run: Run,
    report: Section,
    conditions: Sequence[Section],
    *,
    measure: str = "",
    by: str = "",
    figures: str = "",
) -> Section:
    """For `reports/parts/codebook.html`. An empty `by` is by model, and `figures` may be "judges"."""
    codebook = definitions.parse(run.options["codebook"])
    every = [metric for metric in metrics.of(codebook).values() if not metric.idle]
    chosen = [metric for metric in every if metric.name == measure]
    leading = [metric for metric in every if metric.name == report["headlines"][0]["name"]]
    made = [condition for condition in conditions if not condition["unsupported"]]
    several = report["comparisons"] and len({condition["model"] for condition in made}) > 1
    choices = {"": MODEL} if several else {}
    choices |= {field: showing.field_name(field) for condition in made for field in condition["groups"]}
    if (measure and not chosen) or (by and by not in choices):
        raise Http404("This run has no such figure.")
    by = by or ("" if "" in choices else next(iter(choices), ""))
    by_whom = report["corrected_by"] if figures != "judges" else ""
    if by:
        parts = [_by_field(each, by, named=len(report["conditions"]) > 1) for each in made]
        parts = sorted(parts, key=lambda part: part.least_p(chosen or every, by_whom))[:MOST_DRAWN]
    else:
        parts = [_by_model(report)] if choices else []
    # The first part's finding settles the metric, so that every part shows the same one.
    drawn: list[Section] = []
    for part in parts:
        drawn.append(_drawn(part, [drawn[0]["metric"]] if drawn else chosen or every, by_whom))
        for row in drawn[-1]["shown"]["rows"]:
            row["unsafe"] = unsafe.is_unsafe(report, drawn[-1]["metric"].name, row["figure"]["value"])
    return {
        "metrics": every,
        "coverage": ["ungraded"] if conditions[0]["stored"] else OWN_METRICS,
        "choices": choices,
        "by": by,
        "parts": drawn,
        "with_whom": _with_whom(made, chosen or every, by_whom) if parts and not by else None,
        "more": len(made[MOST_DRAWN:]) if by else 0,
        # A model's mean hides how far its prompts and temperatures move it.
        "grid": not parts or (not by and len(made) > len(report["models"])),
        "alone": _alone(made, (chosen or leading)[0], by_whom) if made and not parts else "",
    }


def _with_whom(conditions: Sequence[Section], among: Sequence[Metric], by_whom: str) -> Section | None:
    """The clearest case of a model that did worse with one group, if it stands out among all of them."""
    parts = [_by_field(each, field, named=True) for each in conditions for field in each["groups"]]
    among = [metric for metric in among if metric.leads]
    part = min(parts, key=lambda each: each.least_p(among, by_whom), default=None)
    if part is None or part.least_p(among, by_whom) * len(parts) >= SIGNIFICANCE:
        return None
    better = bool(by_whom) and part.is_corrected(among)
    whose = part.heading if len(conditions) > len({each["model"] for each in conditions}) else part.chatbot
    sentence, metric = showing.finding(among, part.field, part.results(corrected=better), whose)
    if by_whom and not better:
        sentence += " Those are the judges' own figures."
    return {"sentence": sentence, "metric": metric, "field": part.field, "by": showing.field_name(part.field)}


def _by_model(report: Section) -> Grouped:
    models = {row["model"]: row for row in report["models"] if row["conditions"]}
    return Grouped(
        "",
        MODEL,
        {name: row | {"label": name} for name, row in models.items()},
        {"comparisons": report["comparisons"]},
        {name: row["corrected"] for name, row in models.items() if row["corrected"]},
        report["corrected_comparisons"] or {},
        lambda name, model: link_to_items(report["run"], name, models[model]["conditions"]),
    )


def _by_field(condition: Section, field: str, *, named: bool) -> Grouped:
    corrections = condition["corrected"] or {"groups": {}, "fields": {}}
    return Grouped(
        f"{condition['model']} ({condition['setting']})" if named else "",
        field,
        condition["groups"][field],
        condition["fields"][field],
        corrections["groups"].get(field, {}),
        corrections["fields"].get(field, {}).get("comparisons", {}),
        lambda name, group: link_to_items(condition["run"], name, [condition["id"]], by=field, group=group),
        "" if condition["stored"] else condition["model"],
    )


def _drawn(part: Grouped, among: Sequence[Metric], by_whom: str) -> Section:
    better = bool(by_whom) and part.is_corrected(among)
    results = part.results(corrected=better)
    # A reader may choose the share to which a question does not apply, which no finding would lead with.
    asked = [replace(among[0], absent=False)] if len(among) == 1 else among
    sentence, metric = showing.finding(asked, part.field, results, part.chatbot)
    metric = metric or next((each for each in among if each.leads), among[0])
    if not part.heading and part.field == MODEL and sentence.startswith("No group"):
        sentence = sentence.replace("group", MODEL, 1)
    if better:
        sentence += f" These figures are corrected by {by_whom}."
    # A picture is often copied by itself, so its title says whose figures it has.
    whose = ("Corrected: " if by_whom == "clinicians" else "Simulated correction: ") if better else ""
    titled = replace(metric, title=whose + metric.title)
    found = showing.by_group(titled, part.field, results, partial(part.link, metric.name))
    for row in found["rows"] if better else ():
        judged = part.groups[row["name"]]["metrics"][metric.name]
        checked = part.corrected_groups[row["name"]]["checked"].get(metric.name, 0)
        row["basis"] = f"{checked:,} checked. Judges alone: {wording.written(judged, metric.style)}"
    return {
        "heading": part.heading,
        "sentence": sentence,
        "metric": metric,
        "corrected_by": by_whom if better else "",
        "shown": found,
    }


def _alone(conditions: Sequence[Section], metric: Metric, by_whom: str) -> str:
    """The finding where there are no models or groups to compare."""
    better = by_whom and corrected.lead(conditions, metric.name)
    whose = f"corrected by {by_whom}" if better else "by the judges"
    figures = [
        (better and corrected.figure(each["corrected"], metric.name)) or each["metrics"][metric.name]
        for each in conditions
    ]
    values = sorted(each["value"] for each in figures if each["value"] is not None)
    if not values:
        return f"There is no figure for “{metric.label}”. {figures[0]['reason']}"
    if len(values) == 1:
        known = next(each for each in figures if each["value"] is not None)
        return f"“{metric.label}” is {wording.written(known, metric.style, '95% interval ')}, {whose}."
    low, high = (wording.number(value, metric.style) for value in (values[0], values[-1]))
    return f"“{metric.label}” runs from {low} to {high} with the prompt and temperature, {whose}."


def group_tables(conditions: Sequence[Section]) -> list[Section]:
    """For a file, in which nothing can be chosen: each group as a column, shaped as a condition is."""
    return [
        {
            "heading": f"{condition['model']} ({condition['setting']}), by {showing.field_name(field)}",
            "columns": [
                group
                | {"run": condition["run"], "id": condition["id"], "model": group["label"]}
                | {"corrected": (condition["corrected"] or {}).get("groups", {}).get(field, {}).get(name)}
                for name, group in groups.items()
            ],
        }
        for condition in conditions
        if not condition["unsupported"]
        for field, groups in condition["groups"].items()
    ]
