"""Where a run has got to, as the API and the command give it."""

from typing import Any

from evaluation.endpoints import money
from evaluation.judges import progress
from evaluation.models import Run
from evaluation.runs import queries


def in_brief(listed: queries.Listed) -> dict[str, Any]:
    run, spent = listed.run, money.spent(listed.run)
    currency = next(iter(spent)) if len(spent) == 1 else None
    return {
        "run": run.pk,
        "state": run.state,
        "cause": run.cause,
        "release": run.release.reference,
        "release_sha256": run.release.sha256,
        "protocol": run.protocol,
        "split": run.split,
        "models": listed.models,
        "planned_calls": run.planned_calls,
        "calls": listed.outcomes,
        "spent": None if currency is None else run.spent,
        "currency": currency or "",
        "spent_by_currency": spent,
        "cost_cap": run.cost_cap,
        "started_at": run.created_at.isoformat(timespec="seconds"),
        "finished_at": run.finished_at and run.finished_at.isoformat(timespec="seconds"),
    }


def in_full(run: Run) -> dict[str, Any]:
    conditions = [
        {
            "id": row.condition.pk,
            "model": row.condition.model,
            "prompt": row.condition.prompt,
            "temperature": row.condition.temperature,
            "json_schema": row.condition.json_schema,
            "unsupported": row.condition.unsupported,
            "calls": row.outcomes,
            "pending": row.planned - row.done,
        }
        for row in queries.progress(run)
    ]
    return in_brief(queries.with_progress([run])[0]) | {
        **_assess_settings(run),
        "conditions": conditions,
        "judges": progress.of_judges(run),
        "failures": [
            dict(zip(("model", "cause", "calls"), row, strict=True)) for row in queries.failures(run)
        ],
        "cautions": [] if run.active else queries.cautions(run),
    }


def _assess_settings(run: Run) -> dict[str, Any]:
    if not run.options:
        return {}
    codebook = run.options["codebook"]
    return {
        "codebook": {"name": codebook["name"], "version": codebook.get("version", 1)},
        "by": run.options["by"],
        "ask": run.options["ask"],
        "judge_prompt": run.options["judge_prompt"]["name"],
        "patient": queries.patient_progress(run),
    }
