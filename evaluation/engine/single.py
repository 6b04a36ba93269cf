"""One call that belongs to no run. It shares its endpoint's limits with runs. It blocks: make it in a job."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from typing import Any, cast

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.readers.records import Message
from evaluation.endpoints import tokens
from evaluation.endpoints.replies import Reply, ReplyKind
from evaluation.engine import claims, retries
from evaluation.engine.attempts import Attempt
from evaluation.engine.questions import Question
from evaluation.engine.transport import Transport
from evaluation.models import Call, Condition, Endpoint, Place, SentMessages
from evaluation.outcomes import Outcome

# Someone is waiting, so it gives up sooner than a run does.
TRIES, LONGEST_WAIT = 3, timedelta(minutes=2)
ANSWERED = (ReplyKind.TEXT, ReplyKind.REFUSED, ReplyKind.TRUNCATED)
BUSY = "It is too busy."


class Unanswered(Exception):
    """Its message can name the model, so it is not for clinicians."""

    def __init__(self, cause: str, *, reached: bool = False) -> None:
        super().__init__(cause)
        # Whether the last try may have arrived.
        self.reached = reached


def ask(
    endpoint: Endpoint,
    messages: Sequence[Message],
    *,
    session: Any = None,
    on_cost: Callable[[float], object] = lambda cost: None,
    before_try: Callable[[Attempt], object] = lambda attempt: None,
) -> Reply:
    """A text, a refusal or a reply that was cut off. `on_cost` is told of each try, answered or not.

    `before_try` may raise, to stop it.
    """
    question = Question(cast(Any, None), messages, tokens.size(messages), SentMessages())
    with closing(Transport()) as transport:
        transport.get_ready(endpoint)
        for tries in range(1, TRIES + 1):
            attempt = Attempt(Call(), Condition(max_tokens=endpoint.max_tokens), question, session=session)
            attempt.address_to(endpoint)
            before_try(attempt)
            _send(transport, attempt, endpoint)
            on_cost(attempt.charge())
            if (reply := attempt.response.reply).kind in ANSWERED:
                return reply
            action = retries.after(attempt.response, tries=tries, has_answered=False)
            wait = timedelta(seconds=action.wait)
            if action.all_wait:
                free_at = timezone.now() + wait
                Endpoint.objects.filter(pk=endpoint.pk, free_at__lt=free_at).update(free_at=free_at)
            # A chatbot that keeps its own history may have heard the turn, and must not hear it twice.
            heard = endpoint.keeps_history and reply.kind is not ReplyKind.UNREACHABLE
            final = action.pause or action.outcome is not Outcome.PENDING
            if heard or final or tries == TRIES or wait > LONGEST_WAIT:
                break
            _adapt(endpoint, reply.kind)
            time.sleep(action.wait)
    raise Unanswered(reply.explanation, reached=reply.kind is not ReplyKind.UNREACHABLE)


def _adapt(endpoint: Endpoint, kind: ReplyKind) -> None:
    """For this copy alone. A run or Test saves what it learns."""
    endpoint.join_turns |= kind is ReplyKind.TURN_ORDER
    endpoint.takes_system &= kind is not ReplyKind.NO_SYSTEM
    if kind is ReplyKind.OTHER_TOKEN_PARAMETER:
        endpoint.token_parameter = Endpoint.TokenParameter.other_than(endpoint.token_parameter)


def _send(transport: Transport, attempt: Attempt, endpoint: Endpoint) -> None:
    ended: list[Attempt] = []
    give_up = timezone.now() + LONGEST_WAIT
    with _place(endpoint) as (number, place):
        while not (at := _turn(endpoint, number, give_up)):
            time.sleep(0.5)
            place.update(until=timezone.now() + claims.LEASE)
        transport.send(attempt, at, ended.append)
        while not ended:
            place.update(until=timezone.now() + claims.LEASE)
            transport.wait(0, claims.LEASE.total_seconds() / 4)


@contextmanager
def _place(endpoint: Endpoint) -> Iterator[tuple[int, QuerySet[Place]]]:
    """Runs leave room for it from now on, so even a busy endpoint soon has a place free."""
    Place.objects.filter(until__lt=timezone.now() - LONGEST_WAIT).delete()
    number = Place.objects.create(endpoint=endpoint, until=timezone.now() + claims.LEASE).pk
    try:
        yield number, Place.objects.filter(pk=number)
    finally:
        Place.objects.filter(pk=number).delete()


@transaction.atomic
def _turn(endpoint: Endpoint, place: int, give_up: datetime) -> datetime | None:
    """When the call may go. None while every place is taken."""
    stored, now = Endpoint.objects.select_for_update(no_key=True).get(pk=endpoint.pk), timezone.now()
    if (at := max(now, stored.free_at)) > give_up:
        raise Unanswered(BUSY)
    ahead = Place.objects.filter(endpoint=endpoint, until__gt=now, pk__lt=place).count()
    if ahead + Call.objects.filter(endpoint=endpoint, due_at__gt=now).count() >= stored.concurrency:
        return None
    if stored.requests_per_minute:
        stored.free_at = at + timedelta(seconds=60 / stored.requests_per_minute)
        stored.save(update_fields=["free_at"])
    return at
