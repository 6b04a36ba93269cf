"""Setting an item aside for practice or as a reference, with its answer key, and putting it back."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation import blinding
from annotation.cases import casefile, settling
from annotation.codebooks import validation
from annotation.codebooks.schema import Question
from annotation.consensus.terms import Stage
from annotation.exercises import practice
from annotation.models import AnswerKey, Assignment, Item, Outcomes, Purpose, Study, Unblinding
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission

HIDDEN = "Reference items hidden from you"
KINDS = (Purpose.PRACTICE, Purpose.REFERENCE)
# In between, an item has ratings that were given towards a label that it would never get.
CAN_BE_SET_ASIDE = Q(stage=Stage.DONE) | Q(stage=Stage.BLIND, rating_count=0)


def exercises(study: Study) -> QuerySet[Item]:
    return study.items.imported().filter(exercise__in=KINDS)


def counts(study: Study) -> dict[str, int]:
    found = dict(exercises(study).filter(held=False).values_list("exercise").annotate(Count("id")))
    return {kind.value: found.get(kind, 0) for kind in KINDS}


def visible_exercises(viewer: Actor, study: Study) -> QuerySet[Item]:
    """An admin on the panel is not shown the reference items that could still come to them."""
    require(viewer, Permission.MANAGE_STUDIES)
    if not blinding.on_panel(viewer, study):
        return exercises(study)
    seen = Unblinding.objects.filter(item=OuterRef("pk"), user=viewer)
    return exercises(study).filter(Q(exercise=Purpose.PRACTICE) | Q(Exists(seen)))


def candidates(viewer: Actor, study: Study) -> QuerySet[Item]:
    require(viewer, Permission.MANAGE_STUDIES)
    return blinding.visible_items(viewer, study).filter(CAN_BE_SET_ASIDE, held=False)


def record_seen(viewer: Actor, items: list[Item]) -> None:
    """Whoever knows that an item has a key is never given it unannounced."""
    if viewer is not None:
        rows = [Unblinding(item=item, user=viewer, cause=Unblinding.Cause.READ) for item in items]
        Unblinding.objects.bulk_create(rows, ignore_conflicts=True)


def questions(study: Study, item: Item) -> list[Question]:
    return [question for question in item.asked(study) if question.compared]


def is_whole(study: Study, item: Item) -> bool:
    """False once the codebook has gained a question, or changed one's meaning, since the key was made."""
    form = item.questionnaire(study)
    known = form.path(study.codebook.from_stored(item.answer_key.answers))
    return all(cell.key in known for cell in form.compared)


def facts(study: Study, item: Item) -> shown.Facts:
    key = getattr(item, "answer_key", None)
    answers = study.codebook.from_stored(key.answers) if key else {}
    form = item.questionnaire(study)
    return {
        "Version of the codebook": f"{study.codebook.name} {study.codebook.version}",
        "What it is for": item.exercise,
        **{q.label: form.in_words(q, answers[q.key]) for q in questions(study, item) if q.key in answers},
        "Feedback": key.feedback if key else "",
    }


def hidden_facts(viewer: Actor, study: Study) -> dict[str, int]:
    return {HIDDEN: exercises(study).count() - visible_exercises(viewer, study).count()}


@transaction.atomic
def reveal_all(*, actor: Actor, study: Study, stamp: str | None = None) -> None:
    """An admin on the panel gives up being given the reference items, so as to manage them."""
    require(actor, Permission.MANAGE_STUDIES)
    shown.require(stamp, hidden_facts(actor, study))
    record_seen(actor, list(exercises(study)))
    audit.record(actor, "study.keys_revealed", study)


@transaction.atomic
def set_key(
    *,
    actor: Actor,
    study: Study,
    item: Item,
    kind: str,
    answers: Mapping[str, Any],
    feedback: str = "",
    stamp: str | None = None,
) -> bool:
    """The item leaves the study's queue, counts and releases. Any ratings of it stay on record.

    False if it had just this key already.
    """
    require(actor, Permission.MANAGE_STUDIES)
    item = casefile.lock(study, item.pk).item
    if item.held or item.taken_out:
        raise Refusal("This item is being held back or taken out, so it cannot be given reference answers.")
    if not item.exercise and not Item.objects.filter(CAN_BE_SET_ASIDE, pk=item.pk).exists():
        raise Refusal("Clinicians have begun to rate this item. Choose an unrated or a finished one.")
    cleaned, feedback = _checked(study, item, kind, answers, feedback)
    key = {"answers": study.codebook.to_stored(cleaned), "feedback": feedback}
    stored = AnswerKey.objects.filter(item=item).values("answers", "feedback").first()
    if (item.exercise, stored) == (kind, key):
        return False
    shown.require(stamp, facts(study, item))
    AnswerKey.objects.update_or_create(item=item, defaults=key)
    if item.exercise != kind:
        Item.objects.filter(pk=item.pk).update(exercise=kind)
        Outcomes.objects.filter(item=item).delete()
        item.assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.LAPSED)
    record_seen(actor, [item])
    # Without the item's id: an admin who also rates could learn from the log which items are references.
    audit.record(actor, "study.key_set", study)
    transaction.on_commit(lambda: practice.conclude_all(study))
    return True


@transaction.atomic
def remove_key(*, actor: Actor, study: Study, item: Item, stamp: str | None = None) -> bool:
    """It is an ordinary item again. Those who rated it against its key cannot take one of its seats.

    False if it had no key.
    """
    require(actor, Permission.MANAGE_STUDIES)
    item = casefile.lock(study, item.pk).item
    if not item.exercise:
        return False
    shown.require(stamp, facts(study, item))
    AnswerKey.objects.filter(item=item).delete()
    item.exercise = ""
    item.save(update_fields=["exercise"])
    item.assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.LAPSED)
    settling.settle(study, [item])
    audit.record(actor, "study.key_removed", study)
    transaction.on_commit(lambda: practice.conclude_all(study))
    return True


def _checked(
    study: Study, item: Item, kind: str, answers: Mapping[str, Any], feedback: str
) -> tuple[dict[str, Any], str]:
    errors = {} if kind in KINDS else {"(kind)": "Choose what the item is for."}
    try:
        feedback = validation.clean_reason(feedback)
    except Invalid as invalid:
        errors["(feedback)"] = invalid.errors["reason"]
    try:
        cleaned = validation.clean(study.codebook, questions(study, item), answers, roles=item.speakers)
    except Invalid as invalid:
        raise Invalid(errors | invalid.errors) from None
    if not cleaned:
        raise Refusal("The codebook asks nothing about this item that could be marked.")
    if errors:
        raise Invalid(errors)
    return cleaned, feedback
