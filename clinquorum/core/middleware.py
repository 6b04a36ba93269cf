from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from rest_framework.views import APIView

from clinquorum.core import second_factor, sessions, single_sign_on
from clinquorum.core.access import who_can
from clinquorum.core.error_pages import ADVICE, refused
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.models import SignInPolicy, User

CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class AccessMiddleware(MiddlewareMixin):
    """Denies by default, and turns an action's refusal into a page."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        # PostgreSQL fails on a NUL in a query, and no link of ours holds one.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest
        # An API view is checked against its token, by `DeclaredPermission`.
        if issubclass(getattr(view, "cls", object), APIView):
            return None
        # Before the public views, since the home page shows more to someone who is signed in.
        if isinstance(request.user, User) and (response := _apply_policy(request, request.user, view)):
            return response
        if getattr(view, "is_public", False):
            return None
        if not isinstance(request.user, User):
            # A script would follow a redirect, and take the sign-in page for success.
            if "HX-Request" in request.headers:
                return HttpResponse(status=401)
            return redirect_to_login(request.get_full_path())
        permission = getattr(view, "permission", None)
        if permission is None or not request.user.can(permission):
            return refused(request, who_can(permission), status=403)
        return None

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return refused(
                request, exception.for_a_page, status=403 if isinstance(exception, Forbidden) else 409
            )
        return None


def _apply_policy(request: HttpRequest, user: User, view: Callable[..., Any]) -> HttpResponse | None:
    """End a sign-in that no longer holds, and send whoever lacks a required second factor to set it up."""
    if single_sign_on.required() and not single_sign_on.without_password(request):
        logout(request)
        messages.info(request, "You were signed out, because passwords are no longer used here.")
        return None
    policy = SignInPolicy.current()
    if sessions.seconds_left(request, policy) <= 0:
        logout(request)
        messages.info(
            request, f"You were signed out after {policy.idle_minutes} idle minutes. Drafts are kept."
        )
        return None
    if not sessions.from_a_script(request):
        sessions.note_activity(request)
    exempt = getattr(view, "before_second_factor", False)
    if exempt or not policy.needs_second_factor or second_factor.is_set_up(user):
        return None
    if sessions.from_a_script(request):
        return refused(request, "two-factor sign-in is now required. Reload this page.", status=403)
    return redirect("mfa_activate_totp")


class PrivatePagesMiddleware(MiddlewareMixin):
    """Keeps pages out of shared machines' caches, and keeps them from loading anything from elsewhere."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.setdefault("Content-Security-Policy", CONTENT_POLICY)
        return response


class ApiErrorsMiddleware(MiddlewareMixin):
    """Under /api/, turns the error pages that Django makes outside a route into JSON."""

    DETAILS = {
        400: "The request cannot be read. Check its address, its Host header and its size.",
        404: "There is no such route. /api/v1/docs/ lists them.",
        500: f"Something went wrong on the server. {ADVICE}",
    }

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not request.path.startswith("/api/"):
            return response
        status = response.status_code
        if status == 301 and request.method not in ("GET", "HEAD"):
            # A client would follow it with a GET, and take the list that it got for success.
            response.status_code = 308
        elif status >= 400 and not response.get("Content-Type", "").startswith("application/json"):
            detail = self.DETAILS.get(status, f"{HTTPStatus(status).phrase}.")
            response.content = JsonResponse({"detail": detail}).content
            response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        return response
