"""Permission checks for actions, and the declaration that every view must carry."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.http import HttpRequest
from django_htmx.middleware import HtmxDetails

from clinquorum.core.errors import Forbidden
from clinquorum.core.models import User
from clinquorum.core.reporting.wording import listed
from clinquorum.core.roles import PERMISSIONS, Permission, Role

View = TypeVar("View", bound=Callable[..., Any])

# None is the installation itself: the sweeper, or whoever has its command line and so its data folder.
Actor = User | None


class Request(HttpRequest):
    """What a view under `allow` receives."""

    user: User
    htmx: HtmxDetails


def require(actor: Actor, permission: Permission) -> None:
    if actor is not None and not actor.can(permission):
        raise Forbidden(who_can(permission))


def who_can(permission: Permission | None) -> str:
    """For someone who cannot. It depends on no row, so it tells nothing of what exists."""
    able = [role if role is Role.STAFF else f"{role}s" for role in Role if permission in PERMISSIONS[role]]
    advice = f" It is for {listed(able)}. An admin can change your roles." if able else ""
    return f"Your roles do not allow this.{advice}"


def allow(permission: Permission) -> Callable[[View], View]:
    """Open a view to those with this permission. `AccessMiddleware` denies a view that declares nothing."""

    def declare(view: View) -> View:
        view.permission = permission  # type: ignore[attr-defined]
        return view

    return declare


def public(view: View) -> View:
    view.is_public = True  # type: ignore[attr-defined]
    return view


def before_second_factor(view: View) -> View:
    """Also open to someone who is required to set up a second factor, and has not yet."""
    view.before_second_factor = True  # type: ignore[attr-defined]
    return view
