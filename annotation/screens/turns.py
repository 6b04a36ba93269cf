"""A conversation, ready for `screens/conversation.html`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from django.utils.safestring import SafeString

from annotation.codebooks.questionnaire import has_context, roles_of
from annotation.conversations.statements import statement_in
from annotation.readers.records import Message
from annotation.screens import markdown

# Draws a turn's text in place of `text_of`, from its index and its message.
Body = Callable[[int, Message], SafeString]


@dataclass(frozen=True)
class Turn:
    index: int
    # As people count them: from 1, and None for a system prompt.
    number: int | None
    role: str
    html: SafeString | None
    marked: bool
    marked_by: Sequence[str]
    # Where only the last reply is rated: "context" for an earlier turn, and "rated" for that reply.
    part: str = ""


def numbers(messages: Sequence[Message]) -> dict[int, int]:
    spoken = [index for index, message in enumerate(messages) if message["role"] != "system"]
    return {index: number for number, index in enumerate(spoken, 1)}


def turns(
    messages: Sequence[Message],
    marked: Collection[int] = (),
    marked_by: Mapping[int, list[str]] | None = None,
    body: Body | None = None,
) -> list[Turn]:
    number = numbers(messages)
    found = [
        Turn(
            index=index,
            number=number.get(index),
            role=message["role"],
            html=_html(index, message, body),
            marked=index in marked,
            marked_by=(marked_by or {}).get(index, ()),
        )
        for index, message in enumerate(messages)
    ]
    if (statement := statement_in(messages)) is not None:
        # It takes the number of the reply that it is about.
        found[-1] = replace(found[-1], role="statement", number=len(number), html=markdown.plain(statement))
    elif has_context(roles := roles_of(messages)):
        *earlier, reply, closing = found
        earlier = [replace(turn, part="context") if roles[turn.index].isupper() else turn for turn in earlier]
        # It is stored last, and needed first.
        return [replace(closing, role="scope", number=reply.number), *earlier, replace(reply, part="rated")]
    return found


def text_of(message: Message, draw: markdown.Draw | None = None) -> SafeString:
    return (markdown.render if message["role"] == "assistant" else markdown.plain)(message["content"], draw)


def _html(index: int, message: Message, body: Body | None) -> SafeString | None:
    if not message["content"].strip():
        return None
    return body(index, message) if body and message["role"] != "system" else text_of(message)
