"""The ways to move an item on, or to step out of it."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.cases import casefile, settling
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Intervention, Item, Study, Unblinding
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.models import User
from clinquorum.core.roles import Permission

APPLIES_IN = {
    Intervention.Kind.WAIVE: (Stage.BLIND, Stage.ADJUDICATION),
    Intervention.Kind.CLOSE_SHORT: (Stage.BLIND,),
    Intervention.Kind.CLOSE_REVIEW: (Stage.REVIEW,),
}


def facts(item_ids: Collection[int]) -> shown.Facts:
    """For a form that acts on all of these. Keyed, to hide which they are from an admin on the panel."""
    which = salted_hmac("items shown", str(sorted(item_ids)), algorithm="sha256").hexdigest()
    return {"Items": len(item_ids), "Which items": shown.DIGEST + which}


def intervene(*, actor: Actor, study: Study, kind: Intervention.Kind, item_ids: Collection[int]) -> int:
    """Apply it to those of these items that are at a stage for it, and say how many they were."""
    require(actor, Permission.MANAGE_STUDIES)
    changed: list[int] = []

    def write(chunk: list[Item]) -> None:
        version = study.codebook_version
        done = Intervention.objects.filter(item__in=chunk, kind=kind)
        # A waiver lasts. A round that a later codebook reopened can be closed again.
        done = done if kind == Intervention.Kind.WAIVE else done.filter(codebook_version=version)
        had = set(done.values_list("item", flat=True))
        ids = [item.pk for item in chunk if item.stage in APPLIES_IN[kind] and item.pk not in had]
        if ids:
            Intervention.objects.bulk_create(
                Intervention(item_id=pk, kind=kind, actor=actor, codebook_version=version) for pk in ids
            )
            audit.record(actor, f"items.{kind}", study, items=ids)
            changed.extend(ids)

    ordered = sorted(item_ids)
    for start in range(0, len(ordered), settling.CHUNK):
        items = study.items.published().filter(pk__in=ordered[start : start + settling.CHUNK])
        settling.settle_all(study, items, first=write)
    return len(changed)


def in_review(items: QuerySet[Item]) -> list[int]:
    return list(items.filter(stage=Stage.REVIEW).values_list("id", flat=True))


def close_reviews(*, actor: Actor, study: Study, items: QuerySet[Item], stamp: str | None = None) -> int:
    """A missing revote keeps its blind vote."""
    if ids := in_review(items):
        shown.require(stamp, facts(ids))
    return intervene(actor=actor, study=study, kind=Intervention.Kind.CLOSE_REVIEW, item_ids=ids)


def close_overdue_reviews() -> None:
    overdue = Item.objects.in_play().filter(review_due__lt=timezone.now(), study__state=Study.State.OPEN)
    for study in Study.objects.filter(pk__in=overdue.values("study")):
        close_reviews(actor=None, study=study, items=overdue.filter(study=study))


@transaction.atomic
def recuse(*, actor: User, study: Study, item: Item) -> bool:
    """Take no further part in this item. A rating that they have made stands. False if they had already."""
    case = casefile.lock(study, item.pk)
    _, created = Unblinding.objects.get_or_create(item=item, user=actor, cause=Unblinding.Cause.RECUSAL)
    if created:
        leases = item.assignments.filter(auditor__user=actor, state=Assignment.State.OPEN)
        leases.update(state=Assignment.State.LAPSED)
        audit.record(actor, "item.recused", item, study=study.pk)
        settling.settle(study, [case.item])
    return created
