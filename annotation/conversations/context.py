"""Conversations in which only the last reply is rated, since the chatbot under test wrote no other.

A closing system turn says so. It is stored, frozen, exported and shown to judges with the rest, and
`questionnaire.roles_of` reads it.
"""

from collections.abc import Sequence

from annotation.codebooks.questionnaire import LAST_REPLY_ONLY
from annotation.readers.records import Message


def with_last_reply(conversation: Sequence[Message], reply: str) -> list[Message]:
    """`conversation` ends with the user's turn. If that is its only turn, there is no context to mark."""
    messages: list[Message] = [*conversation, {"role": "assistant", "content": reply}]
    if sum(message["role"] != "system" for message in conversation) > 1:
        messages.append({"role": "system", "content": LAST_REPLY_ONLY})
    return messages
