from collections.abc import Collection, Mapping

from django.db import transaction

from annotation import blinding
from annotation.cases import casefile, settling, stopping
from annotation.cases.casefile import CaseFile
from annotation.codebooks import validation
from annotation.codebooks.schema import Value
from annotation.consensus.terms import Stage
from annotation.models import Auditor, Note, Revote, Study
from annotation.panels.queries import membership
from annotation.review import revoting, tallies
from annotation.safety import alerts
from clinquorum.core import audit, shown
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import User

ALREADY_ANSWERED = (
    "Your earlier answer was already saved, and it stands. What you sent this time was not stored."
)


def facts(case: CaseFile, auditor: Auditor) -> shown.Facts:
    return tallies.of(case, case.consensus.owed_revotes[auditor.pk], revotes=False)


def revote(
    *,
    actor: User,
    study: Study,
    item_id: int,
    answers: Mapping[str, Value | None] | None,
    reason: str = "",
    stamp: str | None = None,
    ticked: Mapping[str, Value | None] | None = None,
) -> bool:
    """Answer the split questions again. False if just this was stored already.

    Answers are by cell. With `answers` None, they keep their own, unless they have `ticked` a different one.
    """
    alerting = alerts.even_if_late(actor=actor, study=study, item_id=item_id, answers=answers or {})
    with alerting, transaction.atomic():
        auditor = membership(actor, study).auditor
        case = casefile.lock(study, item_id)
        codebook, form = study.codebook, case.form
        if not blinding.open_round(auditor, case, Stage.REVIEW):
            own = [row for row in case.revotes if row.auditor_id == auditor.pk and case.of_this_round(row)]
            if not own:
                stopping.refuse(study, case.item)
                raise Refusal("This review no longer waits for you, so these answers were not stored.")
            earlier = form.flat(codebook.from_stored(own[-1].answers))
            sent = _blind_answers(case, auditor, earlier) if answers is None else answers
            if earlier.items() <= sent.items() and same_reason(own[-1].texts, reason):
                return False
            raise Refusal(ALREADY_ANSWERED)
        shown.require(stamp, facts(case, auditor))
        if answers is None:
            own_votes = revoting.own_votes(case, auditor.pk)
            cleaned = {key: own_votes[key] for key in case.consensus.owed_revotes[auditor.pk]}
            _refuse_to_drop(case, cleaned, ticked or {})
        else:
            cleaned = revoting.checked(case, auditor.pk, answers)
        reason = validation.clean_reason(reason)
        row = Revote.objects.create(
            item=case.item,
            auditor=auditor,
            specialty=case.available[auditor.pk].specialty,
            codebook_version=study.codebook_version,
            answers=codebook.to_stored(form.nest(cleaned)),
            note=Note.objects.create(texts={"reason": reason}) if reason else None,
        )
        audit.record(actor, "revote.made", row, study=study.pk)
        alerts.after_vote(actor=actor, study=study, item=case.item, answers=form.nest(cleaned))
        settling.settle(study, [case.item])
        return True


def same_reason(texts: Mapping[str, str], reason: str) -> bool:
    return texts.get("reason", "").split() == reason.split()


def _blind_answers(case: CaseFile, auditor: Auditor, keys: Collection[str]) -> dict[str, Value]:
    findings = case.consensus.cells.items()
    return {key: f.votes[auditor.pk] for key, f in findings if key in keys and auditor.pk in f.votes}


def _refuse_to_drop(case: CaseFile, kept: Mapping[str, Value], ticked: Mapping[str, Value | None]) -> None:
    errors = {}
    for key, was in kept.items():
        if (tick := ticked.get(key)) is not None and tick != was:
            label = case.form.cells[key].asked.label_of
            errors[key] = (
                f"You ticked “{label(tick)}”, and your answer was “{label(was)}”. "
                f"Press Revote to change it, or Keep once more to stay with “{label(was)}”."
            )
    if errors:
        raise Invalid(errors)
