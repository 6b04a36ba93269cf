"""Audits, for programs. docs/judges.md describes them."""

from dataclasses import replace
from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinquorum.core.access import require
from clinquorum.core.api import Input, caller
from clinquorum.core.api_paging import AlwaysJSON, StrictView
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission
from evaluation.audits import actions
from evaluation.clinician_checks import studies
from evaluation.clinician_checks.serializers import ReferralSerializer, SetupSerializer, take_setup
from evaluation.results.audit import queries
from evaluation.runs.queries import run_or_404

SIZE = "Conversations for each model in `assess`, and otherwise verdicts for each model and question."


class PlanSerializer(Input):
    size = serializers.IntegerField(required=False, help_text=SIZE)
    panel = serializers.IntegerField(required=False, help_text="The most clinicians who rate an item.")
    agree = serializers.IntegerField(required=False, help_text="How many of them must agree.")
    seed = serializers.IntegerField(required=False, min_value=0, max_value=studies.MOST_SEED)


class SendAuditSerializer(SetupSerializer, PlanSerializer):
    pass


class EnlargeSerializer(Input):
    size = serializers.IntegerField(help_text=f"The new size in all. {SIZE}")


class ExpectedSerializer(serializers.Serializer[Any]):
    unit = serializers.ChoiceField(["conversation", "verdict"])
    size = serializers.IntegerField()
    population = serializers.IntegerField()
    drawn = serializers.IntegerField(help_text="How many would be drawn, or added.")
    to_rate = serializers.IntegerField(help_text="Less those that repeat another, or were rated already.")
    agree = serializers.IntegerField()
    panel = serializers.IntegerField()
    ratings = serializers.DictField(help_text="The `least`, if clinicians always agree, and the `most`.")
    hours = serializers.DictField(help_text="The same in hours, over all clinicians.")
    seconds_a_rating = serializers.FloatField()
    timed_ratings = serializers.IntegerField(help_text="What that was measured on. 0 if it is assumed.")
    time_basis = serializers.CharField()
    widths = serializers.ListField(
        child=serializers.DictField(),
        help_text="For each leading figure: `label`, `style`, and the widest interval's full `width`.",
    )
    widths_measured = serializers.BooleanField(help_text="Whether they rest on ratings, or on an assumption.")
    naming_a_model = serializers.IntegerField(help_text="Items in which a reply names a model.")


class AuditSerializer(ReferralSerializer):
    source = serializers.ChoiceField(["audit", "release"], help_text="Whose ratings the figures rest on.")  # type: ignore[assignment]
    study = serializers.CharField(allow_null=True)
    seed = serializers.IntegerField(allow_null=True)
    size = serializers.IntegerField()
    population = serializers.IntegerField(help_text="How many the sample was drawn from.")
    figures = serializers.DictField(allow_null=True, help_text="Null until a whole sample has been rated.")


class RunAudit(APIView):
    permission = Permission.READ_RUNS

    @extend_schema(summary="Read the clinicians' audit of a run's judges", responses=AuditSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        if found := queries.standing(caller(request), run_or_404(caller(request), run_id)):
            return Response(found)
        raise Http404(actions.NOT_SENT)

    @extend_schema(
        summary="Send a sample of what a run's judges rated to clinicians",
        request=SendAuditSerializer,
        responses={201: AuditSerializer},
    )
    def post(self, request: Request, run_id: int) -> Response:
        actor = caller(request)
        require(actor, Permission.MANAGE_STUDIES)
        run, asked = run_or_404(actor, run_id), SendAuditSerializer.read(request.data)
        setup, size = take_setup(asked), asked.pop("size", None)
        actions.send(actor=actor, run=run, setup=replace(setup, **asked), size=size)
        return Response(queries.standing(actor, run), status=201)


class AuditEstimate(APIView):
    permission = Permission.MANAGE_STUDIES
    content_negotiation_class = AlwaysJSON

    @extend_schema(
        summary="Say what a sample, or its enlargement, would cost and give",
        parameters=[PlanSerializer],
        responses=ExpectedSerializer,
    )
    def get(self, request: Request, run_id: int) -> Response:
        actor, asked = caller(request), PlanSerializer.read(request.query_params)
        run, size = run_or_404(actor, run_id), asked.pop("size", None)
        return Response(actions.estimate(actor=actor, run=run, setup=studies.Setup(**asked), size=size))


class EnlargeAudit(StrictView):
    permission = Permission.MANAGE_STUDIES

    @extend_schema(summary="Enlarge a run's sample", request=EnlargeSerializer, responses=AuditSerializer)
    def post(self, request: Request, run_id: int) -> Response:
        actor = caller(request)
        run = run_or_404(actor, run_id)
        actions.enlarge(actor=actor, run=run, **EnlargeSerializer.read(request.data))
        return Response(queries.standing(actor, run))


class RetryAudit(StrictView):
    permission = Permission.MANAGE_STUDIES

    @extend_schema(
        summary="Try again to put a sample into its study", request=None, responses=AuditSerializer
    )
    def post(self, request: Request, run_id: int) -> Response:
        actor = caller(request)
        run = run_or_404(actor, run_id)
        Input.read(request.data)
        if not studies.fill_again(actor=actor, sent=actions.sent_of(run)):
            raise Refusal(studies.NOT_FAILED)
        return Response(queries.standing(actor, run))
