from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from benchmarks import waiting
from benchmarks.content.items import Split
from benchmarks.downloads import actions
from benchmarks.exports import formats
from benchmarks.exports.v1 import layout
from benchmarks.exports.v2.layout import turns
from benchmarks.releases import access, queries
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.roles import Permission

FORMATS = {"xlsx": "Excel", "csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}
DOCUMENTS = {
    layout.CARD: "Dataset card",
    layout.CODEBOOK: "Codebook",
    layout.AGREEMENT: "Agreement report",
    layout.PANEL: "Panel",
    layout.CROISSANT: "Croissant metadata",
}


@allow(Permission.EXPORT_RELEASES)
def downloads(request: Request, reference: str) -> HttpResponse:
    release = queries.release_or_404(reference)
    files_of = formats.of(formats.recast(release.sealed)).layout.files
    has_private, tables = access.has_private(request.user, release), []
    for split in Split if has_private else [Split.PUBLIC]:
        files = files_of(release.header, split)
        for what, path_of in (("items", layout.data), ("votes", layout.votes), ("turns", turns)):
            paths = {
                name: path for suffix, name in FORMATS.items() if (path := path_of(split, suffix)) in files
            }
            tables += [(f"{split} {what}", paths)] if paths else []
    public = files_of(release.header, Split.PUBLIC)
    context = {
        "release": release,
        "has_private": has_private,
        "tables": [
            *tables,
            ("documents", {name: path for path, name in DOCUMENTS.items() if path in public}),
        ],
        "held": access.held_items(request.user, access.granted_items(request.user, release)).count(),
        "hidden": access.count_hidden(request.user, access.granted_items(request.user, release)),
    }
    return render(request, "releases/downloads.html", context)


@allow(Permission.EXPORT_RELEASES)
@follows_work
def download(request: Request, reference: str) -> HttpResponseBase:
    release = queries.release_or_404(reference)
    versions = {"": None} | {str(version): version for version in formats.FORMATS}
    if (version := request.GET.get("format_version", "")) not in versions:
        raise Http404("There is no such format.")
    wanted = actions.Download.of(
        release,
        request.GET.get("file", ""),
        private="private" in request.GET,
        format_version=versions[version],
    )
    try:
        job = actions.prepare(actor=request.user, download=wanted)
    except Refusal as refusal:
        if not request.htmx:
            raise
        return render(request, "parts/ready.html", {"fault": refusal})
    if job:
        return waiting.page(request, job, f"Preparing {wanted.filename}")
    if request.htmx:
        return render(request, "parts/ready.html", {"filename": wanted.filename})
    return actions.send(actor=request.user, download=wanted)
