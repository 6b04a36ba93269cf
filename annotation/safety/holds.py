"""Keeping an item back. Call these in a transaction that holds the item's lock."""

from collections.abc import Collection
from datetime import timedelta

from django.utils import timezone

from annotation.conversations import openings
from annotation.models import Assignment, Conversation, Hold, Item, Purpose
from clinquorum.core import audit
from clinquorum.core.access import Actor
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job

PRIVACY = (Hold.Cause.SCAN, Hold.Cause.FLAG)
# Its stored results name groups by their items' metadata, which a hold covers.
RESULTS_JOB = "study_results"


def place(*, actor: Actor, item: Item, cause: Hold.Cause) -> bool:
    """False if that hold already stood."""
    _, placed = Hold.objects.get_or_create(
        item=item, cause=cause, lifted_at=None, defaults={"placed_by": actor}
    )
    if placed:
        follow(item)
        Job.objects.filter(kind=RESULTS_JOB, arguments__study=item.study_id).delete()
        audit.record(actor, "item.held", item, study=item.study_id, cause=cause.value)
    return placed


def lift(*, actor: Actor, item: Item, causes: Collection[Hold.Cause]) -> bool:
    """False if none of them stood."""
    lifted = item.holds.filter(cause__in=causes, lifted_at=None).exclude(cause=Hold.Cause.ERASED)
    if not lifted.update(lifted_by=actor, lifted_at=timezone.now()):
        return False
    follow(item)
    audit.record(actor, "item.hold_lifted", item, study=item.study_id, causes=list(causes))
    return True


def standing(item: Item) -> set[str]:
    return set(item.holds.filter(lifted_at=None).values_list("cause", flat=True))


def is_erased(item: Item) -> bool:
    return item.held and Hold.Cause.ERASED in standing(item)


def refuse_if_erased(item: Item) -> None:
    """A draft or a rationale that arrives after an erasure could bring the text back."""
    if is_erased(item):
        raise Refusal("This conversation has been erased, so nothing more can be saved about it.")


def follow(item: Item) -> None:
    """Bring the item, its first words and its leases into line with its holds and its text."""
    causes, was_held = standing(item), item.held
    item.held = bool(causes)
    conversation = Conversation.objects.filter(item=item)
    if item.held:
        conversation.update(opening=openings.ERASED if Hold.Cause.ERASED in causes else openings.HELD)
        item.assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.LAPSED)
    else:
        conversation.update(opening=openings.opening(conversation.get().messages))
    if was_held and not item.held:
        resume(item)
    item.save(update_fields=["held", "review_due"])


def resume(item: Item) -> None:
    """For an item that is back in play. The caller saves its `review_due`."""
    # With a lease that has run out, it holds no seat, but is the next item of those who had begun it.
    begun = item.assignments.filter(state=Assignment.State.LAPSED, purpose=Purpose.SEAT).exclude(draft={})
    begun.update(state=Assignment.State.OPEN, lease_until=timezone.now())
    # A review round gets its whole time again, since no one could answer meanwhile.
    if item.review_due:
        item.review_due = timezone.now() + timedelta(days=item.study.review_days)
