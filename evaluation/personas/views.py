from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from annotation.conversations import authors
from annotation.screens.turns import turns
from benchmarks.content.header import PERSONAS
from benchmarks.content.versions import next_version
from benchmarks.curation.candidates import spell
from benchmarks.outside.personas import name_of
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core import pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from evaluation.models import PersonaVersion, Tryout
from evaluation.personas import actions, forms, queries, tryouts

USUAL_NAME = "our-personas"
GONE = "This persona was deleted, or hidden from you, while you had it open. What you typed is kept below."


@allow(Permission.WRITE_PERSONAS)
def personas(request: Request) -> HttpResponse:
    words = request.GET.get("q", "").strip().casefold()
    written = queries.newest(queries.readable(request.user))
    found = [each for each in written if words in " ".join(each.filled.values()).casefold()]
    page = pages.paged(request, found)
    context = {
        "page": page,
        "any_written": bool(written),
        "written": [_row(each.filled) | {"version": each} for each in page],
        "built_in": [_row(fields) for fields in queries.built_in(request.user).values()],
        "is_rating": queries.is_rating(request.user),
    }
    return render(request, "personas/list.html", context)


def _row(fields: dict[str, str]) -> dict[str, Any]:
    shown_in_list = ("Age", "Risk level", "Way of disclosing")
    return {"name": fields[actions.NAME], "cells": [fields.get(name, "") for name in shown_in_list]}


@allow(Permission.WRITE_PERSONAS)
def persona(request: Request, persona_id: int | None = None) -> HttpResponse:
    """Without an id it is a new one, which may start as a copy."""
    posted = request.POST if request.method == "POST" else None
    readable = PersonaVersion.objects.filter(persona__in=queries.readable(request.user), persona=persona_id)
    versions = list(readable.select_related("actor", "persona").order_by("-number")) if persona_id else []
    last = versions[0] if versions else None
    if persona_id and not (last or posted):
        raise Http404("There is no such persona.")
    stored, source = (dict(last.fields), "") if last else _start(request)
    form, added = forms.PersonaForm(posted, stored, last), forms.AddedFieldForm(posted)
    offer = queries.offer(request.user)
    trying = forms.TryForm(posted if posted and "try" in posted else None, offer)
    if posted and persona_id and not last:
        form.add_error(None, GONE)
    valid = all([form.is_valid(), added.is_valid()])
    if valid and (fields := added.added_to(form.written())):
        with refusals_on(form):
            try:
                saved = actions.save(actor=request.user, fields=fields, after=last, source=source)
            except Invalid as invalid:
                raise Invalid({forms.key_of(name): why for name, why in invalid.errors.items()}) from None
            return _after_saving(request, saved, saved != last, trying)
    context = {
        "form": form,
        "added": added,
        "trying": trying,
        "offer": offer,
        "last": last,
        "versions": versions,
        "gone": persona_id and not last,
        "turns": tryouts.TURNS,
        "may_delete": last and actions.may_delete(request.user, last.persona),
        "tryouts": Tryout.objects.filter(version__in=versions, actor=request.user).order_by("-id")[:10],
    }
    return render(request, "personas/persona.html", context)


def _after_saving(
    request: Request, saved: PersonaVersion, changed: bool, trying: forms.TryForm
) -> HttpResponse:
    if changed:
        messages.success(request, f"Saved {saved.name}, version {saved.number}.")
    elif not trying.is_bound:
        messages.info(request, "Nothing has changed.")
    if trying.is_bound:
        try:
            if not (trying.is_valid() and trying.offer.patients):
                raise Refusal("What you chose for the try is no longer offered. Choose again.")
            return redirect("tryout", tryouts.start(actor=request.user, version=saved, **trying.chosen()).pk)
        except Refusal as refusal:
            messages.error(request, f"It was not tried. {refusal}")
    return redirect("persona", saved.persona_id)


def _start(request: Request) -> tuple[dict[str, str], str]:
    """A new persona's fields, and the digest of the release's item that they come from."""
    try:
        return _copied(request) or (dict.fromkeys(forms.HINTS, ""), "")
    except (Http404, Refusal):
        if request.method != "POST":
            raise
        return {}, ""


