"""Removing a conversation's text from stored calls."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import ReleaseItem
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.roles import Permission
from evaluation.engine import dialogues
from evaluation.engine.policies import ERASED
from evaluation.models import Call, Exchange, Run, SentMessages
from evaluation.outcomes import Outcome
from evaluation.results import scores


@transaction.atomic
def erase_calls(*, actor: Actor, items: QuerySet[ReleaseItem]) -> int:
    """Requests, replies and errors go, since each can quote the conversation. Outcomes and answers stay.

    Calls that have not ended are ended, so that a reply still in flight is dropped when it comes.
    """
    require(actor, Permission.MANAGE_STUDIES)
    found = dict(items.values_list("id", "release"))
    locked = Run.objects.select_for_update(no_key=True).filter(release__in=found.values()).order_by("id")
    runs, calls = list(locked.only("id", "options")), Call.objects.filter(item__in=list(found))
    calls.filter(outcome=Outcome.PENDING).update(
        outcome=Outcome.FAILED, due_at=None, reserved=0, finished_at=timezone.now()
    )
    calls.filter(session__isnull=False).update(session=None)
    unsent = calls.filter(exchange=None).values_list("id", flat=True)
    Exchange.objects.bulk_create(Exchange(call_id=pk) for pk in unsent)
    erased = Exchange.objects.filter(call__in=calls).update(messages=None, body="", cause=ERASED, erased=True)
    SentMessages.objects.filter(item__in=list(found)).delete()
    for run in runs:
        if count := calls.filter(run=run).count():
            audit.record(actor, "calls.erased", run, calls=count)
            dialogues.recount(run)
        if run.options.get("by"):
            scores.forget_groups(run)
    return erased
