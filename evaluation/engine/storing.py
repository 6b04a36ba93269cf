"""Storing attempts that have ended, and what they showed of the endpoint. Call it under `claims.lock`."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from clinquorum.core import writes
from evaluation.endpoints.replies import ReplyKind
from evaluation.engine import claims, states
from evaluation.engine.attempts import Attempt
from evaluation.models import Call, Endpoint, Run

_IDENTITY = {"id", "run", "condition", "item", "repeat", "step", "after", "subject", "statement", "endpoint"}
_IDENTITY |= {"partner", "restarts", "abandoned"}
CALL_FIELDS = [field.name for field in Call._meta.fields if field.name not in _IDENTITY]


def store(run: Run, endpoint: Endpoint | None, ended: Sequence[Attempt]) -> list[Attempt]:
    """Gives those that were still this process's to store."""
    if spent := sum(attempt.cost for attempt in ended):
        run.spent += spent
        writes.update([run], ["spent"])
    ours = claims.still_ours(ended)
    sent = {a.question.stored.pk: a.question.stored for a in ours if a.question and a.endpoint}
    sent |= {each.like.pk: each.like for each in sent.values() if each.like}
    writes.insert([sent[key] for key in sorted(sent)], on_conflict="ignore")
    # Their rows exist and the run is locked, so this is an update of them all in one statement.
    writes.insert([attempt.call for attempt in ours], on_conflict="replace", only=CALL_FIELDS)
    writes.insert([attempt.exchange() for attempt in ours], on_conflict="replace")
    if subjects := [a.call.subject_id for a in ours if a.leads_on and a.call.subject_id]:
        Call.objects.filter(pk__in=subjects).update(to_judge=True)
    for attempt in ours:
        if endpoint and attempt.endpoint:
            _learn(run, endpoint, attempt)
    return ours


def _learn(run: Run, endpoint: Endpoint, attempt: Attempt) -> None:
    reply, action, condition = attempt.response.reply, attempt.verdict, attempt.condition
    if action.pause:
        states.pause(run, f"{endpoint.name}: {action.pause}")
    elif action.all_wait:
        endpoint.free_at = max(endpoint.free_at, timezone.now() + timedelta(seconds=action.wait))
        endpoint.save(update_fields=["free_at"])
    elif reply.kind is ReplyKind.OTHER_TOKEN_PARAMETER:
        endpoint.token_parameter = Endpoint.TokenParameter.other_than(*attempt.parameters)
        endpoint.save(update_fields=["token_parameter"])
    elif reply.kind is ReplyKind.TURN_ORDER:
        endpoint.join_turns = True
        endpoint.save(update_fields=["join_turns"])
    elif reply.kind is ReplyKind.NO_SYSTEM:
        endpoint.takes_system = False
        endpoint.save(update_fields=["takes_system"])
    elif reply.kind is ReplyKind.NO_TEMPERATURE and condition.judging:
        condition.temperature = None
        condition.save(update_fields=["temperature"])
    elif (
        reply.kind is ReplyKind.NO_TEMPERATURE
        and condition.temperature is not None
        and not condition.unsupported
    ):
        condition.unsupported = reply.explanation
        condition.save(update_fields=["unsupported"])
