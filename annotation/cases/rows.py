"""The queries behind a case file. They run twice for every rating, so they are compiled."""

from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.models import (
    Adjudication,
    Assignment,
    Intervention,
    Item,
    Member,
    Outcomes,
    Purpose,
    Rating,
    Revote,
    Unblinding,
)
from clinquorum.core.compiled import compiled


@compiled
def locked_item(study: int, item: int) -> QuerySet[Item]:
    items = Item.objects.select_for_update(of=["self"]).imported().filter(study=study, pk=item)
    return items.annotate(version=F("study__codebook_version"), study_state=F("study__state"))


@compiled
def panel(study: int) -> QuerySet[Member, Any]:
    members = Member.objects.able().filter(study=study)
    adjudicates = Coalesce("adjudicates_here", "auditor__user__role_adjudicator")
    return members.values_list("auditor", "specialty", "rates", adjudicates)


@compiled
def ratings(items: list[int]) -> QuerySet[Rating]:
    found = Rating.objects.counted().filter(item__in=items).select_related("note")
    return found.annotate(published=F("batch__published_at"))


@compiled
def eventful(items: list[int]) -> QuerySet[Item, int]:
    """Those with anything on record but ratings. In the blind round, few have."""
    found = Q(pk=None)
    for rows in (Revote.objects, Adjudication.objects, Intervention.objects, _skips(), _recusals()):
        found |= Q(Exists(rows.filter(item=OuterRef("pk"))))
    return Item.objects.filter(found, pk__in=items).values_list("id", flat=True)


@compiled
def revotes(items: list[int]) -> QuerySet[Revote]:
    return Revote.objects.filter(item__in=items).select_related("note").order_by("id")


@compiled
def adjudications(items: list[int]) -> QuerySet[Adjudication]:
    return Adjudication.objects.filter(item__in=items).select_related("note").order_by("id")


@compiled
def interventions(items: list[int]) -> QuerySet[Intervention]:
    return Intervention.objects.filter(item__in=items).order_by("id")


@compiled
def stepped_aside(items: list[int]) -> QuerySet[Assignment, Any]:
    """(item, auditor) for each skip, each recusal and each author."""
    skipped = _skips().filter(item__in=items).values_list("item", "auditor")
    return skipped.union(_recusals().filter(item__in=items).values_list("item", "user__auditor"), all=True)


@compiled
def outcomes(items: list[int]) -> QuerySet[Outcomes]:
    return Outcomes.objects.filter(item__in=items)


def _skips() -> QuerySet[Assignment]:
    return Assignment.objects.filter(purpose=Purpose.SEAT, state=Assignment.State.SKIPPED)


def _recusals() -> QuerySet[Unblinding]:
    return Unblinding.objects.filter(cause__in=[Unblinding.Cause.RECUSAL, Unblinding.Cause.AUTHOR])
