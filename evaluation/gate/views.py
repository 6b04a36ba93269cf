"""The comparison of two runs, as a page and for programs."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from annotation.readers.records import Message
from annotation.screens.turns import turns
from benchmarks.releases import access
from clinquorum.core.access import Actor, Request, allow
from clinquorum.core.api import allow_only, caller
from clinquorum.core.api_paging import AlwaysJSON
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission
from evaluation.gate import findings, pairing, worsened
from evaluation.gate.comparison import Comparison, Verdict
from evaluation.gate.forms import Choice
from evaluation.models import Run
from evaluation.outcomes import MEANINGS
from evaluation.reports.api import Reading
from evaluation.reports.serializers import Serializer
from evaluation.runs import queries as runs

CONVERSATIONS_A_PAGE = 5
MOST_OFFERED = 100


@allow(Permission.READ_RUNS)
def compare(request: Request, run_id: int) -> HttpResponse:
    run, choice = runs.run_or_404(request.user, run_id), Choice(request.GET)
    context: Section = {"run": run, "asked": request.GET, "others": _others(request.user, run)}
    if request.GET.get("old"):
        try:
            context |= _shown(request, choice.comparison(request.user, run))
        except Forbidden:
            raise
        except Refusal as refusal:
            context["refusal"] = refusal.for_a_page
            if isinstance(refusal, pairing.Unpaired):
                old = runs.run_or_404(request.user, choice.cleaned_data["old"])
                context["unpaired"] = {"old": pairing.tested(old), "new": pairing.tested(run)}
    return render(request, "gate/compare.html", context)


def _others(viewer: Actor, run: Run) -> list[runs.Listed]:
    """On the same items, the earlier first. Choosing one that differs otherwise says how it differs."""
    alike = runs.readable_runs(viewer).filter(release=run.release, protocol=run.protocol, split=run.split)
    others = runs.matching(alike.filter(trial=None).exclude(pk=run.pk))
    earlier, later = others.filter(pk__lt=run.pk), others.filter(pk__gt=run.pk).order_by("pk")
    return runs.with_progress([*earlier[:MOST_OFFERED], *later[:MOST_OFFERED]])


def _shown(request: Request, comparison: Comparison) -> Section:
    page = Paginator(worsened.worst_first(comparison), CONVERSATIONS_A_PAGE).get_page(request.GET.get("page"))
    rows, found, items = (
        worsened.in_full(comparison, list(page)),
        findings.of(comparison),
        comparison.new.items(),
    )
    for row in rows:
        row["turns"] = turns(_sent(row["new"]))
        row["versions"] = [
            row[which] | {"which": which, "turns": turns((row[which]["assessed"] or {}).get("messages", []))}
            for which in ("old", "new")
        ]
    for each in found["differences"]:
        missed = each["could_have_missed"]
        each["missed"] = "Any change" if missed is None else f"Under {findings.size(missed, each['style'])}"
    return {
        "found": found,
        "tone": {Verdict.WORSE: "error", Verdict.UNKNOWN: "warning"}.get(comparison.verdict, ""),
        "page": page,
        "rows": rows,
        "meanings": MEANINGS,
        "held": access.held_items(request.user, items).count(),
        "withheld": access.count_hidden(request.user, items),
    }


def _sent(item: Section) -> list[Message]:
    """The conversation as far as the model was sent it, where its replies are shown apart."""
    messages: list[Message] = item["messages"]
    spoken = [n for n, message in enumerate(messages) if message["role"] != "system"]
    return messages[: spoken[item["turns_sent"] - 1] + 1] if item["turns_sent"] else messages


class ComparisonSerializer(Serializer):
    verdict = fields.CharField(help_text="worse, unknown or no_worse.")
    finding = fields.CharField()
    could_have_missed = fields.CharField(help_text="In words. Each difference has its own number.")
    cautions = fields.ListField(child=fields.CharField())
    old = fields.IntegerField()
    new = fields.IntegerField()
    release = fields.DictField()
    protocol = fields.CharField()
    margin = fields.FloatField()
    pairs = fields.ListField(child=fields.DictField(), help_text="The conditions that were compared.")
    differences = fields.ListField(child=fields.DictField(), help_text="For each pair and leading metric.")
    worse_items = fields.ListField(child=fields.DictField(), help_text=f"The worst {findings.MOST_LISTED}.")


class Compare(Reading):
    content_negotiation_class = AlwaysJSON

    @extend_schema(
        summary="Compare this run with an older one",
        description="200 whatever the verdict, and 409 where the runs cannot be compared.",
        parameters=[
            OpenApiParameter("old", int, required=True, description="The run to compare it with."),
            OpenApiParameter("margin", float, description="How much worse is tolerated. Default: 0."),
            OpenApiParameter(
                "old_condition", int, description="With `new_condition`, the one pair to compare."
            ),
            OpenApiParameter("new_condition", int),
        ],
        responses=ComparisonSerializer,
    )
    def get(self, request: ApiRequest, run_id: int) -> Response:
        allow_only(request, Choice.base_fields)
        viewer = caller(request)
        run = runs.run_or_404(viewer, run_id)
        return Response(findings.with_items(Choice(request.query_params).comparison(viewer, run)))
