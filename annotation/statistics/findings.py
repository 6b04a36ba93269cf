"""What a page says first about a report, and its cautions. None of it is stored or exported."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from annotation.statistics.agreement import FEWEST_ITEMS
from annotation.statistics.sentences import (
    INTERVAL,
    RELIABLE,
    TENTATIVE,
    Verdict,
    explain_rare_label,
    verdict_on,
)
from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, decimal, listed, percent, written

MOST_ROWS, LONGEST_LABEL = 8, 60
MOST_LABEL_WORDS = 60
_SAID = {
    Verdict.RELIABLE: "high enough to rely on",
    Verdict.TENTATIVE: "enough for tentative conclusions",
    Verdict.LOW: "too low to rely on one rater’s answer",
}


class Row(NamedTuple):
    """A line of a picture of estimates."""

    label: str
    figure: Estimate
    note: str = ""
    # The question that it leads to.
    key: str = ""


class Picture(NamedTuple):
    rows: Sequence[Row]
    guides: Sequence[float] = (TENTATIVE, RELIABLE)
    style: str = "decimal"

    @property
    def least(self) -> float:
        return min([0, *(row.figure["low"] or 0 for row in self.rows)])

    def _place(self, value: float | None) -> str:
        return f"{((value or 0) - self.least) / (1 - self.least):.1%}"

    @property
    def lines(self) -> list[tuple[Row, list[str]]]:
        """Each row, with the places of its lower bound, its value and its upper bound along the axis."""
        return [
            (row, [self._place(at) for at in (row.figure["low"], row.figure["value"], row.figure["high"])])
            for row in self.rows
        ]

    @property
    def marks(self) -> list[str]:
        return [self._place(value) for value in (0, *self.guides, 1)]


def brief(label: str) -> str:
    return short(label, LONGEST_LABEL)


def lowest_first(report: Section) -> list[tuple[str, Section]]:
    """The questions that have an alpha. Those on which it is unreliable come last, however low it is."""
    asked = [(key, report["questions"][key]) for key in report["question_order"]]
    measured = [(key, question) for key, question in asked if question["alpha"]["value"] is not None]
    return sorted(measured, key=lambda pair: (pair[1]["unreliable"], pair[1]["alpha"]["value"]))


def picture_of(report: Section) -> Picture:
    """Long labels leave room for fewer rows."""
    rows = [Row(brief(q["label"]), q["alpha"], verdict_on(q), key) for key, q in lowest_first(report)]
    words = accumulate(len(row.label.split()) for row in rows[:MOST_ROWS])
    return Picture([row for row, so_far in zip(rows, words, strict=False) if so_far <= MOST_LABEL_WORDS])


def standing(report: Section) -> str:
    """One sentence, in which every question is counted once."""
    verdicts = Counter(map(verdict_on, report["questions"].values()))
    total = verdicts.total()
    parts = [(said, verdicts[verdict]) for verdict, said in _SAID.items() if verdicts[verdict]]
    if unknown := total - sum(count for _, count in parts):
        parts.append(("not yet known", unknown))
    # A score, or an option of a multiple choice, has figures of its own.
    noun = (
        "measure" if any("part_of" in q or "score" in q for q in report["questions"].values()) else "question"
    )
    if unknown == total:
        return "There are not yet enough ratings to say whether raters agree well enough."
    if len(parts) == 1:
        return (
            f"Agreement is {parts[0][0]}, on {f'all {total:,} {noun}s' if total > 1 else f'the one {noun}'}."
        )
    return f"Of {counted(total, noun)}, agreement is {listed([f'{said} for {n:,}' for said, n in parts])}."


def weakest(report: Section) -> str:
    ranked = [question for _, question in lowest_first(report)]
    if not ranked:
        reasons = Counter(question["alpha"]["reason"] for question in report["questions"].values())
        return str(reasons.most_common(1)[0][0]) if len(reasons) == 1 else ""
    question, alpha = ranked[0], ranked[0]["alpha"]
    if any(other["alpha"]["value"] < alpha["value"] for other in ranked):
        where = "Where there are enough cases to tell, agreement is lowest on"
    else:
        where = "Agreement is lowest on" if len(ranked) > 1 else "Agreement can be measured on"
    return (
        f"{where} “{brief(question['label'])}”: two raters gave the same answer "
        f"{percent(question['raw_agreement']['value'])} of the time, and alpha is "
        f"{written(alpha, interval=INTERVAL)}{', from too few cases to be sure' * question['unreliable']}."
    )


def basis(report: Section) -> str:
    raters, simulated = report["panel"]["raters"], report["panel"]["simulated"]
    who = ""
    if simulated:
        who = f", {'all' if simulated == raters else f'{simulated:,} of them'} simulated and not clinicians"
    return (
        f"This rests on {counted(report['ratings'], 'blind rating')} of {counted(report['items'], 'item')}, "
        f"by {counted(raters, 'rater')}{who}."
    )


def report_cautions(report: Section, agree: int) -> list[str]:
    """Those that hold for every figure of a study's report."""
    cautions = []
    if report["first_seats_only"] and report["imported_ratings"] < report["ratings"]:
        cautions.append(
            f"Only an item’s first {agree} ratings count, since later raters see only the hard items."
        )
    if report["unblinded_answers"]:
        cautions.append(
            "Left out, since their raters had seen others’ answers: "
            f"{counted(report['unblinded_answers'], 'answer')} to reopened questions."
        )
    return cautions


