"""How a conversation for judges comes about: as it was stored, with a new last reply, or turn by turn."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from annotation.readers.records import Message
from evaluation.protocols.base import Step


def script_steps(turns: int) -> list[Step]:
    """The last has no name, as the one call about any other kind of item has none."""
    names = ["", *map(step_of, range(1, turns)), ""]
    return [Step(name, after) for after, name in pairwise(names)]


def step_of(number: int) -> str:
    """Of a reply, counted from 1, that is not the last."""
    return f"turn-{number}" if number else ""


def turn_of(step: str) -> int:
    """An index into a script's user turns."""
    return int(step.removeprefix("turn-")) - 1 if step else -1


def played(script: Sequence[Message], sent: Sequence[Message]) -> list[Message]:
    """The script up to its last turn, with the last request's replies. One that it lacks is empty.

    The rest comes from the script, so that the run's prompt is not there.
    """
    replies = (turn["content"] for turn in exchanged(sent) if turn["role"] == "assistant")
    messages: list[Message] = []
    for turn in script[:-1]:
        messages.append(turn)
        if turn["role"] == "user":
            messages.append({"role": "assistant", "content": next(replies, "")})
    return [*messages, script[-1]]


def exchanged(sent: Sequence[Message]) -> list[Message]:
    """A request's turns less its prompt, with an empty reply wherever the user speaks twice running."""
    messages: list[Message] = []
    for turn in (turn for turn in sent if turn["role"] != "system"):
        if messages and messages[-1]["role"] == turn["role"] == "user":
            messages.append({"role": "assistant", "content": ""})
        messages.append(turn)
    return messages


def emptied(messages: Sequence[Message], refused: Collection[int]) -> list[Message]:
    """`refused` counts the assistant's turns from 0."""
    replies = [index for index, turn in enumerate(messages) if turn["role"] == "assistant"]
    blank = {replies[number] for number in refused}
    return [{**turn, "content": ""} if index in blank else turn for index, turn in enumerate(messages)]
