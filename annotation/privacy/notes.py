"""What people wrote about an item, and so where they may have quoted it."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from annotation.models import (
    Adjudication,
    AlertEntry,
    AnswerKey,
    Assignment,
    Item,
    Note,
    Rating,
    Removal,
    Revote,
)


@dataclass(frozen=True)
class Slot:
    """One text, at `holder[key]` within a field of a row."""

    row: Note | Assignment | AnswerKey | Removal
    field: str
    holder: dict[str, Any]
    key: str

    @property
    def text(self) -> str:
        return str(self.holder[self.key])

    def write(self, text: str) -> None:
        if text != self.text:
            self.holder[self.key] = text
            self.row.save(update_fields=[self.field])


def of(item: Item) -> QuerySet[Note]:
    """Of every revision and purpose, and of imports that are still under way."""
    found = Q(pk__in=AlertEntry.objects.filter(alert__item=item).values("note"))
    for model in (Rating, Revote, Adjudication):
        found |= Q(pk__in=model.objects.filter(item=item).values("note"))
    return Note.objects.filter(found).order_by("id")


def slots(item: Item) -> list[Slot]:
    found = [Slot(note, "texts", note.texts, key) for note in of(item) for key in note.texts]
    chosen = {question.key for question in item.study.codebook.questions if question.compared}

    def typed(answers: dict[str, Any]) -> list[str]:
        return [k for k, text in answers.items() if isinstance(text, str) and k.split("@")[0] not in chosen]

    for assignment in item.assignments.exclude(draft={}).order_by("id"):
        answers = assignment.draft.get("answers", {})
        found += [Slot(assignment, "draft", answers, key) for key in typed(answers)]
    for answer_key in AnswerKey.objects.filter(item=item):
        found.append(Slot(answer_key, "feedback", vars(answer_key), "feedback"))
        found += [Slot(answer_key, "answers", answer_key.answers, key) for key in typed(answer_key.answers)]
    found += [Slot(row, "reason", vars(row), "reason") for row in Removal.objects.filter(item=item)]
    return found
