"""The items on which raters differed most."""

from collections.abc import Mapping

import numpy as np

from annotation.statistics.votes import Mask, RatingTable, Votes
from clinquorum.core.estimates import Floats, Ints
from clinquorum.core.reporting.sections import Section

MOST_ITEMS = 3
# No question has this key.
ALL_QUESTIONS = ""


def disputes(table: RatingTable, votes: Mapping[str, Votes], wanted: Mask) -> dict[str, list[Section]]:
    """For each question, and for all together, the `wanted` items whose answers lie furthest apart.

    Over all questions an item's spreads are added, and its row gives the answers to the widest.
    """
    spreads = {key: _by_item(asked, table.items) for key, asked in votes.items()}

    def row(item: int, key: str) -> Section:
        return {
            "item": int(table.item_ids[item]),
            "question": key,
            "counts": votes[key].counts[spreads[key][1][item]].tolist(),
        }

    def widest(spread: Floats) -> list[int]:
        order = np.argsort(-(spread * wanted).round(9), kind="stable")[:MOST_ITEMS]
        return [item for item in order.tolist() if wanted[item] and spread[item] > 0]

    found = {key: [row(item, key) for item in widest(spread)] for key, (spread, _) in spreads.items()}
    total = sum((spread for spread, _ in spreads.values()), np.zeros(table.items))
    found[ALL_QUESTIONS] = [
        row(item, max(spreads, key=lambda key: spreads[key][0][item])) for item in widest(total)
    ]
    return found


def _by_item(votes: Votes, items: int) -> tuple[Floats, Ints]:
    """Each item's spread, and its row of `votes.counts`. For a turn's question, those of its widest turn."""
    spread = _spread(votes)
    if votes.owner is None:
        return spread, np.arange(items)
    widest, rows = np.zeros(items), np.zeros(items, dtype=np.int64)
    np.maximum.at(widest, votes.owner, spread)
    reaching = np.flatnonzero(spread == widest[votes.owner])
    rows[votes.owner[reaching]] = reaching
    return widest, rows


def _spread(votes: Votes) -> Floats:
    """Gini's mean difference, Σ p_c p_k d_ck. d is a share of the scale, or 1 if answers have no order."""
    scale = votes.scale
    distances = 1 - np.eye(scale.size)
    if scale.level != "nominal" and scale.size > 1:
        distances = np.abs(np.subtract.outer(scale.scores, scale.scores)) / np.ptp(scale.scores)
    shares = votes.counts / np.maximum(votes.per_item, 1)[:, None]
    return np.asarray((shares @ distances * shares).sum(axis=1))
