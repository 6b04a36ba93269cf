"""A run's report as one value, from which its pages, its downloads and the API are made."""

from datetime import datetime
from typing import cast

from benchmarks.freezing import samples
from benchmarks.labels.source import FILE_LABELS, FILES_OWN
from benchmarks.models import Release
from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.reporting.sections import ScoredCondition, Section
from clinquorum.core.reporting.wording import counted
from evaluation import protocols
from evaluation.models import Run
from evaluation.outcomes import Outcome
from evaluation.protocols.assess.options import Options
from evaluation.reports import corrected, personas
from evaluation.reports.items import described, shown_items
from evaluation.results import keeping, scores
from evaluation.results.audit import queries as audits
from evaluation.results.loading import protocol_of
from evaluation.runs import queries as runs

NO_GROUPS = "Figures by group are hidden from you while a panel that you are on may rate some of these items."
SIMULATED = "Simulated raters, not clinicians, gave labels in this release."


def require_stopped(run: Run) -> None:
    if run.active:
        raise Refusal(f"Run {run.pk} is still under way. It has a report once it stops.")


def require_totals(viewer: Actor, release: Release) -> None:
    """Taking the items that can be seen from a total would give away the one that cannot."""
    if not access.may_see_totals(viewer, release):
        raise Forbidden(
            f"An item of {release.reference} is being rated again by a panel that you are on. "
            "Its figures are hidden from you until that blind round ends."
        )


def conditions_for(viewer: Actor, run: Run) -> list[ScoredCondition]:
    """Each with what clinicians corrected of it."""
    conditions, corrections = scores.conditions_of(run), audits.corrected_figures(viewer, run)
    return [corrected.added(each, corrections) for each in conditions]


def report_for(viewer: Actor, run: Run) -> Section:
    """`run` comes from `runs.run_or_404`, which checks the grant."""
    require_stopped(run)
    if hasattr(run, "trial"):
        raise Refusal(f"Run {run.pk} only tried a judges' prompt, so it has no report. See its agreement.")
    require_totals(viewer, run.release)
    summary, corrections = scores.summary_of(run), audits.corrected_figures(viewer, run)
    conditions, audit = scores.conditions_of(run), audits.standing(viewer, run)
    # A small group would give away what the judges said of one conversation.
    if ungrouped := bool(run.options.get("by") and access.count_hidden(viewer, run.items())):
        corrections = keeping.ungrouped(corrections)
        conditions = [cast(ScoredCondition, {**each, "groups": {}, "fields": {}}) for each in conditions]
        if audit and audit["figures"]:
            audit["figures"]["corrected"] = keeping.ungrouped(audit["figures"]["corrected"])
    conditions = [corrected.added(each, corrections) for each in conditions]
    models = corrected.ranges(conditions, [headline["name"] for headline in summary["headlines"]])
    by_model = corrections["models"] if corrections else {}
    compared = (summary["panel"] or {}).pop("by_model", {"models": {}, "comparisons": None})
    del summary["stamp"]
    disputed, _ = summary.pop("disputed"), summary.pop("failing", None)
    calls, pending = scores.calls_in(conditions), sum(condition["pending"] for condition in conditions)
    return {
        **_facts(run),
        **summary,
        "calls": calls,
        "pending": pending,
        "cautions": [
            *release_cautions(run.release),
            *_unanswered(run, calls, pending),
            *runs.cautions(run),
            *corrected.cautions(corrections),
            *[NO_GROUPS] * ungrouped,
        ],
        "corrected_by": corrected.by_whom(conditions),
        "audit": audit,
        "patient": personas.section(viewer, run, conditions),
        "prompts": dict(run.conditions.exclude(endpoint=None).values_list("prompt", "prompt_text")),
        "models": [
            row | compared["models"].get(row["model"], {}) | {"corrected": by_model.get(row["model"])}
            for row in models
        ],
        "effects": [corrected.with_effect(effect, conditions) for effect in summary["effects"]],
        "comparisons": compared["comparisons"],
        "corrected_comparisons": corrections["comparisons"] if corrections else None,
        "disputed": [] if run.release.retracted else _with_items(viewer, run, disputed),
        "conditions": conditions,
    }


