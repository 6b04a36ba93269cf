"""Starting, watching and steering runs, for programs."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchmarks.releases.queries import release_named
from clinquorum.core.access import require
from clinquorum.core.api import allow_only, caller
from clinquorum.core.api_paging import PagedView
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission
from evaluation.endpoints import queries as endpoints
from evaluation.endpoints.api import Registering
from evaluation.models import Run
from evaluation.prompts import actions as prompt_actions
from evaluation.prompts import queries as prompts
from evaluation.prompts.kinds import KINDS
from evaluation.runs import actions, deleting, queries, serializers, status
from evaluation.runs.plan import Plan

VERBS = {
    "cancel": actions.cancel,
    "resume": actions.resume,
    "retry": actions.retry,
    "rescore": actions.rescore,
}


def _plan(request: Request) -> Plan:
    require(caller(request), Permission.START_RUNS)
    asked = serializers.PlanSerializer.read(request.data)
    try:
        release = release_named(asked.pop("release"))
    except Refusal as refusal:
        raise Invalid({"release": str(refusal)}) from None
    asked["judges"] = [endpoints.named(name, "judges") for name in asked.get("judges", ())]
    if "patient" in asked:
        asked["patient"] = endpoints.named(asked["patient"], "patient")
    return Plan(release, endpoints=[endpoints.named(name) for name in asked.pop("models", ())], **asked)


class Runs(PagedView):
    permission = Permission.READ_RUNS

    @extend_schema(
        operation_id="runs_list",
        summary="List the runs, the latest first",
        parameters=[
            OpenApiParameter("page", int),
            OpenApiParameter("state", str),
            OpenApiParameter("q", str, description="Part of a release's or a model's name."),
        ],
        responses=serializers.RunPageSerializer,
    )
    def get(self, request: Request) -> Response:
        allow_only(request, ["state", "q", "page"])
        words, state = (request.query_params.get(name, "") for name in ("q", "state"))
        if state and state not in Run.State.values:
            raise Invalid({"state": f"Use one of: {', '.join(Run.State.values)}."})
        found = queries.matching(queries.readable_runs(caller(request)), words=words, state=state)
        return self.paged(found, lambda page: [status.in_brief(run) for run in queries.with_progress(page)])

    @extend_schema(
        summary="Start a run in the background",
        request=serializers.PlanSerializer,
        responses={201: serializers.RunStatusSerializer},
    )
    def post(self, request: Request) -> Response:
        return Response(status.in_full(actions.start(actor=caller(request), plan=_plan(request))), status=201)


class Estimate(APIView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="Count a run's calls and estimate its cost, without starting it",
        request=serializers.PlanSerializer,
        responses=serializers.RunEstimateSerializer,
    )
    def post(self, request: Request) -> Response:
        plan = _plan(request)
        plan.check(caller(request))
        return Response(asdict(plan.estimate()))


class OneRun(APIView):
    permission = Permission.READ_RUNS

    @extend_schema(summary="Read a run's state and progress", responses=serializers.RunStatusSerializer)
    def get(self, request: Request, run_id: int) -> Response:
        return Response(status.in_full(queries.run_or_404(caller(request), run_id)))

    @extend_schema(
        summary="Delete a run, with its calls and scores",
        description="For admins. 409, with the reason, if it is still going or anything rests on it.",
        responses={204: None},
    )
    def delete(self, request: Request, run_id: int) -> Response:
        allow_only(request, [])
        deleting.delete(actor=caller(request), run=queries.run_or_404(caller(request), run_id))
        return Response(status=204)


class Control(APIView):
    permission = Permission.START_RUNS
    verb = ""
    body: type[serializers.CapSerializer] = serializers.CapSerializer

    @extend_schema(
        description="Cancels, resumes, retries or rescores the run. 409 if its state does not allow it.",
        request=serializers.CapSerializer,
        responses=serializers.RunStatusSerializer,
    )
    def post(self, request: Request, run_id: int) -> Response:
        actor = caller(request)
        run, asked = queries.run_or_404(actor, run_id), self.body.read(request.data)
        action: Any = VERBS[self.verb]
        with transaction.atomic():
            if "cost_cap" in asked:
                actions.set_cap(actor=actor, run=run, cost_cap=asked.pop("cost_cap"))
            action(actor=actor, run=run, **asked)
        return Response(status.in_full(queries.run_or_404(actor, run_id)))


class Resume(Control):
    body = serializers.ResumeSerializer

    @extend_schema(
        description="Sends what the run has not sent. 409 if it has finished.",
        request=serializers.ResumeSerializer,
        responses=serializers.RunStatusSerializer,
    )
    def post(self, request: Request, run_id: int) -> Response:
        return super().post(request, run_id)


class Endpoints(Registering):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="List the models that can be run", responses=serializers.EndpointSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        return Response(serializers.EndpointSerializer(endpoints.registered(), many=True).data)


class Prompts(APIView):
    permission = Permission.START_RUNS

    @extend_schema(
        summary="List the prompts, each in its newest version",
        responses=serializers.PromptSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        found = []
        for name, kind in KINDS.items():
            texts = {**kind.built_in, **{own.reference: own.text for own in prompts.latest(name)}}
            found += [{"protocol": name, "name": prompt, "text": text} for prompt, text in texts.items()]
        return Response(found)

    @extend_schema(
        summary="Save a prompt, or its next version",
        request=serializers.PromptSerializer,
        responses={201: serializers.PromptSerializer},
    )
    def post(self, request: Request) -> Response:
        written = serializers.PromptSerializer.read(request.data)
        saved = prompt_actions.save_prompt(actor=caller(request), revising=True, **written)
        return Response({"protocol": saved.protocol, "name": saved.reference, "text": saved.text}, status=201)
