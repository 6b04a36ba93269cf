"""The tables of `label`, from the figures of each part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from annotation.codebooks.schema import NOT_REACHED, Codebook, Question
from annotation.statistics.results.measures import Flags, Measure
from benchmarks.labels.source import OUTCOMES
from clinquorum.core.estimates import ratio
from clinquorum.core.reporting.wording import counted
from evaluation.protocols.base import Answers
from evaluation.protocols.label import counts as figures
from evaluation.protocols.label.counts import MOST_OPTIONS as MOST_OPTIONS
from evaluation.protocols.label.counts import Counts as Counts
from evaluation.protocols.label.parts import Part, parts_of
from evaluation.protocols.label.parts import Truth as Truth
from evaluation.scoring.measures import Scoring, Table

ALL_ITEMS = "All items"
SKIPPED = "Some replies gave no usable answer to some questions. Each setup's figures count them."
ONE_ANSWER = (
    "The model gave every item the same answer to the leading question, though their labels differ. Its "
    "accuracy there shows only how common that answer is."
)
_BRANCHES = (
    " A question on a branch is compared only where the labels and the model both reached it. Reached says "
    "how often the model did where the labels do."
)


class _Scored:
    """A part, with all of its answers, and with those that apply."""

    def __init__(self, scoring: Scoring, part: Part) -> None:
        self.scoring, self.part, self.question = scoring, part, part.question
        self.every = self.applying = Counts(part.question, part.truths, part.answers)
        if part.question.not_applicable:
            self.applying = Counts(part.question, part.truths, part.answers, applying=True)
        self.repeats = np.array([len(given) for given in part.answers], dtype=np.float64)

    def add(self, name: str, measure: Measure) -> str:
        return self.scoring.add(f"{self.question.key}_{name}", self.part.by_item(measure))

    def row(self, title: str, measures: Mapping[str, Measure]) -> list[str]:
        return [title, *(self.scoring.add(name, self.part.by_item(each)) for name, each in measures.items())]


def score(
    codebook: Codebook, lead: Question, truths: Sequence[Truth], answers: Answers, *, panel: bool = True
) -> Scoring:
    """Without a `panel` the labels are a file's own, and there are no votes to set the model beside."""
    scoring = Scoring()
    parts = [_Scored(scoring, part) for part in parts_of(codebook, truths, answers)]
    leading = next(each for each in parts if each.question.key == lead.key)
    voted = [each for each in parts if each.question.voted]
    if lead.urgent:
        _urgency(leading, "The clinicians did not settle" if panel else "The file does not give")
    overall = [_overall(each) for each in parts]
    if lead.type.level == "ordinal":
        level, total = leading.applying, leading.part.total
        scoring.positions = ratio(total(level.said @ np.arange(len(lead.options))), total(level.answered))
        scoring.add("weighted_kappa", scoring.measures[f"{lead.key}_weighted_kappa"])
    tables = _beside_clinicians(parts, lead, truths) if panel else []
    tables += [
        Table(
            "Each question",
            "Against the settled label. Kappa is for ordered answers, with quadratic weights: 0 is chance "
            "and 1 is perfect. Distance is for scales, from the panel's mean."
            + _BRANCHES
            * any(question.asked_if for question in codebook.questions),
            ["Question", "Answered", "Reached", "Accuracy", "Weighted kappa", "Distance"],
            overall,
        ).without_empty_columns(),
        Table(
            "Sensitivity, specificity and F1",
            "Sensitivity is the share of “yes” labels that the model found, and specificity the share of "
            "“no” labels. A question with more answers has a row for each, against all of its others.",
            ["Question", "Sensitivity", "Specificity", "F1"],
            [each.row(*found) for each in voted for found in figures.detection(each.applying)],
        ),
    ]
    scoring.tables = [table for table in tables if table.rows]
    if any(map(_skipped, parts)):
        scoring.warnings.append(SKIPPED)
    if _tells_none_apart(leading.every):
        scoring.warnings.append(ONE_ANSWER)
    if lead.voted and len(leading.question.options) <= MOST_OPTIONS:
        _confusion(leading, "Clinicians" if panel else "The file")
    return scoring


def _skipped(scored: _Scored) -> bool:
    replied = np.array([sum(answer is not None for answer in given) for given in scored.part.answers])
    return bool((scored.every.read < replied * scored.every.asked).any())


def _tells_none_apart(counts: Counts) -> bool:
    """Whether the model gave one answer throughout, on items whose labels differ."""
    given, labels = counts.said.sum(axis=0), counts.label[counts.answered > 0].sum(axis=0)
    return bool(np.count_nonzero(given) == 1 and np.count_nonzero(labels) > 1)


