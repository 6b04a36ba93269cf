"""What the conditions of a grid show together: each model's range, what moves it, and where models differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.statistics.results.comparing import Figure, contrast, mean_over
from clinquorum.core.estimates import Floats, Ints

MOST_DISPUTED = 10


@dataclass(frozen=True)
class Cell:
    """A condition, with its figures in the measures that are compared."""

    id: int
    model: str
    prompt: str
    temperature: float | None
    values: Mapping[str, Figure]
    positions: Floats | None = None


def ranges(conditions: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[dict[str, Any]]:
    """For each model and measure, the conditions in which it is least and most."""
    rows = []
    for model in dict.fromkeys(condition["model"] for condition in conditions):
        own = [c for c in conditions if c["model"] == model and not c["unsupported"]]
        spans = {}
        for name in names:
            ends = [{"run": c["run"], "condition": c["id"], **c["metrics"][name]} for c in own]
            known = sorted((end for end in ends if end["value"] is not None), key=lambda end: end["value"])
            least, most = (known[0], known[-1]) if known else (None, None)
            spans[name] = {"least": least, "most": most, "undefined": len(own) - len(known)}
        rows.append({"model": model, "conditions": [c["id"] for c in own], "ranges": spans})
    return rows


def effects(cells: Sequence[Cell], clusters: Ints, styles: Mapping[str, str]) -> list[dict[str, Any]]:
    """Each prompt against a model's first, and each temperature against its first, item by item."""
    return [
        {
            "model": model,
            "factor": factor,
            "from": getattr(before[0], factor),
            "to": getattr(after[0], factor),
            "of": [cell.id for cell in after],
            "less": [cell.id for cell in before],
            "differences": {
                name: contrast(_own(after, name), _own(before, name), clusters, styles[name]).estimate
                for name in after[0].values
            },
        }
        for model in dict.fromkeys(cell.model for cell in cells)
        for factor, other in (("prompt", "temperature"), ("temperature", "prompt"))
        for before, after in _contrasts([cell for cell in cells if cell.model == model], factor, other)
    ]


def disputed(cells: Sequence[Cell], settings: Mapping[int, str]) -> list[dict[str, Any]]:
    """The items that models put furthest apart, or with one model its conditions. `item` is an index."""
    several = len({cell.model for cell in cells}) > 1
    groups: dict[str, list[Floats]] = {}
    for cell in cells:
        if cell.positions is not None:
            groups.setdefault(cell.model if several else settings[cell.id], []).append(cell.positions)
    if len(groups) < 2:
        return []
    names, table = list(groups), np.array([mean_over(rows) for rows in groups.values()])
    spread = np.round(np.nan_to_num(np.fmax.reduce(table) - np.fmin.reduce(table)), 10)
    return [
        {
            "item": int(item),
            "spread": float(spread[item]),
            **{
                end: {"name": names[row], "value": float(table[row, item])}
                for end, row in (
                    ("least", np.nanargmin(table[:, item])),
                    ("most", np.nanargmax(table[:, item])),
                )
            },
        }
        for item in np.argsort(-spread, kind="stable")[:MOST_DISPUTED]
        if spread[item] > 0
    ]


def _contrasts(cells: Sequence[Cell], factor: str, other: str) -> Iterator[tuple[list[Cell], list[Cell]]]:
    """Only where both had the same value of the other factor, so that it cannot pass for this one."""
    levels: dict[object, dict[object, Cell]] = {}
    for cell in cells:
        levels.setdefault(getattr(cell, factor), {})[getattr(cell, other)] = cell
    first, *rest = levels.values()
    for level in rest:
        if shared := [key for key in first if key in level]:
            yield [first[key] for key in shared], [level[key] for key in shared]


def _own(cells: Sequence[Cell], name: str) -> list[Figure]:
    return [cell.values[name] for cell in cells]
