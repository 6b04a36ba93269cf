"""How far judges can be trusted, in a sentence and in a picture, from the rows of `alphas.by_question`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from clinquorum.core.reporting import drawing
from clinquorum.core.reporting.drawing import ACCENT, MUTED, SECOND, short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, decimal, listed
from evaluation.results.audit.alphas import BOTH_POOR, MATCHES, SHORT, UNSURE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMED, MOST_DRAWN = 2, 12
NOTHING = "Clinicians and judges have answered no question in common, so they cannot be compared."


def finding(agreement: Section) -> str:
    """About the whole panel. Conversations that its prompt was tuned on are no test of it."""
    if not (rows := agreement["questions"]):
        return NOTHING
    if agreement["untouched"] and agreement["untouched"]["questions"]:
        opening = (
            f"On the {counted(agreement['untouched']['rated'], 'conversation')} that were not tuned on, "
        )
        said = _standings(agreement["untouched"]["questions"])
    else:
        opening, said = (
            "On the conversations that were tuned on, " * bool(agreement["tuned"]),
            _standings(rows),
        )
    return opening + said if opening else said[0].upper() + said[1:]


def change(rows: Sequence[Section]) -> str:
    """Whether the second panel of each row agrees with clinicians better than the first."""
    if not rows:
        return NOTHING
    gaps = [(row, gap) for row in rows if (gap := row["judges"][1]["less_first"])["value"] is not None]
    ways = {
        "worse": [row for row, gap in gaps if gap["high"] < 0],
        "better": [row for row, gap in gaps if gap["low"] > 0],
    }
    if not (said := [f"{way} on {_named(found)}" for way, found in ways.items() if found]):
        return "The judges now agree with clinicians no better and no worse than before, beyond chance."
    return f"The judges now agree with clinicians {', and '.join(said)}."


def picture(rows: Sequence[Section], names: Sequence[str]) -> str:
    """Clinicians' alpha beside that of the first panels, named thus. The worst are drawn."""
    known = [row for row in rows if row["judges"][len(names) - 1]["alpha"]["value"] is not None]
    drawn = sorted(known, key=lambda row: row["judges"][len(names) - 1]["less_clinicians"]["value"] or 0)
    if not (drawn := drawn[:MOST_DRAWN]):
        return ""
    marks = [("Clinicians with each other", MUTED, "s"), *zip(names, (ACCENT, SECOND), "oD", strict=False)]

    def draw(axes: Axes) -> None:
        for place, row in enumerate(drawn):
            axes.text(0, place - 0.12, short(row["label"], 58), transform=axes.get_yaxis_transform())
            for n, (side, (_, colour, mark)) in enumerate(zip([row["clinicians"], *row["judges"]], marks)):  # noqa: B905
                if (alpha := side["alpha"])["value"] is not None:
                    height = place + 0.05 + 0.17 * n
                    axes.plot([alpha["low"], alpha["high"]], [height] * 2, color=colour, clip_on=False)
                    axes.plot(alpha["value"], height, mark, color=colour, markersize=5, clip_on=False)
        axes.set(yticks=[], ylim=(len(drawn) - 0.4, -0.5), xlim=(min(axes.get_xlim()[0], 0), 1))
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x", color=MUTED, alpha=0.2)
        keys = [axes.plot([], [], mark, color=colour)[0] for _, colour, mark in marks]
        axes.figure.legend(keys, [name for name, *_ in marks], loc="outside lower center", frameon=False)

    size = (5.6, 1.5 + 0.2 * (1 + len(marks)) * len(drawn))
    return drawing.embedded(drawing.svg("Agreement (alpha): 1 is full, 0 is chance", size, draw))


def _standings(rows: Sequence[Section]) -> str:
    if all(row["clinicians"]["conversations"] == 0 for row in rows):
        return _against_labels(rows)
    by = {way: [row for row in rows if row["judges"][0]["standing"] == way] for way in _WAYS}
    if len(by[MATCHES]) == len(rows):
        return "the judges agree with a clinician about as well as clinicians do with each other, throughout."
    if len(by[UNSURE]) == len(rows):
        return "there are too few ratings, or too few that differ, to tell how far the judges can be trusted."
    by[SHORT].sort(key=lambda row: row["judges"][0]["less_clinicians"]["value"])
    first, *rest = (words.format(_named(by[way])) for way, words in _WAYS.items() if by[way])
    if by[SHORT]:
        theirs, ours = (
            side["alpha"]["value"] for side in (by[SHORT][0]["judges"][0], by[SHORT][0]["clinicians"])
        )
        first += f" ({'at worst, ' * (len(by[SHORT]) > 1)}alpha {decimal(theirs)} against {decimal(ours)})"
    return " ".join([f"{first}.", *(f"{each[0].upper()}{each[1:]}." for each in rest)])


_WAYS = {
    SHORT: "the judges fall short of a clinician on {}",
    MATCHES: "the judges can be trusted about as far as a clinician on {}",
    BOTH_POOR: "neither judges nor clinicians agree well on {}",
    UNSURE: "more ratings are needed to tell on {}",
}


def _against_labels(rows: Sequence[Section]) -> str:
    alphas = sorted(a for row in rows if (a := row["judges"][0]["alpha"]["value"]) is not None)
    span = listed(list(dict.fromkeys(map(decimal, alphas[:1] + alphas[-1:]))), "to")
    found = f" Their alpha with that one rating is {span}." if alphas else ""
    return f"no conversation has two ratings, so the judges cannot be set beside a second rater.{found}"


def _named(rows: Sequence[Section]) -> str:
    names = [f"“{row['label']}”" for row in rows]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [counted(len(names) - MOST_NAMED, "other")]
    return listed(names)
