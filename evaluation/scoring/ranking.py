"""Models in order, with those that cannot be told from the leader marked as tied."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from annotation.statistics.results.comparing import (
    SIGNIFICANCE,
    Figure,
    as_measure,
    contrast,
    holm,
    mean_of,
    pooled,
)
from clinquorum.core.estimates import Ints

# A model could otherwise lead by answering only the easy items.
LEAST_ANSWERED = 0.8


def rank(
    models: Mapping[str, Sequence[Figure]],
    clusters: Ints,
    *,
    lower_is_better: bool,
    style: str,
    clipped: bool = False,
    directed: bool = True,
    branched: bool = False,
) -> list[dict[str, Any]]:
    """Each model has a figure for each of its conditions.

    A model stands on their mean, never on its best one. `items_answered` is of the least answered.
    Unless it is `directed`, neither end is better, and every model is unranked. If it is `branched`, a
    model's own replies decide which items it is due on, so the share that must be answered is of all items.
    """
    own = {name: [as_measure(figure, style) for figure in figures] for name, figures in models.items()}
    rows: list[dict[str, Any]] = [
        {
            "model": name,
            "mean": mean_of(pooled(conditions), clusters, style),
            "items_answered": min(int(np.count_nonzero(each.below)) for each in conditions),
            "standing": "unranked",
            "difference": None,
            "p": None,
        }
        for name, conditions in own.items()
    ]
    due = np.any([each.due for conditions in own.values() for each in conditions], axis=0)

    def enough(row: Mapping[str, Any]) -> bool:
        answered, out_of = row["items_answered"], int(np.count_nonzero(due))
        if branched:
            out_of = len(due)
            answered = out_of - max(
                np.count_nonzero(each.due & (each.below == 0)) for each in own[row["model"]]
            )
        return bool(directed and row["items_answered"] and answered >= LEAST_ANSWERED * out_of)

    ranked = [row for row in rows if enough(row)]
    ranked.sort(key=lambda row: (row["mean"]["value"] * (1 if lower_is_better else -1), row["model"]))
    if ranked:
        leader, *others = ranked
        leader["standing"] = "leader"
        gaps = [contrast(own[row["model"]], own[leader["model"]], clusters, style) for row in others]
        for row, gap, p in zip(others, gaps, holm([gap.p for gap in gaps]), strict=True):
            row.update(standing="behind" if p < SIGNIFICANCE else "tied", difference=gap.estimate, p=p)
    for row in rows if clipped else ():
        ends = (end for end in ("value", "low", "high") if row["mean"][end] is not None)
        row["mean"].update({end: min(max(row["mean"][end], 0.0), 1.0) for end in ends})
    return ranked + [row for row in rows if not enough(row)]
