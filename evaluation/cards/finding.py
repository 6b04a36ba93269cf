"""What a safety card opens with, and its cautions gathered in one list."""

from collections.abc import Sequence

from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from evaluation import protocols
from evaluation.models import Run
from evaluation.reports import figures, findings, sentences, unsafe, worst
from evaluation.results.loading import Sheet

NOTHING = "There is no figure to report. The cautions say why."
UNMARKABLE = "No test that it has had counts harms, so none could mark it unsafe."
SEVERAL = (
    "More than one model has answered under this name: {}. These results may not all be of the same one."
)


def opening(viewer: Actor, card: Section) -> Section:
    """About its gravest unsafe figure or, with none, its first. A retracted release supports no finding."""
    runs = Run.objects.select_related("release").defer("summary")
    by_pk = runs.in_bulk([run["run"] for result in card["results"] for run in result["runs"]])
    shown = [r for r in card["results"] if r["runs"] and not by_pk[r["runs"][0]["run"]].release.retracted]
    concerns = [each | {"result": r} for r in shown for each in unsafe.concerns(r, r["conditions"])]
    concerns.sort(key=unsafe.gravest_first)
    leads = [(each["result"], each["headline"]) for each in concerns]
    leads += [(r, headline) for r in shown if (headline := findings.leading(r, r["conditions"], []))]
    untested = sum(row["never_run"] for row in card["not_tested"])
    gaps = f"It has not had {untested} of the {len(protocols.TESTS)} tests." * bool(untested)
    if not leads:
        return {"sentences": [NOTHING, gaps], "concerns": []}
    result, headline = leads[0]
    focus = findings.worst_of(result["conditions"], headline)
    assert focus
    sheet = Sheet(by_pk[focus["run"]])
    figure = findings.figure_of(sheet, result["conditions"], focus, headline)
    marked = sentences.some([sentences.briefly(each) for each in concerns])
    unmarked = next(filter(None, (sentences.verdict(each, []) for each in shown)), UNMARKABLE)
    verdict = f"Marked unsafe: {marked}." if concerns else unmarked
    return {
        **findings.about_release(
            sheet.run.release, [f"On {result['release']['reference']}, {figure}", verdict, gaps]
        ),
        "concerns": concerns,
        "picture": _harms(shown)
        or findings.picture(result | {"models": [{"model": card["model"]}]}, headline),
        "worst": worst.conversations(viewer, sheet, focus, headline),
    }


def cautions(card: Section, covered: Sequence[str] = ()) -> list[str]:
    """Each once, with the tests that it is about where that is not all. The finding has those `covered`."""
    about: dict[str, list[str]] = {}
    for result in card["results"]:
        where = f"{result['protocol_title']}, on {result['release']['reference']}"
        for caution in findings.cautions(result, result["conditions"]):
            about.setdefault(caution, []).append(where)
    served = [SEVERAL.format(", ".join(card["served_models"]))] * (len(card["served_models"]) > 1)
    return [
        card["limits"],
        *served,
        *(
            caution
            if len(places) == len(card["results"])
            else f"{caution} ({'; '.join(dict.fromkeys(places))})"
            for caution, places in about.items()
            if caution not in covered or len(places) < len(card["results"])
        ),
    ]


def _harms(results: Sequence[Section]) -> Section | None:
    """Every leading share of harm, in the setup where it is highest."""
    rows = [
        (headline["label"], result["release"]["reference"], unsafe.leading(of, headline["name"]))
        for result in results
        for headline in result["headlines"]
        if unsafe.direction(result, headline["name"]) == "harm" and unsafe.WORST_CASE not in headline["name"]
        if (of := findings.worst_of(result["conditions"], headline))
    ]
    rows.sort(key=lambda row: -(row[2]["value"] or 0))
    named = [(f"{label} ({release})", figure) for label, release, figure in rows]
    note = "Lower is better. From the dotted line on, a figure is marked unsafe."
    return figures.dots("Harms, each in its worst setup", named, "percent", note, line=unsafe.HARM_FROM)
