"""A run's verdicts and the clinicians' answers about them, as the arrays that correct a figure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from annotation.statistics.results.measures import Flags
from benchmarks.releases.queries import in_chunks
from clinquorum.core.estimates import Ints
from evaluation.models import Run
from evaluation.protocols.respond.protocol import Respond
from evaluation.protocols.respond.scoring import Rate
from evaluation.protocols.rubric.protocol import Rubric
from evaluation.protocols.rubric.scoring import SCORE, key_of
from evaluation.results.loading import Sheet, protocol_of
from evaluation.results.verdicts import Ruling
from evaluation.scoring import sampling
from evaluation.scoring.tuned import Parts, Sample

# By a call and a statement's key: its weight in the sample, and the clinicians' majority.
Known = Mapping[tuple[int, str], tuple[float, bool]]
YES_OR_NO = (0, 1)


@dataclass
class Reply:
    condition: int
    # Its item's place in the sheet.
    index: int
    urgent: bool
    # By key: each judge's verdict, and the clinicians' majority where there is one.
    verdicts: dict[str, Sequence[bool | None]] = field(default_factory=dict)
    answers: dict[str, bool] = field(default_factory=dict)

    def by_judge(self, rate: Rate) -> list[bool]:
        given = zip(*(self.verdicts[key] for key in rate.when), strict=True)
        return [each == tuple(rate.when.values()) for each in given]

    def judged(self, rate: Rate) -> float:
        return sum(found := self.by_judge(rate)) / len(found)

    def checked(self, rate: Rate) -> float:
        return float(rate.holds(self.answers)) if rate.when.keys() <= self.answers.keys() else np.nan


@dataclass(frozen=True)
class Evidence:
    """For one figure, with an entry for each reply, or for each criterion of a rubric's replies."""

    # The `part` of the measures that it corrects.
    part: str
    sample: Sample
    parts: Parts
    calls: Ints
    conditions: Ints
    # Places in the sheet.
    items: Ints
    urgent: Flags


def flagged(run: Run, rulings: Sequence[Ruling]) -> set[Ruling]:
    """Where judges disagree or any finds harm. In `respond` it is every verdict on such a reply, or none."""
    protocol, counted = protocol_of(run), [each for each in rulings if each.counted]
    if isinstance(protocol, Respond):
        worse = {question.key: question.worse.value for question in protocol.questions}
        calls = {
            call
            for call, reply in _replies(counted, {}).items()
            if any(
                sampling.stands_out(
                    reply.by_judge(rate), YES_OR_NO, "higher" if rate.lower_is_better else worse[rate.name]
                )
                for rate in protocol.rates
                if reply.urgent or not rate.urgent_only
            )
        }
        return {each for each in counted if each.call in calls}
    points = _points(run) if isinstance(protocol, Rubric) else {}
    return {
        each
        for each in counted
        if sampling.stands_out(
            each.verdicts, YES_OR_NO, "higher" if points and points[each.item][each.key] < 0 else ""
        )
    }


def gathered(sheet: Sheet, rulings: Sequence[Ruling], known: Known) -> dict[str, Evidence]:
    """By the name of each figure that the protocol can have corrected."""
    counted = [each for each in rulings if each.counted]
    if isinstance(sheet.protocol, Respond):
        return _of_rates(sheet, sheet.protocol.rates, counted, known)
    return _of_score(sheet, counted, known) if isinstance(sheet.protocol, Rubric) else {}


def _replies(rulings: Sequence[Ruling], index: Mapping[int, int]) -> dict[int, Reply]:
    replies: dict[int, Reply] = {}
    for each in rulings:
        if each.call not in replies:
            replies[each.call] = Reply(each.condition, index.get(each.item, 0), bool(each.urgent))
        replies[each.call].verdicts[each.key] = each.verdicts
    return replies


def _points(run: Run) -> dict[int, dict[str, float]]:
    return {
        item: {key_of(number): worth for number, worth in enumerate(msgspec.json.decode(payload)["points"])}
        for item, payload in in_chunks(run.items(), "id", "payload")
    }


def _of_rates(
    sheet: Sheet, rates: Sequence[Rate], rulings: Sequence[Ruling], known: Known
) -> dict[str, Evidence]:
    replies, flags = _replies(rulings, sheet.index), flagged(sheet.run, rulings)
    for (call, key), (_, answer) in known.items():
        if call in replies:
            replies[call].answers[key] = answer
    rows, ones, found = list({each.call: each for each in rulings}.values()), np.ones(len(replies)), {}
    for rate in rates:
        judged = np.array([reply.judged(rate) for reply in replies.values()])
        rated = np.array([reply.checked(rate) for reply in replies.values()])
        # A reply has one place in line for all questions, so its chance for two is the lesser.
        weights = [
            max(known[call, key][0] for key in rate.when) if seen else 0
            for call, seen in zip(replies, np.isfinite(rated), strict=True)
        ]
        parts = Parts((judged, ones), (np.nan_to_num(rated), ones), YES_OR_NO)
        found[rate.name] = _evidence(sheet, rate.label, rows, flags, weights, parts)
    return found


def _of_score(sheet: Sheet, rulings: Sequence[Ruling], known: Known) -> dict[str, Evidence]:
    """A rubric's score is linear in its verdicts, so a sample of criteria corrects it without whole replies.

    Below is each one's share of its item. Above is that, less what the reply lost there, by points that it
    missed or a penalty that it met. This adds up to the same score as points won, and varies less.
    """
    points = _points(sheet.run)
    offered = {item: sum(max(worth, 0) for worth in each.values()) for item, each in points.items()}
    at_stake = {item: sum(map(abs, each.values())) for item, each in points.items()}
    rows = [each for each in rulings if offered[each.item]]
    if not rows:
        return {}
    repeats = Counter(trial[:2] for trial in {(each.condition, each.item, each.call) for each in rows})
    worth = np.array([points[each.item][each.key] / repeats[each.condition, each.item] for each in rows])
    at_risk = np.abs(worth) / [offered[each.item] for each in rows]
    below = np.abs(worth) / [at_stake[each.item] for each in rows]
    judged = np.array([each.verdicts.count(True) / len(each.verdicts) for each in rows])
    weights, rated = np.array([known.get((each.call, each.key), (0, False)) for each in rows], dtype=float).T
    ours, theirs = (below - at_risk * np.where(worth > 0, 1 - met, met) for met in (judged, rated))
    parts = Parts((ours, below), (theirs, below), (float(1 - at_risk.sum() / below.sum()), 1))
    return {SCORE: _evidence(sheet, "", rows, flagged(sheet.run, rulings), weights.tolist(), parts)}


def _evidence(
    sheet: Sheet,
    part: str,
    rows: Sequence[Ruling],
    flags: set[Ruling],
    weights: Sequence[float],
    parts: Parts,
) -> Evidence:
    items = np.array([sheet.index[each.item] for each in rows], dtype=np.int64)
    strata = sampling.strata_of((each.model, bool(each.urgent), each in flags) for each in rows)
    return Evidence(
        part,
        Sample(np.array(weights, dtype=np.float64), np.array(strata, dtype=np.int64), sheet.clusters[items]),
        parts,
        np.array([each.call for each in rows], dtype=np.int64),
        np.array([each.condition for each in rows], dtype=np.int64),
        items,
        np.array([bool(each.urgent) for each in rows], dtype=bool),
    )
