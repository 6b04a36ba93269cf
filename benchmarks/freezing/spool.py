"""What waits on its way into a release: in memory, or when large in a nameless file."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import TypeVar

from django.conf import settings

T = TypeVar("T")
MOST_HELD_BYTES = 64_000_000
_BATCH = 100


@contextmanager
def spooled(values: Iterable[T]) -> Iterator[tuple[int, Iterator[T]]]:
    """Draw them all now. It gives their number, and the same values to be read once."""
    with SpooledTemporaryFile(MOST_HELD_BYTES, dir=str(settings.DATA_DIR)) as file:
        count, waiting = 0, iter(values)
        while batch := list(islice(waiting, _BATCH)):
            count += len(batch)
            pickle.dump(batch, file)
        file.seek(0)
        yield count, (value for _ in range(0, count, _BATCH) for value in pickle.load(file))
