"""Registering, changing and testing endpoints, for programs."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from clinquorum.core.access import require
from clinquorum.core.api import Input, allow_only, caller
from clinquorum.core.api_paging import StrictView
from clinquorum.core.roles import Permission
from evaluation.endpoints import actions, queries, trial
from evaluation.endpoints.presets import PRESETS
from evaluation.models import Endpoint


class EndpointChangeSerializer(Input, serializers.ModelSerializer[Endpoint]):
    api_key = serializers.CharField(write_only=True, allow_blank=True, required=False)
    url = serializers.CharField(allow_blank=True, required=False, help_text="Of a chatbot with its own API.")

    class Meta:
        model = Endpoint
        fields = ["api_key", "url", *actions.SETTINGS]
        # The action says what is missing or taken, as it does for a page.
        extra_kwargs: dict[str, Any] = {
            name: {"required": False, "validators": []} for name in actions.SETTINGS
        }


class NewEndpointSerializer(EndpointChangeSerializer):
    preset = serializers.ChoiceField(list(PRESETS), required=False)

    class Meta(EndpointChangeSerializer.Meta):
        fields = ["preset", *EndpointChangeSerializer.Meta.fields]


class EndpointSettingsSerializer(serializers.ModelSerializer[Endpoint]):
    has_key = serializers.BooleanField()

    class Meta:
        model = Endpoint
        fields = ["id", "url", *actions.SETTINGS, "obeys_schema", "has_key"]


class EndpointTurnSerializer(serializers.Serializer[Any]):
    request = serializers.DictField(help_text="Its url, headers, query and body, with {key} unfilled.")
    status = serializers.IntegerField(allow_null=True)
    response = serializers.CharField()
    reply = serializers.CharField()


class EndpointSuggestionSerializer(serializers.Serializer[Any]):
    settings = serializers.DictField(child=serializers.CharField())
    text = serializers.CharField(help_text="What those settings would find.")


class EndpointTestSerializer(serializers.Serializer[Any]):
    works = serializers.BooleanField()
    lines = serializers.ListField(child=serializers.CharField())
    turns = EndpointTurnSerializer(many=True)
    suggestions = EndpointSuggestionSerializer(many=True)


class Registering(APIView):
    # The POST of `endpoints/`, whose list is open to staff.

    @extend_schema(
        summary="Register an endpoint. For admins",
        request=NewEndpointSerializer,
        responses={201: EndpointSettingsSerializer},
    )
    def post(self, request: Request) -> Response:
        require(caller(request), Permission.MANAGE_ENDPOINTS)
        allow_only(request, ())
        given = NewEndpointSerializer.read(request.data)
        given.setdefault("model", given.get("name", ""))
        saved = actions.register(actor=caller(request), **given)
        return Response(EndpointSettingsSerializer(saved).data, status=201)


class OneEndpoint(StrictView):
    permission = Permission.MANAGE_ENDPOINTS

    @extend_schema(summary="Read an endpoint's settings", responses=EndpointSettingsSerializer)
    def get(self, request: Request, endpoint_id: int) -> Response:
        return Response(EndpointSettingsSerializer(_found(endpoint_id)).data)

    @extend_schema(
        summary="Change the settings that are given",
        request=EndpointChangeSerializer,
        responses=EndpointSettingsSerializer,
    )
    def patch(self, request: Request, endpoint_id: int) -> Response:
        given = EndpointChangeSerializer.read(request.data)
        saved = actions.change(actor=caller(request), endpoint=_found(endpoint_id), **given)
        return Response(EndpointSettingsSerializer(saved).data)

    @extend_schema(summary="Remove an endpoint, and delete its key", responses={204: None})
    def delete(self, request: Request, endpoint_id: int) -> Response:
        actions.remove(actor=caller(request), endpoint=_found(endpoint_id))
        return Response(status=204)


class Testing(StrictView):
    permission = Permission.MANAGE_ENDPOINTS

    @extend_schema(summary="Test an endpoint", request=None, responses=EndpointTestSerializer)
    def post(self, request: Request, endpoint_id: int) -> Response:
        Input.read(request.data)
        return Response(asdict(trial.try_out(actor=caller(request), endpoint=_found(endpoint_id))))


def _found(endpoint_id: int) -> Endpoint:
    return get_object_or_404(queries.registered(), pk=endpoint_id)
