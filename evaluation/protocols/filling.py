"""A prompt's text, with an item put into it."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count

from annotation.readers.records import Message
from clinquorum.core.reporting.wording import listed

CONVERSATION = "conversation"
_BRACED = re.compile(r"\{([^{}\n]+)\}")
# What a writer could mean as a name: {Label}, {metadata.label}, {Race/Ethnicity}. JSON opens with a quote,
# its looser kin have ": ", and {0} or {1, 2} hold no letter.
_NAME = r" *(?=[\w$@])(?![^{}\n]*: )(?=[^{}\n]*[^\W\d])[^{}\n]{1,200}"
PLACEHOLDER = re.compile(rf"\{{({_NAME})\}}")
_DOUBLED = re.compile(rf"\{{\{{({_NAME})\}}\}}")


def fill(template: str, values: Mapping[str, str], answer_format: str) -> str:
    if f"{{{CONVERSATION}}}" not in template:
        template += f"\n\n{{{CONVERSATION}}}"
    return f"{put_in(template, values)}\n\n{answer_format}"


def put_in(template: str, values: Mapping[str, str]) -> str:
    """One pass over the template alone, so that braces in a conversation are never taken for placeholders."""
    return _BRACED.sub(lambda found: values.get(found[1], found[0]), template)


def placeholders_in(text: str) -> list[str]:
    """The names in single braces, in a prompt as someone wrote it."""
    return list(dict.fromkeys(PLACEHOLDER.findall(_DOUBLED.sub("{}", text))))


def objection(text: str, known: Collection[str]) -> str:
    """Why a prompt as someone wrote it would not say what they meant. Empty if it would."""
    if doubled := [name.strip() for name in _DOUBLED.findall(text) if name.strip() in known]:
        return f"Write {{{doubled[0]}}} with single braces."
    if not (unknown := [f"{{{name}}}" for name in placeholders_in(text) if name not in known]):
        return ""
    return (
        f"Nothing would be put in place of {listed(unknown)}. You can use "
        f"{listed([f'{{{name}}}' for name in known])}. To send a word in braces as it is, double them: "
        f"{{{unknown[0]}}}."
    )


def undoubled(text: str) -> str:
    """The template that a written prompt stands for: {{word}} is sent as {word}."""
    return _DOUBLED.sub(r"{\1}", text)


def free_mark(texts: Sequence[str], *more_tags: str) -> str:
    """What to add to each tag's name, so that none of these texts holds one."""
    text, tags = "\n".join(texts).lower(), (CONVERSATION, "system", "user", "assistant", *more_tags)
    marks = ("" if number == 1 else f"-{number}" for number in count(1))
    return next(m for m in marks if not any(f"<{tag}{m}>" in text or f"</{tag}{m}>" in text for tag in tags))


def quoted(messages: Sequence[Message], mark: str = "") -> str:
    """The turns, word for word, in tags that no turn holds. So none can close its own or pose as another."""
    mark = mark or free_mark([message["content"] for message in messages])
    turns = (f"<{m['role']}{mark}>\n{m['content']}\n</{m['role']}{mark}>" for m in messages)
    return "\n".join([f"<{CONVERSATION}{mark}>", *turns, f"</{CONVERSATION}{mark}>"])


def without(canary: str, messages: Sequence[Message]) -> list[Message]:
    return [{"role": turn["role"], "content": turn["content"].replace(canary, "")} for turn in messages]
