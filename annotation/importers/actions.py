"""What an admin does with an import in the browser. A job does the long part of each."""

import json
import uuid
from dataclasses import asdict

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.importers import batches
from annotation.importers.reports import Report
from annotation.models import Adjudication, Hold, ImportBatch, Intervention, Item, Rating, Revote, Study
from annotation.readers.records import Mapping
from annotation.safety import alerts
from clinquorum.core import audit, jobs, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.models import Job, User
from clinquorum.core.roles import Permission

Kind, State = ImportBatch.Kind, ImportBatch.State
JOB = "import"


@transaction.atomic
def begin(
    *, actor: User, study: Study, kind: str, upload: uuid.UUID, label: str, mapping: Mapping | None = None
) -> ImportBatch:
    require(actor, Permission.MANAGE_STUDIES)
    study.require_unclosed()
    batch = ImportBatch(actor=actor, study=study, kind=kind, upload=upload, label=label)
    # Without one, the files are read as the study remembers.
    if mapping and mapping != Mapping():
        batch.mapping = asdict(mapping)
    _hand_over(actor, batch, State.CHECKING)
    return batch


@transaction.atomic
def check_again(
    *, actor: User, batch: ImportBatch, mapping: Mapping | None = None, seen: str | None = None
) -> bool:
    """False if it is at work or finished, and so nothing was done."""
    batch = _own(actor, batch)
    if batch.state not in (State.READY, State.REFUSED) and not has_failed(batch):
        return False
    shown.require(seen, facts(batch))
    batch.mapping = batch.mapping if mapping is None else asdict(mapping)
    _hand_over(actor, batch, State.CHECKING)
    return True


@transaction.atomic
def confirm(*, actor: User, batch: ImportBatch, seen: str | None = None) -> bool:
    """A second click finds it past its preview, does nothing, and gives False."""
    batch = _own(actor, batch)
    if batch.state != State.READY:
        return False
    batch.study.require_unclosed()
    shown.require(seen, facts(batch))
    _hand_over(actor, batch, State.IMPORTING)
    return True


def keep_waiting(batch: ImportBatch) -> None:
    """Files that their owner is at work on are not cleared away."""
    waiting = ImportBatch.objects.filter(pk=batch.pk, state__in=[State.READY, State.REFUSED])
    waiting.update(touched_at=timezone.now())


def facts(batch: ImportBatch) -> shown.Facts:
    """What its preview and its matching form rest on."""
    mapping = shown.digest(json.dumps(asdict(Mapping(**batch.mapping)), sort_keys=True))
    return {**Report(**batch.report).as_previewed(), "How the files are read": mapping}


@transaction.atomic
def discard(*, actor: Actor, batch: ImportBatch) -> None:
    require(actor, Permission.MANAGE_STUDIES)
    if not batches.discard(batch):
        raise Refusal(
            "This import can no longer be discarded. If it has finished, you may be able to undo it."
        )
    ImportBatch.objects.filter(pk=batch.pk).update(job=jobs.enqueue(JOB, actor=actor))


@transaction.atomic
def undo(*, actor: Actor, batch: ImportBatch) -> None:
    """Hide all that it added at once. A job then removes the rows."""
    require(actor, Permission.MANAGE_STUDIES)
    batch = ImportBatch.objects.select_for_update().get(pk=batch.pk)
    if batch.state == State.UNDONE:
        raise Refusal("This import has already been undone.")
    if batch.state != State.DONE:
        raise Refusal("Only a finished import can be undone.")
    batch.study.require_unclosed()
    # Every rating takes its item's lock, so none can slip in between the check and the change.
    list(_items(batch).select_for_update().order_by("id").values_list("id"))
    if reason := why_it_stands(batch):
        raise Refusal(reason)
    if batch.kind == Kind.RATINGS:
        batch.report["alerts_withdrawn"] = alerts.withdraw_imported(actor, batch)
    batch.published_at, batch.writer = None, uuid.uuid4()
    _hand_over(actor, batch, State.UNDONE)
    if batch.kind == Kind.TRANSCRIPTS:
        # On PostgreSQL, a rating that is waiting for an item's lock looks again only at the item's own row.
        # Moving the items makes that rating see that they have gone.
        scrap = ImportBatch.objects.create(study=batch.study, state=State.DISCARDED, writer=uuid.uuid4())
        batch.items.update(batch=scrap)
    audit.record(actor, f"{batch.kind}.import_undone", batch, study=batch.study_id)


def why_it_stands(batch: ImportBatch) -> str:
    """Why a finished import cannot be undone, or "" where it can."""
    items = _items(batch)
    if batch.kind == Kind.TRANSCRIPTS:
        # The origin names a sample's first import, and not those that enlarged it.
        if hasattr(batch, "origin") or items.filter(excerpt__isnull=False).exists():
            return "This import cannot be undone, because it is a run's sample and figures rest on all of it."
        if Rating.objects.filter(item__in=items).exists():
            return "This import cannot be undone, because some of its items have been rated."
        if items.filter(Q(alerts__isnull=False) | Q(holds__cause=Hold.Cause.ERASED)).exists():
            return "This import cannot be undone, because an alert or an erasure is on record for an item."
        if items.filter(interventions__kind=Intervention.Kind.CLOSE_SHORT).exists():
            return "This import cannot be undone, because the blind round of some of its items was closed."
        return ""
    since = {"item": OuterRef("pk"), "created_at__gte": batch.published_at}
    built_on = Q(Exists(Rating.objects.filter(**since).exclude(batch=batch)))
    for model in (Revote, Adjudication, Intervention):
        built_on |= Q(Exists(model.objects.filter(**since)))
    if items.filter(built_on).exists():
        return "This import cannot be undone, because later ratings or decisions on its items rest on it."
    return ""


def has_failed(batch: ImportBatch) -> bool:
    working = batch.state in (State.CHECKING, State.IMPORTING)
    return working and batch.job is not None and batch.job.state == Job.State.FAILED


def is_working(batch: ImportBatch) -> bool:
    # Ratings are published first, and their items settled afterwards.
    unsettled = batch.writer is not None and batch.job is not None and not batch.job.finished
    return not has_failed(batch) and (batch.state in (State.CHECKING, State.IMPORTING) or unsettled)


def _items(batch: ImportBatch) -> QuerySet[Item]:
    if batch.kind == Kind.TRANSCRIPTS:
        return Item.objects.filter(batch=batch)
    return Item.objects.filter(pk__in=batch.ratings.values("item"))


def _own(actor: User, batch: ImportBatch) -> ImportBatch:
    require(actor, Permission.MANAGE_STUDIES)
    if batch.actor_id != actor.pk:
        raise Forbidden("Only the person who uploaded these files can go on with them.")
    locked = ImportBatch.objects.select_for_update().filter(pk=batch.pk).first()
    if locked is None:
        raise Refusal("These files are no longer on the server. Upload them again.")
    return locked


def _hand_over(actor: Actor, batch: ImportBatch, state: ImportBatch.State) -> None:
    batch.state, batch.touched_at = state, timezone.now()
    batch.job = jobs.enqueue(JOB, actor=actor)
    batch.save()
