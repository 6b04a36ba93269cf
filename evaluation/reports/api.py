"""Reports and leaderboards, for programs. docs/results.md describes them."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from benchmarks.releases.queries import release_or_404
from clinquorum.core import pages
from clinquorum.core.api import allow_only, caller
from clinquorum.core.api_paging import PAGE, PagedView, page_of
from clinquorum.core.roles import Permission
from evaluation.reports import calls, downloads, leaderboard, serializers
from evaluation.reports.items import Breakdown
from evaluation.reports.report import report_for
from evaluation.runs.queries import run_or_404

OF = OpenApiParameter("of", str, description="The ids of conditions, with commas between.")
SEARCH = OpenApiParameter("q", str, description="Part of an item's id.")


class Reading(PagedView):
    permission = Permission.READ_RUNS

    def asked(self, *names: str) -> dict[str, str]:
        return {name: self.request.query_params.get(name, "") for name in names}


class Report(Reading):
    @extend_schema(
        summary="Read a run's report",
        description="409 while the run is under way.",
        responses=serializers.RunReportSerializer,
    )
    def get(self, request: Request, run_id: int) -> Response:
        return Response(report_for(caller(request), run_or_404(caller(request), run_id)))


class File(Reading):
    @extend_schema(
        summary="Download a run's report",
        description=f"The name is one of {', '.join(downloads.NAMES)}, or a drawn measure's with .svg.",
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, run_id: int, name: str) -> HttpResponseBase:
        lines, content_type = downloads.file_of(caller(request), run_or_404(caller(request), run_id), name)
        return pages.download(lines, filename=f"run-{run_id}-{name}", content_type=content_type)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The name says what comes back, whatever the caller accepts."""
        return super().perform_content_negotiation(request, force=True)


class Items(Reading):
    @extend_schema(
        operation_id="runs_items_list",
        summary="List the items behind a figure, the worst first",
        parameters=[
            OpenApiParameter("measure", str, description="A key of a condition's `metrics`."),
            OF,
            OpenApiParameter("less", str, description="Conditions to subtract, for a difference."),
            OpenApiParameter("by", str, description="A key of a condition's `groups`."),
            OpenApiParameter("group", str, description="With `by`, the group to list."),
            SEARCH,
            PAGE,
        ],
        responses=page_of(serializers.FigureItemSerializer),
    )
    def get(self, request: Request, run_id: int) -> Response:
        run = run_or_404(caller(request), run_id)
        allow_only(request, [*Breakdown.ASKED, "q", "page"])
        found = Breakdown(caller(request), run, **self.asked(*Breakdown.ASKED))
        return self.paged(found.keys(self.asked("q")["q"]), found.rows, **found.heading())


class OneItem(Reading):
    @extend_schema(
        summary="Read an item with its conversation, its votes and one condition's calls",
        parameters=[OF],
        responses=serializers.RunItemSerializer,
    )
    def get(self, request: Request, run_id: int, position: int) -> Response:
        run = run_or_404(caller(request), run_id)
        return Response(calls.item_in(caller(request), run, position, **self.asked("of")))


class Calls(Reading):
    @extend_schema(
        summary="List a run's calls, with their requests and replies",
        parameters=[OpenApiParameter("outcome", str), OF, SEARCH, PAGE],
        responses=page_of(serializers.CallSerializer),
    )
    def get(self, request: Request, run_id: int) -> Response:
        allow_only(request, ["outcome", "of", "q", "page"])
        viewer, search = caller(request), self.asked("q")["q"]
        found = calls.matching(
            viewer, run_or_404(viewer, run_id), search=search, **self.asked("outcome", "of")
        )
        keys = found.values_list("id", flat=True)
        return self.paged(keys, lambda page: calls.read(viewer, page, with_request=True))


class Leaderboards(Reading):
    @extend_schema(
        operation_id="leaderboards_list",
        summary="List the leaderboards",
        parameters=[PAGE],
        responses=page_of(serializers.BoardSerializer),
    )
    def get(self, request: Request) -> Response:
        return self.paged(leaderboard.boards(caller(request)), list)


class Leaderboard(Reading):
    @extend_schema(
        summary="Read the leaderboard of a release and a protocol",
        parameters=[
            OpenApiParameter("measure", str, description="What to rank on. Default: the first compared one."),
            OpenApiParameter("setting", str, description="One of its `settings`. Default: all of them."),
            OpenApiParameter("split", str, description="public, private or all."),
            OpenApiParameter(
                "codebook", str, description="The `id` of one of its `codebooks`. Default: the latest."
            ),
            OpenApiParameter(
                "figures", str, description="judges, to rank on their own and not corrected figures."
            ),
        ],
        responses=serializers.LeaderboardSerializer,
    )
    def get(self, request: Request, reference: str, protocol: str) -> Response:
        choices = self.asked(*leaderboard.CHOICES)
        allow_only(request, choices)
        return Response(
            leaderboard.leaderboard(caller(request), release_or_404(reference), protocol, **choices)
        )
