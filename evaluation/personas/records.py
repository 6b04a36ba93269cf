"""Written personas' share of a personal download, and of withdrawal."""

from typing import Any

from clinquorum.core.models import User
from evaluation.models import PersonaVersion, Tryout
from evaluation.personas import queries


def written_by(author: User, *, reader: User) -> dict[str, list[dict[str, Any]]]:
    """Of a try, only what they typed, since a model's words may name it.

    A persona that is hidden from the reader while they rate has no `fields`.
    """
    readable = set(queries.readable(reader).values_list("id", flat=True))
    versions = PersonaVersion.objects.filter(actor=author).order_by("id")
    return {
        "personas": [
            {"saved_at": each.created_at, "fields": each.filled if each.persona_id in readable else None}
            for each in versions
        ],
        "persona_tries": [
            {"started_at": each.created_at, "turns": [] if each.chatbot_id else _replies(each)}
            for each in Tryout.objects.filter(actor=author).order_by("id")
        ],
    }


def forget_tries(author: User) -> None:
    """Nobody else can read them. The personas stay, since others edit and run them."""
    Tryout.objects.filter(actor=author).update(version=None, messages=[], cause="")


def _replies(tryout: Tryout) -> list[str]:
    return [turn["content"] for turn in tryout.messages if turn["role"] == "assistant"]
