"""Fetching a chatbot's reply, in a job. It may run again after a crash, and stores a reply only once."""

import uuid
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.readers.records import Message
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from evaluation.endpoints.replies import Reply, ReplyKind
from evaluation.engine import single
from evaluation.engine.attempts import Attempt
from evaluation.models import Chat
from evaluation.role_play import chats, settings

NO_WORDS = "It used up its token limit before it wrote anything."


def fetch(job: Job) -> None:
    # Not once it has been discarded, or another worker has taken the job over.
    mine = Chat.objects.filter(job=job, job__attempt=job.attempt, state=Chat.State.REPLYING)
    if (chat := mine.select_related("endpoint", "play__study").first()) is None:
        return
    endpoint, session = chat.endpoint, chat.session
    if session is None and not endpoint.makes_session:
        # Each go at a first turn has a session of its own, so that turn can always be sent again.
        session = str(uuid.uuid4())
    system: list[Message] = [{"role": "system", "content": chat.system_prompt}] if chat.system_prompt else []

    def charge(cost: float) -> None:
        Chat.objects.filter(pk=chat.pk).update(cost=F("cost") + cost, reserved=0)

    try:
        if why := chats.why_over(chat):
            raise Refusal(why)
        reply = single.ask(
            endpoint,
            [*system, *chat.messages],
            session=session,
            on_cost=charge,
            before_try=lambda attempt: _reserve(chat.play_id, mine, attempt),
        )
    except single.Unanswered as fault:
        _store(chat, mine, cause=str(fault), reached=fault.reached)
    except Refusal as refusal:
        _store(chat, mine, cause=str(refusal), reached=chat.reached)
    else:
        _store(chat, mine, **_with_reply(chat, reply, session))


@transaction.atomic
def _reserve(study_id: int, mine: QuerySet[Chat], attempt: Attempt) -> None:
    """Approval and the cap are asked before every try, and the turn is marked before it leaves."""
    play = chats.lock(study_id)
    chat = mine.select_related("endpoint").first()
    if play is None or chat is None:
        raise Refusal(chats.MOVED_ON)
    if why := settings.objection(play, chat.endpoint, chat.system_prompt):
        raise Refusal(why)
    if (most := attempt.most_cost(chat.endpoint)) and most > chats.left_to_spend(play):
        raise Refusal(chats.CAPPED)
    # What is still reserved was in flight when a worker died, and may have been billed.
    mine.update(cost=F("cost") + F("reserved"), reserved=most, reached=True)


def _with_reply(chat: Chat, reply: Reply, session: Any) -> dict[str, Any]:
    """A refusal without words is an empty turn, as it is for judges. Thinking is not kept."""
    if reply.kind is ReplyKind.TRUNCATED and not reply.text:
        return {"cause": NO_WORDS}
    return {
        "messages": [*chat.messages, {"role": "assistant", "content": reply.text}],
        "state": Chat.State.WRITING,
        "job": None,
        "session": reply.session if session is None else session,
        "replied_at": timezone.now(),
        "reached": False,
        "cause": "",
    }


@transaction.atomic
def _store(chat: Chat, mine: QuerySet[Chat], **fields: Any) -> None:
    chats.lock(chat.play_id)
    mine.update(**fields)
