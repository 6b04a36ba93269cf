"""Items on their way into a release. They wait in a nameless file, which goes with the process."""

import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Self

from django.conf import settings

from benchmarks.content.items import Part, PartHasher, SealedItem, Split, new_salt
from benchmarks.freezing.storing import Row


class Spool:
    def __init__(self) -> None:
        self._salt = new_salt()
        self._hashers = {Split.PUBLIC: PartHasher(), Split.PRIVATE: PartHasher(self._salt)}

    def __enter__(self) -> Self:
        self._files = {split: TemporaryFile(dir=settings.DATA_DIR) for split in Split}  # noqa: SIM115
        return self

    def __exit__(self, *_: object) -> None:
        for file in self._files.values():
            file.close()

    def add(self, row: Row) -> None:
        item = row.item
        # Without its text, an item goes by the hash that it was sealed with, and is not hashed a second time.
        self._hashers[row.split].add(SealedItem(item.id, item.payload, None, item.text_sha256))
        plain = (item.id, item.payload, item.text, item.text_sha256, row.digest, row.source)
        pickle.dump(plain, self._files[row.split])

    @property
    def parts(self) -> dict[Split, Part]:
        parts = {split: hasher.part for split, hasher in self._hashers.items()}
        return parts if self.private_salt else parts | {Split.PRIVATE: PartHasher().part}

    @property
    def private_salt(self) -> str:
        return self._salt if self._hashers[Split.PRIVATE].part.items else ""

    def rows(self) -> Iterator[Row]:
        for split, file in self._files.items():
            file.seek(0)
            for _ in range(self._hashers[split].part.items):
                *item, digest, source = pickle.load(file)
                yield Row(split, SealedItem(*item), digest, source)
