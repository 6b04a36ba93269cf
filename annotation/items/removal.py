"""Taking an item out of its study, and putting it back. Its ratings stay stored throughout."""

from django.db import transaction

from annotation import blinding
from annotation.cases import casefile, settling
from annotation.codebooks import validation
from annotation.models import Assignment, Item, Removal, Study
from annotation.safety import holds
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

# The kinds of job whose stored figures would still count it, or still leave it out.
REPORT_JOBS = (holds.RESULTS_JOB, "agreement_report")


def facts(item: Item) -> shown.Facts:
    """The reason may quote the conversation, and must not bring back what was redacted since."""
    return {"The conversation": shown.DIGEST + item.digest}


@transaction.atomic
def take_out(*, actor: Actor, study: Study, item: Item, reason: str, stamp: str | None = None) -> bool:
    """False if it was out already, for this very reason."""
    item = _lock(actor, study, item)
    holds.refuse_if_erased(item)
    if not (reason := validation.clean_reason(reason)):
        raise Invalid({"reason": "Say why it is taken out."})
    if item.taken_out:
        if item.removal.reason != reason:
            raise Refusal("This item was already taken out, for another reason, which stands.")
        return False
    shown.require(stamp, facts(item))
    Removal.objects.create(item=item, reason=reason, actor=actor)
    item.assignments.filter(state=Assignment.State.OPEN).update(state=Assignment.State.LAPSED)
    _store(actor, item, taken_out=True)
    return True


@transaction.atomic
def put_back(*, actor: Actor, study: Study, item: Item) -> bool:
    """False if it was not out."""
    item = _lock(actor, study, item)
    if not item.taken_out:
        return False
    Removal.objects.filter(item=item).delete()
    if not item.held:
        holds.resume(item)
    _store(actor, item, taken_out=False)
    # The codebook or the panel may have changed meanwhile.
    settling.settle(study, [item])
    return True


def _lock(actor: Actor, study: Study, item: Item) -> Item:
    require(actor, Permission.MANAGE_STUDIES)
    item = casefile.lock(study, item.pk).item
    if not blinding.visible_items(actor, study, taken_out=True).filter(pk=item.pk).exists():
        raise Forbidden("You cannot open this item, so you cannot take it out or put it back.")
    return item


def _store(actor: Actor, item: Item, *, taken_out: bool) -> None:
    item.taken_out = taken_out
    item.save(update_fields=["taken_out", "review_due"])
    Job.objects.filter(kind__in=REPORT_JOBS, arguments__study=item.study_id).delete()
    audit.record(actor, "item.taken_out" if taken_out else "item.put_back", item, study=item.study_id)
