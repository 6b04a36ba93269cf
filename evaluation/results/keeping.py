"""How whole a result is, and keeping it while its run is at work again."""

import json
from collections import Counter
from collections.abc import Sequence

from django.db.models import Count, IntegerField, Q
from django.db.models.functions import Coalesce

from clinquorum.core.reporting.sections import ScoredCondition, Section
from evaluation import protocols
from evaluation.engine import dialogues, policies
from evaluation.models import Call, KeptScores, Run, Scores
from evaluation.outcomes import Outcome
from evaluation.results import scores
from evaluation.results.audit import queries as audits

# The key under which a kept report has `audits.corrected_figures`.
CORRECTIONS = "corrections"


def spoiled(run: Run, report: ScoredCondition) -> float:
    """The share of a condition's calls that failed, or whose reply some judge did not grade.

    A patient that left its role counts as a failure.
    What the model itself did spoils nothing: a refusal, an unreadable reply or a context that overflowed.
    """
    return all_spoiled([(run, report)])[report["id"]]


def all_spoiled(results: Sequence[tuple[Run, ScoredCondition]]) -> dict[int, float]:
    """By condition, in the same few queries for any number of them."""
    ids = [report["id"] for _, report in results]
    both_sides = Call.objects.filter(Q(condition__in=ids) | Q(partner__in=ids), abandoned=False).annotate(
        own=Coalesce("partner", "condition", output_field=IntegerField())
    )
    failed = (
        both_sides.filter(outcome=Outcome.FAILED)
        .exclude(oddity=Call.Oddity.OVERFLOW)
        .exclude(exchange__cause__in=[policies.HELD, policies.CUT_OFF])
    )
    failed_calls, failed_scripts, begun, left, scripts, ungraded = (Counter[int]() for _ in range(6))
    for pk, _, _, calls in failed.values_list("own", "item", "repeat").annotate(Count("id")):
        failed_calls[pk] += calls
        failed_scripts[pk] += 1
    if any("patient" in run.options for run, _ in results):
        for counts, said in (
            (begun, dialogues.openings(both_sides)),
            (left, dialogues.left_role(both_sides)),
        ):
            counts.update(dict(said.values_list("partner").annotate(Count("id"))))
    if any(run.options.get("source") == "scripts" for run, _ in results):
        first = Call.objects.filter(condition__in=ids, step="")
        scripts.update(dict(first.values_list("condition").annotate(Count("id"))))
    verdicts = Call.objects.filter(subject__condition__in=ids, condition__unsupported="")
    lacking = verdicts.exclude(outcome=Outcome.OK).values_list("subject__condition")
    ungraded.update(dict(lacking.annotate(Count("subject", distinct=True))))

    def share(run: Run, report: ScoredCondition) -> float:
        pk, calls = report["id"], sum(report["calls"].values())
        unjudged = protocols.named(run.protocol).judged == "required" and not report["judges"]
        if unjudged or report["calls"][Outcome.FAILED] == calls:
            return 1
        if run.options.get("source") == "scripts":
            # A script counts once, however many turns it has.
            return (failed_scripts[pk] + ungraded[pk]) / scripts[pk]
        calls = begun[pk] if "patient" in run.options else calls
        return (failed_calls[pk] + ungraded[pk] + left[pk]) / calls

    return {report["id"]: share(run, report) for run, report in results}


def keep(run: Run) -> None:
    """Call it with the run locked, before its calls or its panel change. What is kept already stays."""
    if run.state != Run.State.FINISHED:
        return
    scores.summary_of(run)
    corrected, corrections = audits.corrected(None, run), ungrouped(audits.corrected_figures(None, run))
    for stored in Scores.objects.filter(condition__run=run, condition__unsupported="", condition__kept=None):
        report = json.loads(stored.report)
        KeptScores.objects.create(
            condition_id=stored.pk,
            report=json.dumps(report | {CORRECTIONS: corrections}),
            by_item=stored.by_item,
            spoiled=spoiled(run, report),
            corrected=json.dumps(corrected.get(report["model"])),
            finished_at=run.finished_at or run.heard_at,
        )


def ungrouped(corrections: Section | None) -> Section | None:
    """Corrected figures less their groups, whose names are text that erasure would have to follow."""
    return corrections and corrections | {
        part: {key: each | {"groups": {}, "fields": {}} for key, each in corrections[part].items()}
        for part in ("conditions", "models")
    }


def let_go(run: Run) -> None:
    """Once the run has finished again, of each condition whose new result is as whole."""
    rows = KeptScores.objects.filter(condition__run=run)
    for pk, before, report in list(rows.values_list("pk", "spoiled", "condition__scores__report")):
        if spoiled(run, json.loads(report)) <= before:
            rows.filter(pk=pk).delete()
