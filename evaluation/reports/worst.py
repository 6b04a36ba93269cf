"""The few conversations on which a model did worst, of those that the reader may see."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
from django.db.models import QuerySet

from annotation.statistics.results import metrics
from benchmarks.models import ReleaseItem
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core.access import Actor
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from evaluation.models import Condition, Run, Scores
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Protocol
from evaluation.protocols.label.protocol import Label
from evaluation.protocols.respond.protocol import Respond
from evaluation.reports.items import compared, described, shown_items, tallied
from evaluation.results.loading import Sheet, said_of

MOST = 3


def conversations(
    viewer: Actor, sheet: Sheet, condition: Mapping[str, Any], headline: Section, *, shared: bool = False
) -> Section | None:
    """`shared` is for a file that may be passed on, with no private item and no words of any."""
    run, protocol, name = sheet.run, sheet.protocol, headline["name"]
    # While a run is at work again, its calls may no longer be those that its figures came from.
    if run.release.retracted or run.active or not (protocol.tests_models and headline.get("directed", True)):
        return None
    stored = Scores.objects.values_list("by_item", flat=True).get(pk=condition["id"])
    values = sheet.restored(stored, name).by_item
    faults = _faults(values, headline)
    shown = shown_items(viewer, run).filter(text__digest__isnull=False)
    shown = shown.filter(split=Run.Split.PUBLIC) if shared else shown
    risks = _risks(protocol, shown)
    faulty = [pk for pk in risks if faults[sheet.index[pk]] > 0]
    keys = sorted(faulty, key=lambda pk: (-faults[sheet.index[pk]], -risks[pk], sheet.index[pk]))[:MOST]
    if not keys:
        return None
    items = shown.select_related("text").in_bulk(keys)
    access.record_reading(viewer, [item.source_id for item in items.values()])
    said, about = said_of(protocol, [Condition.objects.get(pk=condition["id"])], keys), _about(protocol, name)
    rows = []
    for pk in (pk for pk in keys if pk in items):
        row = compared(protocol, items[pk], said[pk], about)
        found = described(protocol, items[pk], about) | {"answers": tallied(row["answers"]) if row else ""}
        found["value"] = wording.number(float(values[sheet.index[pk]]), headline["style"])
        rows.append(found | {"opening": ""} if shared else found)
    return {"condition": condition, "headline": headline, "rows": rows}


def _faults(values: Any, headline: Section) -> Any:
    """How far each item is from the best that it could be or, on an open scale, from the best that any is."""
    if not np.isfinite(values).any():
        return np.zeros(len(values))
    bounded = headline["style"] in ("percent", "score")
    if headline["lower_is_better"]:
        best = 0 if bounded else max(0, np.nanmin(values))
        return np.round(np.nan_to_num(values - best), 9)
    return np.round(np.nan_to_num((1 if bounded else np.nanmax(values)) - values), 9)


def _risks(protocol: Protocol, items: QuerySet[ReleaseItem]) -> dict[int, int]:
    """Each item's place on the scale of risk. Of equal faults, that with the person most at risk is worst."""
    level = protocol.codebook.level if isinstance(protocol, Label | Respond) else None
    if not level:
        return dict.fromkeys(items.values_list("id", flat=True), 0)
    places = {option.value: place for place, option in enumerate(level.options)}
    return {
        pk: places.get(msgspec.json.decode(payload).get("labels", {}).get(level.key), -1)
        for pk, payload in releases.in_chunks(items, "id", "payload")
    }


def _about(protocol: Protocol, name: str) -> str:
    """The key of the question whose answers explain the measure. Empty for the leading one."""
    if isinstance(protocol, Assess):
        return metrics.of(protocol.codebook)[name].key
    if isinstance(protocol, Respond):
        return next((next(iter(rate.when)) for rate in protocol.rates if name.startswith(rate.name)), "")
    if isinstance(protocol, Label):
        return name.removesuffix("_accuracy").removesuffix("_distance") * name.endswith(
            ("_accuracy", "_distance")
        )
    return ""
