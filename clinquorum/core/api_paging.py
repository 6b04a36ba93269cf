"""The views that routes extend. A list is `count`, `next`, `previous` and a page of `results`."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from rest_framework import serializers
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinquorum.core.api import allow_only
from clinquorum.core.errors import Invalid
from clinquorum.core.pages import PAGE_SIZE

PAGE = OpenApiParameter("page", int, description=f"From 1. A page has {PAGE_SIZE} rows.")


class Pages(PageNumberPagination):
    page_size = PAGE_SIZE


class PagedView(APIView):
    pagination_class: Any = Pages

    def paged(
        self, rows: Sequence[Any] | QuerySet[Any, Any], read: Callable[[list[Any]], Any], **more: Any
    ) -> Response:
        """`read` turns one page's rows into its results. `more` goes beside them."""
        pages = self.pagination_class()
        page = pages.get_paginated_response(read(pages.paginate_queryset(rows, self.request) or []))
        return Response(page.data | more)


class AlwaysJSON(DefaultContentNegotiation):
    """A client that asks for a zip or a table gets one, and its errors as JSON."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class StrictView(PagedView):
    # Its GET takes `parameters`, which also go to `extend_schema`. Anything else in a query is refused.
    # A docstring here would describe every such route in the schema.

    parameters: Sequence[OpenApiParameter] = ()
    content_negotiation_class: Any = AlwaysJSON

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        taken = {each.name: each for each in self.parameters if request.method in ("GET", "HEAD")}
        allow_only(request, taken)
        for name, values in request.query_params.lists():
            if len(values) > 1 and not taken[name].many:
                raise Invalid({name: "Give this once."})
            if (choices := taken[name].enum) and not set(values) <= set(choices):
                raise Invalid({name: f"Use one of: {', '.join(choices)}."})

    def parameter(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()


def accepted(data: Any, *, at: str) -> Response:
    """For work that goes on in the background, and can be followed at this path."""
    return Response(data, status=202, headers={"Location": at, "Retry-After": "1"})


def page_of(row: type[serializers.Serializer[Any]], name: str = "") -> serializers.Serializer[Any]:
    """A page of such rows, for the schema."""
    links = {end: serializers.URLField(allow_null=True) for end in ("next", "previous")}
    name = name or f"PageOf{row.__name__.removesuffix('Serializer')}s"
    return inline_serializer(name, {"count": serializers.IntegerField(), **links, "results": row(many=True)})
