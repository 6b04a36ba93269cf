"""A codebook from a file that is uploaded, and as a file to download."""

import tempfile
from functools import partial
from pathlib import Path

from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify

from annotation.codebook_editor import actions, editing
from annotation.codebooks import edits, files, limits
from annotation.codebooks.schema import Codebook
from annotation.models import CodebookDraft, Study
from annotation.studies import codebooks
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.files.reading import Reading
from clinquorum.core.roles import Permission


@allow(Permission.MANAGE_STUDIES)
def upload(request: Request) -> HttpResponse:
    if request.method == "POST":
        try:
            codebook, notes = _read(request)
            draft = actions.start_new(actor=request.user, content=codebook)
        except Refusal as refusal:
            messages.error(request, refusal.for_a_page)
        else:
            _report(request, codebook, notes)
            return editing.back_to(draft)
    return redirect("codebooks")


@allow(Permission.MANAGE_STUDIES)
@editing.while_it_lasts
def replace_draft(request: Request, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(CodebookDraft, pk=draft_id)
    if request.method == "POST":
        try:
            codebook, notes = _read(request)
            change = partial(edits.replaced_by, other=codebook, original=draft.copied)
            actions.edit(actor=request.user, draft=draft, change=change, stamp=request.POST.get(shown.FIELD))
        except Refusal as refusal:
            messages.error(request, refusal.for_a_page)
        else:
            _report(request, codebook, notes)
    return editing.back_to(draft)


@allow(Permission.MANAGE_STUDIES)
def download(request: Request, name: str = "", draft_id: int = 0, slug: str = "") -> StreamingHttpResponse:
    if name:
        codebook = codebooks.available().get(name)
    elif slug:
        codebook = get_object_or_404(Study, slug=slug).codebook
    else:
        codebook = get_object_or_404(CodebookDraft, pk=draft_id).codebook
    if codebook is None:
        raise Http404
    stem = f"{codebook.name or slugify(codebook.title)}-{'draft' if draft_id else codebook.version}"
    return pages.download([files.as_toml(codebook)], filename=f"{stem}.toml", content_type="application/toml")


def _read(request: Request) -> tuple[Codebook, list[str]]:
    if (sent := request.FILES.get("file")) is None:
        raise Refusal("Choose a file.")
    return read_upload(sent)


def read_upload(sent: "UploadedFile[bytes]") -> tuple[Codebook, list[str]]:
    """With the notes on its reading."""
    given, reading = Path(sent.name or "codebook"), Reading()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, given.stem[:50] + given.suffix[:10])
        path.write_bytes(sent.read(limits.FILE_BYTES + 1))
        return files.read(path, path.stem, reading), reading.notes


def _report(request: Request, codebook: Codebook, notes: list[str]) -> None:
    counts = f"Questions: {len(codebook.questions)}. Scores: {len(codebook.scores)}."
    messages.success(request, f"The file is in the draft. {counts} Check the flow before you publish it.")
    for note in notes:
        messages.warning(request, note)
