"""How a page follows work in the background, with `parts/following.html`.

That part asks for its page again every second, and replaces itself with its new self. Once the page no longer
holds it, the browser loads the page afresh. So a view is written as if nothing were asking.

The work can end between two of the view's queries. So the view asks whether it is under way before it reads
what the work makes, or in the same query. Otherwise the page would stop following, with its result missing.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar

from django.http import Http404, HttpResponse, HttpResponseBase
from django_htmx.http import HttpResponseClientRefresh

from clinquorum.core.access import Request
from clinquorum.core.errors import Refusal

Page = TypeVar("Page", bound=HttpResponseBase)


def follows_work(view: Callable[..., Page]) -> Callable[..., Page | HttpResponse]:
    @wraps(view)
    def wrapped(request: Request, *args: Any, **kwargs: Any) -> Page | HttpResponse:
        if not request.htmx:
            return view(request, *args, **kwargs)
        with suppress(Refusal, Http404):
            response = view(request, *args, **kwargs)
            if isinstance(response, HttpResponse) and b'id="following"' in response.content:
                return response
        return HttpResponseClientRefresh()

    return wrapped
