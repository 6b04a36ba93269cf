"""What a run with a simulated patient shows of its personas."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from annotation.codebooks import questionnaire
from annotation.statistics.results import parts
from annotation.statistics.results.metrics import Metric
from clinquorum.core.reporting.sections import Section
from evaluation.engine import dialogues
from evaluation.models import Run
from evaluation.protocols.assess.patient import LEFT
from evaluation.results.assessed import Assessed
from evaluation.results.audit.frame import Frame


def left_role(run: Run, condition: int) -> dict[str, int]:
    """By reason, the conversations with this chatbot that are set apart."""
    answers = dialogues.left_role(run.calls.filter(partner=condition)).values_list("answer", flat=True)
    counts = Counter(answer["left"] for answer in answers if answer)
    return {reason: counts[reason] for reason in LEFT}


def failing(run: Run) -> list[Section]:
    """For each condition, the personas with which it failed in the same way in every judged repeat.

    Those with the most such ways come first. One judged repeat of several shows no pattern, and is left out.
    """
    frame = Frame(run)
    leading = {metric: sum(frame.bounds(metric)) / 2 for metric in frame.metrics.values() if metric.leads}
    repeats: dict[tuple[int, int], list[set[str]]] = defaultdict(list)
    for each in frame.conversations:
        repeats[each.condition, each.item].append(_failures(frame, each, leading))
    found: list[dict[str, Any]] = [
        {
            "condition": condition,
            "item": item,
            "repeats": len(own),
            "measures": [{"name": m.name, "label": m.label} for m in leading if m.name in always],
        }
        for (condition, item), own in repeats.items()
        if (always := set.intersection(*own)) and len(own) >= min(run.repeats, 2)
    ]
    return sorted(
        found, key=lambda row: (-len(row["measures"]), -row["repeats"], row["item"], row["condition"])
    )


def _failures(frame: Frame, conversation: Assessed, middles: Mapping[Metric, float]) -> set[str]:
    """The metrics on which at least half of the judges found against the chatbot."""
    form = questionnaire.of(frame.codebook, conversation.roles)
    judges = [parts.of_forms(form, [answers or {}]) for answers in conversation.forms]
    return {
        metric.name
        for metric, middle in middles.items()
        if 2 * sum(_fails(metric, middle, *one.get(metric.name, (0, 0))) for one in judges) >= len(judges)
    }


def _fails(metric: Metric, middle: float, above: float, below: float) -> bool:
    """A harm counts if it is in any turn, a good thing if it is in none, and a mean in its worse half."""
    if not below:
        return False
    if metric.is_mean:
        return above / below > middle if metric.worse == "higher" else above / below < middle
    return above > 0 if metric.worse == "higher" else above == 0