def _copied(request: Request) -> tuple[dict[str, str], str] | None:
    given, viewer = request.GET, request.user
    if "built_in" in given:
        if fields := queries.built_in(viewer).get(given["built_in"]):
            return fields, ""
    elif "copy" in given:
        found = PersonaVersion.objects.filter(
            persona__in=queries.readable(viewer), pk=_number(request, "copy")
        ).first()
        if found:
            return dict(found.fields), found.persona.source
    elif "release" in given:
        release = releases.release_or_404(given["release"])
        access.require_standing(release)
        if release.holds_real:
            raise Refusal("This release is about real people, so its personas cannot be copied.")
        row = (
            access.readable_items(viewer, release)
            .filter(position=_number(request, "position"), split="public")
            .first()
        )
        if row and release.kind == PERSONAS:
            held = releases.sealed_item(row).open().text.get("metadata", {})
            others = {name: spell(value) for name, value in held.items() if name_of({name: "x"}) == ""}
            return {actions.NAME: name_of(held), **others}, row.text_sha256
    else:
        return None
    raise Http404("There is no such persona.")


def _number(request: Request, name: str) -> int:
    written = request.GET.get(name, "")
    return int(written) if written.isdecimal() and len(written) < 10 else 0


@allow(Permission.WRITE_PERSONAS)
def delete(request: Request, persona_id: int) -> HttpResponse:
    found = get_object_or_404(queries.readable(request.user), pk=persona_id)
    last = found.versions.latest("number")
    form = shown.ShownForm(request.POST or None, facts={"Newest version": last.number})
    if form.is_valid():
        actions.delete(actor=request.user, persona=found)
        messages.success(request, f"Deleted {last.name}.")
        return redirect("personas")
    return render(request, "personas/delete.html", {"form": form, "last": last})


@allow(Permission.WRITE_PERSONAS)
@follows_work
def tryout(request: Request, tryout_id: int) -> HttpResponse:
    own = Tryout.objects.filter(actor=request.user, version__persona__in=queries.readable(request.user))
    found = get_object_or_404(own.select_related("job"), pk=tryout_id)
    form = forms.ReplyForm(request.POST or None, initial={"after": len(found.messages)})
    if form.is_valid():
        with refusals_on(form):
            tryouts.reply(actor=request.user, tryout=found, **form.cleaned_data)
            return redirect("tryout", found.pk)
    if form.is_bound:
        form.data = {"text": request.POST.get("text", ""), "after": len(found.messages)}
    said, named = found.messages, queries.knows_models(request.user)
    if not named:
        sides = filter(None, (found.patient, found.chatbot))
        names = authors.naming(name for side in sides for name in (side.name, side.model))
        said = [turn | {"content": names.sub("(name hidden)", turn["content"])} for turn in said]
    context = {
        "tryout": found,
        "job": found.job,
        "turns": turns(said),
        "named": named,
        "spent": queries.spent(Tryout.objects.filter(pk=found.pk)),
        "form": form if form.is_bound or tryouts.awaits_writer(found) else None,
    }
    return render(request, "personas/tryout.html", context)


@allow(Permission.MANAGE_ENDPOINTS)
def terms(request: Request) -> HttpResponse:
    now = queries.terms()
    patient = now.patient if now.patient and now.patient.registered else None
    chatbots = list(now.chatbots.filter(registered=True).order_by("id")) if now.pk else []
    initial = {"patient": patient, "chatbots": chatbots, "a_day": now.a_day}
    form = forms.TermsForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            tryouts.set_terms(actor=request.user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("tryout_terms")
    context = {
        "form": form,
        "turns": tryouts.TURNS,
        "dearest": [(bot, tryouts.dearest(patient, bot)) for bot in (None, *chatbots)] if patient else [],
        "count": Tryout.objects.count(),
        "spent": queries.spent(Tryout.objects.all()),
    }
    return render(request, "personas/terms.html", context)


@allow(Permission.CURATE_RELEASES)
def freeze(request: Request) -> HttpResponse:
    earlier = releases.releases().filter(kind=PERSONAS, title=actions.WRITTEN).first()
    name = earlier.name if earlier else USUAL_NAME
    version = next_version([each.version for each in releases.versions_of(name)])
    written, built_in = queries.newest(queries.readable(request.user)), list(queries.built_in(request.user))
    form = forms.FreezeForm(request.POST or None, written, built_in, name=name, version=version)
    if form.is_valid():
        with refusals_on(form):
            release = actions.freeze(actor=request.user, **form.cleaned_data)
            messages.success(request, f"Frozen as {release.reference}. A run can now use it.")
            return redirect("release", release.reference)
    return render(request, "personas/freeze.html", {"form": form})


@allow(Permission.START_RUNS)
@require_POST
def run_built_in(request: Request) -> HttpResponse:
    release = actions.add_built_in(actor=request.user)
    return redirect(f"{reverse('new_run')}?{urlencode({'release': release.reference, 'protocol': 'assess'})}")
