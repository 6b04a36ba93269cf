"""A study's results, for programs."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.agreement.api import STILL_WORKING, EstimateSerializer, ReportView
from annotation.models import Study
from annotation.results.background import results_for
from clinquorum.core.api import caller
from clinquorum.core.api_paging import StrictView
from clinquorum.core.roles import Permission


class StudyFiguresSerializer(serializers.Serializer[Any]):
    items = serializers.IntegerField(help_text="The items that count: those past their blind round.")
    metrics = serializers.DictField(child=EstimateSerializer())
    measures = serializers.DictField(help_text="By metric: its label, and how many items it rests on.")


class StudyResultsSerializer(StudyFiguresSerializer):
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Items, by the reason.")
    available_fields = serializers.ListField(child=serializers.CharField())
    groups = serializers.DictField(
        child=serializers.DictField(child=StudyFiguresSerializer()), help_text="By field, then by value."
    )


class StudyResults(StrictView, ReportView):
    permission = Permission.READ_REPORTS
    parameters = [
        OpenApiParameter("by", str, many=True, description="A metadata field. It can be repeated."),
        OpenApiParameter("dates", str, description="`day-first` or `month-first`, as in 06/01/2025."),
    ]

    @extend_schema(
        summary="Read a study's results",
        description="These are its main keys. The manual's page on a study's results lists the rest.",
        parameters=parameters,
        responses={200: StudyResultsSerializer, 202: STILL_WORKING},
    )
    def get(self, request: Request, slug: str) -> Response:
        study, asked = get_object_or_404(Study, slug=slug), request.query_params
        by = [name for name in asked.getlist("by") if name]
        return Response(results_for(caller(request), study, by, asked.get("dates", "")))
