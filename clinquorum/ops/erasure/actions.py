"""Erasing a person's conversation from every place that holds it: the one exception to frozen rows."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from annotation.importers import actions as imports
from annotation.models import Alert, FormerText, ImportBatch, Item
from annotation.privacy import rewriting
from annotation.redaction import erasing as in_studies
from benchmarks.models import Excerpt, Release, ReleaseItem
from benchmarks.outside import importing as outside
from benchmarks.outside import waiting
from benchmarks.releases import erasing as in_releases
from clinquorum.core import audit, jobs, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission
from clinquorum.ops import remains
from evaluation.personas import actions as personas
from evaluation.runs.erasure import erase_calls

BEYOND_REACH = (
    "Backups, including those that an upgrade keeps for 30 days in backups/ in the data folder. Delete them.",
    "The files that were imported.",
    "Downloads and exported releases that people already have.",
    "Model endpoints that it was sent to.",
    "Copies that differ from it, such as a longer export of the same chat, and the person's other chats.",
    "The item's id in a frozen release, which is part of the release's hash.",
    "File names in the notes of a release that was imported from files, which are part of its hash too.",
    "Unsent drafts in clinicians' browsers.",
    "What the disk, or a PostgreSQL server, keeps of deleted data.",
)


@dataclass(frozen=True)
class Reach:
    """What erasing an item would touch."""

    items: list[Item]
    digests: set[str]
    releases: list[Release]
    uploads: list[ImportBatch]

    @property
    def facts(self) -> shown.Facts:
        return {
            "Items in studies": len(self.items),
            "Releases that are retracted": ", ".join(sorted(each.reference for each in self.releases)),
            "Uploads that are discarded": len(self.uploads),
        }


def reach(item: Item | ReleaseItem, *, lock: bool = False) -> Reach:
    """A release's item is for a conversation that came in a release, and may be in no study here."""
    digest = item.digest if isinstance(item, Item) else item.text.digest if hasattr(item, "text") else None
    if not digest:
        raise Refusal("That item holds no conversation, or it has already been erased.")
    ids, digests = _with_excerpts(item, digest)
    rows = Item.objects.filter(pk__in=ids).select_related("study").order_by("id")
    items = list(rows.select_for_update(of=["self"]) if lock else rows)
    # A waiting upload may hold it in any form, or quote it in a rationale, so they all go.
    uploads = list(ImportBatch.objects.exclude(upload=None))
    return Reach(items, digests, in_releases.holding(items, digests), uploads)


def _with_excerpts(item: Item | ReleaseItem, digest: str) -> tuple[set[int], set[str]]:
    """Its copies, what it was made from, and all that was made from those, whose text need not match."""
    ids: set[int] = set()
    digests: set[str] = set()
    starts, made = [digest], item.pk if isinstance(item, Item) else item.source_id
    while (
        excerpt := Excerpt.objects.filter(item=made).values_list("row__text__digest", "row__source").first()
    ):
        starts, made = [*starts, excerpt[0]], excerpt[1]
    for found, known in map(in_studies.copies, filter(None, starts)):
        ids, digests = ids | set(found), digests | known
    while True:
        rows = in_releases.rows_holding(list(Item.objects.filter(pk__in=ids)), digests)
        more = dict(
            Excerpt.objects.filter(row__in=rows).exclude(item__in=ids).values_list("item", "item__digest")
        )
        if not more:
            return ids, digests
        ids |= more.keys()
        digests |= {
            *more.values(),
            *FormerText.objects.filter(item__in=more).values_list("digest", flat=True),
        }


@transaction.atomic
def erase(
    *, actor: Actor, item: Item | ReleaseItem, replace_ids: bool = False, seen: str | None = None
) -> Job:
    """All or nothing. The job then takes the remains out of the database's files. It can be done again."""
    require(actor, Permission.MANAGE_STUDIES)
    found = reach(item, lock=True)
    shown.require(seen, found.facts)
    if Alert.objects.filter(item__in=found.items, acknowledged_at=None).exists():
        raise Refusal("An alert says that this person may be in danger. It must be acknowledged first.")
    rows = in_releases.rows_holding(found.items, found.digests)
    releases = in_releases.erase(actor=actor, items=found.items, digests=found.digests)
    calls = erase_calls(actor=actor, items=ReleaseItem.objects.filter(pk__in=rows))
    personas.erase(actor=actor, digests=found.digests)
    for batch in found.uploads:
        imports.discard(actor=actor, batch=batch)
    in_studies.erase(actor=actor, items=found.items, digests=found.digests, replace_ids=replace_ids)
    _forget_benchmark_files(found.releases)
    ids = [each.pk for each in found.items]
    audit.record(
        actor,
        "transcript.erased",
        item,
        items=ids,
        releases=[release.pk for release in releases],
        calls=calls,
        uploads=len(found.uploads),
    )
    references = [release.reference for release in releases]
    return jobs.enqueue(
        remains.ERASURE_JOB, actor=actor, items=ids, rows=rows, releases=references, calls=calls
    )


def _forget_benchmark_files(releases: list[Release]) -> None:
    """The job that imports a benchmark names its files. One that failed may have read this text too."""
    made = Q(state=Job.State.DONE, pk__in=[release.job_id for release in releases if release.job_id])
    previewed = Q(state=Job.State.DONE, arguments__checking=True)
    waiting.remove_all()
    for job in Job.objects.filter(made | previewed | Q(state=Job.State.FAILED), kind=outside.JOB):
        outside.forget_files(job)
        job.result = job.result and job.result | {"notes": []}
        job.error = job.error and "Nothing was imported. The reasons were removed after an erasure."
        job.save(update_fields=["arguments", "result", "error"])


def records_of(item: Item | ReleaseItem) -> list[Job]:
    """The erasures that reached this item, in order."""
    among = "items" if isinstance(item, Item) else "rows"
    every = Job.objects.filter(kind=remains.ERASURE_JOB).order_by("id")
    return [job for job in every if item.pk in job.arguments[among]]


def scrub_again(*, actor: Actor) -> None:
    rewriting.request(actor=actor)
