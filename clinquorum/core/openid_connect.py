"""The exchange with the provider, which allauth does. Import it only where single sign-on is configured.

allauth's own views would store each identity and offer to sign up, so its client is used without them.
"""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clinquorum.core.errors import Refusal

logger = logging.getLogger(__name__)

# Machines are shared. Without these, the provider's own session would undo a sign-out at one click.
ASK_AFRESH = {"prompt": "login", "max_age": "0"}


class Adapter(OpenIDConnectOAuth2Adapter):
    def get_provider(self) -> "Provider":
        return Provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return f"{settings.PUBLIC_URL}{reverse('sso_callback')}"


class Provider(OpenIDConnectProvider):
    oauth2_adapter_class = Adapter

    def __init__(self, request: HttpRequest) -> None:
        given = settings.SINGLE_SIGN_ON
        app = SocialApp(
            provider=self.id,
            provider_id="sso",
            client_id=given["client_id"],
            secret=given["client_secret"],
            settings={"server_url": given["issuer"].rstrip("/"), "oauth_pkce_enabled": True},
        )
        super().__init__(request, app)


def leave(request: HttpRequest, *, then: str | None) -> HttpResponse:
    with _explained():
        response: HttpResponse = Provider(request).redirect(
            request, "login", next_url=then, auth_params=dict(ASK_AFRESH)
        )
    return response


def come_back(request: HttpRequest) -> tuple[list[Mapping[str, Any]], str | None]:
    """What the provider says of the person, and the page that they were going to."""
    if "code" not in request.GET:
        raise Refusal("The sign-in was cancelled or refused. If you did not cancel it, tell your admin.")
    provider = Provider(request)
    try:
        state = provider.unstash_redirect_state(request, request.GET.get("state", ""))
    except PermissionDenied:
        raise Refusal("That sign-in took too long, or began in another browser. Try again.") from None
    with _explained():
        adapter = provider.get_oauth2_adapter(request)
        client = adapter.get_client(request, provider.app)
        tokens = adapter.get_access_token_data(request, provider.app, client, state["pkce_code_verifier"])
        login = adapter.complete_login(request, provider.app, adapter.parse_token(tokens), response=tokens)
        token, info = login.account.extra_data["id_token"], login.account.extra_data["userinfo"]
        # OpenID Connect Core 5.3.2: user info about another subject must not be used.
        return [token, info] if info["sub"] == token["sub"] else [token], state.get("next")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OAuth2Error, requests.RequestException, LookupError, ValueError) as error:
        logger.exception("Single sign-on failed.")
        raise Refusal(f"Single sign-on is not working. Tell your admin that {_cause(error)}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "no trusted TLS connection could be made to the provider"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the provider cannot be reached"
    if isinstance(error, OAuth2Error) and error.__cause__:
        return "the provider's token has expired, or is for another issuer or client"
    if isinstance(error, OAuth2Error):
        return "the provider gave no token, most likely because the client's id or secret is wrong"
    return "the issuer's address does not answer as an OpenID Connect provider does"
