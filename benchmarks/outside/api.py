"""Importing an outside benchmark, for programs. Each step is a job, with an address of its own."""

from dataclasses import fields, replace
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.importers import flags
from annotation.importers.api import MappingSerializer, ReportSerializer, previewed
from annotation.importers.reports import Report
from annotation.studies.codebooks import definition_named
from benchmarks.content.header import Credits
from benchmarks.outside import importing, waiting
from benchmarks.outside.kinds import KINDS
from benchmarks.outside.options import Options
from benchmarks.releases.serializers import CreditsSerializer
from clinquorum.core.api import Input, at_fault, caller
from clinquorum.core.api_paging import StrictView, accepted
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission


class NewBenchmarkSerializer(CreditsSerializer, MappingSerializer):
    kind = serializers.ChoiceField(list(KINDS))
    name = serializers.CharField()
    version = serializers.CharField()
    file = serializers.ListField(child=serializers.FileField(), min_length=1)
    codebook = serializers.CharField(required=False, help_text="For the kind `labelled`.")
    real = serializers.BooleanField(default=False, help_text="Real people had these conversations.")
    ethics_reference = serializers.CharField(default="")
    safety_contact = serializers.CharField(default="")


class BenchmarkDecisionsSerializer(Input):
    """For the items that the scan would hold back. Those that are not named are left out."""

    cleared = serializers.ListField(child=serializers.CharField(), default=list, help_text="Ids to let in.")
    redacted = serializers.ListField(child=serializers.CharField(), default=list, help_text="Ids to redact.")
    redact_all = serializers.BooleanField(default=False)


class BenchmarkImportSerializer(ReportSerializer):
    id = serializers.IntegerField()
    state = serializers.CharField(
        help_text="`checking`, then `ready` or `refused`; `importing`, then `done`; or `failed`."
    )
    working = serializers.BooleanField(help_text="Ask again while this is true.")
    error = serializers.CharField(help_text="Why it failed.")
    flagged = serializers.ListField(required=False, help_text="The items that the scan would hold back.")
    release = serializers.CharField(required=False)
    items = serializers.IntegerField(required=False)
    sha256 = serializers.CharField(required=False)


class Importing(StrictView):
    permission = Permission.CURATE_RELEASES

    @property
    def job(self) -> Job:
        return get_object_or_404(Job, pk=self.kwargs["job_id"], kind=importing.JOB)


class Benchmarks(Importing):
    parser_classes = [MultiPartParser]

    @extend_schema(
        summary="Upload an outside benchmark's files",
        description="Follow `Location`. Where a mapping or the scan could need you, it waits for `confirm/`.",
        request=NewBenchmarkSerializer,
        responses={202: BenchmarkImportSerializer},
    )
    def post(self, request: Request) -> Response:
        given = NewBenchmarkSerializer.read(request.data)
        with at_fault("codebook"):
            codebook = definition_named(given["codebook"]) if "codebook" in given else None
        real = {name: given[name] for name in ("real", "ethics_reference", "safety_contact")}
        job = importing.start(
            actor=caller(request),
            **{name: given[name] for name in ("kind", "name", "version")},
            credits=Credits(**{"title": given["name"]} | CreditsSerializer.among(given)),
            uploads=given["file"],
            options=_mapped(given["kind"], Options(codebook=codebook, **real), given),
        )
        return _under_way(job)


class OneBenchmark(Importing):
    @extend_schema(summary="Follow a step, and read its preview", responses=BenchmarkImportSerializer)
    def get(self, request: Request, job_id: int) -> Response:
        job = self.job
        if not (job.arguments.get("checking") and job.state == Job.State.DONE):
            return Response(_described(job))
        kept = importing.own_report(caller(request), job)
        report = Report(**{part.name: kept[part.name] for part in fields(Report)})
        found = {"state": "refused" if report.faults else "ready", "flagged": kept["flagged"]}
        return Response(_described(job) | previewed(report) | found | {"items": kept["items"]})

    @extend_schema(summary="Discard files that wait for a go-ahead", responses={204: None})
    def delete(self, request: Request, job_id: int) -> Response:
        importing.own_report(caller(request), self.job)
        waiting.remove(self.job)
        return Response(status=204)


class BenchmarkMapping(Importing):
    @extend_schema(
        summary="Check the files again, under this mapping. `Location` is a new step",
        request=MappingSerializer,
        responses={202: BenchmarkImportSerializer},
    )
    def post(self, request: Request, job_id: int) -> Response:
        job, given = self.job, MappingSerializer.read(request.data)
        importing.own_report(caller(request), job)
        options = _mapped(job.arguments["details"]["kind"], Options.read(job.arguments["options"]), given)
        return _under_way(
            importing.go_on(actor=caller(request), job=job, confirm=False, mapping=options.mapping)
        )


class ConfirmBenchmark(Importing):
    @extend_schema(
        summary="Freeze the files as previewed. `Location` is a new step",
        request=BenchmarkDecisionsSerializer,
        responses={202: BenchmarkImportSerializer},
    )
    def post(self, request: Request, job_id: int) -> Response:
        given = BenchmarkDecisionsSerializer.read(request.data)
        return _under_way(importing.go_on(actor=caller(request), job=self.job, confirm=True, **given))


def _mapped(kind: str, options: Options, given: dict[str, Any]) -> Options:
    _, options = importing.prepared(kind, options)
    with at_fault("mapping"):
        mapping = flags.read(given, flags.TRANSCRIPT_PARTS, options.parsed_codebook())
    return importing.prepared(kind, replace(options, mapping=mapping))[1]


def _under_way(job: Job) -> Response:
    return accepted(_described(job), at=reverse("api_benchmark_import", args=[job.pk]))


def _described(job: Job) -> dict[str, Any]:
    state = job.state if job.finished else "checking" if job.arguments.get("checking") else "importing"
    return {
        "id": job.pk,
        "state": state,
        "working": not job.finished,
        "error": job.error,
        **(job.result or {}),
    }
