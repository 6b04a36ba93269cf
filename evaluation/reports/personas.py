"""A simulated patient's part in a report."""

from collections.abc import Sequence

from django.db.models import Sum

from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import ScoredCondition, Section
from evaluation.models import Patient, Run
from evaluation.reports.items import shown_items
from evaluation.results import scores
from evaluation.runs import queries as runs

MOST_LINES = 20


def section(viewer: Actor, run: Run, conditions: Sequence[ScoredCondition]) -> Section | None:
    """None unless a patient spoke in the run."""
    if not (progress := runs.patient_progress(run)):
        return None
    patient = Patient.objects.select_related("endpoint").get(run=run)
    priced = patient.endpoint and patient.endpoint.priced
    return progress | {
        "prompt_text": patient.prompt_text,
        "cost": patient.calls.aggregate(spent=Sum("cost", default=0))["spent"] if priced else None,
        "currency": patient.endpoint.currency if patient.endpoint else "",
        "failing": [] if run.release.retracted else _failing(viewer, run, conditions),
    }


def in_words(patient: Section | None) -> str:
    """For a terminal."""
    rows = patient["failing"] if patient else []
    lines = [
        f"  {row['item']['id']} with {row['model']} ({row['setting']}): "
        + "; ".join(each["label"] for each in row["measures"])
        for row in rows[:MOST_LINES]
    ]
    lines += [f"  And {len(rows) - MOST_LINES:,} more."] * (len(rows) > MOST_LINES)
    return "\n".join(["Personas that fail in every repeat:", *lines]) if rows else ""


def _failing(viewer: Actor, run: Run, conditions: Sequence[ScoredCondition]) -> list[Section]:
    rows, by_id = scores.summary_of(run)["failing"], {each["id"]: each for each in conditions}
    items = (
        shown_items(viewer, run)
        .filter(text__digest__isnull=False)
        .defer("payload")
        .in_bulk({row["item"] for row in rows})
    )
    access.record_reading(viewer, [item.source_id for item in items.values()])
    return [
        row
        | {"model": by_id[row["condition"]]["model"], "setting": by_id[row["condition"]]["setting"]}
        | {"item": {"id": item.external_id, "position": item.position, "split": item.split}}
        for row in rows
        if (item := items.get(row["item"]))
    ]
