"""The grid as a figure: a band for each model, with a mark and an interval for each of its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.drawing import ACCENT, INK, MUTED, SECOND, embedded, short, svg
from clinquorum.core.reporting.sections import ScoredCondition, Section
from clinquorum.core.reporting.wording import number, points
from evaluation.reports import corrected

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A prompt has a shape as well as a colour, and a temperature has a way of filling it.
PROMPTS = (("o", ACCENT), ("s", SECOND), ("D", "#2f7a4d"), ("^", "#7a3e8f"), ("v", INK), ("P", MUTED))
FILLS = ("full", "none", "left", "bottom", "right", "top")
MOST_ROWS, MOST_DOTS, WIDTH = 150, 12, 6
BACKING = {"facecolor": "white", "linewidth": 0, "pad": 1}


def grid(report: Section, headline: Section) -> bytes:
    """`report` is a run's or a leaderboard's."""
    order = {row["model"]: number for number, row in enumerate(report["models"])}
    usable = [condition for condition in report["conditions"] if not condition["unsupported"]]
    title, by_whom = headline["label"], corrected.by_whom(usable)
    if report.get("ranked_by") != "judges" and corrected.lead(usable, headline["name"]):
        usable, title = (
            corrected.in_place(usable, headline["name"]),
            f"{short(title)}, corrected by {by_whom}",
        )
    elif by_whom:
        title = f"{short(title)}, by the judges alone"
    conditions = sorted(usable, key=lambda condition: order[condition["model"]])[:MOST_ROWS]
    models = list(dict.fromkeys(condition["model"] for condition in conditions))
    looks = _looks(conditions)

    def draw(axes: Axes) -> None:
        """Each name stands above its band, so that the picture is narrow enough to read on a phone."""
        top = 0.0
        for band, model in enumerate(models):
            own = [condition for condition in conditions if condition["model"] == model]
            axes.text(0, top + 1.5, short(model, 56), transform=axes.get_yaxis_transform())
            for row, condition in enumerate(own, 1):
                figure = condition["metrics"][headline["name"]]
                _mark(axes, top + 1.4 + row, figure, looks[condition["setting"]])
            if band % 2:
                axes.axhspan(top, top + len(own) + 2.4, color="#f1f3f5", zorder=0, linewidth=0)
            top += len(own) + 2.4
        axes.set(yticks=[], ylim=(max(top, 1), 0))
        axes.spines["left"].set_visible(False)
        _scale(axes, headline, conditions)
        if 1 < len(looks) <= len(PROMPTS) * 3:
            marks = [axes.plot([], [], linestyle="", **look)[0] for look in looks.values()]
            labels = [short(setting, 36) for setting in looks]
            axes.figure.legend(marks, labels, loc="outside lower center", ncols=2, frameon=False, fontsize=8)

    legend = 0.2 * -(-len(looks) // 2) if len(looks) > 1 else 0
    if len(usable) > MOST_ROWS:
        title += f" (the first {MOST_ROWS} of {len(usable)} setups)"
    return svg(title, (WIDTH, 1.2 + legend + 0.13 * len(conditions) + 0.32 * len(models)), draw)


def dots(
    title: str, rows: Sequence[tuple[str, Estimate]], style: str, note: str, line: float | None = None
) -> Section | None:
    """Named figures one under another, for `reports/parts/picture.html`. None if all are undefined."""
    known = [(name, each, value) for name, each in rows if (value := each["value"]) is not None][:MOST_DOTS]

    def draw(axes: Axes) -> None:
        for place, (name, figure, value) in enumerate(known):
            words = f"{short(name, 58)}: {number(value, style)}"
            axes.text(0, place - 0.22, words, transform=axes.get_yaxis_transform(), bbox=BACKING)
            _mark(axes, place, dict(figure), {"marker": "o", "color": ACCENT})
        axes.set(yticks=[], ylim=(len(known) - 0.6, -0.75))
        axes.spines["left"].set_visible(False)
        if line is not None:
            axes.axvline(line, color=INK, linestyle=":", linewidth=1, zorder=0)
        if style == "percent":
            _as_percentages(axes)
        axes.set_xlabel(f"{note}\nBars are 95% intervals.", fontsize=8)

    size = (WIDTH, 1.3 + 0.42 * len(known))
    return {"label": title, "source": embedded(svg(short(title, 66), size, draw))} if known else None


def _as_percentages(axes: Axes) -> None:
    axes.set_xlim(-0.015, 1.015)
    axes.xaxis.set_major_formatter("{x:.0%}")


def _looks(conditions: Sequence[ScoredCondition]) -> dict[str, dict[str, Any]]:
    prompts = list(dict.fromkeys(condition["prompt"] for condition in conditions))
    temperatures = list(dict.fromkeys(c["temperature"] for c in conditions if not c["baseline"]))
    looks = {}
    for condition in conditions:
        marker, colour = PROMPTS[prompts.index(condition["prompt"]) % len(PROMPTS)]
        fill = 0 if condition["baseline"] else temperatures.index(condition["temperature"]) % len(FILLS)
        looks[condition["setting"]] = {"marker": marker, "color": colour, "fillstyle": FILLS[fill], "ms": 5.5}
    return looks


def _mark(axes: Axes, row: float, figure: Section, look: Section) -> None:
    if figure["value"] is None:
        axes.text(0.01, row, "undefined", va="center", size=7, transform=axes.get_yaxis_transform())
    else:
        ends = [figure["low"], figure["value"], figure["high"]]
        axes.plot(ends, [row] * 3, markevery=[1], linewidth=1, clip_on=False, **look)


def _scale(axes: Axes, headline: Section, conditions: Sequence[ScoredCondition]) -> None:
    note = f"{'Lower' if headline['lower_is_better'] else 'Higher'} is better. " * headline.get(
        "directed", True
    )
    note += "Bars are 95% intervals."
    name = headline["guide"]
    if name and conditions and (guide := conditions[0]["metrics"][name]["value"]) is not None:
        axes.axvline(guide, color=INK, linestyle=":", linewidth=1)
        note += f"\nThe dotted line is the {conditions[0]['measures'][name]['label'].lower()}."
    if headline["style"] == "percent":
        _as_percentages(axes)
    else:
        axes.set_xlim(left=min(0, axes.get_xlim()[0]))
    if headline["style"] == "points":
        axes.xaxis.set_major_formatter(lambda value, _: points(value))
        note = f"In percentage points. {note}"
    axes.set_xlabel(note, fontsize=8)
