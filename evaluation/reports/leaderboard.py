"""Models on one release under one protocol, each over every condition that it has been run in."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from django.db.models import QuerySet
from django.http import Http404

from benchmarks.models import Release
from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import ScoredCondition, Section
from clinquorum.core.reporting.wording import listed
from evaluation import protocols
from evaluation.models import Condition, Judge, Run
from evaluation.protocols.base import Headline
from evaluation.reports import corrected, falls, standing
from evaluation.reports.ranks import Figures as Figures
from evaluation.reports.ranks import Standings
from evaluation.reports.report import codebook_facts, release_cautions, release_facts, require_totals
from evaluation.results import scores
from evaluation.results.loading import Sheet, protocol_of
from evaluation.runs import queries as runs

CHOICES = ("split", "measure", "setting", "codebook", "figures")
UNEVEN = (
    "These models were not all run in the same setups, and the prompt and temperature can matter as much "
    "as the model. Choose one setup to compare like with like."
)
MIXED = (
    "Some of these were decided by judges and some by word matching, which is stricter about wording. Add "
    "the same judges to every run to compare like with like."
)
MIXED_PANELS = (
    "Judges differ in severity, so models cannot be ranked fairly until the same panel has graded all."
)


def boards(viewer: Actor) -> list[Section]:
    """Those that have a finished run which this person may read, the latest first."""
    finished = standing.finished_runs(viewer)
    by_pk = finished.defer("summary").in_bulk()
    codebooks = {pk: codebook_facts(run) for pk, run in by_pk.items()}
    rows = Condition.objects.filter(run__in=finished).annotate(name=standing.NAME, at=standing.FINISHED_AT)
    found: dict[object, Section] = {}
    for pk, name, unsupported, at in rows.order_by("-at").values_list("run", "name", "unsupported", "at"):
        if (run := by_pk.get(pk)) is None:
            continue
        board = {
            "release": run.release.reference,
            "title": run.release.title,
            "protocol": run.protocol,
            "split": run.split,
            "models": set(),
            "latest": at,
            "protocol_title": protocols.named(run.protocol).title,
            "codebook": codebooks[pk],
        }
        key = (run.release_id, run.protocol, run.split, (codebooks[pk] or {}).get("id"))
        found.setdefault(key, board)["models"].update([] if unsupported else [name])
    return [board | {"models": len(board["models"])} for board in found.values()]


def leaderboard(
    viewer: Actor,
    release: Release,
    protocol: str,
    *,
    split: str = "",
    measure: str = "",
    setting: str = "",
    codebook: str = "",
    figures: str = "",
) -> Section:
    """`figures` may be "judges", to rank on their own figures where corrected ones would lead."""
    if figures not in ("", "judges"):
        raise Invalid({"figures": "Use “judges”, or leave it out."})
    finished = standing.finished_runs(viewer).filter(release=release, protocol=protocol)
    codebooks = _by_codebook(finished)
    # A run that has not finished links here too.
    known = codebooks | _by_codebook(runs.readable_runs(viewer).filter(release=release, protocol=protocol))
    if codebook and codebook not in known:
        raise Invalid({"codebook": f"Use one of: {', '.join(known)}." if known else "Leave it out."})
    # By default, that of the latest run on the items that were asked for.
    codebook = codebook or next(iter(_by_codebook(finished.filter(split=split)) or known), "")
    if codebook:
        finished = finished.filter(pk__in=[run.pk for run in known[codebook]])
    headlines = (
        protocol_of(known[codebook][0]) if codebook else protocols.named(protocol)(release.header)
    ).headlines
    if not headlines:
        raise Http404("No model has been assessed on this release.")
    compared = {headline.name: headline for headline in headlines if headline.compared}
    if measure and measure not in compared:
        raise Invalid({"measure": f"Models are ranked on one of: {', '.join(compared)}."})
    if split and split not in Run.Split.values:
        raise Invalid({"split": f"Use one of: {', '.join(Run.Split.values)}."})
    if split and split != Run.Split.PUBLIC:
        access.require_private(viewer, release)
    require_totals(viewer, release)
    splits = [each for each in Run.Split.values if finished.filter(split=each).exists()]
    split = split or next(iter(splits), Run.Split.PUBLIC.value)
    finished = finished.filter(split=split)
    latest = standing.results(finished, viewer=viewer)
    shown = [each for each in latest if setting in ("", each.report["setting"]) or each.report["baseline"]]
    conditions = [each.report for each in shown]
    # A release with no urgent item, say, has nothing to rank on the leading measure.
    usable = [name for name in compared if any(c["measures"][name]["items_due"] for c in conditions)]
    ranked_on = compared[measure or next(iter(usable or compared))]
    models = {row["model"]: row for row in corrected.ranges(conditions, [each.name for each in headlines])}
    rows: list[Section] = []
    fallen: list[Section] = []
    items, cautions = 0, release_cautions(release)
    if conditions:
        sheet = Sheet(shown[0].run)
        standings = Standings(sheet, shown, judges_alone=bool(figures))
        fallen = falls.among(sheet, shown)
        worse = {fall["model"] for fall in fallen}
        rows = [row | {"worse_than_before": row["model"] in worse} for row in standings.on(ranked_on)]
        due = [each.due for own in standings.figures(ranked_on.name).values() for each in own]
        items = int(np.any(due, axis=0).sum())
        others = [compared[name] for name in usable if name != ranked_on.name]
        cautions += _price_of_leading(standings, rows, others) + standing.cautions(shown)
    grids = {
        frozenset(c["setting"] for c in conditions if c["model"] == m and not c["baseline"]) for m in models
    }
    return {
        "release": release_facts(release),
        "protocol": protocol,
        "protocol_title": protocols.named(protocol).title,
        "split": split,
        "splits": splits,
        "setting": setting,
        "settings": list(
            dict.fromkeys(each.report["setting"] for each in latest if not each.report["baseline"])
        ),
        "codebook": codebook_facts(known[codebook][0]) if codebook else None,
        "codebooks": [codebook_facts(known[key][0]) for key in known if key in codebooks or key == codebook],
        "measure": ranked_on.name,
        "ranked_by": _ranked_by(rows, conditions),
        "corrected_by": corrected.by_whom(conditions),
        "uncorrected": [
            row["model"]
            for row in rows
            if not corrected.lead([c for c in conditions if c["model"] == row["model"]], ranked_on.name)
        ],
        "items": items,
        "falls": fallen,
        "headlines": [asdict(headline) for headline in headlines],
        "cautions": list(dict.fromkeys(cautions))
        + [UNEVEN] * (len(grids - {frozenset()}) > 1)
        + _panels(conditions)
        + [MIXED] * (len({condition.get("decided_by") for condition in conditions}) > 1),
        "models": [row | models[row["model"]] | _calls(conditions, row["model"]) for row in rows],
        "conditions": [
            in_brief(c, headlines) for row in rows for c in conditions if c["model"] == row["model"]
        ],
    }


def _by_codebook(among: QuerySet[Run]) -> dict[str, list[Run]]:
    """The latest first. Empty for a protocol whose questions come with the release."""
    found: dict[str, list[Run]] = {}
    for run in among.defer("summary").order_by("-id"):
        if facts := codebook_facts(run):
            found.setdefault(facts["id"], []).append(run)
    return found


def _ranked_by(rows: Sequence[Section], conditions: Sequence[ScoredCondition]) -> str | None:
    if rows and rows[0]["corrected"]:
        return "corrected"
    return "judges" if any(condition["judges"] for condition in conditions) else None


def _panels(conditions: Sequence[ScoredCondition]) -> list[str]:
    panels: dict[str, dict[str, None]] = {}
    seated = Judge.objects.filter(run__in={c["run"] for c in conditions})
    today = {(run, then): name for run, then, name in seated.values_list("run", "model", standing.NAME)}
    for condition in conditions:
        called: list[str] = [each["judge"] for each in condition["judges"]]
        names = sorted(today.get((condition["run"], then), then) for then in called)
        panels.setdefault(listed(names) or "no judge", {})[condition["model"]] = None
    each = "; ".join(f"{listed(list(models))} by {judges}" for judges, models in panels.items())
    return [f"{MIXED_PANELS} They were graded thus: {each}."] if len(panels) > 1 else []


def _price_of_leading(standings: Standings, rows: Sequence[Section], others: Sequence[Headline]) -> list[str]:
    """A model that calls everything urgent misses nothing, and must not pass for the best."""
    leader = rows[0]["model"]
    if len(rows) < 2 or (rows[0]["corrected"] or rows[0])["standing"] != "leader":
        return []
    behind = [
        f"“{other.label}” ({wording.number(place['mean']['value'], other.style)})"
        for other in others
        for row in standings.on(other)
        if row["model"] == leader and (place := row["corrected"] or row)["standing"] == "behind"
    ]
    return [f"{leader} leads on this measure, but is behind on {listed(behind)}."] if behind else []


def latest_conditions(finished: QuerySet[Run], model: str | None = None) -> list[ScoredCondition]:
    return [each.report for each in standing.results(finished, model)]


def _calls(conditions: list[ScoredCondition], model: str) -> Section:
    own = [condition for condition in conditions if condition["model"] == model]
    return {
        "run": own[0]["run"],
        "calls": scores.calls_in(own),
        "warnings": list(dict.fromkeys(warning for c in own for warning in c["warnings"])),
    }


def in_brief(condition: ScoredCondition, headlines: Sequence[Headline]) -> Section:
    names = [name for headline in headlines for name in (headline.name, headline.guide) if name]
    detail = ("tables", "confusion", "curves", "groups", "fields")
    brief = {key: value for key, value in condition.items() if key not in detail}
    if better := condition.get("corrected"):
        brief["corrected"] = {"simulated": better["simulated"]} | {
            part: {name: better[part][name] for name in names if name in better[part]}
            for part in ("metrics", "checked")
        }
    return brief | {part: {name: condition[part][name] for name in names} for part in ("metrics", "measures")}
