"""Results by group, for a reader: the finding in a sentence, a picture, and the rows of its table.

`results` is anything with the `groups` of `report.grouped`. Without its `fields` nothing is compared.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

from annotation.statistics.results.comparing import SIGNIFICANCE
from annotation.statistics.results.groups import LEFTOVERS
from annotation.statistics.results.measures import FEW_ITEMS
from annotation.statistics.results.metrics import Metric
from clinquorum.core.reporting import drawing, wording
from clinquorum.core.reporting.drawing import ACCENT, MUTED, short
from clinquorum.core.reporting.sections import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN, MOST_TICKS, MOST_NAMED = 20, 5, 3
Results = Mapping[str, Any]


def least_p(metrics: Iterable[Metric], field: str, results: Results) -> float:
    """How clear `finding` is. It names a group where this is under SIGNIFICANCE."""
    among = _candidates(metrics, field, results)
    each = (pair["p_holm"] for metric in among for pair in _comparisons(metric, field, results))
    return float(min((p * len(among) for p in each), default=math.inf))


def _candidates(metrics: Iterable[Metric], field: str, results: Results) -> list[Metric]:
    usable = [m for m in metrics if not m.absent and len(_known(m, field, results)) > 1]
    return [metric for metric in usable if metric.leads] or usable


def finding(
    metrics: Iterable[Metric], field: str, results: Results, chatbot: str = ""
) -> tuple[str, Metric | None]:
    """Which group did worse, or with which a `chatbot` did, and on which metric that is clearest.

    The clearest of several metrics is often a fluke, so its p is multiplied by their number (Bonferroni).
    """
    if not (among := _candidates(metrics, field, results)):
        return f"There are no two groups to compare by {field_name(field)}.", None
    pairs = [(metric, pair) for metric in among for pair in _comparisons(metric, field, results)]
    metric, pair = min(pairs, key=lambda each: each[1]["p_holm"], default=(among[0], None))
    known = _known(metric, field, results)
    if pair is None or pair["p_holm"] * len(among) >= SIGNIFICANCE:
        low, *_, high = sorted(known.values(), key=lambda row: row["figure"]["value"])
        if low["figure"]["value"] == high["figure"]["value"]:
            spread = f"Each has {_value(metric, low)} on “{metric.label}”."
        else:
            spread = (
                f"“{metric.label}” runs from {_value(metric, low)} for {low['label']} to "
                f"{_value(metric, high)} for {high['label']}"
            ) + (", which could be chance." if pair else ".")
        opening = "No group clearly did worse. " if metric.leads else "No group clearly differs. "
        if chatbot and metric.leads:
            opening = f"{chatbot} did not clearly do worse with any group. "
        return (opening if pair else "") + spread, metric

    sign = -1 if metric.leads and metric.worse == "lower" else 1
    beaten_by: dict[str, list[Section]] = {}
    for each in _comparisons(metric, field, results):
        if each["p_holm"] * len(among) < SIGNIFICANCE:
            way = 1 if sign * each["difference"]["value"] > 0 else -1
            worse, better = (each["first"], each["second"])[::way]
            beaten_by.setdefault(worse, []).append(known[better])
    worst = known[max(beaten_by, key=lambda name: sign * known[name]["figure"]["value"])]
    others = sorted(beaten_by[worst["name"]], key=lambda row: sign * row["figure"]["value"])
    named = [f"{_value(metric, row)} for {row['label']}" for row in others[:MOST_NAMED]]
    verb = "did worse" if metric.leads else "is higher"
    who, than = f"{worst['label']} {verb}", "than"
    if chatbot and metric.leads:
        who, than = f"{chatbot} {verb} with {worst['label']}", "than with"
    sentence = f"{who} on “{metric.label}”: {_value(metric, worst)}, against "
    if more := len(others[MOST_NAMED:]):
        sentence += f"{', '.join(named)}, and {verb} {than} {wording.counted(more, 'other group')} too."
    else:
        sentence += f"{wording.listed(named)}."
    if any(sign * (row["figure"]["value"] - worst["figure"]["value"]) >= 0 for row in others):
        sentence += " Those figures cover different cases: it is so on the cases that they share."
    return sentence, metric


def by_group(
    metric: Metric, field: str, results: Results, link: Callable[[str], str] | None = None
) -> Section:
    """For `results/parts/by_group.html`. `link` gives the address of a group's items, from its name."""
    rows = [row | {"url": link(row["name"]) if link else ""} for row in _rows(metric, field, results)]
    labels = {row["name"]: row["label"] for row in rows}
    drawn = picture(metric, field, results)
    return {
        "metric": metric,
        "field": field_name(field),
        "rows": rows,
        "picture": drawing.embedded(drawn) if drawn else "",
        "notes": _about(field, results).get("notes", []),
        "some_small": any(row["small"] for row in rows),
        "difference_style": wording.of_differences(metric.style),
        "comparisons": [
            pair | {"first": labels[pair["first"]], "second": labels[pair["second"]]}
            for pair in sorted(_comparisons(metric, field, results), key=lambda pair: pair["p_holm"])
        ],
    }


