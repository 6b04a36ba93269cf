from collections.abc import Collection

from django.db import transaction

from annotation import blinding
from annotation.adjudication import deciding
from annotation.adjudication.deciding import Decisions as Decisions
from annotation.cases import casefile, settling, stopping
from annotation.cases.casefile import CaseFile
from annotation.codebooks import validation
from annotation.consensus.terms import Stage
from annotation.models import Adjudication, Auditor, Note, Study
from annotation.panels.queries import membership
from annotation.review import tallies
from annotation.review.actions import ALREADY_ANSWERED, same_reason
from annotation.safety import alerts
from clinquorum.core import audit, shown
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import User


def step_for(case: CaseFile, auditor: Auditor) -> Adjudication.Step:
    """No one settles alone an item that they rated."""
    if auditor.pk not in case.current_ratings:
        return Adjudication.Step.ALONE
    return Adjudication.Step.CONFIRMATION if case.proposal else Adjudication.Step.PROPOSAL


def questions_for(case: CaseFile, auditor: Auditor, decisions: Decisions) -> list[str]:
    """The cells that their page asks about."""
    if case.proposal and step_for(case, auditor) is Adjudication.Step.CONFIRMATION:
        return case.form.in_order(deciding.cells_in(case, case.proposal))
    return deciding.offered(case, decisions)


def facts(case: CaseFile) -> shown.Facts:
    return tallies.of(case, case.consensus.in_doubt, revotes=True)


def adjudicate(
    *,
    actor: User,
    study: Study,
    item_id: int,
    decisions: Decisions,
    reason: str,
    step: Adjudication.Step,
    stamp: str | None = None,
    unclear: Collection[str] = (),
) -> bool:
    """Settle, propose or confirm. False if just this was stored already.

    `step` is the one that they were shown, which may have passed. `unclear` names the questions whose
    guidance they found unclear.
    """
    alerting = alerts.even_if_late(actor=actor, study=study, item_id=item_id, answers=decisions)
    with alerting, transaction.atomic():
        auditor = membership(actor, study).auditor
        case = casefile.lock(study, item_id)
        if not blinding.open_round(auditor, case, Stage.ADJUDICATION) or step_for(case, auditor) is not step:
            own = [
                row for row in case.adjudications if row.auditor_id == auditor.pk and case.of_this_round(row)
            ]
            if own:
                last, earlier = own[-1], deciding.cells_in(case, own[-1])
                if (
                    last.step == step
                    and earlier.items() <= decisions.items()
                    and same_reason(last.texts, reason)
                ):
                    return False
                raise Refusal(ALREADY_ANSWERED)
            stopping.refuse(study, case.item)
            if case.proposal and step is Adjudication.Step.PROPOSAL:
                raise Refusal("A colleague made a proposal first, so yours was not stored.")
            raise Refusal("This item no longer waits for you to decide it, so your decision was not stored.")
        shown.require(stamp, facts(case))
        proposal = case.proposal if step is Adjudication.Step.CONFIRMATION else None
        proposed = deciding.cells_in(case, proposal) if proposal else None
        answers = _checked(case, decisions, proposed)
        reason = validation.clean_reason(reason)
        if not reason and answers != proposed:
            raise Invalid({"reason": "Give a brief reason."})
        row = Adjudication.objects.create(
            item=case.item,
            auditor=auditor,
            specialty=case.available[auditor.pk].specialty,
            codebook_version=study.codebook_version,
            answers=study.codebook.to_stored(case.form.nest(answers)),
            note=Note.objects.create(texts={"reason": reason}) if reason else None,
            step=step,
            proposal=proposal,
            unclear=[question.key for question in case.asked if question.key in unclear],
        )
        audit.record(actor, "adjudication.made", row, study=study.pk, step=step.value)
        alerts.after_vote(actor=actor, study=study, item=case.item, answers=case.form.nest(decisions))
        settling.settle(study, [case.item])
        return True


def _checked(case: CaseFile, decisions: Decisions, proposed: Decisions | None) -> Decisions:
    form = case.form
    valid = {
        key: value
        for key, value in decisions.items()
        if key in form.cells and (value is None or form.cells[key].asked.accepts(value))
    }
    if proposed is None:
        keys = deciding.needed(case, valid)
    else:
        valid = {key: valid[key] if valid[key] == proposed[key] else None for key in proposed.keys() & valid}
        path = deciding.path_of(deciding.after(case, valid))
        keys = [key for key in form.in_order(proposed) if form.reaches(form.cells[key], path)]
    errors = {key: "Choose an answer." for key in keys if key not in valid}
    answers = {key: valid[key] for key in keys if key in valid}
    labels = deciding.path_of(deciding.after(case, answers))
    # A settled label that an answer contradicts is in doubt by now, so it is put back to name the rule.
    upset = errors.keys() - case.consensus.in_doubt
    labels |= {key: value for key, value in deciding.if_reached(case).items() if key in upset}
    for rule, cells in form.broken(form.codebook.contradictions, labels):
        errors |= dict.fromkeys(set(cells) & set(keys), f"{rule.message} Decide these questions together.")
    if errors:
        raise Invalid(errors)
    return answers
