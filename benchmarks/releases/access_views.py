"""The admin's page on who has a release: grants, its log, and retraction."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from benchmarks.models import Release
from benchmarks.releases import access, actions, holds, queries
from clinquorum.core import audit, pages, shown
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.models import AuditEvent, User
from clinquorum.core.roles import Permission

EVENTS = {
    "release.frozen": "Froze it",
    "release.imported": "Imported it",
    "release.downloaded": "Downloaded",
    "release.items_read": "Read items through the API",
    "release.private_sent": "Sent the private set to a model",
    "release.granted": "Gave a grant",
    "release.grant_revoked": "Revoked a grant",
    "release.retracted": "Retracted it",
    "release.text_erased": "Erased text",
}
# By step: the action, and what to say if it changed something, and if it did not.
GRANTING = {
    "grant": (actions.grant, "The grant is given.", "{} already had a grant, so nothing changed."),
    "revoke": (actions.revoke, "The grant is revoked.", "{} had no grant, so nothing changed."),
}


class PersonForm(forms.Form):
    user = forms.ModelChoiceField(
        User.objects.order_by("name", "email"), label="Person", empty_label="Choose…"
    )


class RetractionForm(forms.Form):
    reason = forms.CharField(
        max_length=2000,
        help_text="Everyone who opens the release sees this, and it cannot be changed.",
        widget=forms.Textarea({"rows": 2}),
    )
    subsets = forms.BooleanField(label="Retract its subsets too", required=False, initial=True)

    def __init__(self, data: Any, subsets: list[Release]) -> None:
        if data and data.get(shown.FIELD) == shown.stamp(actions.of_subsets([])):
            # Their page had no such box, so they did not untick it.
            data = data.copy()
            data["subsets"] = "on"
        super().__init__(data)
        self.stamp = shown.stamp(actions.of_subsets(subsets))
        if subsets:
            names = ", ".join(subset.reference for subset in subsets)
            self.fields[
                "subsets"
            ].help_text = f"{names}. One that is left standing shows your reason as a warning."
        else:
            del self.fields["subsets"]


@allow(Permission.CURATE_RELEASES)
def manage(request: Request, reference: str) -> HttpResponse:
    release, step = queries.release_or_404(reference), request.POST.get("step", "")
    person = PersonForm(request.POST if step in GRANTING else None)
    retraction = RetractionForm(
        request.POST if step == "retract" else None, queries.standing_subsets(release)
    )
    if person.is_valid():
        with refusals_on(person):
            (change, done, needless), user = GRANTING[step], person.cleaned_data["user"]
            if change(actor=request.user, release=release, user=user):
                messages.success(request, done)
            else:
                messages.info(request, needless.format(user))
            return redirect("release_access", reference)
    if retraction.is_valid():
        with refusals_on(retraction):
            stamp = request.POST.get(shown.FIELD, "")
            gone = actions.retract(
                actor=request.user, release=release, stamp=stamp, **retraction.cleaned_data
            )
            messages.success(request, f"Retracted: {', '.join(each.reference for each in gone)}.")
            return redirect("release", reference)
        release = queries.release_or_404(reference)
    readers = User.objects.filter(
        Q(role_researcher=True) | Q(role_staff=True), is_active=True, role_admin=False
    )
    offered = readers.exclude(pk__in=release.grants.values("user")).order_by("name", "email")
    person.fields["user"].queryset = offered  # type: ignore[attr-defined]
    page = pages.paged(request, audit.events().filter(target_kind="release", target_id=str(release.pk)))
    troubled = {} if release.retracted else holds.since_freezing(release)
    listed = access.readable_items(request.user, release).filter(pk__in=list(troubled)[: pages.PAGE_SIZE])
    context = {
        "release": release,
        "person": person,
        "anyone": offered.exists(),
        "retraction": retraction,
        "has_private": access.has_private(request.user, release),
        "grants": release.grants.select_related("user").order_by("id"),
        "troubled": [(row, troubled[row.pk]) for row in listed.order_by("position")],
        "page": page,
        "events": [(event, EVENTS.get(event.action, event.action), _details(event)) for event in page],
    }
    return render(request, "releases/access.html", context)


def _details(event: AuditEvent) -> str:
    if "user" in event.details:
        return str(User.objects.filter(pk=event.details["user"]).first() or "")
    return ", ".join(f"{name}: {value}" for name, value in event.details.items())
