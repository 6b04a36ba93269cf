from benchmarks.downloads import actions as downloads
from benchmarks.drafts import actions as drafts
from benchmarks.freezing import labelled, storing, uploads
from benchmarks.freezing.plan import Plan
from benchmarks.models import Draft, Release
from benchmarks.outside import importing as outside
from benchmarks.outside import waiting
from benchmarks.releases import archives, holds, queries
from clinquorum.core import clock, jobs, sweeper
from clinquorum.core.errors import without_field_names
from clinquorum.core.models import Job

sweeper.chore(storing.remove_abandoned)
sweeper.chore(archives.remove_old)
clock.timers(lambda: [clock.Timer(Release.objects.filter(published_at=None), "touched_at")])
sweeper.chore(waiting.sweep)
sweeper.chore(holds.hold_excerpts)
jobs.handler(uploads.JOB)(uploads.run)
jobs.handler(outside.JOB)(outside.run)


@jobs.handler(drafts.JOB)
@without_field_names()
def freeze_release(job: Job) -> dict[str, str]:
    release = queries.releases().filter(job=job).first() or labelled.freeze(
        actor=job.actor,
        plan=Plan.of(Draft.objects.get(pk=job.arguments["draft"])),
        name=job.arguments["name"],
        version=job.arguments["version"],
        job=job,
        stamp=job.arguments.get("stamp", ""),
    )
    return {"release": release.reference}


@jobs.handler(downloads.JOB)
def export_release(job: Job) -> None:
    release, private = queries.releases().get(pk=job.arguments["release"]), job.arguments["private"]
    total, done = release.public_items + private * release.private_items, 0

    def progress(items: int) -> None:
        nonlocal done
        done += items
        jobs.report_progress(job, done, total)

    archives.build(release, private=private, progress=progress, format_version=job.arguments.get("format"))
