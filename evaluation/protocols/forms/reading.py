"""From a model's reply to a form that a clinician could have sent."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from annotation.codebooks import validation
from annotation.codebooks.questionnaire import Flat, Questionnaire, cell_key
from annotation.codebooks.schema import NOT_REACHED, Answers, Question
from annotation.readers.records import Message
from clinquorum.core.errors import Invalid
from evaluation.protocols.base import Unparsed
from evaluation.protocols.json_objects import last_object


def given_in(reply: str, asked: Sequence[Question], messages: Sequence[Message]) -> dict[str, Any]:
    """The reply's own JSON object, as it was written. Raises `Unparsed`."""
    given = last_object(reply, {q.key for q in asked}, "\n".join(m["content"] for m in messages))
    if given is None:
        raise Unparsed("The reply has no JSON object that has the codebook's keys and is plainly its answer.")
    return given


def read_form(form: Questionnaire, given: Mapping[str, Any]) -> dict[str, Any]:
    """The answers on its own path, without text. Raises `Unparsed` if one is lacking, or they contradict.

    The reasons quote nothing of the reply, since they outlast an erasure.
    """
    asked = [question for question in form.questions if question.compared]
    known: Flat = {}
    for question in asked:
        _read_into(known, form, question, given)
    try:
        return validation.clean(form.codebook, asked, form.nest(known), roles=form.roles)
    except Invalid as invalid:
        raise Unparsed(f"The reply's answers cannot go together. {invalid}") from None


def read_next(
    form: Questionnaire, question: Question, given: Mapping[str, Any], earlier: Answers
) -> dict[str, Any]:
    """One more question's answer, under its key, on the path of the `earlier` ones. Raises `Unparsed`."""
    known = form.path(earlier)
    _read_into(known, form, question, given)
    for rule, _ in form.broken(form.codebook.contradictions, known):
        raise Unparsed(f"The answer cannot go with the earlier ones. {rule.message}")
    return {key: answer for key, answer in form.nest(known).items() if key == question.key}


def _read_into(known: Flat, form: Questionnaire, question: Question, given: Mapping[str, Any]) -> None:
    for turn, cells in form.groups[question.key].items():
        known |= dict.fromkeys((cell.key for cell in cells), NOT_REACHED)
        if form.reaches(cells[0], known):
            try:
                answer = answer_in(question, _on_turn(form, question, given.get(question.key), turn))
            except ValueError:
                raise Unparsed(f"The reply has no valid answer to {cell_key(question.key, turn)}.") from None
            known |= form.flat({question.key: answer if turn is None else {str(turn): answer}})


def answer_in(question: Question, given: object) -> Any:
    """One answer, whatever its case, and whether or not it is in quotes. Raises `ValueError`."""
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if isinstance(given, list) and all(isinstance(each, str | int) for each in given):
        return question.parse(json.dumps(given))
    if not isinstance(given, bool | int | str):
        raise ValueError
    return question.parse(str(given))


def _on_turn(form: Questionnaire, question: Question, given: object, turn: int | None) -> object:
    if turn is None:
        return given
    turns = [str(each) for each in form.groups[question.key]]
    # An answer under another number suggests that it counted the turns in a way of its own.
    if not isinstance(given, dict) or any(key not in turns and given[key] is not None for key in given):
        raise Unparsed(f"The reply does not answer {question.key} under the turns {', '.join(turns)} alone.")
    return given.get(str(turn))
