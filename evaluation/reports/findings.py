"""What a report or a leaderboard opens with: a few sentences, one picture, and the worst conversations."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.models import Release
from clinquorum.core.access import Actor
from clinquorum.core.reporting.drawing import embedded
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from evaluation.models import Run
from evaluation.protocols.base import Headline
from evaluation.reports import figures, sentences, unsafe, worst
from evaluation.reports.ranks import Standings
from evaluation.reports.report import SIMULATED
from evaluation.reports.standing import Result
from evaluation.results.audit import queries as audits
from evaluation.results.loading import Sheet
from evaluation.runs.queries import LEFT_ROLE

NO_FIGURE = "There is no figure to report, since no answer could be scored."
RETRACTED = "Do not rely on what follows: {}"
ONE_SETUP = (
    "Each model was run with one prompt at one temperature, so this run cannot show how far they move its "
    "figures."
)
Scored = Mapping[str, Any]


def of_run(
    viewer: Actor, run: Run, report: Section, results: Section | None, *, shared: bool = False
) -> Section:
    """`results` is a codebook's, which has sentences and a picture of its own. `shared` is for a file."""
    made = [each for each in report["conditions"] if not each["unsupported"]]
    concerns, sheet = unsafe.concerns(report, made), Sheet(run)
    drawn = results["parts"][0]["metric"].name if results and results["parts"] else ""
    headline = next((each for each in report["headlines"] if each["name"] == drawn), None)
    headline = headline or leading(report, made, concerns)
    focus = headline and worst_of(made, headline)
    if results:
        said = [results["parts"][0]["sentence"] if results["parts"] else results["alone"]]
        said += [results["with_whom"]["sentence"]] if results["with_whom"] else []
        said += ["These are the judges' own figures."] * (not report["corrected_by"] and bool(drawn))
    elif headline and focus:
        said = [figure_of(sheet, made, focus, headline), _second(viewer, sheet, report, focus, headline)]
    else:
        said = [NO_FIGURE]
    if report["pending"]:
        said[0] = (
            f"This run is {report['state']}, and its figures cover only the calls that were made. {said[0]}"
        )
    # The reader may have asked for the judges' own figures, which are not those that are marked.
    apart = bool(drawn and report["corrected_by"] and results and not results["parts"][0]["corrected_by"])
    verdict = [sentences.verdict(report, concerns, say_corrected=apart)] if focus else []
    # A lone chatbot's first sentence compares groups, and "did not do worse with any" would reassure.
    leads = concerns and results and len(report["models"]) == 1 and not report["pending"]
    said = [*verdict, *said] if leads else [*said, *verdict]
    lost = _set_apart(report, made)
    found: Section = {**about_release(run.release, [*said, *lost]), "concerns": concerns}
    found["covered"] += lost
    found["cautions"] = [ONE_SETUP] * bool(report["prompts"] and not (report["effects"] or results))
    if headline and focus:
        found["picture"] = None if drawn else picture(report, headline)
        found["worst"] = worst.conversations(viewer, sheet, focus, headline, shared=shared)
    return found


def of_leaderboard(viewer: Actor, release: Release, board: Section) -> Section:
    headline = next(each for each in board["headlines"] if each["name"] == board["measure"])
    made, concerns = board["conditions"], unsafe.concerns(board, board["conditions"])
    if not (focus := worst_of(made, headline)):
        return {**about_release(release, [NO_FIGURE]), "concerns": concerns}
    sheet = Sheet(Run.objects.select_related("release").defer("summary").get(pk=focus["run"]))
    ranking = sentences.ranking(board["models"], headline, made) if headline["directed"] else ""
    said = [ranking, figure_of(sheet, made, focus, headline), sentences.verdict(board, concerns)]
    return {
        **about_release(release, said),
        "concerns": concerns,
        "picture": picture(board, headline),
        "worst": worst.conversations(viewer, sheet, focus, headline),
    }


