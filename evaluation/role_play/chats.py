"""What a clinician does with a conversation. No refusal here may say which chatbot it has."""

import hashlib
import random
from collections import Counter

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.utils import timezone

from annotation.admission import gate
from annotation.models import Member, Study
from annotation.panels.queries import membership
from clinquorum.core import audit, jobs
from clinquorum.core.errors import Refusal
from clinquorum.core.files.storable import repaired
from clinquorum.core.models import User
from evaluation.engine.sessions import LONGEST_SILENCE
from evaluation.models import Chat, Endpoint, RolePlay
from evaluation.models.role_play import UNDER_WAY
from evaluation.role_play import settings

State = Chat.State
REPLY_JOB, FINISH_JOB = "role_play_reply", "role_play_finish"
LONGEST_MESSAGE = 10_000
CLOSED = "Role-play is off in this study."
UNAVAILABLE = "No chatbot is available just now. The study's admin can see why."
CAPPED = "Role-play has reached this study's cost cap. The study's admin can raise it."
MOVED_ON = "The conversation had moved on, perhaps in another tab, so nothing was done."


def current(member: Member) -> Chat | None:
    mine = Chat.objects.filter(UNDER_WAY, play=member.study_id, author=member.auditor.user_id)
    return mine.select_related("job", "endpoint", "play__study").first()


def position(chat: Chat) -> str:
    """What a page showed, for its forms to send back."""
    return f"{chat.pk}:{len(chat.messages)}"


def why_over(chat: Chat) -> str:
    """Why it can take no further turn, if it cannot."""
    if chat.play.study.is_closed or chat.play.study.role_play != Study.RolePlay.OPEN:
        return CLOSED
    if not chat.unanswered and len(chat.messages) + 2 > chat.play.max_turns:
        return "This conversation has reached the study's limit of turns."
    if chat.setup != setup_of(chat.endpoint):
        return "The chatbot has been changed, so this conversation cannot go on."
    if chat.endpoint.keeps_history and chat.replied_at:
        if chat.reached:
            return "The reply was lost, and the chatbot might read your message twice, so this cannot go on."
        if timezone.now() - chat.replied_at > LONGEST_SILENCE:
            return "After so long a pause the chatbot may have forgotten this conversation, so it ends here."
    return ""


def setup_of(endpoint: Endpoint) -> str:
    """A conversation is credited to one chatbot, so it ends if the endpoint is made into another."""
    kind = endpoint.base_url, endpoint.model, endpoint.keeps_history, endpoint.makes_session
    return hashlib.sha256(repr(kind).encode()).hexdigest()


def left_to_spend(play: RolePlay) -> float:
    if play.cost_cap is None:
        return float("inf")
    return play.cost_cap - (play.chats.aggregate(all=Sum("cost") + Sum("reserved"))["all"] or 0)


def lock(study_id: int) -> RolePlay | None:
    """Every write to a study's conversations starts here, since they share the balance and the cap."""
    plays = RolePlay.objects.select_for_update(of=["self"], no_key=True).select_related("study")
    return plays.filter(pk=study_id).first()


@transaction.atomic
def start(*, actor: User, study: Study) -> Chat:
    """Or the one that they have under way."""
    member = _admitted(actor, study)
    play = lock(study.pk)
    if chat := current(member):
        return chat
    if play is None or not play.study.takes_role_play:
        raise Refusal(CLOSED)
    endpoint = _next_chatbot(play, actor)
    if endpoint.cost(0, endpoint.max_tokens) > max(left_to_spend(play), 0):
        raise Refusal(CAPPED)
    chat = play.chats.create(
        author=actor,
        endpoint=endpoint,
        model=endpoint.name,
        setup=setup_of(endpoint),
        system_prompt=play.system_prompt,
        prompt_version=play.prompt_version,
    )
    audit.record(actor, "role_play.started", study)
    return chat


@transaction.atomic
def say(*, actor: User, study: Study, at: str, text: str) -> None:
    chat, text = _locked(actor, study, at), tidied(text)
    if chat.state != State.WRITING:
        raise Refusal(MOVED_ON)
    if not text:
        raise Refusal("Write a message first.")
    if len(text) > LONGEST_MESSAGE:
        raise Refusal(f"A message can have up to {LONGEST_MESSAGE:,} characters. This has {len(text):,}.")
    _require_more(chat)
    chat.messages.append({"role": "user", "content": text})
    chat.draft = ""
    _hand_over(chat, State.REPLYING, REPLY_JOB)


@transaction.atomic
def try_again(*, actor: User, study: Study, at: str) -> None:
    chat = _locked(actor, study, at)
    if chat.unanswered and not chat.busy:
        _require_more(chat)
        _hand_over(chat, State.REPLYING, REPLY_JOB)


@transaction.atomic
def finish(*, actor: User, study: Study, at: str) -> None:
    """A last message that had no reply is left out, or raters would blame the chatbot for a fault."""
    chat = _locked(actor, study, at)
    if chat.busy:
        raise Refusal(MOVED_ON)
    study.require_unclosed()
    if len(chat.messages) < 2:
        raise Refusal("The chatbot has not replied yet, so there is nothing to rate.")
    _hand_over(chat, State.FINISHING, FINISH_JOB)


@transaction.atomic
def discard(*, actor: User, study: Study, at: str) -> None:
    end(Chat.objects.filter(pk=_locked(actor, study, at).pk), State.DISCARDED)
    audit.record(actor, "role_play.discarded", study)


@transaction.atomic
def keep_draft(*, actor: User, study: Study, at: str, text: str) -> None:
    Chat.objects.filter(pk=_locked(actor, study, at).pk).update(draft=tidied(text))


def end(chats: QuerySet[Chat], state: Chat.State, **more: int) -> int:
    """A reply that is on its way is dropped when it comes."""
    return chats.filter(UNDER_WAY).update(
        state=state, messages=[], draft="", session=None, cause="", job=None, **more
    )


def tidied(text: str) -> str:
    return repaired(text).replace("\r\n", "\n").strip()


def _admitted(actor: User, study: Study) -> Member:
    member = membership(actor, study)
    gate.require(member)
    return member


def _locked(actor: User, study: Study, at: str) -> Chat:
    member = _admitted(actor, study)
    lock(study.pk)
    chat = current(member)
    if chat is None or position(chat) != at:
        raise Refusal(MOVED_ON)
    return chat


def _require_more(chat: Chat) -> None:
    if why := why_over(chat):
        raise Refusal(why)


def _hand_over(chat: Chat, state: Chat.State, job: str) -> None:
    chat.state, chat.job = state, jobs.enqueue(job, actor=chat.author, study=chat.play_id)
    chat.save()


def _next_chatbot(play: RolePlay, author: User) -> Endpoint:
    """One that has had fewest, and then fewest with this author.

    Discarded conversations count, or a chatbot that keeps failing would get every new one.
    """
    usable = [each for each in play.chatbots.all() if not settings.objection(play, each, play.system_prompt)]
    if not usable:
        raise Refusal(UNAVAILABLE)
    begun = list(play.chats.values_list("endpoint", "author"))
    total, own = Counter(pk for pk, _ in begun), Counter(pk for pk, by in begun if by == author.pk)
    return min(usable, key=lambda each: (total[each.pk], own[each.pk], random.random()))
