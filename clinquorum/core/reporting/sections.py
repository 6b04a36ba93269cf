"""The parts of reports. They hold plain values only, so that they can be stored and sent as JSON."""

from typing import Any, NotRequired, TypedDict

from clinquorum.core.estimates import Estimate

# A part that has no type of its own. Give it one here once several modules read it.
Section = dict[str, Any]


class MeasureFacts(TypedDict):
    """What a figure rests on. `count` and `out_of` are there only where it is a share of things counted."""

    label: str
    style: str
    items: int
    items_due: int
    count: int | None
    out_of: int | None


class ConditionFacts(TypedDict):
    """How a model or a judge was called, and what became of the calls."""

    id: int
    run: int
    model: str
    prompt: str
    temperature: float | None
    setting: str
    unsupported: str
    baseline: bool
    # Whether judges assessed the release's own conversations. Scores from before `assess` lack it.
    stored: NotRequired[bool]
    repeats: int
    max_tokens: int | None
    served_models: list[str]
    calls: dict[str, int]
    pending: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    # Older scores lack these two.
    currency: NotRequired[str]
    json_schema: NotRequired[bool]
    first_call_at: str | None
    last_call_at: str | None


class ConditionFigures(TypedDict):
    """`metrics` and `measures` have the same keys."""

    metrics: dict[str, Estimate]
    measures: dict[str, MeasureFacts]
    tables: list[Section]
    confusion: Section | None
    curves: list[Section]
    decided_by: str | None
    warnings: list[str]


class ScoredCondition(ConditionFacts, ConditionFigures):
    judges: list[Section]
    # `metrics` and `groups` as clinicians corrected them. It is added on reading, and never stored.
    corrected: NotRequired[Section | None]
