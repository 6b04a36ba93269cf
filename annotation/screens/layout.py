"""A whole form for one conversation: which fields stand beside it, which under its turns, and when."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from annotation import blinding
from annotation.cases import authorship
from annotation.codebooks import logic
from annotation.codebooks.questionnaire import Cell, Questionnaire, has_context
from annotation.codebooks.schema import Answers, Question
from annotation.conversations import metadata
from annotation.models import Item, Study
from annotation.screens import fields
from annotation.screens.fields import Field


class Section(NamedTuple):
    title: str
    fields: list[Field]
    # It began above the turns' questions, and has its heading there.
    continued: bool = False


@dataclass
class Layout:
    """For `screens/questions.html`. A part is worked out only if a template draws it."""

    form: Questionnaire
    questions: Sequence[Question]
    answers: Answers = field(default_factory=dict)
    errors: Mapping[str, str] = field(default_factory=dict)
    # By question key, the guidance that is the item's own.
    guidance: Mapping[str, str] = field(default_factory=dict)
    # Earlier answers that cannot change, and decide what is asked.
    standing: Answers = field(default_factory=dict)

    @property
    def has_context(self) -> bool:
        return has_context(self.form.roles)

    @cached_property
    def turn_questions(self) -> list[Question]:
        return [question for question in self._asked if question.by_turn]

    @cached_property
    def under_turns(self) -> dict[int, list[Field]]:
        """By the index of the message."""
        found: dict[int, list[Field]] = {}
        for question in self.turn_questions:
            for turn, cells in self.form.groups[question.key].items():
                if turn is not None and (drawn := self._field(cells[0])):
                    found.setdefault(turn, []).append(drawn)
        return found

    @cached_property
    def before_turns(self) -> list[Section]:
        return self._sections(self._asked[: self._turns_at])

    @property
    def after_turns(self) -> list[Section]:
        before, after = self.before_turns, self._sections(self._asked[self._turns_at :])
        if before and after and before[-1].title == after[0].title:
            after[0] = after[0]._replace(continued=True)
        return after

    @property
    def settled(self) -> list[tuple[str, str]]:
        """The answers that stand, in words."""
        standing = [question for question in self.questions if question.key in self.standing]
        return [(q.label, self.form.in_words(q, self.standing[q.key])) for q in standing]

    @property
    def contradictions(self) -> str:
        """For `implied.js`: each as its message and a formula."""
        rules = self.form.codebook.contradictions
        return json.dumps([[rule.message, self._in_inputs(self.form.formula([rule.when]))] for rule in rules])

    @cached_property
    def _asked(self) -> list[Question]:
        return [question for question in self.questions if question.key not in self.standing]

    @cached_property
    def _known(self) -> Mapping[str, Any]:
        path = self.form.path(self.standing) if self.standing else {}
        return {
            key: value for key, value in path.items() if self.form.cells[key].question.key in self.standing
        }

    @cached_property
    def _turns_at(self) -> int:
        """The turns' questions come where the first of them does, or after all that they depend on."""
        keys = [question.key for question in self._asked]
        first = keys.index(self.turn_questions[0].key) if self.turn_questions else len(keys)
        parents = {key for question in self.turn_questions for key in question.parents}
        return max([first, *(n + 1 for n, q in enumerate(self._asked) if q.key in parents and not q.by_turn)])

    def _sections(self, questions: Sequence[Question]) -> list[Section]:
        drawn = (self._field(self.form.groups[q.key][None][0]) for q in questions if not q.by_turn)
        runs = groupby(filter(None, drawn), lambda each: each.question.section)
        return [Section(title, list(run)) for title, run in runs]

    def _field(self, cell: Cell) -> Field | None:
        """From the first of its cells. None if nothing on this form can lead to it."""
        when = logic.given(cell.reached_if, self._known)
        if when == logic.NEVER:
            return None
        return replace(
            fields.field(cell.question, self.answers, self.errors, turn=cell.turn),
            when="" if when == logic.ALWAYS else json.dumps(self._in_inputs(when)),
            number=cell.number,
            guidance="" if cell.number else self.guidance.get(cell.question.key, ""),
        )

    def _in_inputs(self, formula: logic.Formula) -> list[list[list[tuple[str, str]]]]:
        cells = self.form.cells
        return sorted(
            sorted(sorted(fields.input_for(cells[key], value) for key, value in clause) for clause in term)
            for term in formula
        )


def about_item(study: Study, item: Item) -> dict[str, Any]:
    """What every working screen shows of an item's metadata. It makes no query where that is nothing."""
    guided = [question for question in study.codebook.questions if question.guidance_by]
    return {
        "shown_metadata": metadata.for_raters(blinding.shown_metadata(study, item)),
        "role_played": authorship.is_marked(study, item),
        "own_guidance": {q.key: text for q in guided if (text := blinding.guidance_for(item, q))},
    }
