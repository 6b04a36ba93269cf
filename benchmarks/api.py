"""Releases, their items and their exports, for programs."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.content.header import SealedHeader
from benchmarks.content.items import Split
from benchmarks.downloads import actions as downloads
from benchmarks.drafts.api import Freezing
from benchmarks.exports import formats
from benchmarks.models import Release, ReleaseItem
from benchmarks.releases import access, filters, queries
from clinquorum.core import api_paging, audit
from clinquorum.core.api import allow_only, caller
from clinquorum.core.api_paging import AlwaysJSON
from clinquorum.core.errors import Invalid
from clinquorum.core.roles import Permission

REFERENCE = OpenApiParameter("reference", str, "path", description="Such as `risk@1.0.0`.")
RETRACTED = OpenApiResponse(description="The release is retracted, or the request cannot be met now.")


class Pages(api_paging.Pages):
    page_size, max_page_size, page_size_query_param = 100, 500, "page_size"


class ReleaseQuery(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    kind = serializers.CharField(required=False)
    retracted = serializers.BooleanField(required=False, allow_null=True)


class ExportQuery(serializers.Serializer[Any]):
    file = serializers.CharField(
        default="", help_text="Such as `data/public.jsonl`. Without it, the whole zip."
    )
    private = serializers.BooleanField(
        default=False, help_text="Whether the zip holds the private split too."
    )
    format_version = serializers.IntegerField(
        required=False, help_text="The export's format. Without it, the newest."
    )


class ReleaseSerializer(serializers.Serializer[Any]):
    reference = serializers.CharField()
    name = serializers.CharField()
    version = serializers.CharField()
    kind = serializers.CharField()
    title = serializers.CharField()
    sha256 = serializers.CharField()
    public_items = serializers.IntegerField()
    private_items = serializers.IntegerField()
    real = serializers.BooleanField(
        source="holds_real", help_text="Whether it holds conversations that real people had."
    )
    imported = serializers.BooleanField()
    published_at = serializers.DateTimeField()
    retracted = serializers.BooleanField()
    retraction_reason = serializers.CharField(source="retraction.reason", allow_null=True)
    retraction_notice = serializers.CharField(
        allow_null=True, help_text="Says so if it has been retracted, or a release that it is a subset of."
    )


class ReleaseDetailSerializer(ReleaseSerializer):
    header = serializers.SerializerMethodField(
        help_text=(
            "As in `release.json`: credits, codebook, agreement, panel, flow, columns and datasheet. It is "
            "null while you may still rate or correct one of the release's items."
        )
    )

    def get_header(self, release: Release) -> dict[str, Any] | None:
        return asdict(release.header) if access.may_see_totals(self.context["viewer"], release) else None


class ReleaseItemSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    position = serializers.IntegerField()
    split = serializers.CharField(help_text="`public` or `private`.")
    row = serializers.DictField(help_text="As in `data/public.jsonl`. The release's `columns` describe it.")
    votes = serializers.ListField(child=serializers.DictField(), help_text="As in `votes/public.jsonl`.")


class ReleaseView(api_paging.PagedView):
    permission = Permission.READ_RELEASES
    pagination_class = Pages

    def allow_only(self, names: Collection[str]) -> None:
        allow_only(self.request, [*names, "page", "page_size"])

    def query(self, form: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        given = form(data=self.request.query_params.dict())
        self.allow_only(given.fields)
        if not given.is_valid():
            raise Invalid({name: " ".join(errors) for name, errors in given.errors.items()})
        return dict(given.validated_data)


class Releases(Freezing, ReleaseView):
    @extend_schema(
        operation_id="releases_list",
        summary="List releases, the newest first",
        parameters=[ReleaseQuery],
        responses=ReleaseSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        given = self.query(ReleaseQuery)
        found = queries.releases().filter(
            **{f"{name}__iexact": given[name] for name in ("name", "kind") if name in given}
        )
        if given.get("retracted") is not None:
            found = found.filter(retraction__isnull=not given["retracted"])
        return self.paged(found, lambda page: ReleaseSerializer(page, many=True).data)


class OneRelease(ReleaseView):
    @extend_schema(summary="Describe a release", parameters=[REFERENCE], responses=ReleaseDetailSerializer)
    def get(self, request: Request, reference: str) -> Response:
        release = queries.release_or_404(reference)
        return Response(ReleaseDetailSerializer(release, context={"viewer": caller(request)}).data)


class Items(ReleaseView):
    @extend_schema(
        summary="Page through a release's items",
        description=(
            "Repeat a filter to match any of its values. If you are on a study's panel, its unfinished items "
            "are left out. So are items held back or redacted since the freeze, unless you are an admin. "
            "The header `X-Hidden-Items` counts both."
        ),
        parameters=[
            REFERENCE,
            *(
                OpenApiParameter(name, str, many=True, description=d)
                for name, d in filters.PARAMETERS.items()
            ),
        ],
        responses={200: ReleaseItemSerializer(many=True), 409: RETRACTED},
    )
    def get(self, request: Request, reference: str) -> Response:
        self.allow_only(filters.PARAMETERS)
        user, release = caller(request), queries.release_or_404(reference)
        access.require_standing(release)

        def read(keys: list[Any]) -> list[Any]:
            rows = list(queries.rows(keys))
            access.record_reading(user, [row.source_id for row in rows])
            private = sum(row.split == Split.PRIVATE for row in rows)
            audit.record(user, "release.items_read", release, items=len(rows), private=private)
            return [_described(release.sealed, row) for row in rows]

        response = self.paged(filters.matching(user, release, request.query_params), read)
        granted, readable = access.granted_items(user, release), access.readable_items(user, release)
        response["X-Hidden-Items"] = granted.count() - readable.count()
        return response


class Export(ReleaseView):
    permission = Permission.EXPORT_RELEASES
    content_negotiation_class = AlwaysJSON

    @extend_schema(
        summary="Download a release's export, or one file of it",
        parameters=[REFERENCE, ExportQuery],
        responses={
            (200, "*/*"): OpenApiTypes.BINARY,
            202: OpenApiResponse(description="A large export is being built. Ask again."),
            409: RETRACTED,
        },
    )
    def get(self, request: Request, reference: str) -> HttpResponseBase:
        wanted = downloads.Download.of(queries.release_or_404(reference), **self.query(ExportQuery))
        if job := downloads.prepare(actor=caller(request), download=wanted):
            progress = {
                "detail": "The export is being built. Ask again.",
                "done": job.done,
                "total": job.total,
            }
            return Response(progress, status=202, headers={"Retry-After": "2"})
        return downloads.send(actor=caller(request), download=wanted)


def _described(sealed: SealedHeader, row: ReleaseItem) -> dict[str, Any]:
    writer, header = formats.of(sealed), sealed.header
    split, items = Split(row.split), [queries.sealed_item(row).open()]
    return {
        "id": row.external_id,
        "position": row.position,
        "split": row.split,
        "row": next(iter(_records(writer.item_table(header, split, items))), {}),
        "votes": _records(writer.vote_table(header, split, items)),
    }


def _records(table: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True)]
