"""Signing in without a password: through the provider, or by a link that a command printed."""

from allauth.account.utils import get_next_redirect_url, perform_login
from django.contrib import messages
from django.contrib.auth import logout
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clinquorum.core import credentials, single_sign_on
from clinquorum.core.access import before_second_factor, public
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User


@before_second_factor
@public
def start(request: HttpRequest) -> HttpResponse:
    """A link, since the content policy lets no form lead to another site."""
    if not single_sign_on.name():
        raise Http404
    from clinquorum.core import openid_connect

    try:
        return openid_connect.leave(request, then=get_next_redirect_url(request))
    except Refusal as refusal:
        return _turned_away(request, refusal)


@before_second_factor
@public
def callback(request: HttpRequest) -> HttpResponse:
    if not single_sign_on.name():
        raise Http404
    from clinquorum.core import openid_connect

    try:
        claims, then = openid_connect.come_back(request)
        user = single_sign_on.account_for(claims)
    except Refusal as refusal:
        return _turned_away(request, refusal)
    single_sign_on.take_up_invitation(user, name=str(claims[-1].get("name") or ""))
    return _sign_in(request, user, single_sign_on.PROVIDER, then)


@before_second_factor
@public
def way_back_in(request: HttpRequest, secret: str) -> HttpResponse:
    link = credentials.find_way_back_in(secret)
    if link is None or link.user is None:
        return render(request, "core/link_spent.html", status=404)
    if request.method != "POST":
        return render(request, "account/way_back_in.html", {"person": link.user})
    credentials.spend(link)
    single_sign_on.take_up_invitation(link.user)
    return _sign_in(request, link.user, single_sign_on.SERVER)


def _sign_in(request: HttpRequest, user: User, way_in: str, then: str | None = None) -> HttpResponse:
    logout(request)
    # It asks for the second factor, as signing in with a password does.
    response: HttpResponse = perform_login(
        request, user, redirect_url=then, signal_kwargs={single_sign_on.WAY_IN: way_in}
    )
    return response


def _turned_away(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    messages.error(request, str(refusal))
    return redirect("account" if request.user.is_authenticated else "account_login")
