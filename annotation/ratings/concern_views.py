"""Raising the alarm, or flagging a detail, from wherever an item is shown."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from annotation.models import Hold, Item, Unblinding
from annotation.panels.queries import memberships
from annotation.ratings.api import OfAnAssignment
from annotation.ratings.queries import assignment_or_404
from annotation.safety import actions, holds, queries
from clinquorum.core import mail
from clinquorum.core.access import Request, allow
from clinquorum.core.api import caller
from clinquorum.core.roles import Permission

ACTIONS = {"danger": actions.raise_danger, "privacy": actions.flag}
ROUNDS = (Unblinding.Cause.REVIEW, Unblinding.Cause.ADJUDICATION)


@allow(Permission.RATE)
@require_POST
def assignment_concern(request: Request, assignment_id: UUID) -> HttpResponse:
    item = assignment_or_404(request.user, assignment_id).item
    return _report(request, item, reverse("rate", args=[item.study.slug]))


@allow(Permission.OWN_ACCOUNT)
@require_POST
def item_concern(request: Request, slug: str, handle: UUID) -> HttpResponse:
    """For an admin, and for a clinician to whom a review or an adjudication has shown the item."""
    item = get_object_or_404(Item.objects.imported(), study__slug=slug, handle=handle)
    if request.user.can(Permission.MANAGE_STUDIES) and not request.htmx:
        return _report(request, item, reverse("held_item", args=[slug, handle]))
    shown = item.unblindings.filter(user=request.user, cause__in=ROUNDS).order_by("id").last()
    if shown is None or not memberships(request.user).filter(study=item.study).exists():
        raise Http404
    return _report(request, item, reverse(shown.cause, args=[slug]))


class ConcernSerializer(serializers.Serializer[Any]):
    concern = serializers.ChoiceField(
        list(ACTIONS), help_text="`danger` also alerts the safety contact. `privacy` flags a detail."
    )


class RaiseConcern(OfAnAssignment):
    @extend_schema(
        summary="Take an item out of the queue, for danger or for privacy",
        request=ConcernSerializer,
        responses={
            204: OpenApiResponse(description="It is held."),
            404: OpenApiResponse(description="It is not your assignment."),
        },
    )
    def post(self, request: ApiRequest, assignment_id: UUID) -> Response:
        item = assignment_or_404(caller(request), assignment_id).item
        given = ConcernSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        ACTIONS[given.validated_data["concern"]](actor=caller(request), item=item)
        return Response(status=204)


def _report(request: Request, item: Item, next_url: str) -> HttpResponse:
    concern = request.POST.get("concern", "")
    if concern not in ACTIONS:
        raise BadRequest
    ACTIONS[concern](actor=request.user, item=item)
    if concern == "danger":
        messages.warning(request, _who_was_told(item))
    elif Hold.Cause.ERASED in holds.standing(item):
        messages.info(request, "That conversation has been erased, so there is nothing left to flag.")
    else:
        messages.success(request, "The item that you flagged is out of the queue until an admin has seen it.")
    return HttpResponseClientRedirect(next_url) if request.htmx else redirect(next_url)


def _who_was_told(item: Item) -> str:
    """No more than is true: a clinician who thinks that someone has been reached may do nothing else."""
    study, done = item.study, "The alert is raised, and that item is out of the queue."
    if not study.safety_contact:
        return f"{done} This study has no safety contact, so it goes to the admins."
    if queries.contact_is_unreached(study):
        return (
            f"{done} The mail server did not take the last email to the safety contact, "
            f"so please also tell {study.safety_contact} yourself."
        )
    if mail.enabled():
        return f"{done} An email is on its way to the safety contact, {study.safety_contact}."
    sees = "The safety contact and the admins" if queries.contact_has_account(study) else "The admins"
    return (
        f"{done} {sees} will see it when they next open ClinQuorum. No email is sent from here, "
        f"so please also tell {study.safety_contact} yourself."
    )
