"""What pages share: the context of the frame, paging, links for elsewhere, and downloads."""

from collections.abc import Callable, Iterable
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header

from clinquorum.core import health, single_sign_on
from clinquorum.core.models import SignInPolicy, User
from clinquorum.core.roles import Permission

PAGE_SIZE = 50


def site_context(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    return {
        "can": {permission.value: user.can(permission) for permission in Permission}
        if isinstance(user, User)
        else {},
        "demo": settings.DEMO,
        "mail_enabled": settings.MAIL_ENABLED,
        "sso": {
            "name": single_sign_on.name(),
            "required": single_sign_on.required(),
            "used": lambda: single_sign_on.without_password(request),
        },
        # Called by the templates that need it.
        "sign_in_policy": SignInPolicy.current,
        "why_work_waits": health.why_work_waits,
        "csrf_cookie": settings.CSRF_COOKIE_NAME,
    }


def paged(request: HttpRequest, rows: Any) -> Page[Any]:
    """The page that the URL asks for. `parts/paging.html` shows the links to the others."""
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def paged_by_id(request: HttpRequest, ids: Any, fetch: Callable[[list[Any]], Iterable[Any]]) -> Page[Any]:
    """The same for a long list. Ids alone are sorted and skipped far faster on the way to a late page."""
    page = paged(request, ids)
    page.object_list = list(fetch(list(page)))
    return page


def full_url(request: HttpRequest, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(lines: Iterable[str], *, filename: str, content_type: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=filename) or ""
    return StreamingHttpResponse(
        lines, content_type=f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition}
    )
