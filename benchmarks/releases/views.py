"""Reading releases in the browser."""

from typing import Any

from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from benchmarks.content.comparison import compare
from benchmarks.curation import facets
from benchmarks.curation.candidates import LABEL
from benchmarks.exports import formats
from benchmarks.labels.source import KIND, OUTCOMES
from benchmarks.models import Draft, Release
from benchmarks.models.release import all_real_studies
from benchmarks.releases import access, display, filters, holds, overview, queries
from clinquorum.core import pages
from clinquorum.core.access import Request, allow
from clinquorum.core.roles import Permission


@allow(Permission.READ_RELEASES)
def releases(request: Request) -> HttpResponse:
    words = request.GET.get("q", "").strip()
    found = queries.releases().filter(Q(name__icontains=words) | Q(title__icontains=words) | Q(sha256=words))
    # Asked once for all the rows.
    real = all_real_studies()
    page = pages.paged(request, found.defer(None))
    for listed in page:
        vars(listed)["all_real_studies"] = real
    drafts = Draft.objects.select_related("job", "parent").defer("parent__content").order_by("-id")
    context = {
        "page": page,
        "drafts": drafts.prefetch_related("studies") if request.user.can(Permission.CURATE_RELEASES) else (),
    }
    return render(request, "releases/list.html", context)


@allow(Permission.READ_RELEASES)
def release(request: Request, reference: str) -> HttpResponse:
    release = queries.release_or_404(reference)
    header, parent = release.header, release.header.parent
    totals = access.may_see_totals(request.user, release)
    curates = request.user.can(Permission.CURATE_RELEASES)
    context = {
        "release": release,
        "held": access.held_items(request.user, access.granted_items(request.user, release)).count(),
        "header": header,
        "totals": totals,
        **overview.of(request.user, release, totals=totals),
        "parent": parent and queries.releases().filter(sha256=parent.sha256).first(),
        "labelled": release.kind == KIND,
        "versions": queries.versions_of(release.name),
        "citation": formats.of(release.sealed).citation(release.sealed),
        "troubled": len(holds.since_freezing(release)) if curates and not release.retracted else 0,
    }
    return render(request, "releases/release.html", context)


@allow(Permission.READ_RELEASES)
def items(request: Request, reference: str) -> HttpResponse:
    release = _open_to(request, reference)
    codebook = queries.codebook_of(release)
    page = pages.paged(request, filters.matching(request.user, release, request.GET))
    rows = list(queries.rows(page))
    access.record_reading(request.user, [row.source_id for row in rows])
    labels = facets.of_codebook(codebook) if codebook else {}
    context = {
        "release": release,
        "page": page,
        "rows": [(row, display.summary(codebook, queries.sealed_item(row).open())) for row in rows],
        "labels": [
            (display.question_name(codebook, key), [(f"{key}:{v}", name) for v, name in values.items()])
            for facet, values in labels.items()
            if values and (key := facet.removeprefix(LABEL)) != facet
        ],
        "outcomes": OUTCOMES if release.kind == KIND else {},
        "has_private": access.has_private(request.user, release),
        "held": access.held_items(request.user, access.granted_items(request.user, release)).count(),
        "hidden": access.count_hidden(request.user, access.granted_items(request.user, release)),
    }
    return render(request, "releases/items.html", context)


@allow(Permission.READ_RELEASES)
def item(request: Request, reference: str, position: int) -> HttpResponse:
    release = _open_to(request, reference)
    row = get_object_or_404(access.readable_items(request.user, release), position=position)
    access.record_reading(request.user, [row.source_id])
    codebook, item = queries.codebook_of(release), queries.sealed_item(row).open()
    summary = display.summary(codebook, item) | {"split": row.split}
    context = {"release": release, "row": summary, **display.details(codebook, item)}
    return render(request, "releases/item.html", context)


@allow(Permission.READ_RELEASES)
def comparison(request: Request, reference: str) -> HttpResponse:
    release = queries.release_or_404(reference)
    other = (
        queries.release_or_404(request.GET["with"]) if request.GET.get("with") else queries.before(release)
    )
    context: dict[str, Any] = {"release": release, "other": other}
    context["others"] = queries.releases().filter(kind=release.kind).exclude(pk=release.pk)
    if other:
        readable = [access.readable_items(request.user, side) for side in (other, release)]
        found = compare(*map(queries.entries, (other, release), readable))
        kinds = {kind: rows for kind, rows in vars(found).items() if isinstance(rows, list)}
        show = request.GET.get("show") or next((kind for kind, rows in kinds.items() if rows), "added")
        if show not in kinds:
            raise Http404
        closed = (other.retracted or release.retracted) and not request.user.can(Permission.CURATE_RELEASES)
        page = pages.paged(request, [] if closed else kinds[show])
        rows = [display.change(queries.codebook_of(release), row) for row in page]
        for side in readable:
            shown = side.filter(external_id__in=[id for row in rows for id in row["ids"]])
            access.record_reading(request.user, shown.values_list("source", flat=True))
        whole = sum(side.public_items + side.private_items for side in (other, release))
        context |= {"kinds": {kind: len(rows) for kind, rows in kinds.items()}, "show": show, "page": page}
        context |= {
            "rows": rows,
            "closed": closed,
            "unchanged": found.unchanged,
            "partial": sum(side.count() for side in readable) < whole,
        }
        context["holder"] = other if show == "removed" else release
    return render(request, "releases/compare.html", context)


def _open_to(request: Request, reference: str) -> Release:
    """Only curators still read the items of a retracted release."""
    release = queries.release_or_404(reference)
    if not request.user.can(Permission.CURATE_RELEASES):
        access.require_standing(release)
    return release
