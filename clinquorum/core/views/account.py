"""A person's own page: their roles and their API tokens."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from clinquorum.core import credentials, resending
from clinquorum.core.access import Request, allow
from clinquorum.core.models import User
from clinquorum.core.roles import DESCRIPTIONS, Permission

TOKEN_MADE = (
    "This token was already made, and cannot be shown again. "
    "If you did not copy it, revoke it and make another."
)


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=365, initial=credentials.TOKEN_DAYS
    )
    read_only = forms.BooleanField(label="It can only read", required=False)

    def __init__(self, data: Any = None, *, user: User | None = None) -> None:
        super().__init__(data)
        studies = credentials.studies_of(user) if user else {}
        # Even with none to offer: a study that has gone since the page was drawn must not widen the token.
        self.fields["study"] = forms.ChoiceField(
            label="It reaches",
            required=False,
            choices=[("", "All that you can"), *((slug, f"Only {title}") for slug, title in studies.items())],
        )


@allow(Permission.OWN_ACCOUNT)
def account(request: Request) -> HttpResponse:
    form = TokenForm(request.POST or None, user=request.user)
    secret = ""
    if form.is_valid():
        secret = credentials.issue_token(actor=request.user, user=request.user, **form.cleaned_data)
        form = TokenForm(user=request.user)
    context = {
        "form": form,
        "secret": secret,
        "tokens": request.user.tokens.order_by("-id"),
        "roles": [(role.label, DESCRIPTIONS[role]) for role in request.user.roles],
    }
    response = render(request, "core/account.html", context)
    return resending.carried_out(response, then=request.path, note=TOKEN_MADE) if secret else response


@allow(Permission.OWN_ACCOUNT)
@require_POST
def revoke_token(request: Request, token_id: int) -> HttpResponse:
    credentials.revoke_token(actor=request.user, token=get_object_or_404(request.user.tokens, pk=token_id))
    messages.success(request, "The token no longer works.")
    return redirect("account")
