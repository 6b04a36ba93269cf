"""Freezing an outside benchmark's files as a release: all of it, or nothing."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from annotation.importers.reports import Faulty
from annotation.readers.records import Mapping
from annotation.studies.codebooks import definition_named
from benchmarks.content.header import PERSONAS, Column, ColumnType, Credits, Section
from benchmarks.content.items import Item
from benchmarks.freezing import storing
from benchmarks.freezing.plain import freeze_items
from benchmarks.labels.source import FILES_OWN
from benchmarks.models import Release, SafetyContact
from benchmarks.outside import checking, kinds, personas, waiting
from benchmarks.outside.base import BenchmarkType, Case, Files
from benchmarks.outside.checking import Checked
from benchmarks.outside.options import DEFAULT_CODEBOOK, Options
from benchmarks.outside.real import Guard, check_details
from benchmarks.releases import archives, queries
from clinquorum.core import jobs, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.files.reading import Reading
from clinquorum.core.files.storable import repaired
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

JOB = "import_benchmark"
MOST_FAULTS = 20
ID = Column("id", ColumnType.STRING, ("id",), "The item's id.")
SHARED_COLUMNS = (
    Column("messages", ColumnType.MESSAGES, ("text", "messages"), "The conversation: role and content."),
    Column("metadata", ColumnType.JSON, ("text", "metadata"), "The file's other fields, as JSON."),
    Column("canary", ColumnType.STRING, ("canary",), "Marks benchmark data. Keep it out of prompts."),
)


def import_benchmark(
    *,
    actor: Actor,
    kind: str,
    name: str,
    version: str,
    credits: Credits,
    files: Files,
    job: Job | None = None,
    options: Options | None = None,
    on_checked: Callable[[Checked], None] = lambda checked: None,
) -> Release:
    """What the owner should know of the reading is in the release's `facts["notes"]`, and its datasheet."""
    require(actor, Permission.CURATE_RELEASES)
    layout, options = prepared(kind, options or Options())
    storing.check_unused(name, version)
    checked = check(layout, files, options)
    on_checked(checked)
    guard, notes = checked.guard, checked.report.notes
    origin = (
        f"Imported from an outside benchmark of the kind “{kind}”: {layout.title.lower()}. "
        "No panel here labelled it. Its authors' terms apply."
    )
    sections = [Section("Where it comes from", (origin, *notes))]
    sections += [personas.SIMULATED] * (kind == PERSONAS)
    sections += [_labels(checked.report.preview["questions"])] if layout.has_codebook else []
    facts: dict[str, Any] = {"notes": notes} | ({"forms": checked.forms} if checked.forms else {})
    if guard:
        sections.append(guard.section())
        facts |= {"real": True, "ethics_reference": options.ethics_reference.strip()}
    release = freeze_items(
        actor=actor,
        name=name,
        version=version,
        kind=kind,
        credits=credits,
        items=_items(layout, files, guard),
        columns=layout.columns if layout.has_codebook else (ID, *layout.columns, *SHARED_COLUMNS),
        datasheet=sections,
        facts=facts,
        job=job,
        codebook=options.codebook,
    )
    _keep_contact(release, options)
    return release


def prepared(kind: str, options: Options) -> tuple[BenchmarkType, Options]:
    """The kind as it reads under these options, and those with the default codebook filled in."""
    layout = kinds.named(kind)
    check_details(options)
    if options.codebook and not layout.has_codebook:
        raise Invalid({"codebook": f"The kind “{kind}” has no codebook. That is for “labelled”."})
    if layout.has_codebook and not options.codebook:
        options = replace(options, codebook=definition_named(DEFAULT_CODEBOOK))
    if layout.under:
        return layout.under(options), options
    if options.mapping != Mapping():
        raise Invalid(
            {"kind": f"The kind “{kind}” takes no mapping, as its names are fixed. {layout.layout}"}
        )
    return replace(layout, read=layout.read_real) if options.real and layout.read_real else layout, options


def check(layout: BenchmarkType, files: Files, options: Options) -> Checked:
    """Raises unless there is something to freeze. It takes what `prepared` gives."""
    checked = checking.check(layout, files, options)
    if checked.report.faults:
        raise Faulty(checked.report, MOST_FAULTS)
    if checked.guard:
        checked.guard.check_decisions()
    if not checked.items:
        raise Refusal("\n".join(["There is no item to import.", *checked.report.notes]))
    return checked


