"""Accounts, and places on a study's panel."""

from typing import Any

from django.db import transaction
from django.db.models import Q
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.studies import OfAStudy
from annotation.models import Member
from annotation.panels import actions, queries
from clinquorum.core import accounts, credentials, letters
from clinquorum.core.api import Input, caller
from clinquorum.core.api_paging import PAGE, StrictView, page_of
from clinquorum.core.errors import Invalid
from clinquorum.core.models import ApiToken, User
from clinquorum.core.pages import full_url
from clinquorum.core.roles import Permission, Role


class PersonSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    email = serializers.CharField()
    name = serializers.CharField()
    roles = serializers.ListField(child=serializers.CharField())
    is_active = serializers.BooleanField()


class InvitationSerializer(serializers.Serializer[Any]):
    link = serializers.CharField(allow_null=True, help_text="Where they choose a password, if they need one.")
    mailed = serializers.BooleanField()


class InvitedPersonSerializer(PersonSerializer, InvitationSerializer):
    pass


class NewPersonSerializer(Input):
    email = serializers.EmailField()
    roles = serializers.ListField(child=serializers.ChoiceField(Role.values), min_length=1)


class PersonChangeSerializer(Input):
    email = serializers.EmailField(required=False)
    name = serializers.CharField(required=False, allow_blank=True, max_length=150)
    roles = serializers.ListField(child=serializers.ChoiceField(Role.values), required=False)
    is_active = serializers.BooleanField(required=False)


class MemberSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    email = serializers.CharField(source="auditor.user.email", allow_null=True)
    specialty = serializers.CharField()
    rates = serializers.BooleanField()
    adjudicates = serializers.BooleanField()
    active = serializers.BooleanField()


class ListedMemberSerializer(MemberSerializer):
    rated = serializers.IntegerField()
    skipped = serializers.IntegerField()


class InvitedMemberSerializer(MemberSerializer, InvitationSerializer):
    pass


class NewMemberSerializer(Input):
    email = serializers.EmailField()
    specialty = serializers.CharField(max_length=60)
    rates = serializers.BooleanField(default=True)
    adjudicates = serializers.BooleanField(
        required=False, help_text="Default: if they have that role, or do not rate."
    )


class People(StrictView):
    permission = Permission.MANAGE_PEOPLE
    parameters = [PAGE, OpenApiParameter("q", str, description="Part of a name or an address.")]

    @extend_schema(
        operation_id="people_list",
        summary="List accounts",
        parameters=parameters,
        responses=page_of(PersonSerializer, "PageOfPeople"),
    )
    def get(self, request: Request) -> Response:
        words = self.parameter("q")
        found = User.objects.filter(Q(email__icontains=words) | Q(name__icontains=words), withdrawn_at=None)
        return self.paged(found.order_by("email"), lambda page: PersonSerializer(page, many=True).data)

    @extend_schema(
        summary="Invite someone, or add roles to their account",
        request=NewPersonSerializer,
        responses={201: InvitedPersonSerializer},
    )
    def post(self, request: Request) -> Response:
        given = NewPersonSerializer.read(request.data)
        roles = set(map(Role, given["roles"]))
        user = accounts.add_user(actor=caller(request), email=given["email"], roles=roles)
        return Response({**PersonSerializer(user).data, **_invitation(request, user)}, status=201)


class Person(StrictView):
    permission = Permission.MANAGE_PEOPLE

    @extend_schema(summary="Read an account", responses=PersonSerializer)
    def get(self, request: Request, user_id: int) -> Response:
        return Response(PersonSerializer(get_object_or_404(User, pk=user_id, withdrawn_at=None)).data)

    @extend_schema(
        summary="Change what is given of an account",
        request=PersonChangeSerializer,
        responses=PersonSerializer,
    )
    def patch(self, request: Request, user_id: int) -> Response:
        actor, user = caller(request), get_object_or_404(User, pk=user_id, withdrawn_at=None)
        old_email, to = (
            user.email,
            {**PersonSerializer(user).data, **PersonChangeSerializer.read(request.data)},
        )
        with transaction.atomic():
            changed = accounts.correct(actor=actor, user=user, name=to["name"], email=to["email"])
            roles = set(map(Role, to["roles"]))
            accounts.change_access(actor=actor, user=user, roles=roles, is_active=to["is_active"])
        if "email" in changed and user.has_usable_password():
            letters.address_changed(user, old_email)
        return Response(PersonSerializer(user).data)


class Panel(OfAStudy):
    parameters = [PAGE]

    @extend_schema(
        operation_id="studies_panel_list",
        summary="List a panel",
        parameters=parameters,
        responses=page_of(ListedMemberSerializer),
    )
    def get(self, request: Request, slug: str) -> Response:
        study = self.study

        def read(page: list[tuple[Member, int, int]]) -> list[dict[str, Any]]:
            return [{**MemberSerializer(m).data, "rated": n, "skipped": skipped} for m, n, skipped in page]

        members = study.members.select_related("auditor__user").order_by("-active", "id")
        return self.paged(queries.roster(study, members), read)

    @extend_schema(
        summary="Put someone on a panel, making their account if they have none",
        description="For someone already on the panel, it stores the specialty given. "
        "A token for one study gets a `link` only for an account that this request made.",
        request=NewMemberSerializer,
        responses={201: InvitedMemberSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        study, given = self.study, NewMemberSerializer.read(request.data)
        if not given["rates"] and not given.setdefault("adjudicates", True):
            raise Invalid({"rates": "Someone on a panel rates, adjudicates, or does both."})
        with transaction.atomic():
            known = User.objects.filter(email=given["email"].lower()).exists()
            user = actions.invite(actor=caller(request), study=study, **given)
        # Whoever holds a link can take the account, and with it all else that it was invited to.
        beyond_study = known and isinstance(request.auth, ApiToken) and request.auth.study
        invitation = {"link": None, "mailed": False} if beyond_study else _invitation(request, user)
        member = study.members.get(auditor__user=user)
        return Response({**MemberSerializer(member).data, **invitation}, status=201)


class PanelMember(OfAStudy):
    @property
    def member(self) -> Member:
        return get_object_or_404(self.study.members, pk=self.kwargs["member_id"])

    @extend_schema(summary="Read someone's place on a panel", responses=MemberSerializer)
    def get(self, request: Request, slug: str, member_id: int) -> Response:
        return Response(MemberSerializer(self.member).data)

    @extend_schema(summary="Take someone off a panel. Their ratings stand", responses={204: None})
    def delete(self, request: Request, slug: str, member_id: int) -> Response:
        actions.remove_member(actor=caller(request), member=self.member)
        return Response(status=204)


def _invitation(request: Request, user: User) -> dict[str, Any]:
    """A script that is run again gets a link again, and mails no one twice."""
    if user.has_usable_password():
        return {"link": None, "mailed": False}
    first = credentials.invited_until(user) is None
    path = credentials.issue_link(actor=caller(request), user=user, keep_earlier=True)
    return {"link": full_url(request, path), "mailed": first and credentials.mail_link(user, path)}
