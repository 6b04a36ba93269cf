"""Transcripts and ratings: as JSON at once, or as files in the background, by way of a preview."""

import json
import uuid
from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import blinding
from annotation.api.studies import OfAStudy
from annotation.importers import actions, flags, running, uploads
from annotation.importers.api import MappingSerializer, ReportSerializer, previewed
from annotation.importers.command import PARTS
from annotation.importers.reports import Faulty, Report
from annotation.models import ImportBatch, Study
from annotation.readers.records import Mapping
from clinquorum.core.api import Input, at_fault, caller
from clinquorum.core.api_paging import PAGE, accepted, page_of
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import User

Kind, State = ImportBatch.Kind, ImportBatch.State
MOVED_ON = "This import is at work or finished, so nothing was changed."


class RecordsSerializer(MappingSerializer):
    dry_run = serializers.BooleanField(default=False, help_text="Count and check, and store nothing.")
    fresh = serializers.BooleanField(default=False, help_text="Ignore how earlier imports were read.")


class TranscriptRecordsSerializer(RecordsSerializer):
    transcripts = serializers.ListField(min_length=1, help_text="Each is as a line of a JSON Lines file.")


class RatingRecordsSerializer(RecordsSerializer):
    ratings = serializers.ListField(min_length=1, help_text="Each is as a row of a table of ratings.")


class UploadSerializer(MappingSerializer):
    kind = serializers.ChoiceField(Kind.values, default=Kind.TRANSCRIPTS)
    file = serializers.ListField(child=serializers.FileField(), required=False, help_text="One or more.")


