"""Judges, for programs. The judge report is the `panel` of a run's report."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinquorum.core.api import Input, caller
from clinquorum.core.api_paging import PAGE, page_of
from clinquorum.core.roles import Permission
from evaluation.endpoints import queries as endpoints
from evaluation.models import Endpoint, Run
from evaluation.reports import verdict_list
from evaluation.reports.api import OF, SEARCH, Reading
from evaluation.runs import actions, serializers, status
from evaluation.runs.plan import estimate_adding
from evaluation.runs.queries import run_or_404


class AddJudgesSerializer(serializers.CapSerializer):
    judges = fields.ListField(
        child=fields.CharField(), max_length=100, help_text="Registered endpoints' names."
    )


class WithdrawJudgeSerializer(Input):
    judge = fields.CharField()


class GradedStatementSerializer(fields.Serializer[Any]):
    item = fields.CharField()
    condition = fields.IntegerField()
    repeat = fields.IntegerField()
    reply = fields.CharField(help_text="As the judges saw it.")
    key = fields.CharField()
    statement = fields.CharField()
    verdicts = fields.ListField(
        child=fields.DictField(),
        help_text="Each judge's outcome, criteria_met, explanation, request and response.",
    )


def _adding(request: Request, run_id: int) -> tuple[Run, list[Endpoint], float | None]:
    run, asked = run_or_404(caller(request), run_id), AddJudgesSerializer.read(request.data)
    judges = [endpoints.named(name, "judges") for name in asked["judges"]]
    return run, judges, asked.get("cost_cap", run.cost_cap)


class Add(APIView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="Add judges to a finished run, without generating again",
        request=AddJudgesSerializer,
        responses=serializers.RunStatusSerializer,
    )
    def post(self, request: Request, run_id: int) -> Response:
        actor, (run, judges, cap) = caller(request), _adding(request, run_id)
        with transaction.atomic():
            actions.set_cap(actor=actor, run=run, cost_cap=cap)
            actions.add_judges(actor=actor, run=run, judges=judges)
        return Response(status.in_full(run_or_404(actor, run_id)))


class Estimate(APIView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="Estimate the cost of adding judges",
        request=AddJudgesSerializer,
        responses=serializers.RunEstimateSerializer,
    )
    def post(self, request: Request, run_id: int) -> Response:
        return Response(asdict(estimate_adding(*_adding(request, run_id))))


class Withdraw(APIView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="Take a judge off a run's panel",
        request=WithdrawJudgeSerializer,
        responses=serializers.RunStatusSerializer,
    )
    def post(self, request: Request, run_id: int) -> Response:
        actor = caller(request)
        run = run_or_404(actor, run_id)
        actions.withdraw_judge(actor=actor, run=run, name=WithdrawJudgeSerializer.read(request.data)["judge"])
        return Response(status.in_full(run_or_404(actor, run_id)))


class Verdicts(Reading):
    @extend_schema(
        summary="List each statement about each reply, with the judges' verdicts",
        description="Under `assess` a row is a conversation, and a verdict has `form` and `scores`.",
        parameters=[OpenApiParameter("show", str, enum=list(verdict_list.SHOWN)), OF, SEARCH, PAGE],
        responses=page_of(GradedStatementSerializer),
    )
    def get(self, request: Request, run_id: int) -> Response:
        viewer = caller(request)
        run = run_or_404(viewer, run_id)
        keys = verdict_list.keys(viewer, run, search=self.asked("q")["q"], **self.asked("show", "of"))
        return self.paged(keys, lambda page: verdict_list.read(viewer, run, page, with_request=True))
