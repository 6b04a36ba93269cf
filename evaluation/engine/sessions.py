"""Chatbots that know a conversation by a session, and those that keep its history themselves.

Nobody can tell whether the second kind heard a turn whose reply was lost. Sent again, the turn might stand
twice in its history. So such a call is marked before it leaves, and is never sent a second time.
"""

import json
import uuid
from datetime import timedelta

from django.db.models import Q, Value
from django.db.models.functions import Concat
from django.utils import timezone

from clinquorum.core import writes
from evaluation.endpoints.replies import ReplyKind
from evaluation.engine import claims, dialogues
from evaluation.engine.attempts import Attempt
from evaluation.engine.questions import Questions
from evaluation.models import Call, Endpoint, Exchange, Run
from evaluation.outcomes import Outcome

MOST_RESTARTS = 3
# A server may have forgotten a session by then, and would answer as if the conversation had just begun.
LONGEST_SILENCE = timedelta(minutes=30)
INTERRUPTED = "The conversation was interrupted, so it was started again in a new session."
GIVEN_UP = f"The conversation was interrupted again, after being started afresh {MOST_RESTARTS} times."
UNSUITED = "The chatbot now keeps its own history, so it cannot be sent this."


def prepare(attempt: Attempt, endpoint: Endpoint) -> bool:
    """Give it its conversation's session. Whether that conversation can go on, or must start again."""
    call, silent = attempt.call, False
    if call.after:
        before = Call.objects.filter(condition=call.condition_id, item=call.item_id, repeat=call.repeat)
        attempt.session, at = before.values_list("session", "finished_at").get(step=call.after)
        silent = at is not None and timezone.now() - at > LONGEST_SILENCE
    if attempt.session is None and not endpoint.makes_session:
        attempt.session = str(uuid.uuid4())
    return not (endpoint.keeps_history and (call.reached or silent))


def unsuited(attempt: Attempt) -> bool:
    """Whether its last message alone would leave something out. An endpoint can be edited during a run."""
    assert attempt.question
    messages = attempt.question.messages
    return messages[0]["role"] == "system" or (len(messages) > 1 and not attempt.call.after)


def note(attempt: Attempt) -> None:
    """What a response showed of the session."""
    call, reply = attempt.call, attempt.response.reply
    call.session = reply.session if attempt.session is None else attempt.session
    # Each try at a first turn has a session of its own, so one that was turned away need not count.
    turned_away = not call.after and reply.kind in (ReplyKind.RATE_LIMITED, ReplyKind.HALTED)
    if turned_away or reply.kind is ReplyKind.UNREACHABLE:
        call.reached = False


def is_spent(call: Call) -> bool:
    return call.restarts >= MOST_RESTARTS


def start_again(run: Run, questions: Questions, call: Call) -> None:
    """From its first turn, unless another process has seen to it. Call it under the run's lock."""
    if not claims.claimable(Call.objects.filter(pk=call.pk, attempts=call.attempts), timezone.now()).exists():
        return
    both_sides = Q(condition=call.condition_id) | Q(partner=call.condition_id)
    turns = Call.objects.filter(both_sides, item=call.item_id, repeat=call.repeat, abandoned=False)
    Exchange.objects.filter(call__in=turns.filter(attempts=0)).delete()
    turns.filter(attempts=0).delete()
    now = timezone.now()
    if turns.filter(pk=call.pk).update(outcome=Outcome.FAILED, due_at=None, reserved=0, finished_at=now):
        writes.insert([Exchange(call_id=call.pk, cause=INTERRUPTED)], on_conflict="ignore")
    # Under other steps, to make way for the new rows.
    turns.update(abandoned=True, to_judge=False, step=Concat("step", Value(f"~{call.pk}")))
    call.restarts += 1
    if questions.patient:
        writes.insert([dialogues.patients_turn(questions, call, 1)])
        dialogues.recount(run)
    else:
        steps = questions.protocol.steps(json.loads(call.item.payload))
        writes.insert([dialogues.next_call(call, call.condition, step.name, step.after) for step in steps])
