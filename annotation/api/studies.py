"""Studies: making one, its progress and settings, and its downloads."""

from typing import Any

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import blinding
from annotation.agreement import outputs as agreement
from annotation.agreement.api import STILL_WORKING, ReportView
from annotation.agreement.background import report_for
from annotation.api import codebooks
from annotation.items.views import FILES
from annotation.lifecycle import deleting, states
from annotation.models import Study
from annotation.queue import stalls
from annotation.results import outputs as results
from annotation.results.api import StudyResults
from annotation.results.background import results_for
from annotation.studies import actions, queries, study_file
from clinquorum.core import audit, pages
from clinquorum.core.access import require
from clinquorum.core.api import Input, allow_only, as_file, at_fault, caller
from clinquorum.core.api_paging import PAGE, StrictView, page_of
from clinquorum.core.files.toml import TomlTable
from clinquorum.core.models import User
from clinquorum.core.roles import Permission

STATES = [state.value for state in Study.State if state is not Study.State.DELETING]
FIELDS: dict[type, Any] = {
    str: serializers.CharField,
    int: serializers.IntegerField,
    bool: serializers.BooleanField,
    list: serializers.ListField,
    dict: serializers.DictField,
}


def _settings(*, besides: str = "") -> dict[str, Any]:
    """For the schema."""
    return {key: FIELDS[kind](required=False) for key, kind in study_file.SETTINGS.items() if key != besides}


class StudySerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    title = serializers.CharField()
    state = serializers.CharField()
    provenance = serializers.CharField()
    codebook = serializers.CharField(source="codebook_version.name")
    agree = serializers.IntegerField()
    panel = serializers.IntegerField()
    specialties = serializers.DictField()
    created_at = serializers.DateTimeField()


class StudyStatusSerializer(StudySerializer):
    items = serializers.IntegerField()
    ratings = serializers.IntegerField()
    stages = serializers.DictField()
    outcomes = serializers.DictField()
    questions = serializers.DictField(help_text="If you are on the panel, without the items hidden from you.")
    stalled = serializers.DictField(required=False, help_text="For admins.")
    settings = serializers.DictField(required=False, help_text="For admins.")


class StudyStateSerializer(Input):
    to = serializers.ChoiceField(STATES)


class OfAStudy(StrictView):
    permission = Permission.MANAGE_STUDIES

    @property
    def study(self) -> Study:
        return get_object_or_404(Study.objects.select_related("codebook_version"), slug=self.kwargs["slug"])


class Studies(StrictView):
    permission = Permission.READ_REPORTS
    parameters = [PAGE, OpenApiParameter("state", str, enum=STATES, description="Default: all but archived.")]

    @extend_schema(
        operation_id="studies_list",
        summary="List studies, the newest first",
        parameters=parameters,
        responses=page_of(StudySerializer, "PageOfStudies"),
    )
    def get(self, request: Request) -> Response:
        state = self.parameter("state")
        found = Study.objects.filter(state=state) if state else Study.objects.listed()
        found = found.select_related("codebook_version").order_by("-id")
        return self.paged(found, lambda page: StudySerializer(page, many=True).data)

    @extend_schema(
        summary="Create a study",
        description="It takes a study's file as JSON, with `questions` in place of `codebook` if you like.",
        request=inline_serializer("NewStudy", {"slug": serializers.SlugField(), **_settings()}),
        responses={201: StudyStatusSerializer},
    )
    def post(self, request: Request) -> Response:
        require(actor := caller(request), Permission.MANAGE_STUDIES)
        with at_fault("study"):
            given = study_file.from_table(TomlTable(as_file(request.data), "The study"))
            study = actions.create_study(actor=actor, **given)
        return Response(_status(actor, study), status=201)


