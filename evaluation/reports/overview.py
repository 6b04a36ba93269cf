"""The unsafe figures of many runs at once, for the lists of runs, leaderboards and safety cards."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache

from django.db.models import Max, QuerySet

from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import ScoredCondition, Section
from evaluation.models import Run, Scores
from evaluation.reports import corrected, standing, unsafe
from evaluation.reports.report import codebook_facts
from evaluation.results import scores
from evaluation.results.audit import queries as audits
from evaluation.results.loading import protocol_of

# A release's reference, a protocol, a split, and a codebook's id.
Board = tuple[str, str, str, str]


def of_runs(viewer: Actor, runs: Sequence[Run]) -> dict[int, list[Section]]:
    """`runs` are some that the viewer may read."""
    finished = Run.objects.filter(pk__in=[run.pk for run in runs], state=Run.State.FINISHED, trial=None)
    shown = _with_totals(viewer, list(finished.select_related("release").defer("summary")))
    corrections, own = audits.corrected_by_run(viewer, shown), dict[int, list[ScoredCondition]]()
    for each in scores.reports_in(Scores.objects.filter(condition__run__in=shown, condition__unsupported="")):
        own.setdefault(each["run"], []).append(corrected.added(each, corrections.get(each["run"])))
    return {run.pk: _concerns(run, own.get(run.pk, [])) for run in shown}


def of_boards(viewer: Actor, finished: QuerySet[Run]) -> dict[Board, list[Section]]:
    """In the results that stand. `finished` is from `standing.finished_runs`."""
    every = standing.every_result(finished)
    shown = set(_with_totals(viewer, list({each.run for each in every})))
    boards: dict[Board, list[standing.Result]] = {}
    for each in (each for each in every if each.run in shown):
        run, codebook = each.run, (codebook_facts(each.run) or {}).get("id", "")
        boards.setdefault((run.release.reference, run.protocol, run.split, codebook), []).append(each)
    return {
        board: _concerns(own[0].run, [each.report for each in standing.that_stand(own, viewer)])
        for board, own in boards.items()
    }


def markable(finished: QuerySet[Run]) -> set[str]:
    """The models whose latest run of some test has a figure that could be marked unsafe."""
    latest = (
        standing.tested(finished).values_list("name", "run__protocol").annotate(last=Max("run")).order_by()
    )
    runs = Run.objects.select_related("release").defer("summary").in_bulk({pk for _, _, pk in latest})
    marks = set()
    for pk, run in runs.items():
        headlines = protocol_of(run).headlines
        test = {"protocol": run.protocol, "headlines": [asdict(each) for each in headlines]}
        if any(unsafe.direction(test, each.name) for each in headlines):
            marks.add(pk)
    return {name for name, _, pk in latest if pk in marks}


def _with_totals(viewer: Actor, runs: Sequence[Run]) -> list[Run]:
    allowed = cache(lambda release: not release.retracted and access.may_see_totals(viewer, release))
    return [run for run in runs if allowed(run.release)]


def _concerns(run: Run, conditions: Sequence[ScoredCondition]) -> list[Section]:
    protocol = protocol_of(run)
    known = [each for each in protocol.headlines if all(each.name in c["metrics"] for c in conditions)]
    test = {"protocol": run.protocol, "headlines": [asdict(each) for each in known]}
    where = {"protocol_title": protocol.title, "release": run.release.reference}
    return [each | where for each in unsafe.concerns(test, conditions)]
