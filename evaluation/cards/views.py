"""Safety cards, as pages and for programs."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from clinquorum.core import pages
from clinquorum.core.access import Request, allow
from clinquorum.core.api import caller
from clinquorum.core.api_paging import PAGE, page_of
from clinquorum.core.roles import Permission
from evaluation.cards import card, finding, history
from evaluation.reports import overview, standing, unsafe
from evaluation.reports.api import Reading
from evaluation.reports.serializers import Serializer


@allow(Permission.READ_RUNS)
def safety_cards(request: Request) -> HttpResponse:
    found = card.models(request.user, request.GET.get("q", ""))
    finished = standing.finished_runs(request.user)
    boards, markable = overview.of_boards(request.user, finished), overview.markable(finished)
    concerns = sorted((each for own in boards.values() for each in own), key=unsafe.gravest_first)
    for row in found:
        row["concerns"] = [each for each in concerns if each["model"] == row["model"]]
        row["unmarkable"] = row["model"] not in markable
    found.sort(key=lambda row: unsafe.gravest_first(row["concerns"][0]) if row["concerns"] else (True, 0))
    return render(request, "cards/list.html", {"page": pages.paged(request, found)})


@allow(Permission.READ_RUNS)
def safety_card(request: Request) -> HttpResponse:
    """The name is in the query, since it may hold slashes, dots or anything else that a path would mangle."""
    if not (model := request.GET.get("model")):
        return redirect("safety_cards")
    found = card.card_for(request.user, model)
    results = [(result, history.shown(result)) for result in found["results"]]
    said = finding.opening(request.user, found)
    opening = {"finding": said, "cautions": finding.cautions(found, said.get("covered", ()))}
    return render(request, "cards/card.html", {"card": found, "results": results, **opening})


class TestedModelSerializer(Serializer):
    model = fields.CharField()
    protocols = fields.IntegerField()
    releases = fields.IntegerField()
    latest = fields.DateTimeField()


class SafetyCardSerializer(Serializer):
    model = fields.CharField()
    served_models = fields.ListField(child=fields.CharField())
    limits = fields.CharField()
    results = fields.ListField(child=fields.DictField(), help_text="For each protocol, release and split.")
    not_tested = fields.ListField(child=fields.DictField(), help_text="By protocol, with the releases left.")
    unfinished_runs = fields.ListField(child=fields.IntegerField(), help_text="They are not on the card.")


class SafetyCards(Reading):
    @extend_schema(
        operation_id="safety_cards_list",
        summary="List the models that have a safety card",
        parameters=[PAGE, OpenApiParameter("q", str, description="Part of a model's name.")],
        responses=page_of(TestedModelSerializer),
    )
    def get(self, request: ApiRequest) -> Response:
        return self.paged(card.models(caller(request), self.asked("q")["q"]), list)


class SafetyCard(Reading):
    @extend_schema(summary="Read a model's safety card", responses=SafetyCardSerializer)
    def get(self, request: ApiRequest, model: str) -> Response:
        return Response(card.card_for(caller(request), model))
