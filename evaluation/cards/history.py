"""A model's figures run by run, on one release under one protocol."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from clinquorum.core.reporting import wording
from clinquorum.core.reporting.drawing import embedded, short, svg
from clinquorum.core.reporting.sections import Section
from evaluation.protocols.base import Headline
from evaluation.reports import standing
from evaluation.reports.figures import PROMPTS
from evaluation.reports.standing import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DRAWN = 12


def steps(results: Sequence[Result], headlines: Sequence[Headline]) -> list[Section]:
    """The oldest first, on the judges' own figures. `compare` leads to its comparison, if it has one."""
    panels, rows = standing.panels([each.run.pk for each in results]), []
    names = [each.name for each in headlines if each.compared]
    for result in results:
        before, run = result.earlier[-1] if result.earlier else None, result.run
        alike = before and panels[before.run.pk] == panels[run.pk]
        rows.append(
            {
                "run": run.pk,
                "id": result.report["id"],
                "setting": result.report["setting"],
                "finished_at": result.finished_at,
                **{
                    part: {name: result.report[part][name] for name in names}
                    for part in ("metrics", "measures")
                },
                "compare": standing.step(before, result) if before and alike else None,
                "other_judges": bool(before and not alike),
            }
        )
    return rows


def shown(result: Section) -> Section | None:
    """What a card's page draws of one of its `results`. None until there are two runs."""
    rows = result["history"]
    if len(runs := list(dict.fromkeys(row["run"] for row in rows))) < 2:
        return None
    compared = [each for each in result["headlines"] if each["compared"]]
    known = [h for h in compared if any(row["metrics"][h["name"]]["value"] is not None for row in rows)]
    fallen = [h for fall in result["falls"] for h in known if h["name"] == fall["metric"]]
    drawn = next(iter(fallen or known), None)
    return {
        "runs": len(runs),
        "headlines": known,
        "drawn": drawn,
        "picture": drawn and embedded(_picture(rows, runs[-MOST_DRAWN:], drawn)),
    }


def _picture(rows: Sequence[Section], runs: Sequence[int], headline: Section) -> bytes:
    lines: dict[str, list[tuple[int, Section]]] = {}
    for row in rows:
        if row["run"] in runs and (figure := row["metrics"][headline["name"]])["value"] is not None:
            lines.setdefault(row["setting"], []).append((runs.index(row["run"]), figure))

    def draw(axes: Axes) -> None:
        for number, (setting, points) in enumerate(lines.items()):
            marker, colour = PROMPTS[number % len(PROMPTS)]
            places = [place + 0.3 * (number - (len(lines) - 1) / 2) / len(lines) for place, _ in points]
            value, low, high = ([figure[end] for _, figure in points] for end in ("value", "low", "high"))
            axes.plot(places, value, marker=marker, color=colour, linewidth=1, label=short(setting))
            axes.vlines(places, low, high, color=colour)
        axes.set_xticks(range(len(runs)), [str(run) for run in runs])
        axes.set_xlim(-0.5, len(runs) - 0.5)
        axes.set_xlabel("Run")
        axes.yaxis.set_major_formatter(lambda value, _: wording.STYLES[headline["style"]](round(value, 6)))
        if headline["directed"]:
            axes.set_ylabel(f"{'Higher' if headline['lower_is_better'] else 'Lower'} is worse")
        if 1 < len(lines) <= len(PROMPTS):
            axes.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)

    legend = 0.2 * -(-len(lines) // 2) if 1 < len(lines) <= len(PROMPTS) else 0
    return svg(short(headline["label"], 55), (5.2, 2.4 + legend), draw)
