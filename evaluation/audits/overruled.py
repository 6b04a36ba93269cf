"""The conversations on which clinicians overruled the judges, the gravest first."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core import pages
from clinquorum.core.access import Actor, Request, allow
from clinquorum.core.api import caller
from clinquorum.core.api_paging import PAGE, StrictView, page_of
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission
from evaluation.models import Run
from evaluation.reports.api import Reading
from evaluation.reports.items import OPENING, shown_items
from evaluation.results import verdicts
from evaluation.results.audit import basis, codebook_figures
from evaluation.results.loading import protocol_of
from evaluation.runs.queries import run_or_404


def listed(viewer: Actor, run: Run) -> list[Section]:
    """Less any that this person may not read. `read` adds their words."""
    if not run.options or not (found := basis.shown_to(viewer, run)):
        raise Http404("Clinicians have not finished rating these conversations, or you may still rate them.")
    readable = set(shown_items(viewer, run).values_list("id", flat=True))
    return [each for each in codebook_figures.of(run, found)["overruled"] if each["row"] in readable]


def read(viewer: Actor, run: Run, page: Sequence[Section]) -> list[Section]:
    items = run.items().select_related("text").in_bulk([each["row"] for each in page])
    access.record_reading(viewer, [*(i.source_id for i in items.values()), *(each["item"] for each in page)])
    protocol, conditions = protocol_of(run), run.conditions.in_bulk()
    judges, found = [judge.model for judge in verdicts.panel_of(run)], []
    for each in page:
        item, condition = items[each["row"]], conditions[each["condition"]]
        opening = protocol.gist(releases.read_text(releases.sealed_item(item).text or "{}").messages)
        found.append(
            {
                "item": item.external_id,
                "position": item.position,
                "opening": short(opening[: 4 * OPENING], OPENING),
                "condition": condition.pk,
                "model": condition.model,
                "repeat": each["repeat"],
                "differences": [
                    one | {"judges": dict(zip(judges, one["judges"], strict=True))}
                    for one in each["differences"]
                ],
            }
        )
    return found


@allow(Permission.READ_RUNS)
def overruled(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    page = pages.paged(request, listed(request.user, run))
    context = {"run": run, "page": page, "rows": read(request.user, run, list(page))}
    return render(request, "audits/overruled.html", context)


class OverruledSerializer(serializers.Serializer[Any]):
    item = serializers.CharField()
    position = serializers.IntegerField()
    opening = serializers.CharField()
    condition = serializers.IntegerField()
    model = serializers.CharField()
    repeat = serializers.IntegerField()
    differences = serializers.ListField(
        child=serializers.DictField(),
        help_text="Each has key, label, clinicians, judges (by name), and harm: above 0 where clinicians "
        "found the conversation worse.",
    )


class Overruled(StrictView, Reading):
    parameters = [PAGE]

    @extend_schema(
        summary="List the conversations on which clinicians overruled the judges",
        parameters=parameters,
        responses=page_of(OverruledSerializer),
    )
    def get(self, request: ApiRequest, run_id: int) -> Response:
        viewer = caller(request)
        run = run_or_404(viewer, run_id)
        return self.paged(listed(viewer, run), lambda page: read(viewer, run, page))
