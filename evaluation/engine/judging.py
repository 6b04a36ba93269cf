"""Making the rows of the judges' calls, as the replies that they grade come in."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet, Sum

from evaluation.engine import claims
from evaluation.engine.questions import Questions
from evaluation.models import Call, Judge, Run
from evaluation.outcomes import Outcome

CHUNK = 25


def waiting(run: Run) -> QuerySet[Call]:
    """Replies about which some judge may have more to be asked."""
    return Call.objects.filter(run=run, to_judge=True)


def hand_over(run: Run, questions: Questions) -> bool:
    """A few replies. Whether there were any. Rows that exist are left alone, so a judge can be added."""
    protocol = questions.protocol
    replies = list(waiting(run).order_by("id")[:CHUNK])
    if replies and protocol.follows_answers:
        replies = replies[: _room(run)]
    if not replies:
        return False
    items = [questions.opened(reply.item_id) for reply in replies]
    with transaction.atomic():
        claims.lock(run.pk, None)
        judges = list(Judge.objects.filter(run=run).values_list("id", "endpoint"))
        # Under the lock, or the mark that a new answer leaves could be wiped before that answer was seen.
        given = answers_about(replies if protocol.follows_answers else [])
        calls = [
            Call(
                run_id=run.pk,
                condition_id=judge,
                endpoint_id=endpoint,
                item_id=reply.item_id,
                repeat=reply.repeat,
                step=f"{reply.pk}:{key}",
                subject_id=reply.pk,
                statement=key,
            )
            for reply, item in zip(replies, items, strict=True)
            if item
            for judge, endpoint in judges
            for key in protocol.due_statements(item, reply.step, reply.answer, given[reply.pk, judge])
        ]
        Call.objects.bulk_create(calls, ignore_conflicts=True)
        Call.objects.filter(pk__in=[reply.pk for reply in replies]).update(to_judge=False)
    return True


def answers_about(replies: QuerySet[Call] | Sequence[Call]) -> defaultdict[tuple[int, int], dict[str, Any]]:
    """By reply and judge, the answer under each statement's key."""
    given: defaultdict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
    rows = Call.objects.filter(subject__in=replies, outcome=Outcome.OK)
    for reply, judge, key, answer in rows.values_list("subject", "condition", "statement", "answer"):
        given[reply, judge][key] = answer
    return given


def _room(run: Run) -> int:
    """Few forms are open at once, or a run that reached its cap would have begun all and finished none."""
    judges = Judge.objects.filter(run=run)
    places = judges.aggregate(places=Sum("endpoint__concurrency"))["places"] or 0
    pending = Call.objects.filter(condition__in=judges, outcome=Outcome.PENDING).count()
    return max(math.ceil((2 * places - pending) / max(judges.count(), 1)), int(not pending))
