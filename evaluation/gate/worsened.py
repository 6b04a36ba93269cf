"""The items that got worse, for those who may see them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.models import ReleaseItem
from benchmarks.releases import access
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from evaluation.gate.comparison import Comparison, Figure, Pair, Side
from evaluation.reports import calls
from evaluation.reports.items import shown_items, tallied


@dataclass(frozen=True)
class Worsened:
    pair: Pair
    # The item's place in the sheet.
    place: int
    # Those in which it got worse. It may have none if it has lost its answer.
    figures: list[Figure]

    @property
    def lost(self) -> bool:
        return bool(self.pair.lost[self.place])

    @property
    def severity(self) -> tuple[int, bool, int]:
        return sum(each.worse for each in self.figures), not self.lost, len(self.figures)


def worst_first(comparison: Comparison) -> list[Worsened]:
    """Those behind the verdict lead, then those that got worse in more figures, and by more."""
    allowed = set(shown_items(comparison.viewer, comparison.new).values_list("id", flat=True))
    found = []
    for pair in comparison.pairs:
        figures = [each for each in comparison.tested if each.pair is pair]
        gaps = np.zeros((len(figures), len(pair.lost)))
        for row, figure in zip(gaps, figures, strict=True):
            row[:] = np.fmax(figure.change.by_item, 0) / figure.change.span
        for place in np.flatnonzero(gaps.any(axis=0) | pair.lost).tolist():
            if comparison.sheet.ids[place] in allowed:
                one = Worsened(
                    pair, place, [f for f, gap in zip(figures, gaps[:, place], strict=True) if gap]
                )
                found.append(((*one.severity, gaps[:, place].sum()), one))
    return [one for _, one in sorted(found, key=lambda each: each[0], reverse=True)]


def in_brief(comparison: Comparison, chosen: Sequence[Worsened]) -> list[Section]:
    """Without any words of a conversation."""
    ids = comparison.sheet.ids
    items = ReleaseItem.objects.defer("payload").in_bulk([ids[each.place] for each in chosen])
    access.record_reading(comparison.viewer, [item.source_id for item in items.values()])
    return [
        {
            "id": items[ids[each.place]].external_id,
            "position": items[ids[each.place]].position,
            "old_condition": each.pair.old.condition.pk,
            "new_condition": each.pair.new.condition.pk,
            "no_longer_answered": each.lost,
            "metrics": [figure.headline.name for figure in each.figures],
        }
        for each in chosen
    ]


def in_full(comparison: Comparison, chosen: Sequence[Worsened]) -> list[Section]:
    """With what each version said. Of several repeats, the old one's best and the new one's worst."""
    rows = []
    for each, brief in zip(chosen, in_brief(comparison, chosen), strict=True):
        old, new = (
            _version(comparison, each, side, brief["position"]) for side in (each.pair.old, each.pair.new)
        )
        answers = [
            {"question": before["question"], "label": before["label"], "old": was, "new": now}
            for before, after in zip(old["questions"], new["questions"], strict=False)
            if (was := tallied(before["answers"][: each.pair.repeats]))
            != (now := tallied(after["answers"][: each.pair.repeats]))
        ]
        moves = [
            {
                "label": figure.headline.label,
                "old": wording.number(figure.change.old.by_item[each.place], figure.headline.style),
                "new": wording.number(figure.change.new.by_item[each.place], figure.headline.style),
            }
            for figure in each.figures
        ]
        rows.append(
            brief | {"old": old, "new": new, "answers": answers, "moves": moves, "repeats": each.pair.repeats}
        )
    return rows


def _version(comparison: Comparison, worsened: Worsened, side: Side, position: int) -> Section:
    repeat = _telling_repeat(worsened, side)
    item = calls.item_in(comparison.viewer, side.condition.run, position, str(side.condition.pk))
    return item | {
        "run": side.condition.run_id,
        "repeat": repeat,
        "assessed": next((each for each in item["assessed"] if each["repeat"] == repeat), None),
        "calls": [call for call in item["calls"] if call["repeat"] == repeat],
    }


def _telling_repeat(worsened: Worsened, side: Side) -> int:
    if not worsened.figures:
        return 1
    headline = worsened.figures[0].headline
    values = np.array([measures[headline.name].by_item[worsened.place] for measures in side.by_repeat])
    highest = headline.lower_is_better == (side is worsened.pair.new)
    return int(np.argmax(np.nan_to_num(values if highest else -values, nan=-np.inf))) + 1
