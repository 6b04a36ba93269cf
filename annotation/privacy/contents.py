"""Everything written about one item, scanned and redacted as a whole."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from annotation.conversations.authors import SOURCE_ITEM
from annotation.privacy import scan
from annotation.privacy.findings import DetailType, Finding, merged, redact
from annotation.readers.records import Message

Place = Literal["id", "turn", "metadata", "note"]
# A column's name can say what its value is, where the value's form does not.
TELLING_KEYS = {
    DetailType.NAME: re.compile(r"(first|last|full|given|family|real|sur|patient|client|user|caller)?name"),
    DetailType.RECORD: re.compile(r"mrn|ssn|(nhs|medicalrecord|patient|hospital|chart)(number|no|id)"),
    DetailType.PHONE: re.compile(r"(user|patient|client|home|cell|mobile|tele)?phone(number|no)?"),
    DetailType.ADDRESS: re.compile(r"(user|patient|client|home|street|postal)?address|postcode"),
}
NO_VALUE = re.compile(r"\W*(n/?a|none|null|unknown|anonymous|redacted|user)?\W*|\[[a-z ]+ removed\]", re.I)


@dataclass(frozen=True)
class Contents:
    id: str
    messages: Sequence[Message]
    metadata: dict[str, Any]
    # Rationales, reasons and feedback, which may quote the conversation.
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Passage:
    place: Place
    text: str
    findings: Sequence[Finding] = ()
    # For a value in the metadata, the key that it is under.
    key: str = ""

    def detail(self, finding: Finding) -> str:
        return " ".join(finding.within(self.text).split())

    def without(self, kept: Collection[str]) -> "Passage":
        return replace(self, findings=[f for f in self.findings if self.detail(f) not in kept])


def examine(contents: Contents, *, kept: Collection[str] = (), phrases: Sequence[str] = ()) -> list[Passage]:
    """Each piece of text with what would be removed: the scan's finds less those `kept`, and `phrases`."""
    passages: list[Passage] = []

    def collect(passage: Passage) -> str:
        passages.append(passage)
        return passage.text

    _rewritten(contents, collect)
    found = scan.find_together([p.text for p in passages], given=[_told_by_key(p) for p in passages])
    # Ids are often long numbers, and mean nothing by it.
    numbers = (DetailType.PHONE, DetailType.ADDRESS)
    for index, passage in enumerate(passages):
        if passage.place == "id" or passage.key == SOURCE_ITEM:
            found[index] = [finding for finding in found[index] if finding.kind not in numbers]
        findings = replace(passage, findings=found[index]).without(kept).findings if found[index] else []
        named = [finding for phrase in phrases for finding in scan.find_phrase(passage.text, phrase)]
        if findings or named:
            passages[index] = replace(passage, findings=merged([*findings, *named]))
    return passages


def kinds_in(contents: Contents) -> list[DetailType]:
    found = {finding.kind for passage in examine(contents) for finding in passage.findings}
    return [kind for kind in DetailType if kind in found]


def redacted(contents: Contents, passages: Sequence[Passage]) -> Contents:
    """`passages` are what `examine` gave for these contents."""
    texts = (redact(passage.text, passage.findings) for passage in passages)
    return _rewritten(contents, lambda _: next(texts))


def _rewritten(contents: Contents, change: Callable[[Passage], str]) -> Contents:
    def walk(value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [walk(each, key) for each in value]
        if isinstance(value, dict):
            changed: dict[str, Any] = {}
            for name, each in value.items():
                new = change(Passage("metadata", name))
                # Two names can be redacted to the same words, and both values must stay.
                changed[f"{new} ({len(changed) + 1})" if new in changed else new] = walk(each, name)
            return changed
        if not (isinstance(value, str) or (type(value) is int and _kind_of(key))):
            return value
        text = change(Passage("metadata", str(value), key=key))
        return value if text == str(value) else text

    return Contents(
        change(Passage("id", contents.id)),
        [{"role": m["role"], "content": change(Passage("turn", m["content"]))} for m in contents.messages],
        walk(contents.metadata, ""),
        [change(Passage("note", note)) for note in contents.notes],
    )


def _kind_of(key: str) -> DetailType | None:
    letters = re.sub(r"[\W_]", "", key).lower()
    return next((kind for kind, pattern in TELLING_KEYS.items() if pattern.fullmatch(letters)), None)


def _told_by_key(passage: Passage) -> list[Finding]:
    kind = _kind_of(passage.key) if passage.key and len(passage.text) <= 200 else None
    return [Finding(0, len(passage.text), kind)] if kind and not NO_VALUE.fullmatch(passage.text) else []
