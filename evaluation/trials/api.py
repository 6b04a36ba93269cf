"""Trials of a judges' prompt, for programs. docs/judges.md describes them."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from clinquorum.core.access import require
from clinquorum.core.api import caller
from clinquorum.core.api_paging import PAGE, StrictView, page_of
from clinquorum.core.roles import Permission
from evaluation.endpoints import queries as endpoints
from evaluation.models import Judge
from evaluation.reports.api import Reading
from evaluation.runs.queries import run_or_404
from evaluation.runs.serializers import CapSerializer, RunEstimateSerializer
from evaluation.trials import actions, queries


class StartTrialSerializer(CapSerializer):
    judge_prompt = serializers.CharField(required=False, help_text="The default is the run's own.")
    judges = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        max_length=100,
        help_text="Registered endpoints' names. The default is the run's own judges.",
    )


class TrialSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(help_text="The trial's own run, which is followed and resumed as any is.")
    of = serializers.IntegerField()
    state = serializers.CharField()
    judge_prompt = serializers.CharField()
    judges = serializers.ListField(child=serializers.CharField())
    conversations = serializers.IntegerField()


class TrialFiguresSerializer(TrialSerializer):
    simulated = serializers.BooleanField()
    figures = serializers.DictField(allow_null=True, help_text="Null until the trial has finished.")


def _plan(request: Request, run_id: int) -> actions.Plan:
    actor = caller(request)
    require(actor, Permission.START_RUNS)
    run, asked = run_or_404(actor, run_id), StartTrialSerializer.read(request.data)
    seated = Judge.objects.filter(run=run).values_list("endpoint__name", flat=True)
    judges = [endpoints.named(name, "judges") for name in asked.get("judges", seated)]
    return actions.Plan(actor, run, judges, asked.get("judge_prompt", ""), asked.get("cost_cap"))


class Trials(StrictView, Reading):
    parameters = [PAGE]

    @extend_schema(
        summary="List the trials of other judges' prompts on a run's rated conversations",
        parameters=parameters,
        responses=page_of(TrialSerializer),
    )
    def get(self, request: Request, run_id: int) -> Response:
        return self.paged(queries.trials_of(run_or_404(caller(request), run_id)), list)

    @extend_schema(
        summary="Try another judges' prompt, or other judges, on a run's rated conversations",
        request=StartTrialSerializer,
        responses={201: TrialSerializer},
    )
    def post(self, request: Request, run_id: int) -> Response:
        return Response(queries.in_brief(actions.start(_plan(request, run_id)).trial), status=201)


class Estimate(StrictView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="Estimate the cost of a trial", request=StartTrialSerializer, responses=RunEstimateSerializer
    )
    def post(self, request: Request, run_id: int) -> Response:
        return Response(asdict(_plan(request, run_id).estimate()))


class OneTrial(StrictView):
    permission = Permission.READ_RUNS

    @extend_schema(summary="Read a trial's agreement with clinicians", responses=TrialFiguresSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        return Response(queries.in_full(caller(request), queries.trial_or_404(caller(request), run_id)))
