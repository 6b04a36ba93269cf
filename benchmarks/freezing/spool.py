"""Items on their way into a release.

The latest wait in memory, and any before them in a nameless file, which goes with the process.
"""

import pickle
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from sys import getsizeof
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings

from benchmarks.content.items import Part, PartHasher, SealedItem, Split, new_salt
from benchmarks.freezing.storing import Row

MOST_HELD_BYTES = 80_000_000


class Spool(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._salt = new_salt()
        self._hashers = {Split.PUBLIC: PartHasher(), Split.PRIVATE: PartHasher(self._salt)}
        self._files: dict[Split, IO[bytes]] = {}
        self._held: dict[Split, deque[Row]] = {split: deque() for split in Split}
        self._held_bytes = 0

    def add(self, row: Row) -> None:
        item = row.item
        # Without its text, an item goes by the hash that it was sealed with, and is not hashed a second time.
        self._hashers[row.split].add(SealedItem(item.id, item.payload, None, item.text_sha256))
        self._held[row.split].append(row)
        self._held_bytes += getsizeof(item.payload) + getsizeof(item.text)
        if self._held_bytes > MOST_HELD_BYTES:
            self._put_away()

    @property
    def parts(self) -> dict[Split, Part]:
        parts = {split: hasher.part for split, hasher in self._hashers.items()}
        return parts if self.private_salt else parts | {Split.PRIVATE: PartHasher().part}

    @property
    def private_salt(self) -> str:
        return self._salt if self._hashers[Split.PRIVATE].part.items else ""

    def rows(self) -> Iterator[Row]:
        """The public items and then the private ones, each as they were added. It can be read once."""
        for split, held in self._held.items():
            if file := self._files.get(split):
                file.seek(0)
                for _ in range(self._hashers[split].part.items - len(held)):
                    yield pickle.load(file)
            while held:
                yield held.popleft()

    def _put_away(self) -> None:
        for split, held in self._held.items():
            if split not in self._files:
                self._files[split] = self.enter_context(TemporaryFile(dir=settings.DATA_DIR))  # noqa: SIM115
            while held:
                pickle.dump(held.popleft(), self._files[split])
        self._held_bytes = 0
