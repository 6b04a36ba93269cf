"""Uploaded files, kept in the data folder only until they are imported or given up."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.core.files.uploadhandler import FileUploadHandler, StopUpload

from annotation.models import ImportBatch
from clinquorum.core.errors import Refusal
from clinquorum.core.files import limits
from clinquorum.core.files.reading import Upload
from clinquorum.core.files.storable import repaired

MANIFEST = "names.json"


def root() -> Path:
    return Path(settings.DATA_DIR, "uploads")


def folder(upload: uuid.UUID) -> Path:
    return root() / upload.hex


def files(upload: uuid.UUID) -> list[Upload]:
    with suppress(FileNotFoundError):
        names = json.loads((folder(upload) / MANIFEST).read_text())
        return [Upload(folder(upload) / stored, name, within) for within, name, stored in names]
    return [Upload(folder(upload) / MANIFEST, "The upload")]


def save_names(upload: uuid.UUID, names: Sequence[tuple[str, str, str]]) -> None:
    """For each file: the folder that its owner chose, its name within that, and its stored name."""
    (folder(upload) / MANIFEST).write_text(json.dumps(names))


def remove(upload: uuid.UUID | None) -> None:
    if upload:
        shutil.rmtree(folder(upload), ignore_errors=True)


def label(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - 2:,} more" if len(names) > 2 else ""
    return repaired(", ".join(name[:80] for name in names[:2]) + more)


class Receiver(FileUploadHandler):
    """Writes each file straight to the data folder, under a number.

    Django's own handlers would leave a copy in the shared temporary folder, and hold every file open at once.
    """

    def __init__(self) -> None:
        super().__init__()
        self.upload = uuid.uuid4()
        # The form's field and the name, for each file.
        self.received: list[tuple[str, str]] = []
        self.refusal = ""
        self.total = 0
        # Of the files' names and contents, by which an upload that is sent again is known.
        self.digest = hashlib.sha256()
        self.out: IO[bytes] | None = None

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        try:
            folder(self.upload).mkdir(parents=True, exist_ok=True)
            self.out = (folder(self.upload) / str(len(self.received))).open("wb")
        except OSError as error:
            raise self._stop(f"The server could not keep the upload: {error.strerror}.") from error
        self.received.append((field_name, file_name))
        self.digest.update(json.dumps([self.total, field_name, file_name]).encode())

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.digest.update(raw_data)
        self.total += len(raw_data)
        if self.total > limits.FILE_BYTES:
            raise self._stop(
                f"An upload may hold at most {limits.FILE_BYTES // limits.MB:,} MB. Send it in parts."
            )
        try:
            if self.out:
                self.out.write(raw_data)
                self.out.flush()
        except OSError as error:
            raise self._stop(f"The server could not keep the upload: {error.strerror}.") from error

    def file_complete(self, file_size: int) -> None:
        self.close()

    def close(self) -> None:
        if self.out:
            with suppress(OSError):
                self.out.close()
        self.out = None

    def keep(self, folder_paths: Sequence[str]) -> str:
        """Write down the files' names, and give the import's label.

        Django drops the folders from a file's name, so the page sends a chosen folder's paths apart.
        """
        in_folder = [number for number, (field, _) in enumerate(self.received) if field == "folder"]
        paths = dict(zip(in_folder, folder_paths, strict=True)) if len(in_folder) == len(folder_paths) else {}
        names = []
        for number, (field, name) in enumerate(self.received):
            within, _, path = repaired(paths.get(number, "")).partition("/")
            names.append(
                (within or ("folder" if field == "folder" else ""), path or repaired(name), str(number))
            )
        # A browser lists a folder in any order. The command line reads it in the order of its names.
        names.sort(key=lambda entry: entry[:2] if entry[0] else ("", ""))
        save_names(self.upload, names)
        return label([within or name for within, name, _ in names])

    def _stop(self, refusal: str) -> StopUpload:
        self.refusal = refusal
        return StopUpload()


@contextmanager
def receiving(request: Any) -> Iterator[Receiver]:
    """Before anything has read the request. The files stay only if an import has taken them."""
    receiver = Receiver()
    request.upload_handlers = [receiver]
    try:
        yield receiver
    except (TooManyFilesSent, RequestDataTooBig):
        raise Refusal("That is too many files for one upload. Put them in a zip, and upload that.") from None
    finally:
        receiver.close()
        if not ImportBatch.objects.filter(upload=receiver.upload).exists():
            remove(receiver.upload)
