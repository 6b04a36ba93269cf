"""An `assess` run's leading figures by group, for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotation.statistics.results import metrics, showing
from annotation.statistics.results.metrics import Metric
from clinquorum.core.reporting import wording
from evaluation.engine.questions import protocol_of
from evaluation.models import Run
from evaluation.protocols.assess.protocol import Assess
from evaluation.reports import corrected


def in_words(run: Run, conditions: Sequence[Mapping[str, Any]]) -> str:
    """`conditions` come from `report.conditions_for`. Empty for a run without groups."""
    protocol = protocol_of(run)
    if not isinstance(protocol, Assess):
        return ""
    leading = [metrics.of(protocol.codebook)[each.name] for each in protocol.headlines]
    blocks = (_block(each, field, leading) for each in conditions for field in each["groups"])
    return "\n\n".join("\n".join(block) for block in blocks)


def _block(condition: Mapping[str, Any], field: str, leading: Sequence[Metric]) -> Iterator[str]:
    whose = corrected.by_whom([condition])
    results = condition["corrected"] if whose else condition
    about = f"{condition['model']} ({condition['setting']}), by {showing.field_name(field)}"
    yield about + (f", corrected by {whose}" if whose else "")
    yield f"  {showing.finding(leading, field, results)[0]}"
    for metric in leading:
        yield f"  {metric.label}"
        for name, group in condition["groups"][field].items():
            figure = results["groups"][field][name]["metrics"].get(metric.name)
            written = wording.written(figure, metric.style) if figure else "undefined"
            items = wording.counted(group["measures"][metric.name]["items"], "item")
            yield f"    {group['label']}: {written}, {items}" + ", a small group" * group["small"]
    yield from (f"  Note: {note}" for note in condition["fields"][field]["notes"])
