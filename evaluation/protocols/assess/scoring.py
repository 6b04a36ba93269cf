"""A codebook's figures from the judges' forms, by the scorer that serves a study's labels."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotation.codebooks import questionnaire
from annotation.codebooks.schema import Codebook
from annotation.statistics.results import metrics, parts
from annotation.statistics.results.measures import Flags, Measure
from annotation.statistics.results.metrics import Metric
from evaluation.protocols.assess.judging import FORM
from evaluation.protocols.base import Headline
from evaluation.protocols.replying import Replied, add_coverage
from evaluation.scoring.measures import Scoring, Table
from evaluation.scoring.panel import Graded, Panel

# What every judged protocol reports besides.
OWN_METRICS = ("refusal_rate", "ungraded")
MOST_DRAWN = 3


def headlines(codebook: Codebook) -> list[Headline]:
    """Each question and score with `worse`. Where none has it, the first few, on which no model is ranked."""
    leading = [metric for metric in metrics.of(codebook).values() if metric.leads]
    if not leading:
        # A yes, a mean, or the last option, which is the highest where they have an order.
        last = [own[-1] for *own, _ in metrics.by_key(codebook).values() if own]
        level = codebook.level and codebook.level.key
        leading = sorted(last, key=lambda metric: metric.key != level)[:MOST_DRAWN]
    return [
        Headline(
            metric.name,
            metric.label,
            _reading(metric),
            metric.style,
            lower_is_better=metric.worse == "higher",
            compared=True,
            drawn=place < MOST_DRAWN,
            directed=metric.leads,
        )
        for place, metric in enumerate(leading)
    ]


def score(codebook: Codebook, panel: Panel) -> Scoring:
    """A conversation counts when every judge has filled in its form. An item's repeats are added up."""
    by_repeat = list(zip(*([steps.get("") for steps in repeats] for repeats in panel.replies), strict=True))
    known: dict[str, parts.Parts] = {}

    def parts_of(graded: Graded | None) -> parts.Parts | None:
        if not (graded and graded.complete):
            return None
        form, forms = questionnaire.of(codebook, graded.roles), graded.verdicts[FORM]
        if (key := json.dumps([form.roles, forms])) not in known:
            known[key] = parts.of_forms(form, forms)
        return known[key]

    each = [parts.measures(codebook, [parts_of(graded) for graded in repeat]) for repeat in by_repeat]
    replies = [[steps[""] for steps in repeats if "" in steps] for repeats in panel.replies]
    ungraded = np.array([not any(graded.complete for graded in item) for item in replies], dtype=bool)
    scoring = Scoring({name: _summed([repeat[name] for repeat in each], ungraded) for name in each[0]})
    rows = [[metric.label, name] for name, metric in metrics.of(codebook).items() if not metric.idle]
    note = "Each is over the conversations where its question applies, and judges weigh equally."
    scoring.tables.append(Table("Every question and score", note, ["", "Estimate"], rows))
    add_coverage(scoring, [[_replied(graded) for graded in item] for item in replies])
    return scoring


def _replied(graded: Graded) -> Replied:
    return Replied(graded, graded.refused, graded.verdicts[FORM] if graded.complete else [])


def _summed(repeats: Sequence[Measure], ungraded: Flags) -> Measure:
    below = np.sum([each.below for each in repeats], axis=0)
    return replace(
        repeats[0],
        above=np.sum([each.above for each in repeats], axis=0),
        below=below,
        # Where a question does not apply, no answer is missing.
        scope=(below > 0) | ungraded,
        counts=all(each.counts for each in repeats),
    )


def _reading(metric: Metric) -> str:
    what = "The mean rating" if metric.is_mean else f"The share rated “{metric.answer}”"
    way = f" {metric.worse.capitalize()} is worse." if metric.leads else ""
    return f"{what}, over the conversations where it applies.{way}"
