"""Hidden repeats and reference items, mixed into a rater's queue."""

import random
from collections.abc import Callable

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.crypto import salted_hmac

from annotation import blinding
from annotation.exercises import assignments
from annotation.models import Assignment, Item, Member, Purpose, Unblinding

HIDDEN = (Purpose.REPEAT, Purpose.REFERENCE)
# An item comes again only after this many other ratings, so that it is judged rather than recalled.
REPEAT_GAP = 10


def next_check(member: Member, has_work: Callable[[Member], bool]) -> Assignment | None:
    """The check that they hold, or a new one if it is the turn of one. None comes after the last seat."""
    if not (member.study.repeat_percent or member.study.reference_percent):
        return None
    own = member.auditor.assignments.filter(study=member.study).exclude(purpose=Purpose.PRACTICE)
    with transaction.atomic():
        if not Member.objects.select_for_update().filter(pk=member.pk, active=True):
            return None
        in_hand = own.filter(state=Assignment.State.OPEN, item__batch__published_at__isnull=False)
        if held := in_hand.order_by("-lease_until").first():
            if held.purpose not in HIDDEN:
                return None
            return assignments.hand_out(member, held.item_id, held.purpose)
        purpose = turn(member, own.count())
        if purpose not in HIDDEN or not has_work(member):
            return None
        items = _repeatable(member, own) if purpose == Purpose.REPEAT else _references(member)
        item_id = items.order_by("?").values_list("id", flat=True).first()
        return assignments.hand_out(member, item_id, purpose) if item_id else None


def turn(member: Member, handed_out: int) -> Purpose:
    """What comes after so many items. Each hundred holds the study's shares, in an order of its own.

    Asking again draws nothing new, so a rater cannot tell a check from a seat by reloading.
    """
    study = member.study
    hundred = [Purpose.REPEAT] * study.repeat_percent + [Purpose.REFERENCE] * study.reference_percent
    hundred += [Purpose.SEAT] * (100 - len(hundred))
    seed = salted_hmac("hidden-checks", f"{member.pk}:{handed_out // 100}", algorithm="sha256").digest()
    random.Random(seed).shuffle(hundred)
    return hundred[handed_out % 100]


def _repeatable(member: Member, own: QuerySet[Assignment]) -> QuerySet[Item]:
    rated = own.filter(purpose=Purpose.SEAT, state=Assignment.State.SUBMITTED)
    long_ago = rated.order_by("-ended_at").values("item")[REPEAT_GAP:]
    seen = Unblinding.objects.filter(item=OuterRef("pk"), user__auditor=member.auditor)
    repeated = own.filter(item=OuterRef("pk"), purpose=Purpose.REPEAT)
    return Item.objects.in_play().filter(~Q(Exists(seen)), ~Q(Exists(repeated)), pk__in=long_ago)


def _references(member: Member) -> QuerySet[Item]:
    had = Assignment.objects.filter(item=OuterRef("pk"), auditor=member.auditor)
    items = member.study.items.imported().filter(exercise=Purpose.REFERENCE, held=False)
    return items.filter(blinding.still_blind(member.auditor), ~Q(Exists(had)))
