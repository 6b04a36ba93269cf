from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from django import template
from django.template.loader import render_to_string

from annotation.codebooks import describing
from annotation.codebooks.schema import Codebook, Question
from annotation.screens.turns import Turn
from annotation.screens.votes import Voice

register = template.Library()


@register.filter
def entry(mapping: Mapping[Any, Any] | str, key: object) -> Any:
    """A template gives "" for a mapping that its page does not have."""
    return mapping.get(key, "") if isinstance(mapping, Mapping) else ""


@register.filter
def condition_in(question: Question, codebook: Codebook) -> str:
    return describing.any_of(codebook, question.asked_if)


@register.filter
def has_anchors(question: Question) -> bool:
    return any(option.anchor for option in question.options)


@register.simple_tag
def speaker(turn: Turn, can_mark: object) -> str:
    return _speaker(
        role=turn.role,
        index=turn.index,
        number=turn.number,
        part=turn.part,
        marked=turn.marked,
        can_mark=can_mark,
    )


@lru_cache(maxsize=2048)
def _speaker(**facts: object) -> str:
    """It holds nothing of the conversation, and drawing it is most of the work of drawing a turn."""
    return render_to_string("screens/speaker.html", facts)


@register.filter
def with_words(voices: list[Voice]) -> list[Voice]:
    return [voice for voice in voices if voice.rationales or voice.revote_reasons or voice.marked]
