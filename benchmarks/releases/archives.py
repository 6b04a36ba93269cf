"""Exports as zip files, kept in the data folder for a day so that each is built once."""

import os
import shutil
import time
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings

from benchmarks.exports import formats, zips
from benchmarks.exports.background import Progress
from benchmarks.exports.writing import write_export
from benchmarks.models import Release, Retraction
from benchmarks.releases import access, queries

KEPT_SECONDS = 24 * 3600


def folder() -> Path:
    """Nothing in it needs a backup."""
    path = Path(settings.DATA_DIR) / "exports"
    path.mkdir(mode=0o700, exist_ok=True)
    return path


def stem(release: Release) -> str:
    return f"{release.name}-{release.version}"


def path_of(release: Release, *, private: bool, format_version: int | None = None) -> Path:
    version = formats.recast(release.sealed, format_version).format_version
    return folder() / f"{release.sha256}-{'whole' if private else 'public'}-{version}.zip"


def write(
    release: Release,
    files: Path,
    *,
    private: bool,
    format_version: int | None = None,
    progress: Progress | None = None,
) -> None:
    """As a folder, in the newest format unless another is asked for."""
    snapshot = queries.snapshot(release, private=private)
    write_export(replace(snapshot, sealed=formats.recast(snapshot.sealed, format_version)), files, progress)


def build(
    release: Release, *, private: bool, progress: Progress | None = None, format_version: int | None = None
) -> None:
    access.require_standing(release)
    with TemporaryDirectory(dir=folder()) as name:
        files, archive = Path(name) / "files", Path(name) / "export.zip"
        write(release, files, private=private, format_version=format_version, progress=progress)
        zips.pack(files, archive, stem(release))
        archive.replace(path_of(release, private=private, format_version=format_version))
    if Retraction.objects.filter(release=release).exists():
        discard(release)


def open_file(
    release: Release, name: str, *, private: bool, format_version: int | None = None
) -> tuple[IO[bytes], int]:
    """One file of the export, or with no name the whole zip, and its size."""
    path = path_of(release, private=private, format_version=format_version)
    os.utime(path)
    if not name:
        return path.open("rb"), path.stat().st_size
    # The member keeps the file open until it is closed itself.
    with zipfile.ZipFile(path) as archive:
        member = archive.getinfo(f"{stem(release)}/{name}")
        return archive.open(member), member.file_size


def discard(release: Release) -> None:
    for path in folder().glob(f"{release.sha256}-*.zip"):
        path.unlink(missing_ok=True)


def remove_old() -> None:
    """Also takes the uploads and half-built exports that a killed process left."""
    for path in folder().iterdir():
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
