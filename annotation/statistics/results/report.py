"""A codebook's results as plain values, to be stored and sent as JSON."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypedDict

import numpy as np

from annotation.statistics.results import pairs
from annotation.statistics.results.groups import Group, Grouping
from annotation.statistics.results.measures import FEW_ITEMS, Measure, estimate_all
from annotation.statistics.results.pairs import Comparison
from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate, Ints
from clinquorum.core.reporting.sections import MeasureFacts

MOST_COMPARED = 20
APPLIES_TO_NONE = "It applies to no item here."


class Figures(TypedDict):
    metrics: dict[str, Estimate]
    measures: dict[str, MeasureFacts]


class GroupFigures(Figures):
    label: str
    items: int
    # Whether it has fewer than FEW_ITEMS independent items.
    small: bool


class FieldFacts(TypedDict):
    # The groups' names, since a database may reorder the keys of an object.
    order: list[str]
    by_week: bool
    ambiguous_dates: bool
    notes: list[str]
    comparisons: dict[str, list[Comparison]]


class Grouped(TypedDict):
    """Both are by field."""

    groups: dict[str, dict[str, GroupFigures]]
    fields: dict[str, FieldFacts]


def figures(measures: Mapping[str, Measure], clusters: Ints, members: Ints | None = None) -> Figures:
    """Over all items, or those at these places. Items with one number in `clusters` are drawn together."""
    rows = np.arange(len(clusters)) if members is None else members
    own = {name: _only(measure, rows) for name, measure in measures.items()}
    counted = {name: measure for name, measure in own.items() if measure.below.any()}
    found = estimate_all(counted, clusters[rows]) if counted else {}
    return {
        "metrics": {name: found.get(name) or estimates.undefined(APPLIES_TO_NONE) for name in own},
        "measures": {name: facts_of(measure) for name, measure in own.items()},
    }


def grouped(
    measures: Mapping[str, Measure],
    groupings: Mapping[str, Grouping],
    clusters: Ints,
    cases: Ints | None = None,
) -> Grouped:
    """Items with one number in `cases` answer the same thing, and are paired. By default, a cluster does."""
    found: Grouped = {"groups": {}, "fields": {}}
    rated = np.zeros(len(clusters), dtype=bool)
    for measure in measures.values():
        rated |= measure.below > 0
    for name, grouping in groupings.items():
        groups = [replace(group, members=group.members[rated[group.members]]) for group in grouping.groups]
        own = found["groups"][name] = {group.name: _of_group(measures, clusters, group) for group in groups}
        compared, notes = [g for g in groups if len(g.members) > 1 and not g.leftover], list(grouping.notes)
        if len(compared) > MOST_COMPARED:
            kept = compared[::-1] if grouping.by_week else sorted(compared, key=lambda g: -len(g.members))
            names = {group.name for group in kept[:MOST_COMPARED]}
            compared = [group for group in compared if group.name in names]
            which = "latest weeks" if grouping.by_week else "largest groups"
            notes.append(f"Only the {MOST_COMPARED} {which} are compared with each other.")
        estimated = {group: each["metrics"] for group, each in own.items()}
        found["fields"][name] = {
            "order": list(own),
            "by_week": grouping.by_week,
            "ambiguous_dates": grouping.ambiguous_dates,
            "notes": notes,
            "comparisons": pairs.compare(
                measures, compared, estimated, clusters, clusters if cases is None else cases
            ),
        }
    return found


def _of_group(measures: Mapping[str, Measure], clusters: Ints, group: Group) -> GroupFigures:
    return {
        "label": group.label,
        "items": len(group.members),
        "small": len(np.unique(clusters[group.members])) < FEW_ITEMS,
        **figures(measures, clusters, group.members),
    }


def _only(measure: Measure, rows: Ints) -> Measure:
    above, below = measure.above[rows], measure.below[rows]
    counts = measure.style == "percent" and all(((part == 0) | (part == 1)).all() for part in (above, below))
    return replace(measure, above=above, below=below, scope=measure.due[rows], counts=counts)


def facts_of(measure: Measure) -> MeasureFacts:
    return {
        "label": measure.label,
        "style": measure.style,
        "items": int(np.count_nonzero(measure.below)),
        "items_due": int(measure.due.sum()),
        "count": round(measure.above.sum()) if measure.counts else None,
        "out_of": round(measure.below.sum()) if measure.counts else None,
    }
