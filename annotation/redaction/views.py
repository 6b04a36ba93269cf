"""The admin's pages on held items: the list, and the one screen that shows a held item's text."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import blinding
from annotation.models import Alert, Hold, Item, Study
from annotation.privacy import contents, intake, notes, rewriting, scan
from annotation.redaction import actions
from annotation.redaction.decision import Decision
from annotation.redaction.item_ids import listed_id
from annotation.safety import holds, queries
from clinquorum.core import audit, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.pages import paged
from clinquorum.core.roles import Permission


@allow(Permission.MANAGE_STUDIES)
def held(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    if "scan" in request.POST:
        intake.scan_again(actor=request.user, study=study)
        return redirect("held", slug)
    if "rewrite" in request.POST:
        rewriting.request(actor=request.user)
        return redirect("held", slug)
    if request.method == "POST":
        return _redact_many(request, study)
    show_erased = "erased" in request.GET
    items = queries.erased(study) if show_erased else queries.awaiting_decision(study)
    standing = Prefetch("holds", Hold.objects.filter(lifted_at=None).order_by("id"), to_attr="standing")
    page = paged(request, items.select_related("conversation").prefetch_related(standing).order_by("shuffle"))
    visible = items.filter(blinding.visible(request.user, study), pk__in=[item.pk for item in page]).in_bulk()
    rows = [
        {
            "item": item,
            "id": listed_id(item) if item.pk in visible else "",
            "kinds": contents.kinds_in(intake.contents_of(item)),
            "by_scan_alone": [hold.cause for hold in item.standing] == [Hold.Cause.SCAN],
        }
        for item in page
    ]
    context = {
        "study": study,
        "page": page,
        "rows": rows,
        "show_erased": show_erased,
        "erased": queries.erased(study).count(),
        "in_bulk": any(row["by_scan_alone"] for row in rows),
        "unscanned": any(not item.standing for item in page),
        "remains": rewriting.state(study),
        "caveat": scan.CAVEAT,
    }
    return render(request, "safety/held.html", context)


@allow(Permission.MANAGE_STUDIES)
def held_item(request: Request, slug: str, handle: UUID) -> HttpResponse:
    item = get_object_or_404(Item.objects.imported(), study__slug=slug, handle=handle)
    causes = holds.standing(item)
    if Hold.Cause.ERASED in causes:
        return _turned_away(request, "this conversation has been erased", "erasure", slug, handle)
    sees_all = queries.may_look_into(request.user, item)
    alert = item.alerts.filter(cause=Alert.Cause.RAISED).order_by("id").last()
    # The text alone unblinds no one, so a small team need not lose a rater to each redaction.
    # That a colleague saw danger in it is as good as a vote.
    if not sees_all and alert and Hold.Cause.DANGER in causes:
        return _turned_away(request, "an alert has been raised on this item", "alert", alert.pk)
    if not sees_all and not item.held:
        return _turned_away(request, "this item is no longer held", "item", slug, item.pk)
    decision = Decision(
        intake.contents_of(item, notes.slots(item) if sees_all else ()),
        request.POST,
        sees_all=sees_all,
        show=item.study.show,
    )
    changed = ""
    try:
        if response := _decide(request, item, decision):
            return response
    except shown.Changed as refusal:
        changed = f"{refusal}\n{shown.GO_ON}"
    if sees_all:
        blinding.record_reading(request.user, [item])
    audit.record(request.user, "item.opened_for_redaction", item, study=item.study_id)
    context = {
        "study": item.study,
        "item": item,
        "holds": item.holds.filter(lifted_at=None).select_related("placed_by").order_by("id"),
        "for_privacy": bool(causes & set(holds.PRIVACY)),
        "alert": alert if Hold.Cause.DANGER in causes else None,
        "decision": decision,
        "changed": changed,
        "shown": shown.stamp(actions.facts(item)),
        "caveat": scan.CAVEAT,
    }
    return render(request, "safety/held_item.html", context)


def _turned_away(request: Request, reason: str, page: str, *arguments: object) -> HttpResponse:
    if request.method == "POST":
        messages.info(request, f"Nothing was changed, because {reason}.")
    return redirect(page, *arguments)


def _decide(request: Request, item: Item, decision: Decision) -> HttpResponse | None:
    """None where the form is to be shown again."""
    seen = request.POST.get(shown.FIELD)
    # Before the form's own checks, whose complaints about a text that has changed would mislead.
    shown.require(seen, actions.facts(item))
    given: dict[str, Any] = {"item": item, "causes": request.POST.getlist("cause"), "seen": seen}
    if "clear" in request.POST:
        if actions.clear(actor=request.user, **given):
            return _onward(request, item, "Cleared, unchanged.")
        return _turned_away(request, "that hold has been lifted", "held_item", item.study.slug, item.handle)
    if "redact" in request.POST and decision.is_ready():
        discarded = actions.redact(actor=request.user, kept=decision.kept, phrases=decision.phrases, **given)
        _say_what_is_left(request, item.study, discarded)
        return _onward(request, item, "Redacted.")
    return None


def _say_what_is_left(request: Request, study: Study, discarded: int) -> None:
    if discarded:
        messages.info(request, f"Waiting uploads that could hold a copy were discarded: {discarded:,}.")
    if rewriting.state(study) in ("left", "postgresql"):
        messages.info(request, "The text may remain in the database's files. See Held, under the Items tab.")


def _onward(request: Request, item: Item, done: str) -> HttpResponse:
    """To the next item that waits for the same kind of decision, or else to the list."""
    was_held, study = item.held, item.study
    item.refresh_from_db()
    if item.held or not was_held:
        messages.success(request, f"{done} It is still held, for the reason below." if item.held else done)
        return redirect("held_item", study.slug, item.handle)
    waiting = queries.awaiting_decision(study).filter(holds__cause__in=holds.PRIVACY, holds__lifted_at=None)
    following = waiting.order_by("shuffle").first()
    messages.success(
        request, f"{done} That item is no longer held.{' Here is the next.' if following else ''}"
    )
    return redirect("held_item", study.slug, following.handle) if following else redirect("held", study.slug)


def _redact_many(request: Request, study: Study) -> HttpResponse:
    by_scan = queries.awaiting_decision(study).filter(holds__cause=Hold.Cause.SCAN, holds__lifted_at=None)
    ticked = set(request.POST.getlist("item"))
    chosen = [item for item in by_scan if str(item.handle) in ticked]
    discarded = sum(actions.redact(actor=request.user, item=i, causes=[Hold.Cause.SCAN]) for i in chosen)
    if chosen:
        done = f"Removed what the scan found from {len(chosen):,} of the held items."
        still = study.items.filter(pk__in=[item.pk for item in chosen], held=True).count()
        messages.success(request, f"{done} Still held for another reason: {still:,}." if still else done)
        _say_what_is_left(request, study, discarded)
    if gone := len(ticked) - len(chosen):
        messages.info(request, f"Left alone, because they were decided after you opened the page: {gone:,}.")
    if not ticked:
        messages.error(request, "Nothing was redacted. Tick the items first.")
    return redirect("held", study.slug)
