"""When studies' blind ratings are likely to be done."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Min, Q
from django.utils import timezone

from annotation.consensus.terms import Stage
from annotation.models import Assignment, Item, Member, Purpose, Study

# A rater's pace is that of the last so many days. With fewer ratings than this in them, no date is given.
DAYS, LEAST_RATINGS = 14, 10
FURTHEST = 3 * 365


class Rater(NamedTuple):
    a_day: float
    # No one rates an item twice.
    at_most: int


class Outlook(NamedTuple):
    finish: date | None = None
    # Why there is no date.
    reason: str = ""


def of(studies: Sequence[Study]) -> dict[int, Outlook]:
    """By study, for the open ones that need blind ratings, in three queries. Each item gets a whole panel."""
    by_id = {study.pk: study for study in studies if study.is_open}
    total: Counter[int] = Counter()
    blind: Counter[int] = Counter()
    needed: Counter[int] = Counter()
    items = Item.objects.in_play().filter(study__in=by_id)
    for pk, _, stage, given, count in items.values_list("study", "outcome", "stage", "rating_count").annotate(
        Count("id")
    ):
        total[pk] += count
        if stage == Stage.BLIND:
            blind[pk] += count
            needed[pk] += max(by_id[pk].panel - given, 1) * count

    now = timezone.now()
    since = now - timedelta(days=DAYS)
    able = set(
        Member.objects.able().filter(study__in=list(needed), rates=True).values_list("study", "auditor")
    )
    rated = Assignment.objects.filter(
        auditor__in={auditor for _, auditor in able},
        state=Assignment.State.SUBMITTED,
        study__in=list(needed),
        purpose=Purpose.SEAT,
    )
    tallies = rated.values_list("auditor", "study").annotate(
        ever=Count("item"), lately=Count("item", filter=Q(ended_at__gte=since)), first=Min("ended_at")
    )
    raters, recent = defaultdict(list), Counter[int]()
    for auditor, pk, ever, lately, first in tallies:
        if (pk, auditor) in able and lately:
            days = max((now - max(first, since)) / timedelta(days=1), 1)
            raters[pk].append(Rater(lately / days, min(blind[pk], max(total[pk] - ever, 0))))
            recent[pk] += lately
    return {pk: _outlook(count, raters[pk], recent[pk]) for pk, count in needed.items()}


def days_for(ratings: int, raters: Sequence[Rater]) -> float | None:
    """Each keeps their pace until they have rated all that they can. None if that is not enough."""
    left, busy = ratings, sorted(raters, key=lambda rater: rater.at_most / rater.a_day, reverse=True)
    while busy:
        days = left / sum(rater.a_day for rater in busy)
        first_done = busy.pop()
        if days <= first_done.at_most / first_done.a_day + 1e-9:
            return days
        left -= first_done.at_most
    return None


def _outlook(needed: int, raters: Sequence[Rater], recent: int) -> Outlook:
    if recent < LEAST_RATINGS:
        return Outlook(reason="too few recent ratings")
    if (days := days_for(needed, raters)) is None:
        return Outlook(reason="too few clinicians are rating")
    if days > FURTHEST:
        return Outlook(reason="years away at this pace")
    return Outlook(timezone.localdate() + timedelta(days=math.ceil(round(days, 1))))
