"""An item of a release, and the hash of a split's items."""

import hashlib
import secrets
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import msgspec

from benchmarks.content.canonical import canonical, canonical_utf8, sha256, utf8


class Split(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"


@dataclass(frozen=True)
class Item:
    """What `payload` and `text` hold depends on the release's kind.

    Whatever a person wrote belongs in `text`. It enters the item's hash only through a hash of its own, so it
    can be erased and the release's hash still be worked out.
    """

    id: str
    payload: dict[str, Any]
    text: dict[str, Any]

    def seal(self) -> "SealedItem":
        text = canonical_utf8(self.text)
        return SealedItem(self.id, canonical(self.payload), text.decode(), sha256(text))


@dataclass(frozen=True)
class SealedItem:
    """An item in canonical JSON, as it is stored. `text` is None once it has been erased."""

    id: str
    payload: str
    text: str | None
    text_sha256: str

    @cached_property
    def text_utf8(self) -> bytes:
        """An export hashes it, parses it and writes it."""
        return utf8(self.text or "")

    @property
    def sha256(self) -> str:
        text_sha256 = self.text_sha256 if self.text is None else sha256(self.text_utf8)
        return sha256(f'{{"id":{canonical(self.id)},"payload":{self.payload},"text_sha256":"{text_sha256}"}}')

    def open(self) -> Item:
        return Item(self.id, msgspec.json.decode(self.payload), msgspec.json.decode(self.text_utf8 or b"{}"))


@dataclass(frozen=True)
class Part:
    """What a release says in public about one of its splits."""

    items: int
    sha256: str


class PartHasher:
    """Hashes a split: a line with its salt, then a line with each item's hash, in order.

    The public split's salt is empty. The private one's is secret, since someone who knows the conversations
    could otherwise try labels until the published hash came out.
    """

    def __init__(self, salt: str = "") -> None:
        self._hash = hashlib.sha256(f"{salt}\n".encode())
        self._items = 0

    def add(self, item: SealedItem) -> None:
        self._hash.update(f"{item.sha256}\n".encode())
        self._items += 1

    @property
    def part(self) -> Part:
        return Part(self._items, self._hash.hexdigest())


def new_salt() -> str:
    return secrets.token_hex(32)
