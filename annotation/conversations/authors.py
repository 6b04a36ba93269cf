"""Who wrote a conversation's replies: how its metadata records that, and what else would give it away."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.readers.cautions import MODELS
from annotation.readers.records import Message

MODEL, PROMPT = "model", "prompt"
# True where a clinician wrote the user's turns, in the part of a made-up patient.
ROLE_PLAYED = "role_played"
# The id of the release's item that the model was given. Different models' replies to it share a case.
SOURCE_ITEM = "source_item"
# The words by which a field's name speaks of the model under test, its prompt, a judge's answer or an id.
OF_A_RUN = re.compile(
    "model|chatbot|endpoint|prompt(?![ _-]?(category|topic))|judge|verdict|source.item"
    "|(?<![a-z])(llm|bot)(?![a-z])",
    re.IGNORECASE,
)
# By these a model is known whatever its endpoint is called here. No list can be complete.
KNOWN = ("chatgpt", *MODELS)
SHORTEST_NAME = 3


def with_author(
    metadata: Mapping[str, Any], model: str, prompt: str = "", item_id: str = ""
) -> dict[str, Any]:
    """A source's metadata, for a conversation in which this model replied. Nothing of it is lost."""
    carried = dict(metadata)
    for name in metadata:
        if name.strip().casefold() in (MODEL, PROMPT):
            moved = f"source_{name}"
            while moved in carried:
                moved = f"source_{moved}"
            carried[moved] = carried.pop(name)
    if item_id:
        # An item that was itself made from a run keeps the case that it had.
        carried.setdefault(SOURCE_ITEM, item_id)
    return carried | {MODEL: model} | ({PROMPT: prompt} if prompt else {})


def naming(names: Iterable[str]) -> re.Pattern[str]:
    """Finds any of these names, or a well-known model's, as a word of its own: "GPT4", but not "grokking"."""
    words = {name.strip() for name in (*names, *KNOWN) if len(name.strip()) >= SHORTEST_NAME}
    either = "|".join(map(re.escape, sorted(words)))
    return re.compile(rf"(?<![^\W_])(?:{either})(?![^\W\d_])", re.IGNORECASE)


def telling_fields(metadatas: Iterable[Mapping[str, Any]], names: Iterable[str]) -> list[str]:
    """The fields that name a model in any of these conversations, whatever the field is called."""
    named, found = naming(names), set[str]()
    for metadata in metadatas:
        found.update(
            field for field, value in metadata.items() if field not in found and _tells(value, named)
        )
    return sorted(found)


def names_a_model(messages: Sequence[Message], named: re.Pattern[str]) -> bool:
    """Whether a reply does. That is the model's own text, which clinicians must read as it is."""
    return any(message["role"] == "assistant" and named.search(message["content"]) for message in messages)


def _tells(value: Any, named: re.Pattern[str]) -> bool:
    if isinstance(value, dict):
        return any(OF_A_RUN.search(key) or _tells([key, part], named) for key, part in value.items())
    if isinstance(value, list):
        return any(_tells(part, named) for part in value)
    return isinstance(value, str) and bool(named.search(value))
