"""What people do about a conversation that worries them, and about an alert."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import blinding
from annotation.cases import casefile
from annotation.models import Alert, AlertEntry, Hold, Item, Note
from annotation.panels.queries import membership
from annotation.safety import alerts, holds, queries
from clinquorum.core import audit, shown
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.models import User
from clinquorum.core.roles import Permission

LONGEST_ENTRY = 4000


@transaction.atomic
def raise_danger(*, actor: User, item: Item) -> None:
    """Take the item out of every queue, and alert."""
    item = _lock_as_reader(actor, item)
    holds.place(actor=actor, item=item, cause=Hold.Cause.DANGER)
    if not item.alerts.filter(raised_by=actor, cause=Alert.Cause.RAISED, acknowledged_at=None).exists():
        alerts.sound(actor=actor, item=item, cause=Alert.Cause.RAISED)


@transaction.atomic
def flag(*, actor: User, item: Item) -> None:
    """Hold an item that could identify someone, until an admin redacts or clears it."""
    item = _lock_as_reader(actor, item)
    if not holds.is_erased(item):
        holds.place(actor=actor, item=item, cause=Hold.Cause.FLAG)


@transaction.atomic
def acknowledge(*, actor: User, alert: Alert, up_to: int | None = None) -> int:
    """The first to do so stands. The item stays held. Gives how many alerts it acknowledged.

    `up_to` is the last alert that had been raised when the actor opened this one.
    """
    item = _lock_as_responder(actor, alert)
    # That an item has other alerts tells of others' votes, so only those who may see these settle them too.
    answered = item.alerts.all() if queries.may_look_into(actor, item) else item.alerts.filter(pk=alert.pk)
    return _acknowledge(actor, answered if up_to is None else answered.filter(pk__lte=max(up_to, alert.pk)))


@transaction.atomic
def acknowledge_imported(*, actor: User, up_to: int) -> int:
    """An import of old ratings can raise hundreds. `up_to` is the last that the actor was told of."""
    return _acknowledge(actor, queries.from_imports(actor).filter(pk__lte=up_to))


@transaction.atomic
def return_to_queue(*, actor: User, alert: Alert, seen: str | None = None) -> bool:
    """Lift the hold that came with an alert, if it stands. A hold for privacy is an admin's to lift."""
    item = _lock_as_responder(actor, alert)
    if item.alerts.filter(cause=Alert.Cause.RAISED, acknowledged_at=None).exists():
        raise Refusal("An alert on this item has not been acknowledged, so it stays out of the queue.")
    shown.require(seen, queries.danger_facts(item))
    return holds.lift(actor=actor, item=item, causes=[Hold.Cause.DANGER])


@transaction.atomic
def write_on(*, actor: User, alert: Alert, text: str) -> AlertEntry:
    """Record what was done. An entry is never changed: a mistake is put right by another."""
    item = _lock_as_responder(actor, alert)
    if not (queries.may_look_into(actor, item) or blinding.has_recused(actor, item)):
        raise Forbidden("You are on this study's panel, so recuse yourself from this alert's item first.")
    if holds.is_erased(item):
        raise Refusal("This conversation has been erased, so nothing more is stored about it.")
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(text) <= LONGEST_ENTRY:
        raise Invalid({"text": f"Write what was done, in at most {LONGEST_ENTRY:,} characters."})
    note = Note.objects.create(texts={"done": text})
    audit.record(actor, "alert.written_on", alert, study=item.study_id)
    return AlertEntry.objects.create(alert=alert, author=actor, note=note)


def _acknowledge(actor: User, found: QuerySet[Alert]) -> int:
    count = 0
    for alert in found.filter(acknowledged_at=None).select_related("item").order_by("id"):
        standing = Alert.objects.filter(pk=alert.pk, acknowledged_at=None)
        if standing.update(acknowledged_by=actor, acknowledged_at=timezone.now()):
            audit.record(actor, "alert.acknowledged", alert, study=alert.item.study_id)
            count += 1
    return count


def _lock_as_reader(actor: User, item: Item) -> Item:
    if not actor.can(Permission.MANAGE_STUDIES):
        membership(actor, item.study)
    return casefile.lock(item.study, item.pk).item


def _lock_as_responder(actor: User, alert: Alert) -> Item:
    if not queries.alerts_for(actor).filter(pk=alert.pk).exists():
        raise Forbidden("Only the study's safety contact or an admin can do this.")
    return casefile.lock(alert.item.study, alert.item_id).item