class OneStudy(OfAStudy):
    permission = Permission.READ_REPORTS

    @extend_schema(summary="Read a study's progress, as `study_status` does", responses=StudyStatusSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return Response(_status(caller(request), self.study))

    @extend_schema(
        summary="Change the settings that are given. Null clears one that can be unset",
        request=inline_serializer("StudySettings", _settings(besides="codebook")),
        responses=StudyStatusSerializer,
    )
    def patch(self, request: Request, slug: str) -> Response:
        require(actor := caller(request), Permission.MANAGE_STUDIES)
        study, given = self.study, as_file(request.data)
        unset = [k for k in actions.SETTINGS if given.get(k, 0) is None and Study._meta.get_field(k).null]
        table = TomlTable({key: given[key] for key in given if key not in unset}, "The study")
        with at_fault("study"):
            settings = study_file.settings_in(table, besides="codebook")
            table.refuse_unread()
        actions.change_study(actor=actor, study=study, **settings, **dict.fromkeys(unset))
        return Response(_status(actor, self.study))

    @extend_schema(summary="Delete a study on which nothing rests", responses={204: None, 202: None})
    def delete(self, request: Request, slug: str) -> Response:
        return Response(status=204 if deleting.delete(actor=caller(request), study=self.study) else 202)


class State(OfAStudy):
    @extend_schema(
        summary="Pause, close, archive or reopen a study",
        request=StudyStateSerializer,
        responses=StudySerializer,
    )
    def post(self, request: Request, slug: str) -> Response:
        study = self.study
        states.change(actor=caller(request), study=study, **StudyStateSerializer.read(request.data))
        return Response(StudySerializer(study).data)


class StudyCodebook(OfAStudy):
    @extend_schema(summary="Read the codebook that a study uses", responses=codebooks.WholeCodebookSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return Response(codebooks.in_full(self.study.codebook))


class StudyFile(OfAStudy, ReportView):
    permission = Permission.READ_REPORTS
    parameters = [*StudyResults.parameters, OpenApiParameter("question", str, description="For a figure.")]

    @extend_schema(
        summary="Download one of a study's files",
        description=f"For admins: {', '.join(FILES)}. Of its results, with `by` and `dates`: "
        f"{', '.join(results.FILES)}. Of its agreement, with one `by`: agreement.csv, agreement.json, "
        "methods.txt, overview.svg, and with `question` that question's figures.",
        parameters=parameters,
        responses={(200, "*/*"): OpenApiTypes.BINARY, 202: STILL_WORKING},
    )
    def get(self, request: Request, slug: str, name: str) -> HttpResponseBase:
        viewer, study = caller(request), self.study
        found: Any
        if name in FILES:
            require(viewer, Permission.MANAGE_STUDIES)
            allow_only(request, ())
            found = FILES[name][0](viewer, study), FILES[name][1]
        elif name in results.FILES:
            allow_only(request, ["by", "dates"])
            fields = [field for field in request.query_params.getlist("by") if field]
            figures = results_for(viewer, study, fields, self.parameter("dates"))
            found = results.file_of(figures, study.codebook, name)
            audit.record(viewer, "results.downloaded", study, what=name)
        else:
            allow_only(request, ["by", "question"])
            by = agreement.attribute_named(",".join(request.query_params.getlist("by")))
            report = agreement.for_export(report_for(viewer, study, by=by), by)
            if not (found := agreement.file_of(report, name, self.parameter("question"))):
                raise Http404("The study has no such file.")
            audit.record(viewer, "agreement.downloaded", study, what=name)
        return pages.download(found[0], filename=f"{slug}-{name}", content_type=found[1])


def _status(viewer: User, study: Study) -> dict[str, Any]:
    among = blinding.reportable_on_panel(viewer) if blinding.on_panel(viewer, study) else None
    status = {**StudySerializer(study).data, **queries.item_counts(study)}
    status["questions"] = queries.question_counts(study, among)
    if viewer.can(Permission.MANAGE_STUDIES):
        status["stalled"] = {stall.reason: len(ids) for stall, ids in stalls.find(study).items()}
        status["settings"] = {name: getattr(study, name) for name in actions.SETTINGS}
    return status
