from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.timezone import localtime

from clinquorum.core import audit, pages, spreadsheets
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent
from clinquorum.core.roles import Permission
from clinquorum.ops.audit_log.filters import FilterForm
from clinquorum.ops.audit_log.names import Namer
from clinquorum.ops.audit_log.reading import entries

CHUNK = 900
COLUMNS = ("entry", "at", "who", "what", "study", "kind", "stored")


@allow(Permission.READ_AUDIT_LOG)
def audit_log(request: Request) -> HttpResponse:
    form = FilterForm(request.GET)
    form.offer_kinds()
    ids = form.events().values_list("id", flat=True)
    page = pages.paged_by_id(request, ids, lambda ids: audit.events().filter(pk__in=ids))
    namer = Namer(request.user)
    context = {"form": form, "page": page, "entries": entries(namer, list(page)), "on_a_panel": namer.panels}
    return render(request, "core/audit_log.html", context)


@allow(Permission.READ_AUDIT_LOG)
def download(request: Request) -> HttpResponseBase:
    form = FilterForm(request.GET)
    if not form.is_valid():
        raise Refusal("One of the filters cannot be read. Choose them again on the audit log's page.")
    audit.record(request.user, "audit_log.downloaded", request.user)
    lines = spreadsheets.csv_lines(_rows(Namer(request.user), form.events()))
    return pages.download(lines, filename="audit-log.csv", content_type="text/csv")


def _rows(namer: Namer, events: QuerySet[AuditEvent]) -> Iterator[tuple[object, ...]]:
    yield COLUMNS
    rest = events
    while chunk := list(rest[:CHUNK]):
        for entry in entries(namer, chunk):
            event, who = entry.event, entry.words[0].text
            at = localtime(event.at).isoformat(timespec="seconds")
            yield event.pk, at, who, entry.sentence, entry.study, event.action, entry.stored
        rest = events.filter(pk__lt=chunk[-1].pk)
