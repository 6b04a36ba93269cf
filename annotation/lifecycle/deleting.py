"""Deleting a study on which nothing rests. It is hidden at once, and its rows go in short transactions."""

import uuid
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import CASCADE, ForeignObjectRel, Model, QuerySet

from annotation.cases import settling
from annotation.importers import batches
from annotation.lifecycle import states
from annotation.models import ActiveMinute, Alert, Consent, Hold, ImportBatch, Item, Origin, Rating, Study
from annotation.privacy import rewriting
from clinquorum.core import audit, credentials, jobs, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

JOB = "delete_study"


def why_it_stays(study: Study) -> str:
    """Empty where it can be deleted."""
    items = study.items.all()
    obstacles: list[tuple[QuerySet[Model], str]] = [
        (Rating.objects.filter(item__study=study), "it has ratings"),
        (states.open_ratings(study), "a clinician has one of its items open"),
        (Consent.objects.filter(member__study=study), "clinicians' consent to it is on record"),
        (Alert.objects.filter(item__study=study), "an alert is on record for one of its items"),
        (Hold.objects.filter(item__study=study, cause=Hold.Cause.ERASED), "an erasure in it is on record"),
        (Origin.objects.filter(study=study), "it was made from a run, whose figures rest on it"),
        (Origin.objects.filter(sources=study), "another study was made from it"),
        (study.imports.filter(state=ImportBatch.State.IMPORTING), "an import into it is under way"),
        *_used_elsewhere(Study, Study.objects.filter(pk=study.pk)),
        *_used_elsewhere(Item, items),
    ]
    return next((reason for rows, reason in obstacles if rows.exists()), "")


def facts(study: Study) -> shown.Facts:
    return {"Items": study.items.imported().count(), "Unfinished drafts": drafts(study)}


def drafts(study: Study) -> int:
    return study.items.filter(assignments__draft__has_key="answers").count()


def delete(*, actor: Actor, study: Study, stamp: str | None = None) -> bool:
    """False where a job has yet to finish it."""
    require(actor, Permission.MANAGE_STUDIES)
    with transaction.atomic():
        study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
        # Every rating takes its item's lock, so none can slip in between the check and the change.
        count = len(study.items.select_for_update().order_by("id").values_list("id"))
        if study.state != Study.State.DELETING:
            if reason := why_it_stays(study):
                raise Refusal(
                    f"This study cannot be deleted, because {reason}. You can close and archive it."
                )
            shown.require(stamp, facts(study))
            Study.objects.filter(pk=study.pk).update(state=Study.State.DELETING)
            # As when an import is undone: a rating that waits for an item's lock then finds the item gone.
            scrap = study.imports.create(state=ImportBatch.State.DISCARDED, writer=uuid.uuid4())
            study.items.update(batch=scrap)
            audit.record(actor, "study.deleted", study, items=count)
        if count > settling.CHUNK:
            jobs.enqueue(JOB, actor=actor, study=study.pk)
            return False
    _remove(actor, study)
    return True


def work(job: Job) -> None:
    if study := Study.objects.filter(pk=job.arguments["study"], state=Study.State.DELETING).first():
        _remove(job.actor, study)


def _remove(actor: Actor, study: Study) -> None:
    with batches.study_lock(study):
        batches.tidy(study)
        with transaction.atomic():
            for batch in study.imports.exclude(upload=None):
                batches.discard(batch)
            Study.objects.filter(pk=study.pk).update(consent_form=None)
            for rows in (study.imports, study.members, study.consent_forms):
                rows.all().delete()
            ActiveMinute.objects.filter(study=study).delete()
            Study.objects.filter(pk=study.pk).delete()
            credentials.revoke_tokens_for(study.slug)
            if study.provenance == Study.Provenance.REAL:
                rewriting.after_redaction(actor)


def _used_elsewhere(model: type[Model], rows: QuerySet[Model]) -> Iterator[tuple[QuerySet[Model], str]]:
    """Whatever the apps above this one hang on a study or an item, now or in future."""
    for field in model._meta.get_fields(include_hidden=True):
        if not isinstance(field, ForeignObjectRel):
            continue
        other: Any = field.related_model
        # One row that goes with the study is a setting of it.
        setting = field.one_to_one and field.on_delete is CASCADE
        if other._meta.app_label != "annotation" and not setting:
            users = other._base_manager.filter(**{f"{field.field.name}__in": rows})
            user = "a release or its draft" if other._meta.app_label == "benchmarks" else "work with a model"
            yield users, f"{user} uses it"
