"""Giving a release out. Every download passes through here, and into the audit log."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length
from django.http import FileResponse, Http404
from django.utils import timezone

from benchmarks.content.items import Split
from benchmarks.exports import formats
from benchmarks.models import Release, ReleaseItem
from benchmarks.releases import access, archives
from clinquorum.core import audit, jobs
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

JOB = "export_release"
# Up to this, an export takes about a second, and is built while the browser waits.
SMALL_ITEMS, SMALL_CHARACTERS = 500, 5_000_000


@dataclass(frozen=True)
class Download:
    """One file of a release's export, or with no `file` the whole zip."""

    release: Release
    file: str = ""
    private: bool = False
    # None is the newest.
    format_version: int | None = None

    @classmethod
    def of(
        cls, release: Release, file: str, *, private: bool, format_version: int | None = None
    ) -> "Download":
        sealed = formats.recast(release.sealed, format_version)
        if not file:
            return cls(release, "", private, format_version)
        for split in Split:
            if file in formats.of(sealed).layout.files(release.header, split):
                return cls(release, file, split is Split.PRIVATE, format_version)
        raise Http404("The export has no such file.")

    @property
    def filename(self) -> str:
        ending = f"-{self.file.replace('/', '-')}" if self.file else f"{'-with-private' * self.private}.zip"
        return archives.stem(self.release) + ending


def prepare(*, actor: Actor, download: Download) -> Job | None:
    """The job that is building this download, or None once it is ready."""
    release, private = download.release, download.private
    _check(actor, release, private)
    version = formats.recast(release.sealed, download.format_version).format_version
    path = archives.path_of(release, private=private, format_version=version)
    if path.exists():
        return None
    if _is_small(release):
        archives.build(release, private=private, format_version=version)
        return None
    with transaction.atomic():
        same = Job.objects.filter(kind=JOB, arguments__release=release.pk, arguments__private=private)
        last = same.filter(arguments__format=version).order_by("id").last()
        if last and not last.finished:
            return last
        # For the rest of its lease, a failure is reported. After that it is tried again.
        if last and last.state == Job.State.FAILED and last.due_at > timezone.now():
            raise Refusal(f"The export failed. {last.error} You can try again in a minute.")
        # It may have finished since the look above.
        if path.exists():
            return None
        return jobs.enqueue(JOB, actor=actor, release=release.pk, private=private, format=version)


def send(*, actor: Actor, download: Download) -> FileResponse:
    release, private = download.release, download.private
    _check(actor, release, private)
    try:
        file, size = archives.open_file(
            release, download.file, private=private, format_version=download.format_version
        )
    except FileNotFoundError:
        raise Refusal("This export has just been cleared away. Ask for it again.") from None
    _record(actor, release, private, download.file or "zip")
    # Given a file, Django would unpack all of it just to learn its size.
    unseekable = SimpleNamespace(read=file.read, close=file.close)
    response = FileResponse(unseekable, as_attachment=True, filename=download.filename)
    response["Content-Length"] = size
    return response


def export_to(
    *, actor: Actor, release: Release, folder: Path, private: bool, format_version: int | None = None
) -> None:
    _check(actor, release, private)
    archives.write(release, folder, private=private, format_version=format_version)
    _record(actor, release, private, "folder")


def _items(release: Release, private: bool) -> QuerySet[ReleaseItem]:
    return release.items.all() if private else release.items.filter(split=Split.PUBLIC)


def _check(actor: Actor, release: Release, private: bool) -> None:
    require(actor, Permission.EXPORT_RELEASES)
    access.require_standing(release)
    if private:
        access.require_private(actor, release)
    if hidden := access.count_hidden(actor, _items(release, private)):
        raise Refusal(
            f"You are on the panel of a study in which {hidden:,} of this release's items are unfinished. "
            "You can download it once they are finished. Someone who is not on the panel can do so now."
        )
    if held := access.held_items(actor, _items(release, private)).count():
        raise Refusal(
            f"Since the freeze, a study has held back or redacted {held:,} of this release's items. "
            "Ask an admin, who can lift a hold or freeze a new version."
        )


def _record(actor: Actor, release: Release, private: bool, what: str) -> None:
    access.record_reading(actor, _items(release, private).values_list("source", flat=True))
    audit.record(actor, "release.downloaded", release, what=what, split="private" if private else "public")


def _is_small(release: Release) -> bool:
    if release.public_items + release.private_items > SMALL_ITEMS:
        return False
    size = release.items.aggregate(size=Sum(Length("text__content") + Length("payload")))["size"]
    return (size or 0) <= SMALL_CHARACTERS