def start(
    *,
    actor: Actor,
    kind: str,
    name: str,
    version: str,
    credits: Credits,
    uploads: Sequence["UploadedFile[bytes]"],
    options: Options | None = None,
) -> Job:
    """The same in the background, for files from the browser. They are kept only until they are imported.

    Where a mapping or the scan could need their owner, they are only checked, and wait for `go_on`.
    """
    require(actor, Permission.CURATE_RELEASES)
    layout, options = prepared(kind, options or Options())
    storing.check_unused(name, version)
    folder = archives.folder() / f"{waiting.PREFIX}{uuid.uuid4().hex}"
    try:
        folder.mkdir()
        for number, upload in enumerate(uploads):
            with (folder / str(number)).open("wb") as file:
                file.writelines(upload.chunks())
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise Refusal(f"The files could not be stored: {error.strerror}.") from None
    names = [repaired(upload.name or "The file") for upload in uploads]
    details = {"kind": kind, "name": name, "version": version}
    return jobs.enqueue(
        JOB,
        actor=actor,
        folder=folder.name,
        files=names,
        details=details,
        credits=asdict(credits),
        options=asdict(options),
        checking=bool(layout.under or options.real),
    )


def go_on(*, actor: Actor, job: Job, confirm: bool, **changes: Any) -> Job:
    """From a finished check: import as it showed, or check again. `changes` are to its options."""
    report = own_report(actor, job)
    if confirm and report["faults"]:
        raise Refusal("These files have faults, so they cannot be imported.")
    storing.check_unused(job.arguments["details"]["name"], job.arguments["details"]["version"])
    options = replace(Options.read(job.arguments["options"]), **changes)
    step = {"options": asdict(options), "checking": not confirm, "seen": shown.stamp(_facts(report))}
    return jobs.enqueue(JOB, actor=actor, **job.arguments | step)


def own_report(actor: Actor, job: Job) -> dict[str, Any]:
    require(actor, Permission.CURATE_RELEASES)
    if job.actor != actor:
        raise Forbidden("Only the person who uploaded these files can go on with them.")
    if not job.arguments.get("checking") or (report := waiting.report(job)) is None:
        raise Refusal(
            "These files are no longer on the server. They were imported, or else upload them again."
        )
    return report


def run(job: Job) -> dict[str, Any]:
    files, details = waiting.files(job), job.arguments["details"]
    options = Options.read(job.arguments.get("options", {}))
    if job.arguments.get("checking"):
        try:
            waiting.keep_report(job, checking.check(prepared(details["kind"], options)[0], files, options))
        except Exception:
            waiting.remove(job)
            raise
        return {}
    try:
        release = queries.releases().filter(job=job).first() or import_benchmark(
            actor=job.actor,
            credits=Credits(**job.arguments["credits"]),
            files=files,
            job=job,
            options=options,
            on_checked=lambda checked: shown.require(job.arguments.get("seen"), _facts(vars(checked.report))),
            **details,
        )
    finally:
        waiting.remove(job)
    _keep_contact(release, options)
    return describe(release)


def forget_files(job: Job) -> None:
    """For an erasure: all that a finished job has taken from its files."""
    job.arguments["files"] = []
    if "options" in job.arguments:
        kept = replace(Options.read(job.arguments["options"]), mapping=Mapping(), cleared=[], redacted=[])
        job.arguments["options"] = asdict(kept)


def describe(release: Release) -> dict[str, Any]:
    return {
        "release": release.reference,
        "items": release.public_items,
        "sha256": release.sha256,
        "notes": release.header.facts["notes"],
    }


def _facts(report: dict[str, Any]) -> shown.Facts:
    return {"Items in these files": report["added"], "Held back": report["held"]}


def _keep_contact(release: Release, options: Options) -> None:
    if options.real:
        SafetyContact.objects.get_or_create(release=release, defaults={"email": options.safety_contact})


def _labels(questions: list[dict[str, Any]]) -> Section:
    rows = [
        (each["label"], f"{each['answers']:,}", ", ".join(f"{label}: {n:,}" for label, n in each["counts"]))
        for each in questions
    ]
    return Section("Its labels", (FILES_OWN,), (("Question", "Items with a label", "Answers"), *rows))


def _items(kind: BenchmarkType, files: Files, guard: Guard | None) -> Iterator[Item]:
    for found in kind.read(files, Reading()):
        if not isinstance(found, Case):
            raise Refusal(f"A file changed while it was being read. {found}")
        if case := guard.admitted(found) if guard else found:
            yield Item(case.id, case.payload, {"metadata": {}, **case.text, "messages": case.messages})
