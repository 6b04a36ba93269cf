"""The part of an audit's sample that its figures rest on."""

from collections.abc import Collection
from typing import Any, NamedTuple

from annotation.consensus.terms import Stage
from annotation.models import Item
from evaluation.clinician_checks import progress
from evaluation.models import Audit


class Drawn(NamedTuple):
    call: int
    key: str
    weight: float
    # None for one that was erased before it reached the study.
    item: int | None


class Sample(NamedTuple):
    drawn: list[Drawn]
    population: int
    # False while an addition to it is being rated.
    whole: bool


def finished(sent: Audit, unfinished: Collection[Stage]) -> Sample | None:
    """All of the sample once it is rated. Until then, the sample as it was before it was enlarged, if any."""
    rows = sent.sample.order_by("id")
    if sent.filled and not progress.waiting(progress.items_of(sent), unfinished).exists():
        drawn = rows.values_list("call", "key", "weight", "item")
        return Sample([Drawn(*row) for row in drawn], sent.population, whole=True)
    rows = rows.exclude(earlier_weight=None)
    items = Item.objects.filter(pk__in=rows.values("item"))
    if sent.earlier_population is None or progress.waiting(items, unfinished).exists():
        return None
    earlier: Any = rows.values_list("call", "key", "earlier_weight", "item")
    return Sample([Drawn(*row) for row in earlier], sent.earlier_population, whole=False)
