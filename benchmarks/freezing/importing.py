"""Taking in a release that another installation exported."""

from pathlib import Path

from annotation.codebooks import definitions
from benchmarks.content.items import Split
from benchmarks.exports.verifying import verify_export
from benchmarks.freezing import storing
from benchmarks.labels.source import WITH_CODEBOOK
from benchmarks.models import Release
from benchmarks.releases import queries
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission


def import_release(
    *, actor: Actor, folder: Path, expected_sha256: str | None = None, job: Job | None = None
) -> tuple[Release, bool]:
    """The release, and whether it is new here."""
    require(actor, Permission.CURATE_RELEASES)
    snapshot = verify_export(folder, expected_sha256).snapshot
    sealed, header = snapshot.sealed, snapshot.sealed.header
    salt = (snapshot.private_salt or "") if Split.PRIVATE in snapshot.splits else ""
    if known := queries.find(header.name, header.version):
        if known.sha256 != sealed.sha256:
            raise Refusal(f"{known.reference} exists here with other content. A version is never used twice.")
        if salt and not known.private_salt:
            raise Refusal(
                f"{known.reference} was imported without its private set, and a frozen release cannot be "
                "added to."
            )
        # A job that is run again after a crash finds its own work.
        return known, job is not None and known.job_id == job.pk
    if header.kind in WITH_CODEBOOK:
        definitions.parse(header.codebook or {})
    rows = storing.checked_rows((split, item) for split in snapshot.splits for item in snapshot.items(split))
    return storing.store_imported(actor=actor, sealed=sealed, rows=rows, private_salt=salt, job=job), True
