"""Role-play's share of removing text, a personal download and the integrity check."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from annotation.cases import authorship
from annotation.models import Adjudication, Auditor, Rating, Revote, Study
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.models import User
from clinquorum.core.roles import Permission
from evaluation.models import Chat
from evaluation.models.role_play import UNDER_WAY
from evaluation.role_play import chats


def forget_unfinished(author: User) -> None:
    """The finished ones are the study's items, and stay as ratings do."""
    chats.end(Chat.objects.filter(author=author), Chat.State.DISCARDED)


def unfinished_facts(study: Study) -> shown.Facts:
    ids = Chat.objects.filter(UNDER_WAY, play=study.pk).order_by("id").values_list("id", flat=True)
    return {"The unfinished conversations": shown.digest(str(list(ids)))}


@transaction.atomic
def discard_unfinished(*, actor: Actor, study: Study, stamp: str | None = None) -> None:
    """For text that its author has left behind, such as one who is no longer on the panel."""
    require(actor, Permission.MANAGE_STUDIES)
    chats.lock(study.pk)
    shown.require(stamp, unfinished_facts(study))
    count = chats.end(Chat.objects.filter(play=study.pk), Chat.State.DISCARDED)
    audit.record(actor, "role_play.discarded", study, conversations=count)


def written_by(auditor: Auditor, study: Study) -> list[dict[str, Any]]:
    """Their own turns as they now stand: redacted, and none of a held or erased item."""
    found = []
    own = Chat.objects.filter(play=study.pk, author__auditor=auditor).select_related("item__conversation")
    for chat in own.order_by("created_at"):
        messages = chat.item.conversation.messages if chat.item and not chat.item.held else chat.messages
        said = [turn["content"] for turn in messages if turn["role"] == "user"]
        found.append({"started_at": chat.created_at, "state": chat.state, "turns": said, "draft": chat.draft})
    return found


def faults() -> Iterator[str]:
    recorded = authorship.records().filter(item=OuterRef("item"), user=OuterRef("author"))
    for chat in Chat.objects.exclude(item=None).exclude(Exists(recorded)).order_by("item"):
        yield f"Item {chat.item_id} was role-played, but nothing keeps its author from rating it."
    for model in (Rating, Revote, Adjudication):
        own = model.objects.filter(item=OuterRef("item"), auditor__user=OuterRef("user"))
        for item in authorship.records().filter(Exists(own)).order_by("item").values_list("item", flat=True):
            yield f"Item {item} has answers by the clinician who played its patient."
    for chat in Chat.objects.exclude(UNDER_WAY).order_by("created_at"):
        if chat.messages or chat.draft:
            yield f"Role-play {chat.pk} has ended, but still holds text."
    for chat in Chat.objects.filter(UNDER_WAY).order_by("created_at"):
        if any(turn["role"] != ("user", "assistant")[n % 2] for n, turn in enumerate(chat.messages)):
            yield f"Role-play {chat.pk} has a turn twice, or out of order."
