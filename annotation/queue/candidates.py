"""Which items to try for a rater, in a time that does not grow with the study. The lock has the last word.

The queue has the fullest items first. Its head may hold thousands that this rater has already rated, and that
wait for slower colleagues. So it is searched in short stretches, and from end to end only when those fail.
The items after a sample are a `part` of their own in the index, so they cost nothing while they wait.
"""

import random
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db import connection
from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from annotation import blinding
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Item, Member, Study
from annotation.models.item import AFTER_SAMPLE, ANYONE, FIRST, SHUFFLE_BITS, packed, packed_field
from clinquorum.core.compiled import compiled

STRETCH = 64


def parts(study: Study) -> list[int]:
    """Those of the queue that are handed out, in order."""
    if not study.is_open:
        return []
    return [FIRST, AFTER_SAMPLE] if study.rest_follows else [FIRST]


def nearby(member: Member, part: int = FIRST) -> Iterator[int]:
    """For use in a transaction. It leaves out what a colleague has open, whose seats may all be leased."""
    for item_id in _sampled(member, part):
        # On PostgreSQL, others have drawn the same items at the same moment.
        if connection.vendor == "sqlite" or _claimed(item_id, timezone.now()):
            yield item_id


def _sampled(member: Member, part: int) -> Iterator[int]:
    """From the head of the queue, and then from a stretch drawn at random at each fullness in turn."""
    asking = (timezone.now(), *_rater(member))
    yield from _fullest_first(_head(member.study_id, part, *asking))
    for (deepest,) in _end_of_head(member.study_id, part):
        for priority in range(deepest, -1, -1):
            yield from _fullest_first(
                _drawn(member.study_id, part, priority, random.getrandbits(SHUFFLE_BITS), *asking)
            )


def anywhere(member: Member, besides: Collection[int], part: int = FIRST) -> list[int]:
    """The next few, however far down the queue they are. Empty only when there is none."""
    rest = open_items(member, part).exclude(pk__in=besides)
    return _fullest_first(rest.values_list("id", "priority")[:STRETCH])


def open_items(member: Member, part: int = FIRST) -> QuerySet[Item]:
    """The items with a seat that this member could take, unless a lease holds it."""
    return _queue(member.study_id, part).filter(_open_to(*_rater(member)))


def open_to_outer_member(part: int) -> QuerySet[Item]:
    """`open_items` for the member of the query around this one, from the far end."""
    rater = (
        OuterRef(OuterRef("auditor")),
        packed_field(OuterRef("auditor")),
        packed_field(OuterRef("specialty")),
    )
    found = _queue(OuterRef("study"), part).filter(_open_to(*rater))
    # Given an order, PostgreSQL may sort them all for each member before it takes the first few.
    return found.order_by("priority") if connection.vendor == "sqlite" else found.order_by()


def any_open(member: Member) -> bool:
    # From the far end, where the items are that no one has rated.
    return any(
        open_items(member, part).order_by("priority").values_list("id")[:1] for part in parts(member.study)
    )


def _fullest_first(stretch: Iterable[tuple[int, int]]) -> list[int]:
    """At random among equals, so that raters' orders differ."""
    return [item_id for item_id, _ in sorted(stretch, key=lambda row: (-row[1], random.random()))]


def _rater(member: Member) -> tuple[int, str, str]:
    return member.auditor_id, packed([member.auditor_id]), packed([member.specialty]) or ANYONE


def _queue(study: int | OuterRef, part: int) -> QuerySet[Item]:
    return Item.objects.filter(study=study, stage=Stage.BLIND, queue_part=part).order_by(
        "-priority", "shuffle"
    )


def _open_to(auditor: int | OuterRef, packed_auditor: str | Func, packed_specialty: str | Func) -> Q:
    wanted = Q(open_to=ANYONE) | Q(open_to__contains=packed_specialty)
    returning = Q(reopened=True, awaiting__contains=packed_auditor)
    in_play = Q(batch__published_at__isnull=False, exercise="", held=False, taken_out=False)
    return in_play & (returning | (wanted & blinding.still_blind(auditor)))


def _free(
    stretch: QuerySet[Item], now: datetime, *rater: *tuple[int, str, str]
) -> QuerySet[Item, tuple[int, int]]:
    items = Item.objects.filter(_open_to(*rater), ~_leased(now), pk__in=stretch.values("id")[:STRETCH])
    return items.values_list("id", "priority")


def _leased(now: datetime) -> Q:
    leases = Assignment.objects.filter(item=OuterRef("pk"), state=Assignment.State.OPEN, lease_until__gt=now)
    return Q(Exists(leases))


@compiled
def _claimed(item: int, now: datetime) -> QuerySet[Item, tuple[int]]:
    return Item.objects.select_for_update(skip_locked=True).filter(~_leased(now), pk=item).values_list("id")


@compiled
def _head(
    study: int, part: int, now: datetime, *rater: *tuple[int, str, str]
) -> QuerySet[Item, tuple[int, int]]:
    return _free(_queue(study, part), now, *rater)


@compiled
def _end_of_head(study: int, part: int) -> QuerySet[Item, tuple[int]]:
    return _queue(study, part).values_list("priority")[STRETCH : STRETCH + 1]


@compiled
def _drawn(
    study: int, part: int, priority: int, start: int, now: datetime, *rater: *tuple[int, str, str]
) -> QuerySet[Item, tuple[int, int]]:
    equals = _queue(study, part).filter(priority=priority)
    # A start too near the end moves back, so that a stretch is never short while there are more.
    latest = Coalesce(Subquery(equals.order_by("-shuffle").values("shuffle")[STRETCH - 1 : STRETCH]), 0)
    return _free(equals.filter(shuffle__gte=Least(start, latest)), now, *rater)
