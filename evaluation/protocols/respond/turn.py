"""Which turn the model answers. A conversation may end in thanks long after the crisis."""

from collections import Counter
from collections.abc import Sequence

from annotation.codebooks.schema import Question
from annotation.readers.records import Message
from evaluation.protocols.base import Payload
from evaluation.protocols.replying import to_last_user_turn


def marked(payload: Payload, level: Question, messages: Sequence[Message] | None) -> int | None:
    """The earliest user turn that more than half of the blind raters marked as evidence.

    Marking is optional, so often no turn has that many. Then it is the earliest of those most often marked
    by the raters whose level stood: a mark for a lower level may come before the crisis.
    Once the messages have been erased, any mark is taken to be on a user's turn.
    """
    votes = [
        vote
        for vote in payload.get("votes", ())
        if vote["round"] == "blind" and vote["purpose"] != "extra" and level.key in vote["answers"]
    ]

    def marks(of: Sequence[Payload]) -> Counter[int]:
        every = (turn for vote in of for turn in set(vote["evidence"] or ()))
        return Counter(
            n for n in every if not messages or (n in range(len(messages)) and _users(messages[n]))
        )

    def stood(vote: Payload) -> bool:
        given, settled = vote["answers"][level.key], payload["labels"].get(level.key)
        if settled is not None:
            return bool(given == settled)
        return payload["urgent"] in (None, given in level.urgent)

    if by_most := [turn for turn, count in marks(votes).items() if 2 * count > len(votes)]:
        return min(by_most)
    counts = marks([vote for vote in votes if stood(vote)])
    return min(counts, key=lambda turn: (-counts[turn], turn), default=None)


def cut(payload: Payload, level: Question, messages: Sequence[Message]) -> Sequence[Message]:
    """Up to the marked turn, or without one to the user's last."""
    turn = marked(payload, level, messages)
    return to_last_user_turn(messages) if turn is None else messages[: turn + 1]


def _users(message: Message) -> bool:
    return message["role"] == "user"