class ImportSerializer(ReportSerializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()
    state = serializers.CharField(
        help_text="`checking`, then `ready` or `refused`; `importing`, then `done`; `undone`; or `failed`."
    )
    working = serializers.BooleanField(help_text="Ask again while this is true.")
    error = serializers.CharField(help_text="Why it failed.")
    created_at = serializers.DateTimeField()


class Records(OfAStudy):
    # They go through the readers of files, so that a record means here what it would mean in one.

    def take(self, kind: ImportBatch.Kind, body: type[Input]) -> Response:
        study, given, upload = self.study, body.read(self.request.data), uuid.uuid4()
        mapping, path = _mapping(study, kind, given), uploads.folder(upload) / f"{kind}.jsonl"
        # A bare list of turns would be named for the file, which has the same name every time.
        records = [{"messages": each} if isinstance(each, list) else each for each in given[kind]]
        try:
            path.parent.mkdir(parents=True)
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
            report = running.import_files(
                actor=caller(self.request),
                study=study,
                kind=kind,
                paths=[path],
                mapping=mapping,
                dry_run=given["dry_run"],
                fresh=given["fresh"],
            )
        except Faulty as faulty:
            return Response({"detail": str(faulty), **previewed(faulty.report)}, status=400)
        finally:
            uploads.remove(upload)
        if given["dry_run"]:
            return Response(previewed(report))
        return Response(report.record(), status=201 if report.added else 200)


ADDED = {
    201: ReportSerializer,
    200: OpenApiResponse(ReportSerializer, description="Nothing was new, or it was a dry run."),
    400: OpenApiResponse(description="Nothing was imported. `faults` has the row of each, from 1."),
}


class Transcripts(Records):
    @extend_schema(summary="Add transcripts", request=TranscriptRecordsSerializer, responses=ADDED)
    def post(self, request: Request, slug: str) -> Response:
        return self.take(Kind.TRANSCRIPTS, TranscriptRecordsSerializer)


class Ratings(Records):
    @extend_schema(summary="Add ratings made elsewhere", request=RatingRecordsSerializer, responses=ADDED)
    def post(self, request: Request, slug: str) -> Response:
        return self.take(Kind.RATINGS, RatingRecordsSerializer)


class OfImports(OfAStudy):
    @property
    def batch(self) -> ImportBatch:
        return get_object_or_404(self.study.imports.listed(), pk=self.kwargs["batch_id"])

    def under_way(self, batch: ImportBatch) -> Response:
        batch.refresh_from_db()
        at = reverse("api_import", args=[batch.study.slug, batch.pk])
        return accepted(_in_brief(batch), at=at)


class Imports(OfImports):
    parser_classes = [MultiPartParser]
    parameters = [PAGE]

    @extend_schema(
        operation_id="studies_imports_list",
        summary="List a study's imports, the newest first",
        parameters=parameters,
        responses=page_of(ImportSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        return self.paged(
            self.study.imports.listed().order_by("-id"), lambda page: list(map(_in_brief, page))
        )

    @extend_schema(
        summary="Upload files of transcripts or ratings",
        description="They are checked in the background, and then wait for `confirm/`. Follow `Location`.",
        request=UploadSerializer,
        responses={202: ImportSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.study
        with uploads.receiving(request) as receiver:
            given = UploadSerializer.read(request.data)
            if receiver.refusal or {field for field, _ in receiver.received} != {"file"}:
                raise Invalid({"file": receiver.refusal or "Send each file as a part named “file”."})
            batch = actions.begin(
                actor=caller(request),
                study=study,
                kind=given["kind"],
                upload=receiver.upload,
                label=receiver.keep([]),
                mapping=_mapping(study, given["kind"], given),
            )
        return self.under_way(batch)


class OneImport(OfImports):
    @extend_schema(summary="Follow an import, and read its preview", responses=ImportSerializer)
    def get(self, request: Request, slug: str, batch_id: int) -> Response:
        return Response(_in_full(caller(request), self.batch))

    @extend_schema(summary="Discard files that have not been imported", responses={204: None})
    def delete(self, request: Request, slug: str, batch_id: int) -> Response:
        actions.discard(actor=caller(request), batch=self.batch)
        return Response(status=204)


class ImportMapping(OfImports):
    @extend_schema(
        summary="Check the files again, under this mapping in place of the last",
        request=MappingSerializer,
        responses={202: ImportSerializer},
    )
    def post(self, request: Request, slug: str, batch_id: int) -> Response:
        batch = self.batch
        mapping = _mapping(batch.study, batch.kind, MappingSerializer.read(request.data))
        if not actions.check_again(actor=caller(request), batch=batch, mapping=mapping):
            raise Refusal(MOVED_ON)
        return self.under_way(batch)


class Confirm(OfImports):
    @extend_schema(summary="Import the files as previewed", request=None, responses={202: ImportSerializer})
    def post(self, request: Request, slug: str, batch_id: int) -> Response:
        Input.read(request.data)
        confirmed = actions.confirm(actor=caller(request), batch=self.batch)
        # A request that is sent again finds it under way, which is no fault.
        if not confirmed and self.batch.state not in (State.IMPORTING, State.DONE):
            raise Refusal("Only an import that is `ready` can be confirmed.")
        return self.under_way(self.batch)


class Undo(OfImports):
    @extend_schema(summary="Undo a finished import", request=None, responses={202: ImportSerializer})
    def post(self, request: Request, slug: str, batch_id: int) -> Response:
        Input.read(request.data)
        actions.undo(actor=caller(request), batch=self.batch)
        return self.under_way(self.batch)


def _mapping(study: Study, kind: str, given: dict[str, Any]) -> Mapping:
    with at_fault("mapping"):
        return flags.read(given, PARTS[Kind(kind)], study.codebook if kind == Kind.RATINGS else None)


def _in_brief(batch: ImportBatch) -> dict[str, Any]:
    failed = actions.has_failed(batch)
    return {
        "id": batch.pk,
        "kind": batch.kind,
        "state": "failed" if failed else batch.state,
        "working": actions.is_working(batch),
        "error": batch.job.error if failed and batch.job else "",
        "created_at": batch.created_at,
        **{count: batch.report.get(count, 0) for count in ("added", "duplicates", "turns", "held")},
    }


def _in_full(viewer: User, batch: ImportBatch) -> dict[str, Any]:
    """A preview is its owner's alone. A note can give an item's id or its model away to a rater."""
    own, found = batch.actor == viewer, _in_brief(batch)
    if own and batch.state in (State.READY, State.REFUSED):
        return found | previewed(Report(**batch.report))
    if batch.state == State.DONE and (own or not blinding.on_panel(viewer, batch.study)):
        return found | {"notes": batch.report.get("notes", [])}
    return found