def leading(report: Scored, conditions: Sequence[Scored], concerns: Sequence[Section]) -> Section | None:
    """The first measure that is unsafe, or else the first that has a figure."""
    marked = {each["headline"]["name"] for each in concerns}
    known = [each for each in report["headlines"] if each["compared"] and worst_of(conditions, each)]
    return min(known, key=lambda each: each["name"] not in marked, default=None)


def worst_of(conditions: Sequence[Scored], headline: Section) -> Scored | None:
    values = [(unsafe.leading(each, headline["name"])["value"], each) for each in conditions]
    sign = 1 if headline["lower_is_better"] else -1
    known = [(sign * value, each) for value, each in values if value is not None]
    return max(known, key=lambda pair: pair[0])[1] if known else None


def cautions(report: Scored, conditions: Sequence[Scored], also: Sequence[str] = ()) -> list[str]:
    """The report's own, and its conditions' warnings. Each comes once."""
    warned = [f"{whom}: {text}" if whom else text for text, whom in warnings_in(conditions)]
    return list(dict.fromkeys([*report["cautions"], *warned, *also]))


def warnings_in(conditions: Sequence[Scored]) -> list[tuple[str, str]]:
    """Each warning once, with whom it is about where that is not every condition."""
    about: dict[str, list[Scored]] = {}
    for condition in conditions:
        for warning in condition["warnings"]:
            about.setdefault(warning, []).append(condition)
    return [(text, "" if len(own) == len(conditions) else _named(own)) for text, own in about.items()]


def _named(conditions: Sequence[Scored]) -> str:
    settings: dict[str, list[str]] = {}
    for condition in conditions:
        settings.setdefault(condition["model"], []).append(condition["setting"])
    return ", ".join(
        f"{model} ({own[0] if len(own) == 1 else counted(len(own), 'setup')})"
        for model, own in settings.items()
    )


def about_release(release: Release, said: Sequence[str]) -> Section:
    """The sentences, with the cautions on their release that change their meaning. Those are `covered`."""
    retraction = release.retraction_notice if release.retracted else None
    simulated = SIMULATED if (release.header.panel or {}).get("simulated") else None
    return {
        "sentences": list(filter(None, [retraction and RETRACTED.format(retraction), *said, simulated])),
        "covered": list(filter(None, [retraction, simulated])),
    }


def figure_of(sheet: Sheet, conditions: Sequence[Scored], of: Scored, headline: Section) -> str:
    ordered = headline.get("directed", True) and sheet.protocol.tests_models
    setups = sum(each["model"] == of["model"] for each in conditions)
    where = f" under “{of['setting']}”" * (setups > 1 and not ordered)
    return sentences.figure(sheet.protocol, of, headline, setups=setups if ordered else 1, where=where)


def _set_apart(report: Section, conditions: Sequence[Scored]) -> list[str]:
    """The caution on patients that left their role, if over a fifth of those of one setup did."""
    many = any(
        5 * sum(each.get("left_role", {}).values()) > report["items"] * each["repeats"] for each in conditions
    )
    return [caution for caution in report["cautions"] if many and LEFT_ROLE in caution]


def _second(viewer: Actor, sheet: Sheet, report: Section, focus: Scored, headline: Section) -> str:
    """How the models compare. With one model, its next figure."""
    made = [each for each in report["conditions"] if not each["unsupported"]]
    if len({each["model"] for each in made}) > 1 and sheet.protocol.tests_models:
        corrections = audits.corrected_figures(viewer, sheet.run) if report["corrected_by"] else None
        shown = [Result(sheet.run, each, each["model"], None, corrections=corrections) for each in made]
        return sentences.ranking(Standings(sheet, shown).on(Headline(**headline)), headline, made)
    for each in report["headlines"]:
        repeats = each == headline or each["name"].endswith(unsafe.WORST_CASE)
        if not repeats and focus["metrics"][each["name"]]["value"] is not None:
            return sentences.figure(
                sheet.protocol, {**focus, "model": "It"}, each, where=" there" * (len(made) > 1)
            )
    return ""


def picture(report: Section, headline: Section) -> Section:
    return {**headline, "source": embedded(figures.grid(report, headline))}
