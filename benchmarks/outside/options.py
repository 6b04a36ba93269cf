"""What the importer of a benchmark says about its files, besides their kind."""

from dataclasses import dataclass, field, replace
from typing import Any

from annotation.codebooks import definitions
from annotation.codebooks.schema import Codebook
from annotation.readers.records import Mapping

DEFAULT_CODEBOOK = "suicide-risk"


@dataclass(frozen=True)
class Options:
    """Plain values, so `asdict` gives JSON."""

    mapping: Mapping = field(default_factory=Mapping)
    # The definition itself, so that an edit between a preview and the import changes nothing.
    codebook: dict[str, Any] | None = None
    real: bool = False
    ethics_reference: str = ""
    safety_contact: str = ""
    # The ids of items that the scan would hold back, to go in as they are, or with its finds removed.
    cleared: list[str] = field(default_factory=list)
    redacted: list[str] = field(default_factory=list)
    # Every such item that is not cleared. Leaving many out of a log would bias its rates.
    redact_all: bool = False

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Options":
        return replace(cls(**stored), mapping=Mapping(**stored.get("mapping", {})))

    def parsed_codebook(self) -> Codebook | None:
        return definitions.parse(self.codebook) if self.codebook else None