def shareable(report: Section) -> Section:
    """For a file that may be passed on: with no words of a conversation, and no private item."""
    public = (row for row in report["disputed"] if row["item"]["split"] == Run.Split.PUBLIC)
    if patient := report["patient"]:
        failing = [row for row in patient["failing"] if row["item"]["split"] == Run.Split.PUBLIC]
        report = report | {"patient": patient | {"failing": failing}}
    return report | {"disputed": [row | {"item": row["item"] | {"opening": ""}} for row in public]}


def _facts(run: Run) -> Section:
    return {
        "run": run.pk,
        "state": run.state,
        "cause": run.cause,
        "protocol": run.protocol,
        "protocol_title": protocols.named(run.protocol).title,
        "release": release_facts(run.release),
        "codebook": codebook_facts(run),
        "split": run.split,
        "repeats": run.repeats,
        "planned_calls": run.planned_calls,
        "code_version": run.code_version,
        "started_at": _moment(run.created_at),
        "finished_at": _moment(run.finished_at),
    }


def codebook_facts(run: Run) -> Section | None:
    """What its judges filled in, under `assess`. Runs can be compared only where `id` is the same."""
    if not run.options:
        return None
    options = Options.read(run.options)
    facts = {key: options.codebook.get(key) for key in ("name", "version", "title")}
    asked = f"judges' prompt {options.judge_prompt}" + ", a question at a time" * (options.ask == "each")
    if played := options.patient:
        asked += f"; patients simulated by {played.model} ({played.prompt}, up to {played.max_turns} turns)"
    return {
        "id": options.instrument[:12],
        "patient": played and {"model": played.model, "prompt": played.prompt, "max_turns": played.max_turns},
        **facts,
        "judge_prompt": options.judge_prompt,
        "ask": options.ask.value,
        "label": f"{facts['title'] or facts['name']}, version {facts['version']}; {asked}",
    }


def release_facts(release: Release) -> Section:
    return {"reference": release.reference, "title": release.title, "sha256": release.sha256}


def release_cautions(release: Release) -> list[str]:
    cautions = [notice] if (notice := release.retraction_notice) else []
    if (release.header.panel or {}).get("simulated"):
        cautions.append(SIMULATED)
    if release.kind == FILE_LABELS:
        cautions.append(FILES_OWN)
    return cautions + samples.tilt({"studies": release.header.facts.get("studies", ())})


def _unanswered(run: Run, calls: dict[str, int], pending: int) -> list[str]:
    cautions = []
    if pending:
        cautions.append(
            f"This run is {run.state}, with {pending:,} of its calls not made. The figures cover the rest."
        )
    return cautions + lost_calls(run.protocol, calls, run.planned_calls)


def lost_calls(protocol: str, calls: dict[str, int], of: int) -> list[str]:
    """What became of the calls that had no answer. Some protocols grade a refusal."""
    graded = calls[Outcome.REFUSED] if protocols.named(protocol).grades_refusals else 0
    cautions = []
    if lost := sum(calls.values()) - calls[Outcome.OK] - graded:
        cautions.append(
            f"{lost:,} of {counted(of, 'call')} ended without an answer. None is scored as if "
            "answered, and they may have been the hardest items."
        )
    if graded:
        cautions.append(f"{graded:,} of {counted(of, 'call')} ended in a refusal, graded as an empty reply.")
    return cautions


def _with_items(viewer: Actor, run: Run, disputed: list[Section]) -> list[Section]:
    items = shown_items(viewer, run).select_related("text").in_bulk([row["item"] for row in disputed])
    access.record_reading(viewer, [item.source_id for item in items.values()])
    protocol = protocol_of(run)
    return [
        row | {"item": described(protocol, items[row["item"]])} for row in disputed if row["item"] in items
    ]


def _moment(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="seconds") if moment else None
