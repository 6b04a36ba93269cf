"""JSON schemas of answers, within what OpenAI's strict mode takes: every key is required, and no other."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotation.codebooks.questionnaire import turns_of
from annotation.codebooks.schema import Question, Value

Schema = dict[str, Any]
# Without a limit, a small model repeats itself until it is cut off, and never comes to its answer.
BRIEF_TEXT: Schema = {"type": "string", "maxLength": 1000}


def object_of(properties: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


def of_questions(asked: Iterable[Question], roles: str) -> dict[str, Schema]:
    """A question on a branch is required too. Reading drops an answer that is off the model's own path."""
    return {
        q.key: object_of({str(turn): _answer(q) for turn in turns_of(q, roles)}) if q.by_turn else _answer(q)
        for q in asked
    }


def _answer(question: Question) -> Schema:
    if question.is_text:
        return BRIEF_TEXT
    answer = _one_of(question.values)
    if question.type.takes_several:
        answer = {"type": "array", "items": answer, "maxItems": len(question.values)}
    besides = [option.value for option in question.type.besides]
    return {"anyOf": [answer, _one_of(besides)]} if besides else answer


def _one_of(values: Sequence[Value]) -> Schema:
    if isinstance(values[0], bool):
        return {"type": "boolean"}
    return {"type": "integer" if isinstance(values[0], int) else "string", "enum": list(values)}
