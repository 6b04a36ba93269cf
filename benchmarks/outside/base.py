"""What a kind of outside benchmark supplies. Importing, exporting and the pages know no more than this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotation.readers.records import Message, Transcript
from benchmarks.content.header import Column
from benchmarks.outside.options import Options
from clinquorum.core.files.reading import Fault, Reading, Upload

Files = Sequence[Path | Upload]


@dataclass(frozen=True)
class Case:
    """An item as it was read, and where."""

    file: str
    row: int | None
    id: str
    messages: list[Message]
    # What it is scored against, without free text.
    payload: dict[str, Any]
    # The rest of what people wrote, such as `metadata`.
    text: dict[str, Any] = field(default_factory=dict)
    # Where a kind has more than one form of item. The release lists those that it has in `facts["forms"]`.
    form: str = ""
    # For a preview: what a kind of transcripts made it from, and the labels as a form would hold them.
    transcript: Transcript | None = field(default=None, compare=False)
    answers: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def odd(self) -> bool:
        return bool(self.transcript and self.transcript.odd)


@dataclass(frozen=True)
class BenchmarkType:
    name: str
    title: str
    # The files that it takes, in words for whoever brings them.
    layout: str
    read: Callable[[Files, Reading], Iterator[Case | Fault]]
    # Those of its exports, besides the id, the conversation and the canary. With a codebook, all of them.
    columns: tuple[Column, ...]
    # For a kind that takes any layout of transcripts: the same kind, under a mapping and a codebook.
    under: "Callable[[Options], BenchmarkType] | None" = None
    has_codebook: bool = False
    # Where what is real must be read in another way.
    read_real: Callable[[Files, Reading], Iterator[Case | Fault]] | None = None

    @property
    def sample(self) -> Path | None:
        """A small synthetic file that imports as it is."""
        return next(Path(__file__).with_name("samples").glob(f"{self.name}.*"), None)
