"""Codebooks, as `import_codebook` and `export_codebook` have them."""

from dataclasses import replace
from typing import Any

from django.http import Http404
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.codebook_editor import actions, file_views
from annotation.codebooks import files
from annotation.codebooks.schema import Codebook
from annotation.codebooks.writing import definition_of
from annotation.studies import codebooks
from clinquorum.core.api import BoundedJSONParser, Input, as_file, at_fault, caller
from clinquorum.core.api_paging import PAGE, StrictView, page_of
from clinquorum.core.files.toml import TomlTable
from clinquorum.core.roles import Permission


class CodebookSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.IntegerField()
    title = serializers.CharField()
    questions = serializers.IntegerField()
    scores = serializers.IntegerField()


class WholeCodebookSerializer(CodebookSerializer):
    definition = serializers.DictField(help_text="As the POST of `codebooks/` takes it.")
    toml = serializers.CharField()


class ImportedCodebookSerializer(CodebookSerializer):
    created = serializers.BooleanField()
    notes = serializers.ListField(child=serializers.CharField())


class CodebookDefinitionSerializer(serializers.Serializer[Any]):
    """A codebook's TOML file as JSON, with its `name`. These are its main keys."""

    name = serializers.CharField()
    questions = serializers.ListField(child=serializers.DictField())
    scores = serializers.ListField(child=serializers.DictField(), required=False)


class CodebookFileSerializer(Input):
    name = serializers.CharField()
    file = serializers.FileField(help_text="TOML, or a question table.")


class Codebooks(StrictView):
    permission = Permission.MANAGE_STUDIES
    parser_classes = [BoundedJSONParser, MultiPartParser]
    parameters = [PAGE]

    @extend_schema(
        operation_id="codebooks_list",
        summary="List the codebooks that a new study can use",
        parameters=parameters,
        responses=page_of(CodebookSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.paged(list(codebooks.available().values()), lambda page: list(map(_described, page)))

    @extend_schema(
        summary="Import a codebook. Under a name in use, it is the next version",
        request={
            "application/json": CodebookDefinitionSerializer,
            "multipart/form-data": CodebookFileSerializer,
        },
        responses={
            201: ImportedCodebookSerializer,
            200: OpenApiResponse(ImportedCodebookSerializer, description="Nothing changed."),
        },
    )
    def post(self, request: Request) -> Response:
        notes: list[str] = []
        with at_fault("codebook"):
            if request.FILES:
                given = CodebookFileSerializer.read(request.data)
                codebook, notes = file_views.read_upload(given["file"])
                codebook = replace(codebook, name=given["name"])
            else:
                written = as_file(request.data)
                codebook = files.from_values(written, TomlTable(written, "The codebook").get("name", str))
        version, created = actions.import_codebook(actor=caller(request), codebook=codebook)
        found = _described(version.parsed) | {"created": created, "notes": notes}
        return Response(found, status=201 if created else 200)


class OneCodebook(StrictView):
    permission = Permission.MANAGE_STUDIES

    @extend_schema(summary="Read a codebook, as new studies get it", responses=WholeCodebookSerializer)
    def get(self, request: Request, name: str) -> Response:
        if (codebook := codebooks.available().get(name)) is None:
            raise Http404("There is no such codebook.")
        return Response(in_full(codebook))


def in_full(codebook: Codebook) -> dict[str, Any]:
    return _described(codebook) | {"definition": definition_of(codebook), "toml": files.as_toml(codebook)}


def _described(codebook: Codebook) -> dict[str, Any]:
    counts = {"questions": len(codebook.questions), "scores": len(codebook.scores)}
    return {"name": codebook.name, "version": codebook.version, "title": codebook.title, **counts}
