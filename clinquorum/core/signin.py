"""Where signing in differs from allauth's."""

import ipaddress
import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context, ratelimit
from django.conf import settings
from django.http import HttpRequest, HttpResponse

from clinquorum.core import audit, sessions, single_sign_on
from clinquorum.core.models import User

NEEDLESS_MESSAGES = (
    "account/messages/logged_in.txt",
    "account/messages/logged_out.txt",
    "mfa/messages/recovery_codes_generated.txt",
    "mfa/messages/totp_activated.txt",
)
SIGNED_IN_AT = "signed_in_at"
JUST_SIGNED_IN_SECONDS = 300


class InvitationOnlyAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "email_password_mismatch": "That email address or password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Wait five minutes, then try again.",
        "single_sign_on_required": "Passwords are not used here.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        if single_sign_on.required():
            raise self.validation_error("single_sign_on_required")
        super().pre_authenticate(request, **credentials)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        request.session[SIGNED_IN_AT] = request.session[sessions.ACTIVE_AT] = time.time()
        audit.record(user, "user.signed_in", user)

    def post_login(self, request: HttpRequest, user: User, **details: Any) -> HttpResponse:
        if way_in := (details["signal_kwargs"] or {}).get(single_sign_on.WAY_IN):
            request.session[single_sign_on.WAY_IN] = way_in
        response: HttpResponse = super().post_login(request, user, **details)
        return response

    def is_reauthentication_required(self, **_: Any) -> bool:
        return not just_signed_in(context.request)

    def set_password(self, user: User, password: str) -> None:
        user.set_password(password)
        user.save(update_fields=["password"])
        user.links.all().delete()
        audit.record(user, "user.password_set", user)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if message_template not in NEEDLESS_MESSAGES:
            super().add_message(request, level, message_template, *args, **kwargs)

    def get_client_ip(self, request: HttpRequest) -> str:
        """Each proxy appends the address that it saw. Whatever stands before those, the sender wrote."""
        forwarded = request.headers.get("X-Forwarded-For", "").split(",")
        if 0 < settings.PROXIES <= len(forwarded):
            seen = forwarded[-settings.PROXIES].strip()
            # Some proxies add the port.
            for address in (seen, seen.rpartition(":")[0].strip("[]")):
                try:
                    return str(ipaddress.ip_address(address))
                except ValueError:
                    continue
        return str(request.META.get("REMOTE_ADDR", ""))

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth's holds the Host header, so each name or port of one installation would get its own count.
        return _attempts_key(credentials.get("email", ""))


def just_signed_in(request: HttpRequest) -> bool:
    """Someone who has just proved who they are is not asked to again."""
    return bool(time.time() - request.session.get(SIGNED_IN_AT, 0) <= JUST_SIGNED_IN_SECONDS)


def forgive_failures(request: HttpRequest, user: User) -> None:
    """Guesses at the old password should not keep them from using the new one."""
    ratelimit.clear(request, action="login_failed", key=_attempts_key(user.email))


def _attempts_key(email: str) -> str:
    return f"password:{email.lower()}"
