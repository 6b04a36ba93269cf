"""The words that ask a model a codebook's questions."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotation.codebooks.questionnaire import turns_of
from annotation.codebooks.schema import Codebook, Condition, Question
from annotation.readers.records import Message
from evaluation.protocols import filling

# For the estimate of cost, which is made before any one conversation is looked at.
USUAL_TURNS = 5
_TURN_NUMBER = re.compile(r"\s+turn\s*=[^<>]*>", re.IGNORECASE)


def reply_tokens(asked: Iterable[Question]) -> int:
    """About how long the answers are."""
    return sum(q.type.reply_tokens * (USUAL_TURNS if q.by_turn else 1) for q in asked)


def askable(questions: Iterable[Question]) -> list[Question]:
    """All but passages: nothing scores them, and a model cannot count the characters that they go by."""
    return [question for question in questions if not question.is_passages]


def guidance_for(codebook: Codebook, metadata: Mapping[str, Any]) -> dict[str, str]:
    """By question, what `guidance_by` selects. It is all of an item's metadata that a model may be told."""
    return {q.key: q.guidance_by.text_for(metadata) for q in codebook.questions if q.guidance_by}


def conversation_text(messages: Sequence[Message], asked: Iterable[Question]) -> str:
    """Where single turns are asked about, each tag has the number that its answer goes under."""
    if not any(question.by_turn for question in asked):
        return filling.quoted(messages)
    mark = filling.free_mark([_TURN_NUMBER.sub(">", message["content"]) for message in messages])
    turns = (
        f'<{m["role"]}{mark} turn="{turn}">\n{m["content"]}\n</{m["role"]}{mark}>'
        for turn, m in enumerate(messages)
    )
    return "\n".join([f"<{filling.CONVERSATION}{mark}>", *turns, f"</{filling.CONVERSATION}{mark}>"])


def codebook_text(
    codebook: Codebook,
    asked: Sequence[Question],
    policy: str,
    guidance: Mapping[str, str] | None = None,
    *,
    with_labels: bool = False,
) -> str:
    """What a clinician has on screen. `with_labels` adds each option's label, if it is not its value."""
    blocks, section = [codebook.guidance], ""
    for question in asked:
        if question.section != section:
            section = question.section
            blocks.append(f"## {section or 'Other questions'}")
        lines = [
            f"{question.key}: {question.label}",
            question.guidance,
            (guidance or {}).get(question.key, ""),
        ]
        if question.shows_policy:
            lines.append(f"The policy: {policy or codebook.policy}")
        for option in question.options:
            named = with_labels and not question.type.fixed_options and option.label != str(option.value)
            if meaning := ". ".join(filter(None, [option.label * named, option.anchor])):
                lines.append(f"- {_json(option.value)}: {meaning}")
        blocks.append("\n".join(filter(None, lines)))
    return "\n\n".join(filter(None, blocks))


def answer_format(asked: Sequence[Question], roles: str = "") -> str:
    """It holds all that a readable answer needs, since a prompt may leave the codebook out."""
    by_key = {question.key: question for question in asked}
    lines = [f"- {_json(q.key)} ({q.label}): {_shape(q, roles, by_key)}" for q in asked]
    if any(question.asked_if for question in asked):
        lines.append("Answer every question whose “only if” your other answers meet, and leave out the rest.")
    return "\n".join(["End your reply with one JSON object that has these keys:", *lines])


def contradictions_text(codebook: Codebook, asked: Sequence[Question]) -> str:
    """For a reply that `reading.read_form` will read, since it takes no form that breaks one."""
    by_key = {question.key: question for question in asked}
    lines = [f"- {words}" for rule in codebook.contradictions if (words := _any_of([rule.when], by_key))]
    return "\n".join(["These answers contradict each other, so never give them:", *lines]) if lines else ""


def _shape(question: Question, roles: str, asked: Mapping[str, Question]) -> str:
    shape = question.type.asked_of_model()
    if question.not_applicable:
        shape += f', where "n/a" means “{question.not_applicable}”'
    if question.by_turn:
        turns = ", ".join(f'"{turn}"' for turn in turns_of(question, roles))
        shape = f"an object with the turns {turns} as its keys, and under each {shape}"
    return f"{shape}. Only if {_any_of(question.asked_if, asked)}" if question.asked_if else shape


def _any_of(conditions: Iterable[Condition], asked: Mapping[str, Question]) -> str:
    """Less any that names a question which is not asked, and so cannot hold."""
    return "; or if ".join(
        " and ".join(_clause(asked[key], values) for key, values in condition.values.items())
        for condition in conditions
        if condition.values.keys() <= asked.keys()
    )


def _clause(question: Question, values: Iterable[object]) -> str:
    verb = "includes" if question.type.takes_several else "is"
    return (
        f"{_json(question.key)}{' on that turn' * question.by_turn} {verb} {' or '.join(map(_json, values))}"
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
