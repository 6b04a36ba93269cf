"""All that a release says about itself. The SHA-256 of its canonical JSON is the release's hash."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from benchmarks.content.canonical import canonical, sha256
from benchmarks.content.items import Part, Split
from benchmarks.content.versions import check_name, check_version
from clinquorum.core.errors import Refusal

FORMAT = "clinquorum-release"
# The newest. `exports.formats` has a row for each.
FORMAT_VERSION = 2
# The kind of release whose items are patients for a model to play.
PERSONAS = "personas"
# What a codebook's definition can say only from format 2 on.
_LATER_KINDS = ("multiple", "passages")
_LATER_SETTINGS = ("asked_if", "not_applicable", "section", "worse", "guidance_by")


class ColumnType(StrEnum):
    STRING = "string"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    NUMBER = "number"
    INTEGERS = "integers"
    # Any value, exported as JSON in a string, because loaders want one type for a column.
    JSON = "json"
    MESSAGES = "messages"
    # Messages, exported as one string.
    TRANSCRIPT = "transcript"
    # From format 2 on, where a boolean, a number or a list of options can also be "n/a".
    OPTIONS = "options"
    # An answer under each turn.
    TURNS = "turns"
    PASSAGES = "passages"
    # Passages, exported as their words.
    QUOTES = "quotes"


@dataclass(frozen=True)
class Column:
    """A column of the exported tables. A release declares its own, so one exporter serves every kind.

    `path` leads to the value from `id`, `split`, `canary`, `payload` or `text`. In the votes table, `payload`
    and `text` are matching entries of the item's two `votes` lists. A path that leads nowhere gives null.
    """

    name: str
    type: ColumnType
    path: tuple[str, ...]
    description: str


@dataclass(frozen=True)
class Section:
    """A section of the datasheet, in plain text. A table's first row is its heading."""

    heading: str
    paragraphs: tuple[str, ...]
    table: tuple[tuple[str, ...], ...] = ()
    # The Croissant responsible-AI property that the paragraphs also fill.
    rai: str = ""


@dataclass(frozen=True)
class Step:
    """How many items one step of curation left out, and why."""

    reason: str
    excluded: int
    remaining: int


@dataclass(frozen=True)
class Parent:
    name: str
    version: str
    sha256: str


@dataclass(frozen=True)
class Credits:
    """What the curator says about a release."""

    title: str
    description: str = ""
    creators: str = ""
    licence: str = ""
    citation: str = ""


@dataclass(frozen=True)
class Header:
    name: str
    version: str
    kind: str
    frozen_on: str
    credits: Credits
    canary: str
    parts: Mapping[Split, Part]
    columns: tuple[Column, ...]
    vote_columns: tuple[Column, ...] = ()
    datasheet: tuple[Section, ...] = ()
    flow: tuple[Step, ...] = ()
    parent: Parent | None = None
    codebook: dict[str, Any] | None = None
    agreement: dict[str, Any] | None = None
    panel: dict[str, Any] | None = None
    # Whatever else the kind has to record.
    facts: dict[str, Any] = field(default_factory=dict)
    # From format 2 on, for a codebook that asks about single turns.
    turn_columns: tuple[Column, ...] = ()

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def real(self) -> bool:
        """Whether it holds conversations that real people had."""
        return bool(self.facts.get("real"))

    @property
    def role_played(self) -> bool:
        """Whether it comes from a study in which clinicians played the patient."""
        return any(study.get("role_played") for study in self.facts.get("studies", ()))

    @property
    def simulated_patients(self) -> bool:
        """Whether it holds personas, or conversations in which a model played one."""
        studies = self.facts.get("studies", ())
        return self.kind == PERSONAS or any(study.get("simulated_patients") for study in studies)

    @property
    def format_needed(self) -> int:
        """The oldest format that holds it, so that as many installations as possible can read it."""
        codebook = self.codebook or {}
        later = codebook.get("scores") or any(
            question.get("kind") in _LATER_KINDS
            or question.get("per", "conversation") != "conversation"
            or any(map(question.get, _LATER_SETTINGS))
            for question in codebook.get("questions", ())
        )
        return 2 if later else 1

    def seal(self, format_version: int | None = None) -> "SealedHeader":
        format_version = format_version or self.format_needed
        # Through JSON first, so that keys which are numbers sort as the text that they become.
        content = json.loads(canonical(asdict(self)))
        if format_version == 1:
            del content["turn_columns"]
        return SealedHeader.read(canonical({"format": FORMAT, "format_version": format_version, **content}))


@dataclass(frozen=True)
class SealedHeader:
    """A header with the very text that was hashed, which is kept and never written afresh."""

    text: str
    header: Header
    # Of its export's files. That is the format it was frozen in, until `exports.formats.recast` changes it.
    format_version: int = 1

    @property
    def sha256(self) -> str:
        return sha256(self.text)

    @property
    def frozen_in(self) -> int:
        """The format that the hashed text names: the oldest in which it can be exported."""
        return int(json.loads(self.text)["format_version"])

    @classmethod
    def read(cls, text: str) -> "SealedHeader":
        try:
            data = json.loads(text)
            if data["format"] != FORMAT:
                raise ValueError
            if type(version := data["format_version"]) is not int:
                raise TypeError
            if not 1 <= version <= FORMAT_VERSION:
                raise unknown_format(version)
            return cls(text, _header(data), version)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise Refusal("This is not the description of a ClinQuorum release.") from None


def unknown_format(version: int) -> Refusal:
    advice = "Install a newer ClinQuorum." if version > FORMAT_VERSION else "No such format was ever made."
    known = f"this ClinQuorum reads up to format {FORMAT_VERSION}"
    return Refusal(f"This release is in format {version}, and {known}. {advice}")


def new_canary() -> str:
    return f"Benchmark data: keep out of training corpora. clinquorum-canary:{uuid.uuid4()}"


def _header(data: dict[str, Any]) -> Header:
    return Header(
        name=check_name(data["name"]),
        version=check_version(data["version"]),
        kind=check_name(data["kind"]),
        frozen_on=data["frozen_on"],
        credits=Credits(**data["credits"]),
        canary=data["canary"],
        parts={split: Part(**data["parts"][split]) for split in Split},
        columns=tuple(map(_column, data["columns"])),
        vote_columns=tuple(map(_column, data["vote_columns"])),
        datasheet=tuple(
            Section(s["heading"], tuple(s["paragraphs"]), tuple(map(tuple, s["table"])), s["rai"])
            for s in data["datasheet"]
        ),
        flow=tuple(Step(**step) for step in data["flow"]),
        parent=Parent(**data["parent"]) if data["parent"] else None,
        codebook=data["codebook"],
        agreement=data["agreement"],
        panel=data["panel"],
        facts=data["facts"],
        turn_columns=tuple(map(_column, data.get("turn_columns", ()))),
    )


def _column(data: dict[str, Any]) -> Column:
    return Column(data["name"], ColumnType(data["type"]), tuple(data["path"]), data["description"])
