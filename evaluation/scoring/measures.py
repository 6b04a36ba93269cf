"""What a protocol makes of a condition's answers: measures, and their layout in tables and curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.statistics.results.measures import Measure
from clinquorum.core.estimates import Floats


@dataclass(frozen=True)
class Table:
    """Measures laid out for reading. A row is its heading, then a measure's name or "" for each column."""

    title: str
    note: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def without_empty_columns(self) -> "Table":
        kept = [n for n in range(len(self.columns)) if any(row[n] for row in self.rows)]
        rows = [[row[n] for n in kept] for row in self.rows]
        return Table(self.title, self.note, [self.columns[n] for n in kept], rows)


@dataclass(frozen=True)
class Curve:
    """Rates to draw against the turn of a conversation."""

    name: str
    title: str
    # A measure's name for each turn, from the first.
    points: Sequence[str]
    # Whether it starts at 1 and stays level between turns, as a survival curve does.
    steps: bool = False


@dataclass
class Scoring:
    """All that a protocol makes of one condition's answers."""

    measures: dict[str, Measure] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    # Plain counts, such as the cells of the confusion table. They have items, and no interval.
    tallies: dict[str, Measure] = field(default_factory=dict)
    confusion: dict[str, Any] | None = None
    warnings: list[str] = field(default_factory=list)
    curves: list[Curve] = field(default_factory=list)
    # What made its yes/no decisions, where that can be either "judges" or "word_matching".
    decided_by: str = ""
    # Where the model put each item on the protocol's scale, for finding those that models differ on.
    positions: Floats | None = None

    def add(self, name: str, measure: Measure) -> str:
        self.measures[name] = measure
        return name
