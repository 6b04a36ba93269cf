"""The most conversations that a study gives one clinician in a day."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Adjudication, Assignment, Member, Purpose, Revote
from clinquorum.core.errors import Refusal


def reached(member: Member) -> bool:
    if member.study.daily_cap is None:
        return False
    return (
        sum(rows.count() for rows in done_today(member.auditor_id, member.study_id)) >= member.study.daily_cap
    )


def done_today(auditor: int | OuterRef, study: int | OuterRef) -> list[QuerySet[Any]]:
    """Ratings, revotes and adjudications count. Skips, corrections and practice do not."""
    own = Assignment.objects.filter(auditor=auditor, study=study)
    rated = own.filter(state=Assignment.State.SUBMITTED, ended_at__gte=_midnight())
    later = {"auditor": auditor, "created_at__gte": _midnight(), "item__study": study}
    return [
        rated.exclude(purpose=Purpose.PRACTICE),
        Revote.objects.filter(**later),
        Adjudication.objects.filter(**later),
    ]


def require_room(member: Member) -> None:
    """For the ways to an item that do not go through the queue: a skip taken back, or an old draft."""
    if reached(member):
        raise Refusal(
            f"You have reached this study's limit of {member.study.daily_cap} a day, so this item must wait "
            "until tomorrow. Any draft is kept."
        )


def seconds_to_tomorrow() -> int:
    return int((_midnight() + timedelta(days=1)).timestamp() - timezone.now().timestamp()) + 1


def _midnight() -> datetime:
    return timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