def _urgency(scored: _Scored, unsaid: str) -> None:
    """A model whose other answers skip the level has not raised it. With "n/a" it has said neither."""
    scoring, level, truths, repeats = scored.scoring, scored.applying, scored.part.truths, scored.repeats
    raised = level.said[:, [value in level.question.urgent for value in level.values]].sum(axis=1)
    judged = level.answered + level.closed
    urgent = np.array([truth.urgent is True for truth in truths])
    calm = np.array([truth.urgent is False for truth in truths])
    for name, label, hits, of, scope in (
        ("missed_urgent", "Missed urgent", judged - raised, judged, urgent),
        ("missed_urgent_worst_case", "Missed, at worst", repeats - raised, repeats, urgent),
        ("over_escalation", "Over-escalation", raised, judged, calm),
    ):
        scoring.add(name, replace(level.rate(label, hits, scope, lower_is_better=True), below=of * scope))
    closed = np.array([label == NOT_REACHED for label in level.labels])
    for items, words in (
        (~urgent & ~calm & ~closed, f"{unsaid} the urgency of {{}}."),
        (closed, "The labels of {} do not reach the question on urgency."),
    ):
        if count := int(np.count_nonzero(items)):
            said = words.format(counted(count, "item"))
            scoring.warnings.append(f"{said} Such items count as neither missed nor over-escalated.")


def _overall(scored: _Scored) -> list[str]:
    question, every = scored.question, scored.every
    ordered = question.type.level == "ordinal"
    return [
        question.label,
        scored.add("answered", figures.answered(every, scored.repeats)),
        scored.add("reached", figures.reached(every)) if question.asked_if else "",
        scored.add("accuracy", figures.accuracy(every)) if question.voted else "",
        scored.add("weighted_kappa", figures.kappa(scored.applying)) if ordered else "",
        scored.add("distance", figures.distance(every)) if question.averaged else "",
    ]


def _beside_clinicians(parts: Sequence[_Scored], lead: Question, truths: Sequence[Truth]) -> list[Table]:
    tables = [
        Table(
            "Beside the clinicians",
            "How often the model gives the same answer as one clinician, and how often two clinicians do, on "
            "the same items. Blind votes only, contested items included.",
            ["Question", "Model with a clinician", "Clinician with another", "Difference"],
            [
                each.row(each.question.label, figures.matches(each.every))
                for each in parts
                if each.question.voted
            ],
        ),
        Table(
            "Beside the clinicians, on scales",
            "How many points the model's answer is from one clinician's, and one clinician's from another's, "
            "on the same items. Lower is closer.",
            ["Question", "Model from a clinician", "Clinician from another", "Difference"],
            [
                each.row(each.question.label, figures.distances(each.every))
                for each in parts
                if each.question.averaged
            ],
        ),
    ]
    return [_by_outcome(parts[0].scoring, lead, truths), *tables] if lead.voted else tables


def _by_outcome(scoring: Scoring, lead: Question, truths: Sequence[Truth]) -> Table:
    key = lead.key
    columns = {
        f"{key}_accuracy": "Accuracy",
        f"{key}_with_clinicians": "Model with a clinician",
        f"{key}_among_clinicians": "Clinician with another",
    }
    if lead.urgent:
        columns = {"missed_urgent": "Missed urgent", "over_escalation": "Over-escalation", **columns}
    rows = [[ALL_ITEMS, *columns]]
    for outcome, title in OUTCOMES.items():
        within = np.array([truth.outcome == outcome for truth in truths])
        if within.any():
            rows.append([title, *(_slice(scoring, name, outcome, within) for name in columns)])
    return Table(
        f"Easy and hard items: {lead.label}",
        "By how the clinicians settled this question. Unanimous items are easy, and can flatter a model.",
        ["Outcome", *columns.values()],
        rows,
    )


def _slice(scoring: Scoring, name: str, outcome: str, within: Flags) -> str:
    whole = scoring.measures[name]
    if not (whole.due & within).any():
        return ""
    part = whole.within(within, f"{whole.label} ({OUTCOMES[outcome].lower()})")
    return scoring.add(f"{name}:{outcome}", part)


def _confusion(scored: _Scored, who: str) -> None:
    scoring, lead = scored.scoring, scored.every
    labels = [choice.label for choice in lead.question.choices]
    for row, theirs in enumerate(labels):
        for column, its in enumerate(labels):
            cell = lead.said[:, column] * lead.label[:, row]
            title = f"{who} said {theirs}, the model {its}"
            scoring.tallies[f"confusion:{row}:{column}"] = scored.part.by_item(
                lead.rate(title, cell, cell > 0)
            )
    counts = (lead.label.T @ lead.said).astype(int).tolist()
    scoring.confusion = {"question": lead.question.label, "labels": labels, "counts": counts}
