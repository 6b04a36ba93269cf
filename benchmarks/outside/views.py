"""The page that takes an outside benchmark's files, and those that preview and follow the import."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotation.importers import panes
from annotation.importers.forms import ChoicesForm
from annotation.importers.reports import MOST_FAULTS
from annotation.importers.running import KEPT_HOURS
from annotation.readers.records import Mapping
from annotation.studies import codebooks
from benchmarks.content.header import Credits
from benchmarks.content.versions import MAX_LENGTH
from benchmarks.outside import checking, importing, waiting
from benchmarks.outside.kinds import KINDS
from benchmarks.outside.options import DEFAULT_CODEBOOK, Options
from benchmarks.outside.real import LONGEST_REFERENCE
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.files.reading import Reading
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

CREDITS = ("title", "creators", "licence", "citation")
REAL = ("real", "ethics_reference", "safety_contact")


class BenchmarkForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind.name, kind.title) for kind in KINDS.values()])
    codebook = forms.ChoiceField(
        required=False,
        initial=DEFAULT_CODEBOOK,
        choices=lambda: [(name, f"{name}: {found.title}") for name, found in codebooks.available().items()],
        help_text="Whose questions the labels answer.",
    )
    file = forms.FileField(help_text="For many files, upload a zip of them.")
    second_file = forms.FileField(required=False, help_text="Only for a benchmark that comes in two files.")
    name = forms.CharField(max_length=MAX_LENGTH, help_text="Short, and without spaces, such as siri-2.")
    version = forms.CharField(max_length=MAX_LENGTH, initial="1.0.0")
    real = forms.BooleanField(
        label="Real people had these conversations",
        required=False,
        help_text="They are then scanned for identifying details, and go only to models approved for them.",
    )
    ethics_reference = forms.CharField(max_length=LONGEST_REFERENCE, required=False)
    safety_contact = forms.EmailField(
        required=False, help_text="The email of who answers for people's safety."
    )
    title = forms.CharField(max_length=200, required=False, help_text="This and the rest are optional.")
    creators = forms.CharField(max_length=2000, required=False)
    licence = forms.CharField(max_length=2000, required=False)
    citation = forms.CharField(max_length=5000, required=False, widget=forms.Textarea({"rows": 3}))


@allow(Permission.CURATE_RELEASES)
def new(request: Request) -> HttpResponse:
    form = (
        BenchmarkForm(request.POST, request.FILES)
        if request.method == "POST"
        else BenchmarkForm(initial={"kind": request.GET.get("kind")})
    )
    if form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            chosen = KINDS[given["kind"]].has_codebook and given["codebook"]
            codebook = codebooks.definition_named(chosen) if chosen else None
            job = importing.start(
                actor=request.user,
                kind=given["kind"],
                name=given["name"],
                version=given["version"],
                credits=Credits(
                    **{part: given[part] for part in CREDITS} | {"title": given["title"] or given["name"]}
                ),
                uploads=[given[field] for field in ("file", "second_file") if given[field]],
                options=Options(codebook=codebook, **{part: given[part] for part in REAL}),
            )
            return redirect("benchmark_import", job.pk)
    return render(request, "outside/import.html", {"form": form, "kinds": KINDS.values()})


@allow(Permission.CURATE_RELEASES)
def sample(request: Request, kind: str) -> FileResponse:
    if kind not in KINDS or not (path := KINDS[kind].sample):
        raise Http404
    return FileResponse(path.open("rb"), as_attachment=True, filename=f"sample-{path.name}")


@allow(Permission.CURATE_RELEASES)
@follows_work
def progress(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=importing.JOB)
    options, gone = Options.read(job.arguments.get("options", {})), ""
    if job.arguments.get("checking") and job.state == Job.State.DONE:
        try:
            report = importing.own_report(request.user, job)
        except Refusal as refusal:
            gone = str(refusal)
        else:
            return _preview(request, job, options, report)
    typed = (
        job.arguments["details"] | job.arguments["credits"] | {part: getattr(options, part) for part in REAL}
    )
    form = BenchmarkForm(initial=typed | ({"codebook": options.codebook["name"]} if options.codebook else {}))
    context = {"job": job, "form": form, "kinds": KINDS.values(), "gone": gone}
    return render(request, "outside/import.html", context)


@allow(Permission.CURATE_RELEASES)
@require_POST
def try_mapping(request: Request, job_id: int) -> HttpResponse:
    """The mapping page's panes, under the choices made so far. It stores nothing."""
    job = get_object_or_404(Job, pk=job_id, kind=importing.JOB)
    try:
        report = importing.own_report(request.user, job)
    except Refusal:
        return HttpResponseClientRefresh()
    options = Options.read(job.arguments["options"])

    def read(mapping: Mapping, reading: Reading) -> Iterator[Any]:
        layout, _ = importing.prepared(job.arguments["details"]["kind"], replace(options, mapping=mapping))
        return layout.read(waiting.files(job), reading)

    draw = partial(checking.draw, options.parsed_codebook())
    return panes.follow(request, _choices(request.POST, options, report), report, read, draw, "a model")


def _preview(request: Request, job: Job, options: Options, report: dict[str, Any]) -> HttpResponse:
    posted, kind = request.POST, KINDS[job.arguments["details"]["kind"]]
    form = _choices(posted if "match" in posted else None, options, report)
    go_on = partial(importing.go_on, actor=request.user, job=job)
    if "discard" in posted:
        waiting.remove(job)
        messages.success(request, "The files were discarded. Nothing was imported from them.")
        return redirect("import_benchmark")
    if "redact_all" in posted:
        return redirect("benchmark_import", go_on(confirm=True, redact_all=True).pk)
    if "confirm" in posted:
        decisions = {each["id"]: posted.get(f"held-{n}") for n, each in enumerate(report["flagged"])}
        cleared, redacted = (
            [id for id in decisions if decisions[id] == how] for how in ("cleared", "redacted")
        )
        return redirect("benchmark_import", go_on(confirm=True, cleared=cleared, redacted=redacted).pk)
    if kind.under and ("afresh" in posted or form.is_valid()):
        mapping = form.mapping() if form.is_bound else Mapping()
        return redirect("benchmark_import", go_on(confirm=False, mapping=mapping).pk)
    context = {
        "job": job,
        "kind": kind,
        "report": report,
        "preview": report["preview"],
        "form": form,
        "fixed": not kind.under,
        "matching": kind.under and (form.is_bound or "mapping" in request.GET or report["unclear"]),
        "samples": panes.with_turns(report["preview"]["samples"]),
        "panes": panes.of_report(report),
        "audience": "a model",
        "trial": reverse("benchmark_trial", args=[job.pk]) if panes.can_follow(waiting.files(job)) else "",
        "here": reverse("benchmark_import", args=[job.pk]),
        "most_faults": MOST_FAULTS,
        "kept_hours": KEPT_HOURS,
    }
    return render(request, "outside/preview.html", context)


def _choices(posted: Any, options: Options, report: dict[str, Any]) -> ChoicesForm:
    codebook = options.parsed_codebook()
    return ChoicesForm(posted, kind="transcripts", report=report, mapping=options.mapping, codebook=codebook)
