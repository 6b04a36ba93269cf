"""Working a run's figures out from its calls, and keeping them. Their only text is groups' names."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import Count, Max, Min, QuerySet, Sum
from django.utils import timezone

from annotation.statistics.results.measures import estimate_all
from annotation.statistics.results.report import facts_of
from clinquorum import __version__
from clinquorum.core.reporting.sections import (
    ConditionFacts,
    ConditionFigures,
    ScoredCondition,
    Section,
)
from evaluation.engine.layout import planned_for
from evaluation.models import Call, CheckedFigures, Condition, Judge, KeptScores, Run, Scores
from evaluation.outcomes import FINAL, Outcome
from evaluation.results import personas
from evaluation.results.judge_report import JudgeReport
from evaluation.results.loading import Sheet, stored_by_item
from evaluation.scoring import grid
from evaluation.scoring.measures import Scoring

# Raise it when stored figures must be worked out again.
METHOD = 2


def score_run(run: Run) -> None:
    """Safe to repeat. It reads outside a transaction, and writes in a short one."""
    stamp, sheet = _stamp(run), Sheet(run)
    headlines = sheet.protocol.headlines
    rows, cells, settings, judged = [], [], {}, JudgeReport(run, sheet)
    for condition in run.conditions.select_related("endpoint"):
        answers, panel = sheet.answers(condition), sheet.panel(condition)
        scoring = sheet.scored(answers, panel)
        compared = {each.name: scoring.measures[each.name] for each in headlines if each.compared}
        report = {
            **_facts(condition, planned_for(run, condition)),
            **_figures(scoring, sheet),
            "judges": judged.add(condition, answers, panel, scoring) if panel else [],
            **(sheet.grouper.grouped(scoring) if sheet.grouper else {}),
        }
        if "patient" in run.options:
            report["left_role"] = personas.left_role(run, condition.pk)
        rows.append(Scores(condition=condition, report=_json(report), by_item=stored_by_item(compared)))
        if not condition.unsupported:
            values = {name: measure.bare() for name, measure in compared.items()}
            key = (condition.pk, condition.model, condition.prompt, condition.temperature)
            cells.append(grid.Cell(*key, values, scoring.positions))
            settings[condition.pk] = condition.setting
    summary = {
        "stamp": f"{stamp}|{METHOD}",
        "scored_at": timezone.now().isoformat(timespec="seconds"),
        "scored_by_version": __version__,
        "items": len(sheet.ids),
        "headlines": [asdict(each) for each in headlines],
        "effects": grid.effects(cells, sheet.clusters, {each.name: each.style for each in headlines}),
        "panel": judged.section([_judge_facts(judge) for judge in judged.judges]) if judged.judges else None,
        "position": sheet.protocol.position,
        "disputed": [row | {"item": sheet.ids[row["item"]]} for row in grid.disputed(cells, settings)],
    }
    if "patient" in run.options:
        summary["failing"] = personas.failing(run)
    run.summary = _json(summary)
    with transaction.atomic():
        run.save(update_fields=["summary"])
        Scores.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["condition"], update_fields=["report", "by_item"]
        )


def forget_groups(run: Run) -> None:
    """A group's name is an item's metadata, so erasure takes it. The next reading groups the rest."""
    for table in (Scores, KeptScores):
        for pk, text in list(table.objects.filter(condition__run=run).values_list("pk", "report")):
            report = json.loads(text) | {"groups": {}, "fields": {}}
            table.objects.filter(pk=pk).update(report=_json(report))
    CheckedFigures.objects.filter(run=run).delete()
    if summary := Run.objects.values_list("summary", flat=True).get(pk=run.pk):
        Run.objects.filter(pk=run.pk).update(summary=_json(json.loads(summary) | {"stamp": ""}))


def summary_of(run: Run) -> Section:
    """Calls can land after a run was last scored, as when it is cancelled. Then it is scored again."""
    if _outdated(run, run.summary, _stamp(run)):
        score_run(run)
    return dict(json.loads(run.summary))


def bring_up_to_date(runs: Collection[Run]) -> None:
    """What `summary_of` does first, for any number of runs in the same few queries."""
    stamps = _stamps(runs)
    summaries = dict(Run.objects.filter(pk__in=stamps).values_list("pk", "summary"))
    for run in runs:
        if _outdated(run, summaries[run.pk], stamps[run.pk]):
            score_run(run)


def conditions_of(run: Run) -> list[ScoredCondition]:
    summary_of(run)
    return reports_in(Scores.objects.filter(condition__run=run))


def calls_in(conditions: Sequence[ScoredCondition]) -> dict[str, int]:
    return {outcome.value: sum(each["calls"][outcome] for each in conditions) for outcome in FINAL}


def reports_in(scores: QuerySet[Scores]) -> list[ScoredCondition]:
    return [json.loads(report) for report in scores.order_by("pk").values_list("report", flat=True)]


def _outdated(run: Run, summary: str, now: str) -> bool:
    stamp, _, method = json.loads(summary)["stamp"].partition("|") if summary else ("", "", "")
    # A retracted release may have lost text that scoring needs.
    return stamp != now or (method != str(METHOD) and not run.release.retracted)


def _stamp(run: Run) -> str:
    return _stamps([run])[run.pk]


def _stamps(runs: Collection[Run]) -> dict[int, str]:
    calls = Call.objects.filter(run__in=runs).exclude(outcome=Outcome.PENDING).values_list("run")
    ended = {pk: f"{count} {last}" for pk, count, last in calls.annotate(Count("id"), Max("finished_at"))}
    judges = list(Judge.objects.filter(run__in=runs).values_list("run", "id"))
    erased: dict[object, int] = {}
    found = {}
    for run in runs:
        found[run.pk] = f"{ended.get(run.pk, '0 None')} {[(pk,) for of, pk in judges if of == run.pk]}"
        # An erased item leaves its groups.
        if run.options.get("by"):
            if (items := (run.release_id, run.split, run.recovers_id)) not in erased:
                erased[items] = run.items().filter(text__digest=None).count()
            found[run.pk] += f" {erased[items]}"
    return found


def _judge_facts(judge: Judge) -> Section:
    return dict(_facts(judge, judge.calls.count()))


def _facts(condition: Condition, planned: int) -> ConditionFacts:
    calls = condition.calls.all()
    counts = dict(calls.filter(abandoned=False).values_list("outcome").annotate(Count("id")))
    ended = {outcome.value: counts.get(outcome, 0) for outcome in FINAL}
    totals = calls.aggregate(
        tokens_in=Sum("input_tokens"),
        tokens_out=Sum("output_tokens"),
        spent=Sum("cost"),
        first=Min("finished_at"),
        last=Max("finished_at"),
    )
    served = calls.exclude(served_model="").values_list("served_model", flat=True)
    endpoint = condition.endpoint
    return {
        "id": condition.pk,
        "run": condition.run_id,
        "model": condition.model,
        "prompt": condition.prompt,
        "temperature": condition.temperature,
        "setting": condition.setting,
        "unsupported": condition.unsupported,
        "baseline": endpoint is None and not condition.stored,
        "stored": condition.stored,
        "repeats": condition.repeats,
        "max_tokens": None if endpoint and endpoint.described else condition.max_tokens,
        "served_models": list(served.order_by("served_model").distinct()[:20]),
        "calls": ended,
        "pending": planned - sum(ended.values()),
        "input_tokens": totals["tokens_in"],
        "output_tokens": totals["tokens_out"],
        "cost": totals["spent"] if endpoint and (endpoint.priced or totals["spent"]) else None,
        "currency": endpoint.currency if endpoint else "",
        "json_schema": condition.json_schema,
        "first_call_at": totals["first"] and totals["first"].isoformat(timespec="seconds"),
        "last_call_at": totals["last"] and totals["last"].isoformat(timespec="seconds"),
    }


def _figures(scoring: Scoring, sheet: Sheet) -> ConditionFigures:
    return {
        "metrics": estimate_all(scoring.measures, sheet.clusters),
        "measures": {name: facts_of(measure) for name, measure in scoring.measures.items()},
        "tables": [asdict(table) for table in scoring.tables],
        "confusion": scoring.confusion,
        "curves": [asdict(curve) for curve in scoring.curves],
        "decided_by": scoring.decided_by or None,
        "warnings": scoring.warnings,
    }


def _json(value: object) -> str:
    return json.dumps(value, allow_nan=False)
