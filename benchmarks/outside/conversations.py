"""`conversations`: any layout of transcripts, with their metadata and nothing to score against."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from annotation.importers import mapped
from annotation.readers.digests import digest_of
from annotation.readers.records import Mapping, Message, Transcript
from benchmarks.outside.base import BenchmarkType, Case, Files
from benchmarks.outside.options import Options
from clinquorum.core.files.reading import Fault, Reading


def read(files: Files, reading: Reading, mapping: Mapping | None = None) -> Iterator[Case | Fault]:
    copies = Counter[str]()
    for found in mapped.read(files, mapping or Mapping(), reading):
        yield found if isinstance(found, Fault) else _case(found, copies)


def made_id(messages: list[Message], copies: Counter[str]) -> str:
    """The id that a study would give it, and a number if it is a copy."""
    id = f"t-{digest_of(messages)[:16]}"
    copies[id] += 1
    return f"{id}-{copies[id]}" if copies[id] > 1 else id


def _case(transcript: Transcript, copies: Counter[str]) -> Case:
    id = made_id(transcript.messages, copies) if transcript.id is None else transcript.id
    text = {"metadata": transcript.metadata}
    return Case(transcript.file, transcript.row, id, transcript.messages, {}, text, transcript=transcript)


def _under(options: Options) -> BenchmarkType:
    return replace(KIND, read=partial(read, mapping=options.mapping))


KIND = BenchmarkType(
    "conversations",
    "Conversations",
    "Any files of transcripts that a study takes. Their other fields are kept as metadata.",
    read,
    (),
    under=_under,
)
