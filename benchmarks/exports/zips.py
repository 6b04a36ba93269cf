"""An export as one zip file."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.exports import sizes
from benchmarks.exports.v1 import layout
from clinquorum.core.errors import Refusal

MOST_FILES = 500
MOST_BYTES = 20 * 1024**3


def pack(folder: Path, archive: Path, top: str) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            name = f"{top}/{path.relative_to(folder).as_posix()}"
            large = path.stat().st_size > zipfile.ZIP64_LIMIT // 2
            # A member that is opened by name is dated 1980, so the bytes do not depend on the clock.
            with path.open("rb") as file, packed.open(name, "w", force_zip64=large) as member:
                shutil.copyfileobj(file, member, 1 << 20)


@contextmanager
def unpacked(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """The folder of an export, given that folder, the one around it, or a zip of either."""
    if not path.is_file():
        yield _export_in(path)
        return
    with TemporaryDirectory(dir=scratch) as name:
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if len(archive.infolist()) > MOST_FILES or size > MOST_BYTES:
                    raise Refusal(f"This zip holds over {MOST_FILES} files or {MOST_BYTES >> 30} GB.")
                sizes.check_zip(archive)
                if size > shutil.disk_usage(name).free // 3:
                    raise Refusal("There is not enough free disk space to unpack and check this zip.")
                archive.extractall(name)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
            raise Refusal("This cannot be read as a zip. Give a release's whole export.") from None
        yield _export_in(Path(name))


def _export_in(folder: Path) -> Path:
    """Its format is not known yet, but every format keeps these two paths."""
    inner = [] if (folder / layout.MANIFEST).exists() else list(folder.glob(f"*/{layout.HEADER}"))
    return inner[0].parent if len(inner) == 1 else folder
