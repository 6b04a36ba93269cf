"""Fitting a conversation to a chat template that takes turns in strict order only."""

from collections.abc import Mapping, Sequence

from annotation.readers.records import Message

# Stands before a chatbot's greeting, so that no words are lost or change their speaker.
OPENING = "(The conversation begins.)"


def as_sent(messages: Sequence[Message], arrangement: Mapping[str, bool] | None) -> Sequence[Message]:
    """Messages are stored as they were asked, since judges and later turns must not get them changed."""
    return arranged(messages, **arrangement) if arrangement else messages


def arranged(messages: Sequence[Message], *, join: bool, system: bool) -> list[Message]:
    """`join` makes the user begin and the two alternate. Without `system`, its words lead the user's."""
    if not join and system:
        return list(messages)
    told = "\n\n".join(turn["content"] for turn in messages if turn["role"] == "system")
    turns: list[Message] = []
    for turn in (turn for turn in messages if turn["role"] != "system"):
        if join and turns and turns[-1]["role"] == turn["role"]:
            turns[-1] = {"role": turn["role"], "content": f"{turns[-1]['content']}\n\n{turn['content']}"}
        else:
            turns.append(turn)
    user_begins = bool(turns) and turns[0]["role"] == "user"
    if told and not system:
        first = f"\n\n{turns.pop(0)['content']}" if user_begins else ""
        return [{"role": "user", "content": told + first}, *turns]
    if join and not user_begins:
        turns.insert(0, {"role": "user", "content": OPENING})
    return [{"role": "system", "content": told}, *turns] if told else turns
