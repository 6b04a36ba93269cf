"""The admin's pages on who has an account, with which roles."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.timezone import localtime
from django.views.decorators.http import require_POST

from clinquorum.core import accounts, credentials, letters, resending, second_factor, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import User
from clinquorum.core.pages import full_url, paged
from clinquorum.core.roles import DESCRIPTIONS, Permission, Role


class RolesForm(forms.Form):
    roles = forms.TypedMultipleChoiceField(
        choices=[(role.value, f"{role.label}: {DESCRIPTIONS[role]}") for role in Role],
        coerce=Role,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )


class InviteForm(RolesForm):
    email = forms.EmailField()
    field_order = ["email"]


class AccessForm(shown.ShownForm, RolesForm):
    is_active = forms.BooleanField(
        label="Can sign in",
        required=False,
        help_text="Off, their open items are freed, and sessions, tokens and links end. Ratings stay.",
    )

    def __init__(self, data: Any, *, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        # A study's safety contact needs no role.
        self.fields["roles"].required = bool(initial["roles"])


class IdentityForm(shown.ShownForm):
    name = forms.CharField(max_length=150, required=False)
    email = forms.EmailField(
        help_text="They sign in with it. Links sent to the old address stop working, and a study that names "
        "it as safety contact gets the new one."
    )


@allow(Permission.MANAGE_PEOPLE)
def people(request: Request) -> HttpResponse:
    form = InviteForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            user = accounts.add_user(actor=request.user, **form.cleaned_data)
            if not user.has_usable_password():
                return show_new_link(request, user, back=request.path)
            messages.success(request, f"{user} already had an account, and now has these roles too.")
            return redirect("people")
    search = request.GET.get("q", "")
    found = User.objects.filter(Q(email__icontains=search) | Q(name__icontains=search)).order_by("email")
    context = {
        "form": form,
        "page": paged(request, found.filter(withdrawn_at=None)),
        "with_second_factor": second_factor.holders(),
    }
    return render(request, "core/people.html", context)


@allow(Permission.MANAGE_PEOPLE)
def person(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id, withdrawn_at=None)
    form = AccessForm(request.POST or None, initial={"roles": user.roles, "is_active": user.is_active})
    if form.is_valid():
        with refusals_on(form):
            accounts.change_access(actor=request.user, user=user, **form.cleaned_data)
            shut_out = (
                f"{user} is deactivated. Their open items go to others, and their tokens and links end."
            )
            active = form.cleaned_data["is_active"]
            messages.success(request, f"Saved the roles of {user}." if active else shut_out)
            return redirect("home" if user == request.user else "people")
    context = {
        "form": form,
        "person": user,
        "has_second_factor": second_factor.is_set_up(user),
        "second_factor_shown": shown.stamp(_second_factor(user)),
    }
    return render(request, "core/person.html", context)


@allow(Permission.MANAGE_PEOPLE)
def correct_person(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id, withdrawn_at=None)
    old_email, invited = user.email, credentials.invited_until(user)
    form = IdentityForm(request.POST or None, initial={"name": user.name, "email": user.email})
    if form.is_valid():
        with refusals_on(form):
            changed = accounts.correct(actor=request.user, user=user, **form.cleaned_data)
            if "email" not in changed:
                messages.success(request, "Saved their name." if changed else "Nothing was changed.")
            elif user.has_usable_password():
                letters.address_changed(user, old_email)
                messages.success(request, f"They now sign in as {user.email}, with the same password.")
            else:
                messages.success(request, f"Their address is now {user.email}. No earlier link works.")
                if invited:
                    return show_new_link(request, user)
            return redirect("person", user.pk)
    return render(request, "core/correct_person.html", {"form": form, "person": user})


@allow(Permission.MANAGE_PEOPLE)
@require_POST
def reset_second_factor(request: Request, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    shown.require(request.POST.get(shown.FIELD), _second_factor(user))
    second_factor.reset(actor=request.user, user=user)
    messages.success(request, f"{user} can sign in with their password, and set up a second factor again.")
    return redirect("person", user.pk)


@allow(Permission.MANAGE_PEOPLE)
@require_POST
def new_link(request: Request, user_id: int) -> HttpResponse:
    return show_new_link(request, get_object_or_404(User, pk=user_id, is_active=True))


def show_new_link(request: Request, user: User, back: str = "") -> HttpResponse:
    """Answers the POST itself, because the link is stored nowhere that a later page could read it from.

    An invitation, which has a page to go `back` to, leaves earlier links working.
    """
    path = credentials.issue_link(actor=request.user, user=user, keep_earlier=bool(back))
    link = full_url(request, path)
    context = {
        "person": user,
        "link": link,
        "mailed": credentials.mail_link(user, path),
        "days": credentials.LINK_DAYS,
        "back": back,
        "is_local": any(f"//{host}" in link for host in ("localhost", "127.0.0.1", "[::1]")),
    }
    note = f"A link for {user} was already made, and cannot be shown again. If you need one, make another."
    response = render(request, "core/link.html", context)
    return resending.carried_out(response, then=reverse("person", args=[user.pk]), note=note)


def _second_factor(user: User) -> shown.Facts:
    since = second_factor.set_up_at(user)
    return {"Second factor": f"set up at {localtime(since):%Y-%m-%d %H:%M:%S}" if since else ""}
