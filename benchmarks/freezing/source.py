"""What curation and freezing ask of the place that items come from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from annotation.codebooks.schema import Codebook
from annotation.readers.records import Message
from annotation.statistics.inputs import Rater
from benchmarks.content.items import Item
from benchmarks.curation.candidates import Candidate
from benchmarks.labels.items import Pseudonyms


class Trace(NamedTuple):
    """Who voted on an item, and what they wrote. It is much quicker to read than the item."""

    key: int
    rater: int | str
    specialty: str
    texts: Sequence[str]


class Source(Protocol):
    codebook: Codebook
    definition: dict[str, Any]

    @property
    def candidates(self) -> list[Candidate]: ...

    @property
    def withheld(self) -> dict[str, int]:
        """By reason, how many items are no candidates."""

    @property
    def hidden(self) -> set[int]:
        """The candidates that the viewer may count, but not look into."""

    def check_settled(self) -> None:
        """Refuse if the stored labels are behind the votes."""

    def study_items(self) -> Mapping[int, int | None]:
        """By key, the study's item that each came from."""

    def conversations(self, keys: Sequence[int]) -> Iterator[tuple[int, list[Message]]]: ...

    def traces(self, keys: Sequence[int]) -> Iterator[Trace]:
        """In a steady order, one for each vote and each correction, and for any other writing."""

    def read(self, chosen: Sequence[Candidate]) -> list[Any]:
        """For each, what the database holds of it, as plain values that `item` understands."""

    def item(self, candidate: Candidate, stored: Any, names: Pseudonyms, rationale: str | None) -> Item:
        """As a release would hold it. It makes no query."""

    def describe(self) -> list[dict[str, Any]]:
        """What a release says of each study."""

    def profiles(self, names: Pseudonyms) -> dict[str, tuple[int, Rater]]:
        """By pseudonym: a number for the agreement report, and what was known of the rater when read."""
