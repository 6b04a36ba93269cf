"""An OpenID Connect provider on loopback (oidc-provider-mock), and people who sign in there."""

from contextlib import contextmanager

import pytest
import requests
from django.test import modify_settings, override_settings
from django.urls import reverse
from oidc_provider_mock import run_server_in_thread


class Provider:
    def __init__(self, port, site):
        self.url = f"http://localhost:{port}"
        registration = {
            "redirect_uris": [site + reverse("sso_callback")],
            "token_endpoint_auth_method": "client_secret_post",
        }
        client = requests.post(f"{self.url}/oauth2/clients", json=registration).json()
        self.settings = {
            "issuer": self.url,
            "client_id": client["client_id"],
            "client_secret": client["client_secret"],
            "name": "Example Health",
            "required": False,
        }

    def knows(self, subject, **claims):
        requests.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def answer(self, browser, *, then="", **form):
        """Where the provider sends this browser back to, once its form is filled in."""
        there = browser.get(reverse("sso_start"), {"next": then}).url
        return requests.post(there, data=form, allow_redirects=False).headers["Location"]

    def sign_in(self, browser, email, *, then="", **claims):
        self.knows("someone", **{"email": email, "email_verified": True, **claims})
        return browser.get(self.answer(browser, then=then, sub="someone"), follow=True)


@contextmanager
def running(site):
    with (
        pytest.MonkeyPatch.context() as patch,
        run_server_in_thread(require_client_registration=True) as server,
        modify_settings(INSTALLED_APPS={"append": "allauth.socialaccount"}),
    ):
        # The provider's own leave to speak plain HTTP.
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "localhost")
        provider = Provider(server.server_port, site)
        with override_settings(PUBLIC_URL=site, SINGLE_SIGN_ON=provider.settings):
            yield provider
