"""The admin's page on whom a study waits for. It names no item, and does not rank anyone."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.admission import gate, standing
from annotation.models import ActiveMinute, Adjudication, Assignment, Member, Purpose, Revote, Study
from annotation.panels.queries import shortfall
from annotation.queue import overview, stalls
from annotation.safety.queries import awaiting_decision
from annotation.wellbeing import reminders
from clinquorum.core import pages
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.reporting.wording import counted, listed
from clinquorum.core.roles import Permission

AWAY = timedelta(days=3)
MOST_NAMED = 5


@dataclass(frozen=True)
class Awaited:
    work: overview.Work
    last_active: datetime | None
    skipped: int

    @property
    def joined(self) -> bool:
        user = self.work.member.auditor.user
        return user is not None and user.has_usable_password()

    @property
    def away(self) -> bool:
        return self.last_active is None or self.last_active < timezone.now() - AWAY

    @property
    def tasks(self) -> str:
        work = self.work
        parts = [
            f"{work.ratable_in_words} to rate" * work.to_rate,
            f"{counted(work.reviews, 'split item')} to review" * bool(work.reviews),
            f"{counted(work.adjudications, 'item')} to adjudicate" * bool(work.adjudications),
        ]
        return listed([part for part in parts if part])

    @property
    def obstacle(self) -> str:
        if self.work.missing:
            return standing.of(self.work.member).label
        return "At today's limit" if self.work.capped else ""

    @property
    def reminded_lately(self) -> bool:
        return reminders.reminded_lately(self.work.member)

    @property
    def can_be_reminded(self) -> bool:
        return self.joined and reminders.can_work(self.work) and not self.reminded_lately

    @property
    def by_email(self) -> bool:
        return reminders.can_email(self.work.member)


@allow(Permission.MANAGE_STUDIES)
def waiting_for(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    panel = _panel(study)
    awaited = [each for each in panel if each.work.waits and not each.work.waits_for_admin]
    away = [each for each in awaited if each.away]
    context = {
        "study": study,
        "panel": panel,
        "awaited": _names(awaited),
        "away": _names(away),
        "away_count": len(away),
        "days": AWAY.days,
        "to_copy": any(each.can_be_reminded for each in panel),
        "message": reminders.BODY.format(title=study.title, home=pages.full_url(request, reverse("home"))),
        "shut_out": [each for each in panel if each.work.waits_for_admin and study.is_open],
        "shortfall": shortfall(study),
        "stalled": sum(map(len, stalls.find(study).values())),
        "held": awaiting_decision(study).count(),
        "after_sample": 0 if study.rest_follows else study.items.after_sample().count(),
    }
    return render(request, "studies/waiting.html", context)


@allow(Permission.MANAGE_STUDIES)
@require_POST
def remind(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    by_email = "email" in request.POST
    chosen = request.POST.get("email" if by_email else "told")
    member = next((member for member in study.members.all() if str(member.pk) == chosen), None)
    try:
        if member is None:
            raise Refusal("That person is not on this study's panel.")
        reminders.remind(actor=request.user, member=member, by_email=by_email)
    except Refusal as refusal:
        messages.warning(request, str(refusal))
    else:
        done = "has been emailed a reminder" if by_email else "is marked as reminded"
        messages.success(request, f"{member.auditor} {done}.")
    return redirect("waiting_for", slug)


def _panel(study: Study) -> list[Awaited]:
    """Those with work waiting come first, and then by name."""
    own = {"auditor": OuterRef("auditor"), "study": OuterRef("study")}
    later = {"auditor": OuterRef("auditor"), "item__study": OuterRef("study")}
    signs = {
        "at_work": (ActiveMinute.objects.filter(**own), "minute"),
        "ended": (Assignment.objects.filter(**own, ended_at__isnull=False), "ended_at"),
        "revoted": (Revote.objects.filter(**later), "created_at"),
        "adjudicated": (Adjudication.objects.filter(**later), "created_at"),
    }
    latest = {name: Subquery(rows.order_by(f"-{at}").values(at)[:1]) for name, (rows, at) in signs.items()}
    skips = Assignment.objects.filter(**own, state=Assignment.State.SKIPPED).exclude(purpose=Purpose.PRACTICE)
    members: list[Member] = list(gate.with_steps(study.members.able()))
    rows = study.members.annotate(skips=overview.RowCount(skips), **latest)
    facts = {
        pk: rest
        for pk, *rest in rows.filter(pk__in=[m.pk for m in members]).values_list("pk", "skips", *signs)
    }
    found = []
    for work in overview.work_of(members):
        skipped, *times = facts[work.member.pk]
        found.append(Awaited(work, max(filter(None, times), default=None), skipped))
    return sorted(found, key=lambda each: (not each.work.waits, str(each.work.member.auditor).casefold()))


def _names(people: list[Awaited]) -> str:
    names = [str(each.work.member.auditor) for each in people]
    return counted(len(names), "clinician") if len(names) > MOST_NAMED else listed(names)
