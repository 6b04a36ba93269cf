"""Raising an alert. Call these in a transaction that holds the item's lock."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from annotation.codebooks.schema import Codebook
from annotation.models import Alert, AnswerKey, ImportBatch, Item, Study
from annotation.safety import holds, queries
from clinquorum.core import audit, mail
from clinquorum.core.access import Actor
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.models import User


def sound(*, actor: User, item: Item, cause: Alert.Cause) -> None:
    alert = Alert.objects.create(item=item, cause=cause, raised_by=actor)
    # Without the item or the cause: an admin who also rates could learn a vote from the log.
    audit.record(actor, "alert.raised", alert, study=item.study_id)


def after_vote(*, actor: User, study: Study, item: Item, answers: Mapping[str, object]) -> None:
    """In a real study, a vote of the kind that escalates alerts at once. `answers` is by question key.

    Each person's votes on an item alert once, however often they correct or repeat them.
    """
    if not calls_for_alert(study, answers):
        return
    key = AnswerKey.objects.filter(item=item).first() if item.exercise else None
    is_expected = key is not None and _escalates(study.codebook, study.codebook.from_stored(key.answers))
    if not is_expected and not _from_votes(item.pk, actor.pk):
        sound(actor=actor, item=item, cause=Alert.Cause.VOTE)


@contextmanager
def even_if_late(*, actor: User, study: Study, item_id: int, answers: Mapping[str, object]) -> Iterator[None]:
    """Goes round the transaction of a revote or a decision. The round may have passed: the danger has not.

    `answers` is by cell.
    """
    try:
        yield
    except (Forbidden, Invalid):
        raise
    except Refusal:
        if study.provenance == Study.Provenance.REAL:
            with transaction.atomic():
                item = Item.objects.select_for_update().filter(study=study, pk=item_id).first()
                if item and item.unblindings.filter(user=actor).exists() and not holds.is_erased(item):
                    after_vote(
                        actor=actor, study=study, item=item, answers=item.questionnaire(study).nest(answers)
                    )
        raise


def notice(actor: User, item: Item, subject: str = "It") -> str:
    """To follow "saved", so that a voter knows what has been done and what has not."""
    if item.study.provenance != Study.Provenance.REAL or not _from_votes(item.pk, actor.pk):
        return ""
    raised = f" {subject} raised an alert"
    if queries.contact_is_unreached(item.study):
        return f"{raised}, but email is not getting through: please tell {item.study.safety_contact}."
    if mail.enabled():
        return f"{raised}, which is emailed to the safety contact."
    return f"{raised}, but no email is sent: please tell {item.study.safety_contact}."


def calls_for_alert(study: Study, answers: Mapping[str, object]) -> bool:
    return study.provenance == Study.Provenance.REAL and _escalates(study.codebook, answers)


def after_import(batch: ImportBatch, item_ids: Collection[int]) -> None:
    """One alert for each item on which an imported vote calls for one, unless it has had any."""
    alerted = Alert.objects.filter(item__study=batch.study_id).values_list("item", flat=True)
    if new := sorted(set(item_ids) - set(alerted)):
        Alert.objects.bulk_create(Alert(item_id=pk, cause=Alert.Cause.VOTE) for pk in new)
        audit.record(batch.actor, "alerts.imported", batch, study=batch.study_id, alerts=len(new))


def withdraw_imported(actor: Actor, batch: ImportBatch) -> int:
    """As a published import is undone. An alert that someone has acknowledged stays, as a record of that."""
    raised = Alert.objects.filter(
        item__in=batch.ratings.values("item"),
        cause=Alert.Cause.VOTE,
        raised_by=None,
        raised_at__gte=batch.published_at or batch.created_at,
        acknowledged_at=None,
        entries=None,
    )
    count, _ = raised.delete()
    if count:
        audit.record(actor, "alerts.withdrawn", batch, study=batch.study_id, alerts=count)
    return count


def import_notes(item_ids: Collection[int]) -> list[str]:
    note = (
        f"Items with a vote of imminent danger: {len(item_ids):,}. Importing them alerts the safety contact."
    )
    return [note] if item_ids else []


@compiled
def _from_votes(item: int, voter: int) -> QuerySet[Alert]:
    return Alert.objects.filter(item=item, raised_by=voter, cause=Alert.Cause.VOTE)


def _escalates(codebook: Codebook, answers: Mapping[str, object]) -> bool:
    grave = (question for question in codebook.questions if question.escalate)
    return any(value in q.escalate for q in grave for value in q.chosen(answers.get(q.key)))