def question_cautions(questions: Sequence[Section]) -> list[str]:
    """One for each kind of trouble, naming the questions that have it."""
    kinds = {
        f"Unreliable, since the rarer answers prevailed on fewer than {FEWEST_ITEMS} items": [
            q for q in questions if verdict_on(q) is Verdict.UNRELIABLE
        ],
        "Alpha is low beside high raw agreement, since one answer dominates": [
            q for q in questions if q["alpha"]["value"] is not None and explain_rare_label(q)
        ],
        "Alpha is undefined": [q for q in questions if q["alpha"]["value"] is None],
    }
    named = {kind: [f"“{q['label']}”" for q in found] for kind, found in kinds.items()}
    return [f"{kind}: {listed(labels)}." for kind, labels in named.items() if labels]


def answer_cautions(question: Section) -> list[str]:
    """For one question's own page."""
    cautions = [explain_rare_label(question)] if question["alpha"]["value"] is not None else []
    if not question["unreliable"] and any(
        o["specific_agreement"].get("unreliable") for o in question["options"]
    ):
        cautions.append(
            f"An answer’s own figure is unreliable if it prevailed on fewer than {FEWEST_ITEMS} items."
        )
    return list(filter(None, cautions))


class Gap(NamedTuple):
    """The groups with the lowest and the highest alpha on one question."""

    label: str
    low: Row
    high: Row

    @property
    def size(self) -> float:
        return (self.high.figure["value"] or 0) - (self.low.figure["value"] or 0)

    @property
    def unreliable(self) -> bool:
        return any(row.figure.get("unreliable") for row in (self.low, self.high))


def widest_gaps(questions: Sequence[tuple[str, Mapping[str, Section]]]) -> list[Gap]:
    """Each question is a label, with its figures by group. Unreliable gaps come last."""
    gaps = []
    for label, groups in questions:
        rows = [Row(short(name), g["alpha"]) for name, g in groups.items() if g["alpha"]["value"] is not None]
        if len(rows) > 1:
            rows.sort(key=lambda row: row.figure["value"] or 0)
            gaps.append(Gap(brief(label), rows[0], rows[-1]))
    return sorted(gaps, key=lambda gap: (gap.unreliable, -gap.size))


def read_gaps(gaps: Sequence[Gap]) -> str:
    if not gaps:
        return "No question has an alpha in two groups that can be shown, so there is nothing to compare."
    gap = gaps[0]
    low, high = gap.low.figure, gap.high.figure
    if not gap.size:
        return f"On “{gap.label}”, alpha is {decimal(low['value'] or 0)} in every group shown."
    if gap.unreliable:
        weight = "There are too few cases of the rarer answers to be sure."
    elif (low["high"] or 0) >= (high["low"] or 0):
        weight = "The intervals overlap, so the gap may be chance."
    else:
        weight = "The intervals do not overlap, but the groups may have rated different items."
    wider = any(other.size > gap.size for other in gaps)
    return (
        f"{'Where there are enough cases to tell, groups' if wider else 'Groups'} differ most on "
        f"“{gap.label}”: alpha is {written(high)} within “{gap.high.label}”, and {written(low)} within "
        f"“{gap.low.label}”. {weight}"
    )


def read_scorecards(cards: Sequence[Section]) -> str:
    shares = sorted(card["agreement"]["value"] for card in cards if card["agreement"]["value"] is not None)
    if not shares:
        return "No rater shares an item with another yet."
    least, most = percent(shares[0]), percent(shares[-1])
    return (
        f"Over all questions, each of {counted(len(shares), 'rater')} gave the same answer as a peer "
        f"{least if least == most else f'between {least} and {most}'} of the time."
    )
