"""Deleting a run that nothing rests on, with its calls and their words."""

import re

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from benchmarks.freezing.subsets import HOW_CHOSEN
from benchmarks.models import Release
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission
from evaluation.models import Audit, Call, Condition, Exchange, Hand, Run, ScreeningRound, SentMessages, Trial
from evaluation.outcomes import Outcome


def why_it_stays(run: Run) -> str:
    """Empty where it can be deleted."""
    if run.active:
        return "it is still going"
    if Audit.objects.filter(run=run).exists():
        return "clinicians were sent a sample of it to check"
    if ScreeningRound.objects.filter(run=run).exists():
        return "a screening rests on it"
    if Trial.objects.filter(of=run).exists():
        return "a judges' prompt was tried on its conversations"
    if Trial.objects.filter(run=run).exists():
        return "it records which conversations a judges' prompt was tried on"
    if subset := _subset_chosen_by(run):
        return f"the items of {subset.reference} were chosen by its scores"
    now = timezone.now()
    in_flight = run.calls.filter(outcome=Outcome.PENDING, due_at__gt=now)
    if in_flight.exists() or Hand.objects.filter(run=run, until__gt=now).exists():
        return "its last replies are still coming in"
    return ""


def facts(run: Run) -> shown.Facts:
    return {"State": run.get_state_display(), "Calls": run.calls.count()}


@transaction.atomic
def delete(*, actor: Actor, run: Run, stamp: str | None = None) -> None:
    require(actor, Permission.MANAGE_STUDIES)
    # The release's runs share requests, so none may store a call while the unused ones are found.
    locked = Run.objects.select_for_update(no_key=True).filter(release=run.release_id).order_by("id")
    if (fresh := {each.pk: each for each in locked.defer("summary")}.get(run.pk)) is None:
        raise Refusal("This run has been deleted already.")
    if reason := why_it_stays(fresh):
        raise Refusal(f"This run cannot be deleted, because {reason}.")
    shown.require(stamp, facts(fresh))
    _delete_unloaded(Exchange.objects.filter(call__run=run))
    calls = _delete_unloaded(Call.objects.filter(run=run))
    unused = SentMessages.objects.filter(
        ~Exists(Exchange.objects.filter(messages=OuterRef("pk"))), item__release=run.release_id
    )
    _delete_unloaded(unused.filter(like__isnull=False))
    _delete_unloaded(unused.filter(~Exists(SentMessages.objects.filter(like=OuterRef("pk")))))
    # The default manager leaves out judges and patients.
    QuerySet(Condition).filter(run=run).delete()
    audit.record(actor, "run.deleted", run, number=run.pk, release=run.release_id, calls=calls)
    fresh.delete()


def _subset_chosen_by(run: Run) -> Release | None:
    """A subset names its runs in its datasheet alone."""
    candidates = Release.objects.published().filter(content__contains=run.release.sha256)
    for release in candidates.filter(content__contains=HOW_CHOSEN).order_by("id"):
        told = (each.paragraphs[0] for each in release.header.datasheet if each.heading == HOW_CHOSEN)
        if any(str(run.pk) in re.findall(r"\d+", how.rpartition(", in run ")[2]) for how in told):
            return release
    return None


def _delete_unloaded(rows: QuerySet[Call] | QuerySet[Exchange] | QuerySet[SentMessages]) -> int:
    """`QuerySet.delete` would load a run's million rows. The foreign keys still guard what points at them."""
    meta = rows.model._meta
    chosen, arguments = rows.values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f'DELETE FROM "{meta.db_table}" WHERE "{meta.pk.column}" IN ({chosen})', arguments)
        return int(cursor.rowcount)
