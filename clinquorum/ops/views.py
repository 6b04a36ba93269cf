"""The pages that span the apps."""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from annotation.queue.overview import work_for
from annotation.studies.queries import with_progress
from benchmarks.releases.queries import releases
from clinquorum.core import accounts, health
from clinquorum.core.access import public
from clinquorum.core.models import User
from clinquorum.core.roles import Permission
from clinquorum.ops import needs
from evaluation.models import Endpoint, Run
from evaluation.runs.queries import runs_to_mention


@public
def home(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not isinstance(user, User):
        if not accounts.admin_exists():
            return render(request, "core/first_visit.html")
        return redirect_to_login(request.path)
    studies = with_progress() if user.can(Permission.READ_REPORTS) else []
    work = work_for(user) if user.can(Permission.RATE) else []
    uses_releases = user.can(Permission.READ_RUNS) and not user.can(Permission.MANAGE_STUDIES)
    context = {
        "needs": needs.of(user),
        "work": sorted(work, key=lambda each: not each.waits),
        "next_steps": _next_steps(user) if uses_releases else None,
        "studies": sorted(studies, key=lambda row: 0 < row["total"] == row["done"]),
        "any_finish": any(row["outlook"] and row["outlook"].finish for row in studies),
    }
    return render(request, "home.html", context)


def _next_steps(user: User) -> dict[str, Any]:
    runs = runs_to_mention(user).filter(trial=None).defer("summary", "release__content")
    own = runs.filter(actor=user, state__in=[*Run.SENDING, Run.State.SCORING])
    return {
        "release": releases().filter(retraction=None).first(),
        "run": own.first() or runs.filter(state=Run.State.FINISHED).order_by("-finished_at").first(),
        "has_endpoint": Endpoint.objects.exists(),
    }


@public
def healthz(request: HttpRequest) -> HttpResponse:
    """`?only=database` is for a load balancer, since clinicians can work without the other two."""
    parts = {"database": health.database, "broker": health.broker, "worker": health.worker}
    asked = parts.keys() & request.GET.getlist("only") or parts.keys()
    states = {name: check() for name, check in parts.items() if name in asked}
    return JsonResponse(states, status=200 if set(states.values()) == {health.OK} else 503)
