"""How whole a result is, and keeping it while its run is at work again."""

import json

from django.db.models import Q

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
    calls = sum(report["calls"].values())
    unjudged = protocols.named(run.protocol).judged == "required" and not report["judges"]
    if unjudged or report["calls"][Outcome.FAILED] == calls:
        return 1
    both_sides = Call.objects.filter(Q(condition=report["id"]) | Q(partner=report["id"]), abandoned=False)
    left = 0
    if "patient" in run.options:
        calls, left = dialogues.begun(both_sides), dialogues.left_role(both_sides).count()
    failed = (
        both_sides.filter(outcome=Outcome.FAILED)
        .exclude(oddity=Call.Oddity.OVERFLOW)
        .exclude(exchange__cause__in=[policies.HELD, policies.CUT_OFF])
    )
    failures = failed.count()
    if run.options.get("source") == "scripts":
        # A script counts once, however many turns it has.
        calls = Call.objects.filter(condition=report["id"], step="").count()
        failures = failed.values("item", "repeat").distinct().count()
    verdicts = Call.objects.filter(subject__condition=report["id"], condition__unsupported="")
    ungraded = verdicts.exclude(outcome=Outcome.OK).values("subject").distinct()
    return float((failures + ungraded.count() + left) / calls)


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
