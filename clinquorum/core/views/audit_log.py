from django.http import HttpResponse
from django.shortcuts import render

from clinquorum.core import audit
from clinquorum.core.access import Request, allow
from clinquorum.core.models import AuditEvent, User
from clinquorum.core.pages import paged_by_id
from clinquorum.core.roles import Permission


@allow(Permission.READ_AUDIT_LOG)
def audit_log(request: Request) -> HttpResponse:
    found = audit.events(action=request.GET.get("action", ""), person=request.GET.get("q", ""))
    page = paged_by_id(request, found.values_list("id", flat=True), lambda ids: found.filter(pk__in=ids))
    people = User.objects.in_bulk([event.target_id for event in page if event.target_kind == "user"])
    rows = [
        (event, people.get(int(event.target_id)) if event.target_kind == "user" else None, _details(event))
        for event in page
    ]
    return render(request, "core/audit_log.html", {"page": page, "rows": rows, "actions": audit.actions()})


def _details(event: AuditEvent) -> str:
    return "; ".join(
        f"{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in event.details.items()
    )
