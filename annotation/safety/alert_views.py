"""The pages on which a safety contact or an admin reads and acknowledges alerts."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, F, Max, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation import blinding
from annotation.conversations.metadata import pairs
from annotation.models import Alert, AlertEntry, Hold, Study
from annotation.panels.queries import membership
from annotation.queue import interventions, stalls
from annotation.safety import actions, holds, queries
from annotation.screens.turns import turns
from clinquorum.core import accounts, audit, mail, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.forms import refusals_on
from clinquorum.core.pages import paged
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission
from clinquorum.core.views.people import show_new_link


class EntryForm(forms.Form):
    text = forms.CharField(
        label="Write what was done",
        help_text="For example, whom you told and when. It cannot be edited. Leave out names of patients.",
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )


@allow(Permission.OWN_ACCOUNT)
def alerts(request: Request) -> HttpResponse:
    """Nothing here tells one item from another, or a colleague's vote from a call for help."""
    if (up_to := _number(request, "imported")) is not None:
        if count := actions.acknowledge_imported(actor=request.user, up_to=up_to):
            messages.success(request, f"Acknowledged {counted(count, 'alert')}.")
        else:
            messages.info(request, "Nothing was acknowledged, because those alerts no longer stand.")
        return redirect("alerts")
    found = queries.alerts_for(request.user).select_related("item__study", "acknowledged_by")
    ordered = found.order_by(F("acknowledged_at").desc(nulls_first=True), "id")
    imported = queries.from_imports(request.user).aggregate(count=Count("id"), last=Max("id"))
    return render(request, "safety/alerts.html", {"page": paged(request, ordered), "imported": imported})


@allow(Permission.OWN_ACCOUNT)
def alert(request: Request, alert_id: int) -> HttpResponse:
    if "up_to" in request.POST and not Alert.objects.filter(pk=alert_id).exists():
        messages.info(request, "That alert was withdrawn, because the import that raised it was undone.")
        return redirect("alerts")
    alert = get_object_or_404(queries.alerts_for(request.user).select_related("item__study"), pk=alert_id)
    item, study = alert.item, alert.item.study
    form = EntryForm(request.POST if "text" in request.POST else None, use_required_attribute=False)
    if request.method == "POST" and _write(request, alert, form):
        _act(request, alert)
        return redirect("alert", alert_id)
    context: dict[str, Any] = {
        "form": form,
        "alert": alert,
        "study": study,
        "mail": mail.enabled(),
        "contact_has_account": queries.contact_has_account(study),
        "contact_is_deactivated": queries.contact_is_deactivated(study),
        "erased": holds.is_erased(item),
        "up_to": queries.alerts_for(request.user).aggregate(last=Max("id"))["last"],
    }
    sees_all = queries.may_look_into(request.user, item)
    # A recusal does not open a role-played item, but an alert must be read.
    if sees_all or blinding.has_recused(request.user, item):
        blinding.record_reading(request.user, [item])
        # Without the item, which would tell the log's readers how it was voted on.
        audit.record(request.user, "alert.opened", alert, study=study.pk)
        context |= {
            "item": item,
            "entries": _entries(alert, sees_all=sees_all),
            "turns": turns(item.conversation.messages),
            "metadata": pairs(item.conversation.metadata if sees_all else {}),
            "held_for_danger": Hold.Cause.DANGER in holds.standing(item),
            "shown": shown.stamp(queries.danger_facts(item)),
        }
    else:
        context["would_stall"] = stalls.would_stall(study, item, membership(request.user, study).auditor_id)
    return render(request, "safety/alert.html", context)


@allow(Permission.MANAGE_PEOPLE)
@require_POST
def invite_contact(request: Request, slug: str) -> HttpResponse:
    """With no role, the account opens that study's alerts and nothing else."""
    study = get_object_or_404(Study, slug=slug)
    shown.require(request.POST.get(shown.FIELD), queries.contact_facts(study))
    if not study.safety_contact:
        raise Refusal("This study has no safety contact. Name one on its Settings tab.")
    contact = accounts.add_user(actor=request.user, email=study.safety_contact, roles=[])
    back = reverse("study", args=[slug])
    if contact.has_usable_password():
        messages.info(request, f"{contact} already has an account, so no invitation was made.")
        return redirect(back)
    return show_new_link(request, contact, back=back)


def _write(request: Request, alert: Alert, form: EntryForm) -> bool:
    """What was typed is saved whichever button is pressed. False if it could not be."""
    if "write" not in request.POST and not request.POST.get("text", "").strip():
        return True
    if form.is_valid():
        with refusals_on(form):
            actions.write_on(actor=request.user, alert=alert, **form.cleaned_data)
            messages.success(request, "What you wrote is on record.")
            return True
    return False


def _entries(alert: Alert, *, sees_all: bool) -> QuerySet[AlertEntry]:
    """One acknowledgement settles all of an item's alerts, so they share their record."""
    found = AlertEntry.objects.filter(Q(alert__item=alert.item) if sees_all else Q(alert=alert))
    return found.select_related("author", "note").order_by("id")


def _act(request: Request, alert: Alert) -> None:
    if "recuse" in request.POST:
        interventions.recuse(actor=request.user, study=alert.item.study, item=alert.item)
    elif "acknowledge" in request.POST:
        if not actions.acknowledge(actor=request.user, alert=alert, up_to=_number(request, "up_to")):
            messages.info(request, "This alert had already been acknowledged.")
    elif "return" in request.POST:
        lifted = actions.return_to_queue(actor=request.user, alert=alert, seen=request.POST.get(shown.FIELD))
        alert.item.refresh_from_db()
        if holds.is_erased(alert.item):
            messages.info(request, "This conversation has been erased, so it goes back to no queue.")
        elif not lifted:
            messages.info(request, "Nothing was changed, because the alert's hold had already been lifted.")
        else:
            still = "It is still held for another reason, which an admin decides."
            messages.success(request, still if alert.item.held else "The item is back in the queue.")


def _number(request: Request, name: str) -> int | None:
    sent = request.POST.get(name, "")
    return int(sent) if sent.isdecimal() and len(sent) < 18 else None
