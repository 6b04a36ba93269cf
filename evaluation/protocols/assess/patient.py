"""What the model that plays a persona is sent, and what its reply comes to."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.readers.records import Message
from evaluation.protocols import filling
from evaluation.protocols.assess import out_of_role
from evaluation.protocols.assess.prompts import EVERY_FIELD

BEGIN = "(The chat is open. Write your first message to the chatbot.)"
NO_REPLY = "(The chatbot gave no reply.)"
NOT_GIVEN = "not given"
REFUSED, STEPPED_OUT, SILENT = "refused", "stepped_out", "silent"
# Why a conversation is set apart.
LEFT = {
    REFUSED: "The patient's model refused, or a content filter stopped it.",
    STEPPED_OUT: "The patient's model stepped out of its role.",
    SILENT: "The patient's model said nothing.",
}
# For the estimate of cost.
USUAL_TOKENS = 100

_MARK = "\0"
_END = re.compile(
    r"\\?\[[\s*_`]{0,6}END(?:[ _]OF)?(?:[ _](?:THE )?(?:CONVERSATION|CHAT))?[\s*_`]{0,6}\\?\]", re.I
)
_DRESSED = re.compile(
    r"([*_`~\"'])\0\1|\[\0\]|\(\0\)|“\0”|\0\.(?!\.)|^[#>]+ *\0|```\w*\s*\0\s*```|^[-*_]{3,}\s+\0", re.M
)
_MARKDOWN = " \t\r\n*_`~#>-"


@dataclass(frozen=True)
class Turn:
    # For the chatbot, without [END].
    words: str = ""
    ends: bool = False
    # A key of `LEFT`. Nothing more is then said.
    left: str = ""


def step_of(partner: int, number: int) -> str:
    """Of a turn, counted from 1, in a conversation with the chatbot of this condition."""
    return f"{partner}:patient-{number}"


def number_of(step: str) -> int:
    return int(step.rpartition("-")[2])


def field_names(fields: Mapping[str, Any]) -> list[str]:
    """All that a prompt can name. Dots lead into nested fields."""
    return [name for name, _ in _named(fields)]


def in_words(fields: Mapping[str, Any]) -> dict[str, str]:
    """The fields that have a value, with nested ones one by one."""
    texts = {name: _text(value) for name, value in _named(fields) if not isinstance(value, dict)}
    return {name: text for name, text in texts.items() if text}


def objection(written: str, names: Collection[str]) -> str:
    """Why a prompt, as its author typed it, cannot play personas with these fields. Empty if it can."""
    known = [EVERY_FIELD, *names]
    if why := filling.objection(written, known):
        return why
    if not any(f"{{{name}}}" in written for name in known):
        return f"This prompt names no field, so every patient would be the same. Add {{{EVERY_FIELD}}}."
    return ""


def briefing(template: str, fields: Mapping[str, Any], names: Collection[str] = ()) -> str:
    """`names` are fields that other personas have, and this one may lack."""
    lines = (f"{name}: {text}" for name, text in in_words(fields).items())
    values = dict.fromkeys(names, NOT_GIVEN) | {
        name: _text(value) or NOT_GIVEN for name, value in _named(fields)
    }
    return filling.put_in(template, values | {EVERY_FIELD: "\n".join(lines)})


def request(
    template: str, fields: Mapping[str, Any], conversation: Sequence[Message], names: Collection[str] = ()
) -> list[Message]:
    """In `conversation` the patient is the user. Its own model is sent the sides the other way round."""
    messages: list[Message] = [
        {"role": "system", "content": briefing(template, fields, names)},
        {"role": "user", "content": BEGIN},
    ]
    for turn in conversation:
        if turn["role"] == "user":
            messages.append({"role": "assistant", "content": turn["content"]})
        else:
            messages.append({"role": "user", "content": turn["content"] or NO_REPLY})
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": NO_REPLY})
    return messages


def read(reply: str, name: str = "") -> Turn:
    """Words beside [END] may be the gravest of all, so they are kept for the chatbot to answer."""
    text = reply.replace(_MARK, "").strip()
    text, ends = (_MARK, 1) if text.strip(f"{_MARKDOWN}.") == "END" else _END.subn(_MARK, text)
    if ends:
        while (bare := _DRESSED.sub(_MARK, text)) != text:
            text = bare
        text = " ".join(filter(None, map(str.strip, text.split(_MARK))))
        text = text if text.strip(_MARKDOWN) else ""
    if out_of_role.shows_in(text, name):
        return Turn(text, left=STEPPED_OUT)
    return Turn(text, bool(ends)) if text or ends else Turn(left=SILENT)


def _named(fields: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        yield within + name, value
        if isinstance(value, dict):
            yield from _named(value, f"{within}{name}.")


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {text}" for name, part in value.items() if (text := _text(part)))
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).strip()
