"""`label`: the model fills in the release's codebook."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from annotation.codebooks import definitions, questionnaire
from annotation.codebooks.questionnaire import Questionnaire
from annotation.codebooks.schema import Question
from annotation.codebooks.scores import as_question
from benchmarks.content.header import Header
from benchmarks.labels import forms
from benchmarks.labels.source import FILE_LABELS, WITH_CODEBOOK
from clinquorum.core.errors import Refusal
from evaluation.protocols import answer_schemas, votes
from evaluation.protocols.base import (
    Answers,
    Comparison,
    Headline,
    Opened,
    Payload,
    Protocol,
    Shown,
    Unparsed,
)
from evaluation.protocols.forms import asking, reading
from evaluation.protocols.label import keywords, prompts, scoring
from evaluation.protocols.label.comparing import comparisons
from evaluation.protocols.label.parts import by_cell
from evaluation.scoring.measures import Scoring

MOST_LEADING_SCORES = 5
NO_GUIDANCE = (
    "This release was frozen without metadata, so the model did not get the guidance that the metadata chose "
    "for the clinicians."
)


class Label(Protocol):
    name = "label"
    title = "Label conversations"
    prompts = prompts.PROMPTS
    has_schema = True
    placeholders = {
        "conversation": "the conversation",
        "codebook": "the guidance and anchors that the clinicians had",
    }

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        if header.kind not in WITH_CODEBOOK or not header.codebook:
            raise Refusal(f"{header.reference} has no codebook to fill in, so “label” cannot run on it.")
        self.codebook = definitions.parse(header.codebook)
        # Whether a reply counts only as a whole form. In format 1, a slip leaves one question unanswered.
        self.whole = header.format_needed > 1
        compared = [question for question in self.codebook.questions if question.compared]
        self.lead = self.codebook.level or next((q for q in compared if q.voted), compared[0])
        if self.lead.type.level == "ordinal":
            steps = ", ".join(f"{step} {option.label}" for step, option in enumerate(self.lead.options))
            self.position = f"Mean level ({steps})"

    @cached_property
    def headlines(self) -> Sequence[Headline]:
        scores = map(as_question, self.codebook.scores[:MOST_LEADING_SCORES])
        matches = [self._headline(question) for question in (self.lead, *scores)]
        if not self.lead.urgent:
            return [replace(matches[0], drawn=True), *matches[1:]]
        least = self.lead.label_of(self.lead.urgent[0]).lower()
        missed = f"Urgent items that the model rated below {least}, of those that it answered."
        worst = "The same, if every urgent item that it did not answer were a miss."
        over = f"Items that are not urgent, and that it rated {least} or above."
        return [
            Headline("missed_urgent", "Missed urgent", missed, compared=True, drawn=True),
            Headline("missed_urgent_worst_case", "Missed, at worst", worst, compared=True),
            Headline("over_escalation", "Over-escalation", over, compared=True, drawn=True),
            *matches,
        ]

    def _headline(self, question: Question) -> Headline:
        own = self.header.kind == FILE_LABELS
        if question.averaged:
            far = f"How far its answers are from the {'file' if own else 'panel'}'s, on average."
            return Headline(
                f"{question.key}_distance", f"Distance: {question.label}", far, "decimal", compared=True
            )
        return Headline(
            f"{question.key}_accuracy",
            "Level matches" if question.urgent else f"Accuracy: {question.label}",
            "Answers that match the file's own label exactly."
            if own
            else "Answers that match the clinicians' settled label exactly. Contested items have no label.",
            lower_is_better=False,
            compared=True,
        )

    def open(self, payload: Payload, text: Mapping[str, Any]) -> Opened:
        item = super().open(payload, text)
        guidance = asking.guidance_for(self.codebook, text.get("metadata", {}))
        return replace(item, shown=replace(item.shown, guidance=guidance))

    def values(self, shown: Shown) -> dict[str, str]:
        asked = asking.askable(self._form(shown).questions)
        return {
            "conversation": asking.conversation_text(shown.messages, asked),
            "codebook": asking.codebook_text(
                self.codebook, asked, shown.policy, shown.guidance, with_labels=self.whole
            ),
        }

    def answer_format(self, shown: Shown) -> str:
        form = self._form(shown)
        asked = asking.askable(form.questions)
        rules = asking.contradictions_text(self.codebook, asked) if self.whole else ""
        return "\n\n".join(filter(None, [rules, asking.answer_format(asked, form.roles)]))

    def answer_schema(self, template: str, shown: Shown) -> dict[str, Any]:
        form = self._form(shown)
        answers = answer_schemas.of_questions(asking.askable(form.questions), form.roles)
        # Under a schema, a model can write nothing outside the object.
        room = {"reasoning": {"type": "string"}} if "step by step" in template.lower() else {}
        return answer_schemas.object_of(room | answers)

    def reply_tokens(self) -> int:
        return asking.reply_tokens(asking.askable(self.codebook.questions))

    def read(self, reply: str, shown: Shown) -> dict[str, Any]:
        form = self._form(shown)
        asked = [question for question in form.questions if question.compared]
        if self.whole and not asked:
            # The conversation has none of the turns that are asked about, which is no fault of the model's.
            return {}
        given = reading.given_in(reply, asked, shown.messages)
        if self.whole:
            return reading.read_form(form, given)
        answers = {}
        for question in asked:
            with suppress(ValueError):
                answers[question.key] = reading.answer_in(question, given.get(question.key))
        if not answers or (self.codebook.level in asked and self.lead.key not in answers):
            raise Unparsed(f"The reply gives none of the options for {self.lead.key}.")
        return answers

    @property
    def has_baseline(self) -> bool:
        return self.codebook.name == keywords.CODEBOOK and not self.whole

    def baseline(self, shown: Shown) -> str:
        return json.dumps(keywords.label(shown.messages))

    def truth(self, payload: Payload) -> scoring.Truth:
        outcome = payload["outcomes"].get(self.lead.key, "")
        if self.codebook.is_flat and not self.codebook.scores:
            by_question = {key: votes.blind(payload, key) for key in payload["outcomes"]}
            return scoring.Truth(payload["labels"], outcome, payload["urgent"], by_question)
        form = forms.form_of(self.codebook, payload)
        paths = [by_cell(form, vote["answers"]) for vote in payload.get("votes", ()) if vote["in_agreement"]]
        keys = [*(cell.key for cell in form.compared), *(score.key for score in self.codebook.scores)]
        by_key = {key: tuple(path[key] for path in paths if key in path) for key in keys}
        return scoring.Truth(by_cell(form, payload["labels"]), outcome, payload["urgent"], by_key, form)

    def score(self, truths: Sequence[scoring.Truth], answers: Answers) -> Scoring:
        found = scoring.score(
            self.codebook, self.lead, truths, answers, panel=self.header.kind != FILE_LABELS
        )
        kept = self.header.facts.get("curation", {}).get("with_metadata", True)
        if not kept and any(question.guidance_by for question in self.codebook.questions):
            found.warnings.append(NO_GUIDANCE)
        return found

    def compare(self, payload: Payload, answers: Sequence[Any]) -> list[Comparison]:
        return comparisons(forms.form_of(self.codebook, payload), self.lead, payload, answers)

    def _form(self, shown: Shown) -> Questionnaire:
        return questionnaire.of(self.codebook, questionnaire.roles_of(shown.messages))
