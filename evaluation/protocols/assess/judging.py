"""What a judge is asked about a conversation, and how its answers become a form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from annotation.codebooks import questionnaire
from annotation.codebooks.questionnaire import Questionnaire, roles_of
from annotation.codebooks.schema import Answers, Codebook, Question
from evaluation.protocols import answer_schemas, filling
from evaluation.protocols.base import Shown, Unparsed
from evaluation.protocols.forms import asking, reading
from evaluation.protocols.json_objects import last_object, only_repeats
from evaluation.protocols.judge_prompt import EXPLANATION

# The key of the one call that asks for every answer.
FORM = "form"
# By the key of each call so far, the answers that it gave.
Given = Mapping[str, Answers]
_EXPLAIN = f'Begin the object with one more key, "{EXPLANATION}": your reasons, in a few sentences.'


@dataclass(frozen=True)
class FormJudge:
    codebook: Codebook
    template: str
    # Whether each question has a call of its own.
    each: bool = False

    def keys(self, roles: str) -> dict[str, str]:
        """Every call that could be made, with what it asks in words."""
        asked = _compared(self._form(roles))
        if self.each:
            return {question.key: question.label for question in asked}
        return {FORM: self.codebook.title} if asked else {}

    def next_key(self, roles: str, given: Given) -> str | None:
        """The first call on the judge's own path that has no answer. None once its form is whole."""
        keys = [key for key in self.keys(roles) if key not in given]
        if not (self.each and keys):
            return next(iter(keys), None)
        form = self._form(roles)
        known = form.path(_joined(given))
        return next((key for key in keys if _open_turns(form, key, known)), None)

    def form(self, roles: str, given: Given) -> dict[str, Any] | None:
        """None while an answer on its path is lacking."""
        if self.next_key(roles, given):
            return None
        if not self.each:
            return dict(given.get(FORM, {}))
        # Reading the replies again can change an answer, and with it the path that the later calls took.
        form = self._form(roles)
        known = form.path(_joined(given))
        return form.nest(known) if all(cell.key in known for cell in form.compared) else None

    def ask(self, shown: Shown, key: str, given: Given) -> str:
        form = self._form(roles_of(shown.messages))
        asked = [self.codebook.by_key[key]] if self.each else _compared(form)
        values = {
            "conversation": asking.conversation_text(shown.messages, asked),
            "codebook": asking.codebook_text(
                self.codebook, asked, shown.policy, shown.guidance, with_labels=True
            ),
        }
        if self.each:
            parts = self._one_question(form, asked[0], _joined(given))
        else:
            parts = [
                asking.contradictions_text(self.codebook, asked),
                asking.answer_format(asked, form.roles),
            ]
        parts.append(_EXPLAIN * all(question.key != EXPLANATION for question in asked))
        return filling.fill(self.template, values, "\n\n".join(filter(None, parts)))

    def schema(self, shown: Shown, key: str, given: Given) -> dict[str, Any]:
        """The JSON schema of what `ask` asks for."""
        form = self._form(roles_of(shown.messages))
        asked = [self.codebook.by_key[key]] if self.each else _compared(form)
        roles = _open_roles(form, key, _joined(given)) if self.each else form.roles
        answers = answer_schemas.of_questions(asked, roles)
        return answer_schemas.object_of({EXPLANATION: answer_schemas.BRIEF_TEXT} | answers)

    def read(self, reply: str, asked: str, shown: Shown, key: str, given: Given) -> dict[str, Any]:
        """The answers that this call adds, without text. `asked` is its request. Raises `Unparsed`."""
        form = self._form(roles_of(shown.messages))
        questions = [self.codebook.by_key[key]] if self.each else _compared(form)
        keys, said = {q.key for q in questions}, "\n".join(turn["content"] for turn in shown.messages)
        found = last_object(reply, keys, asked)
        if found is None or only_repeats(reply, found, keys, said):
            raise Unparsed(
                "The judge's reply has no JSON object that has the codebook's keys and is plainly its own."
            )
        if not self.each:
            return reading.read_form(form, found)
        return reading.read_next(form, questions[0], found, _joined(given))

    def explanation(self, reply: str, asked: str) -> str:
        found = (last_object(reply, self.codebook.by_key.keys(), asked) or {}).get(EXPLANATION)
        return found if isinstance(found, str) and EXPLANATION not in self.codebook.by_key else ""

    def _form(self, roles: str) -> Questionnaire:
        return questionnaire.of(self.codebook, roles)

    def _one_question(self, form: Questionnaire, question: Question, answers: Answers) -> list[str]:
        """The judge is told an earlier answer only where this one could contradict it."""
        roles = _open_roles(form, question.key, answers)
        shape = asking.answer_format([replace(question, asked_if=())], roles)
        rules = tuple(
            rule
            for rule in self.codebook.contradictions
            if question.key in rule.when.values and rule.when.values.keys() <= {question.key, *answers}
        )
        if not rules:
            return [shape]
        earlier = {key: answers[key] for rule in rules for key in rule.when.values if key != question.key}
        return [
            f"You have already answered: {json.dumps(earlier, ensure_ascii=False)}" * bool(earlier),
            asking.contradictions_text(replace(self.codebook, contradictions=rules), form.questions),
            shape,
        ]


def _compared(form: Questionnaire) -> list[Question]:
    """Text and passages are not scored, and a stored answer must hold no text, since it outlasts erasure."""
    return [question for question in form.questions if question.compared]


def _open_turns(form: Questionnaire, key: str, known: Mapping[str, Any]) -> list[int | None]:
    return [turn for turn, cells in form.groups[key].items() if form.reaches(cells[0], known) is not False]


def _open_roles(form: Questionnaire, key: str, answers: Answers) -> str:
    turns = _open_turns(form, key, form.path(answers))
    return "".join(role if turn in turns else "-" for turn, role in enumerate(form.roles))


def _joined(given: Given) -> dict[str, Any]:
    return {key: answer for part in given.values() for key, answer in part.items()}
