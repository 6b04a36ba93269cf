"""Scoring a run that has stopped, and reading its stored replies again."""

import logging
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from evaluation.endpoints.replies import ReplyKind, interpret
from evaluation.engine import states
from evaluation.engine.questions import Questions
from evaluation.models import Call, Endpoint, Exchange, Run
from evaluation.outcomes import Outcome
from evaluation.results import keeping, scores

CHUNK = 200
UNSCORED = "Every reply is stored, but scoring them went wrong. The server's log has the details."

logger = logging.getLogger(__name__)


def score(run: Run) -> None:
    """A run that stopped early is scored as far as it got."""
    if run.sending:
        return
    scoring = Run.objects.filter(pk=run.pk, state=Run.State.SCORING)
    try:
        if run.to_reread:
            reread(run)
        scores.score_run(run)
    except Exception:
        logger.exception("Run %s could not be scored.", run.pk)
        scoring.update(state=Run.State.PAUSED, cause=UNSCORED)
        return
    with transaction.atomic():
        finished = scoring.update(
            state=Run.State.FINISHED, to_reread=False, finished_at=run.finished_at or timezone.now()
        )
        if finished:
            keeping.let_go(run)
        if finished and not states.failed_calls(run).exists():
            # No page lists a key that came from a run's file, so it is kept only while it may be needed.
            Endpoint.objects.filter(conditions__run=run, registered=False).update(sealed_key="")


def reread(run: Run) -> None:
    """Read every stored reply with today's parser. Nothing is sent."""
    questions, last = Questions(run), 0
    replied = Exchange.objects.filter(
        call__run=run,
        call__outcome__in=[Outcome.OK, Outcome.UNPARSED],
        erased=False,
        call__partner=None,
        call__abandoned=False,
    ).select_related("call")
    while chunk := list(replied.filter(pk__gt=last).order_by("pk")[:CHUNK]):
        last, changed = chunk[-1].pk, []
        for exchange in chunk:
            call, reply = exchange.call, interpret(exchange.status or 200, exchange.body)
            if reply.kind is ReplyKind.TEXT and (item := questions.opened(call.item_id)):
                reading = questions.read(reply, item, call)
                if reading != (call.outcome, call.answer, exchange.cause):
                    changed.append((call, *reading))
            # A judge's next answer is read on the path that this one sets.
            if changed and questions.protocol.follows_answers:
                _store(run, changed, leads_on=True)
                changed = []
        _store(run, changed)


@transaction.atomic
def _store(run: Run, changed: Sequence[tuple[Call, Outcome, Any, str]], *, leads_on: bool = False) -> None:
    """A question that a new reading opens waits for a retry, since rereading sends nothing."""
    states.locked(run)
    for call, outcome, answer, cause in changed:
        if Exchange.objects.filter(pk=call.pk, erased=False).update(cause=cause):
            Call.objects.filter(pk=call.pk).update(outcome=outcome, answer=answer)
            if leads_on and call.subject_id:
                Call.objects.filter(pk=call.subject_id).update(to_judge=True)