def picture(metric: Metric, field: str, results: Results) -> bytes | None:
    """Weeks along a line, and other groups one under another, the worst first."""
    rows = [row for row in _rows(metric, field, results) if row["figure"]["value"] is not None]
    weeks = (
        [row for row in rows if row["name"] not in LEFTOVERS] if _about(field, results).get("by_week") else []
    )
    if not rows:
        return None
    key = "Bars are 95% intervals." + " A hollow mark is a small group." * any(row["small"] for row in rows)
    if metric.worse:
        key = f"{metric.worse.capitalize()} is worse. {key}"
        rows.sort(key=lambda row: row["figure"]["value"], reverse=metric.worse == "higher")
    if len(rows) > MOST_DRAWN and not weeks:
        key += f"\nThe {'worst' if metric.worse else 'first'} {MOST_DRAWN} of {len(rows)} groups are drawn."
    rows = rows[:MOST_DRAWN]

    def draw(axes: Axes) -> None:
        (_draw_weeks if weeks else _draw_groups)(axes, weeks or rows, metric)
        axes.set_xlabel(key, fontsize=8)

    # A long question is cut short, and never the answer that the figure is about.
    answer = short(metric.answer, 30)
    title = replace(metric, title=short(metric.title, 62 - len(answer)), answer=answer).label
    return drawing.svg(title, (5.6, 3.2 if weeks else 1.2 + 0.42 * len(rows)), draw)


def field_name(field: str) -> str:
    return field.replace("_", " ")


def basis(facts: Mapping[str, Any]) -> str:
    """What a figure rests on, from its `MeasureFacts`."""
    if facts["out_of"]:
        return f"{facts['count']:,} of {facts['out_of']:,}"
    return wording.counted(facts["items"], "item") if facts["items"] else ""


def _about(field: str, results: Results) -> Section:
    return dict(results.get("fields", {}).get(field, {}))


def _comparisons(metric: Metric, field: str, results: Results) -> list[Section]:
    return list(_about(field, results).get("comparisons", {}).get(metric.name, []))


def _rows(metric: Metric, field: str, results: Results) -> list[Section]:
    groups, rows = results["groups"][field], []
    for name in _about(field, results).get("order", groups):
        if metric.name in (group := groups.get(name, {})).get("metrics", ()):
            facts = group.get("measures", {}).get(metric.name)
            rows.append(
                {
                    "name": name,
                    "label": group.get("label", name),
                    "figure": group["metrics"][metric.name],
                    "basis": basis(facts) if facts else "",
                    # A question on a branch can apply to few items of a large group.
                    "small": group.get("small", False) or bool(facts and 0 < facts["items"] < FEW_ITEMS),
                }
            )
    return rows


def _known(metric: Metric, field: str, results: Results) -> dict[str, Section]:
    rows = _rows(metric, field, results)
    return {r["name"]: r for r in rows if r["figure"]["value"] is not None and r["name"] not in LEFTOVERS}


def _value(metric: Metric, row: Section) -> str:
    return wording.number(row["figure"]["value"], metric.style)


def _draw_groups(axes: Axes, rows: list[Section], metric: Metric) -> None:
    """Each name stands above its bar, so that the picture is narrow enough to read on a phone."""
    for place, row in enumerate(rows):
        figure = row["figure"]
        axes.plot([figure["low"], figure["high"]], [place, place], color=ACCENT, clip_on=False)
        _mark(axes, figure["value"], place, row)
        words = f"{short(row['label'], 50)}: {_value(metric, row)}"
        axes.text(0, place - 0.2, words, transform=axes.get_yaxis_transform(), va="bottom")
    axes.set(yticks=[], ylim=(len(rows) - 0.6, -0.75))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=MUTED, alpha=0.2)
    if not metric.is_mean:
        axes.set_xlim(0, _highest(rows))
        axes.xaxis.set_major_formatter(_percent)


def _draw_weeks(axes: Axes, rows: list[Section], metric: Metric) -> None:
    """A week without items leaves a gap."""
    places = [date.fromisoformat(row["name"]).toordinal() for row in rows]
    for place, row in zip(places, rows, strict=True):
        axes.plot([place, place], [row["figure"]["low"], row["figure"]["high"]], color=ACCENT, clip_on=False)
        _mark(axes, place, row["figure"]["value"], row)
    ticks = range(min(places), max(places) + 1, 7 * (1 + (max(places) - min(places)) // (7 * MOST_TICKS)))
    axes.set_xticks(ticks, [f"{day.day} {day:%b %Y}" for day in map(date.fromordinal, ticks)], fontsize=9)
    axes.set_xlim(min(places) - 4, max(places) + 4)
    axes.grid(axis="y", color=MUTED, alpha=0.2)
    if not metric.is_mean:
        axes.set_ylim(0, _highest(rows))
        axes.yaxis.set_major_formatter(_percent)


def _mark(axes: Axes, x: float, y: float, row: Section) -> None:
    axes.plot(x, y, "o", color=ACCENT, markerfacecolor="white" if row["small"] else ACCENT, clip_on=False)


def _highest(rows: list[Section]) -> float:
    return float(min(1, 1.15 * max(row["figure"]["high"] for row in rows)) or 1)


def _percent(value: float, place: float) -> str:
    return f"{round(100 * value, 4):g}%"
