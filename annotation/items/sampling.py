"""Putting a sample into the queue first, and letting the rest in."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from filelock import FileLock, Timeout

from annotation import blinding
from annotation.codebooks.schema import field_in
from annotation.consensus.terms import Stage
from annotation.models import ImportBatch, Item, Study
from annotation.models.item import AFTER_SAMPLE, FIRST
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission

# Few enough that a clinician never waits long for SQLite's one write lock.
CHUNK = 1000


def not_begun(study: Study) -> QuerySet[Item]:
    """In the queue, and never handed out or rated."""
    return study.items.published().filter(stage=Stage.BLIND, queue_part=FIRST, priority=0, rating_count=0)


def facts(study: Study) -> shown.Facts:
    return {"Items": study.items.published().count(), "After the sample": study.items.after_sample().count()}


def draw(
    *,
    actor: Actor,
    study: Study,
    size: int,
    seed: int,
    field: str = "",
    batch: ImportBatch | None = None,
    stamp: str | None = None,
) -> int:
    """Of the items that no one has begun, all but a sample go after it. Gives how many those are."""
    with _alone(actor, study, stamp):
        pool = not_begun(study).filter(batch=batch) if batch else not_begun(study)
        order, held = _in_order(study, pool, seed, field)
        if size >= len(order):
            raise Invalid({"size": f"There are {len(order):,} items to draw from. A sample must be smaller."})
        rest = [*order[size:], *held]
        audit.record(actor, "study.sample_drawn", study, size=size, seed=seed, rest=len(rest))
        return _move(rest, AFTER_SAMPLE)


def let_in(
    *,
    actor: Actor,
    study: Study,
    size: int | None = None,
    seed: int = 0,
    field: str = "",
    stamp: str | None = None,
) -> int:
    """A further sample of the rest, or without `size` all of it. Gives how many came in."""
    with _alone(actor, study, stamp):
        rest = study.items.after_sample()
        ids = (
            _in_order(study, rest, seed, field)[0][:size] if size else list(rest.values_list("id", flat=True))
        )
        if not ids:
            raise Refusal("No item waits to be let in.")
        audit.record(actor, "study.let_in", study, size=len(ids), seed=seed)
        return _move(ids, FIRST)


@transaction.atomic
def set_rest_follows(*, actor: Actor, study: Study, follows: bool) -> None:
    require(actor, Permission.MANAGE_STUDIES)
    study.rest_follows = follows
    if Study.objects.filter(pk=study.pk).exclude(rest_follows=follows).update(rest_follows=follows):
        audit.record(actor, "study.rest_follows", study, follows=follows)


@contextmanager
def _alone(actor: Actor, study: Study, stamp: str | None) -> Iterator[None]:
    """Items move in many transactions, and two draws at once would leave only what both had drawn."""
    require(actor, Permission.MANAGE_STUDIES)
    study.require_unclosed()
    try:
        held = FileLock(settings.DATA_DIR / "locks" / f"sample-{study.pk}").acquire(blocking=False)
    except Timeout:
        raise Refusal("Nothing was done, because this study's sample is being changed right now.") from None
    with held:
        shown.require(stamp, facts(study))
        yield


def _in_order(study: Study, pool: QuerySet[Item], seed: int, field: str) -> tuple[list[int], list[int]]:
    """The order of drawing, and the held items, which are not drawn.

    It goes by the hash of the seed and the item's id, so the same files give the same sample anywhere. With a
    field, its values take turns until one runs out, and having no value counts as one.
    """
    if field and blinding.gives_run_away(study.pk, field):
        raise Invalid({"field": "This field could tell which model wrote an item. Choose another."})
    rows = pool.filter(held=False).values_list(
        "id", "external_id", "conversation__metadata" if field else "id"
    )
    drawn = sorted(
        (
            hashlib.sha256(f"{seed}:{name}".encode()).digest(),
            pk,
            json.dumps(field_in(metadata, field), sort_keys=True) if field else "",
        )
        for pk, name, metadata in rows.iterator()
    )
    taken: Counter[str] = Counter()
    turns = {}
    for _, pk, value in drawn:
        turns[pk] = taken[value]
        taken[value] += 1
    return sorted(turns, key=turns.__getitem__), list(pool.filter(held=True).values_list("id", flat=True))


def _move(ids: Sequence[int], part: int) -> int:
    ordered, moved = sorted(ids), 0
    for start in range(0, len(ordered), CHUNK):
        items = Item.objects.filter(pk__in=ordered[start : start + CHUNK])
        # One that a clinician has begun meanwhile stays in the queue.
        with transaction.atomic():
            moved += (items.filter(priority=0) if part == AFTER_SAMPLE else items).update(queue_part=part)
    return moved
