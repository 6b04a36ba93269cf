import json
from functools import partial

from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotation import blinding
from annotation.importers import actions, panes, running, samples, uploads
from annotation.importers.forms import MappingForm
from annotation.importers.reports import MOST_FAULTS
from annotation.models import ImportBatch, Study
from annotation.readers.records import Mapping
from clinquorum.core import resending, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.files import limits
from clinquorum.core.following import follows_work
from clinquorum.core.pages import paged
from clinquorum.core.roles import Permission

Kind, State = ImportBatch.Kind, ImportBatch.State


@allow(Permission.MANAGE_STUDIES)
@csrf_exempt
def imports(request: Request, slug: str) -> HttpResponse:
    """The check against forgery reads the upload, so it runs only once the receiver is in place."""
    study = get_object_or_404(Study, slug=slug)
    if request.method != "POST":
        return _imports_page(request, study)
    with uploads.receiving(request) as receiver:
        return _receive(request, study, receiver)


@csrf_protect
def _receive(request: Request, study: Study, receiver: uploads.Receiver) -> HttpResponse:
    kind = Kind.RATINGS if request.POST.get("kind") == Kind.RATINGS else Kind.TRANSCRIPTS
    if receiver.refusal or not receiver.received:
        return _imports_page(request, study, receiver.refusal or "Choose files or a folder first.")
    # `resending` leaves this form alone, since it would read the files before the receiver could.
    page, paths = request.POST.get(resending.FIELD), request.POST.getlist("folder_path")
    receiver.digest.update(json.dumps([request.user.pk, study.pk, kind, page, paths]).encode())
    key = f"uploaded:{receiver.digest.hexdigest()}"
    if page and (
        first := study.imports.listed().exclude(state=State.UNDONE).filter(pk=cache.get(key)).first()
    ):
        messages.info(request, resending.ALREADY_SENT)
        return redirect("import", study.slug, first.pk)
    label = receiver.keep(paths)
    batch = actions.begin(actor=request.user, study=study, kind=kind, upload=receiver.upload, label=label)
    cache.set(key, batch.pk, running.KEPT_HOURS * 60 * 60)
    return redirect("import", study.slug, batch.pk)


def _imports_page(request: Request, study: Study, error: str = "") -> HttpResponse:
    context = {
        "study": study,
        "error": error,
        "page": paged(request, study.imports.listed().order_by("-id")),
        "on_panel": blinding.on_panel(request.user, study),
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "most_mb": limits.FILE_BYTES // limits.MB,
    }
    return render(request, "imports/imports.html", context)


@allow(Permission.MANAGE_STUDIES)
@follows_work
def one_import(request: Request, slug: str, batch_id: int) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    batch = study.imports.listed().filter(pk=batch_id).first()
    if batch is None:
        # A page that was following comes here again, to be told.
        if not request.htmx:
            messages.info(
                request, "Those files were discarded, or waited too long. Nothing was imported from them."
            )
        return redirect("imports", slug)
    own = batch.actor == request.user
    form = MappingForm(request.POST if "match" in request.POST else None, batch=batch)
    if request.method == "POST" and (not form.is_bound or form.is_valid()):
        try:
            return _act(request, batch, form)
        except shown.Changed as changed:
            if not form.is_bound:
                messages.error(request, f"{changed}\nRead this page again before you go on.")
                return redirect("import", slug, batch_id)
            form.add_error(None, f"{changed}\n{shown.GO_ON}")
    context = {
        "study": study,
        "batch": batch,
        "report": batch.report,
        "own": own,
        "working": actions.is_working(batch),
        "failed": actions.has_failed(batch),
        "form": form,
        "shown": _stamp(batch),
        # A file's name, like a note on it, can give away an item's id or its model.
        "may_see": own or not blinding.on_panel(request.user, study),
        "samples": panes.with_turns(batch.report.get("preview", {}).get("samples", ())),
        "matching": form.is_bound or "mapping" in request.GET or batch.report.get("unclear"),
        "panes": panes.of_report(batch.report),
        "trial": lambda: _trial_address(batch),
        "here": reverse("import", args=[slug, batch_id]),
        "stands": actions.why_it_stands(batch) if batch.state == State.DONE else "",
        "most_faults": MOST_FAULTS,
        "kept_hours": running.KEPT_HOURS,
    }
    return render(request, "imports/import.html", context)


@allow(Permission.MANAGE_STUDIES)
@require_POST
def try_mapping(request: Request, slug: str, batch_id: int) -> HttpResponse:
    """The mapping page's panes, under the choices made so far. It stores nothing."""
    batch = get_object_or_404(Study, slug=slug).imports.filter(pk=batch_id, actor=request.user).first()
    if not (batch and batch.upload):
        return HttpResponseClientRefresh()
    actions.keep_waiting(batch)
    read = running.reader(batch.study, batch.kind, uploads.files(batch.upload))
    draw = partial(samples.of_ratings, request.user, batch.study)
    form = MappingForm(request.POST, batch=batch)
    return panes.follow(request, form, batch.report, read, draw if batch.kind == Kind.RATINGS else samples.of)


def _trial_address(batch: ImportBatch) -> str:
    follows = batch.upload and panes.can_follow(uploads.files(batch.upload))
    return reverse("import_trial", args=[batch.study.slug, batch.pk]) if follows else ""


def _stamp(batch: ImportBatch) -> str:
    return shown.stamp(actions.facts(batch)) if batch.upload else ""


def _act(request: Request, batch: ImportBatch, form: MappingForm) -> HttpResponse:
    actor, slug = request.user, batch.study.slug
    if "discard" in request.POST:
        actions.discard(actor=actor, batch=batch)
        messages.success(request, "The files were discarded. Nothing was imported from them.")
        return redirect("imports", slug)
    done, seen = True, request.POST.get(shown.FIELD)
    if "confirm" in request.POST:
        done = actions.confirm(actor=actor, batch=batch, seen=seen)
    elif "undo" in request.POST:
        actions.undo(actor=actor, batch=batch)
    elif form.is_bound or request.POST.keys() & {"again", "afresh"}:
        mapping = form.mapping() if form.is_bound else Mapping() if "afresh" in request.POST else None
        done = actions.check_again(actor=actor, batch=batch, mapping=mapping, seen=seen)
    if not done:
        messages.info(request, "Nothing was changed, because this import moved on after you opened the page.")
    return redirect("import", slug, batch.pk)
