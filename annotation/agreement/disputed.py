"""The items that raters differed on most, for an admin who may open them."""

from django.db.models import QuerySet

from annotation import blinding
from annotation.consensus.terms import OutcomeKind, Stage
from annotation.models import Item, Study
from annotation.redaction.item_ids import listed_id
from annotation.statistics.findings import brief
from annotation.studies.queries import STAGE_LABELS, outcome_label
from clinquorum.core.access import Actor
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission

MOST_ANSWERS = 4


def nameable(viewer: Actor, study: Study) -> QuerySet[Item]:
    """None in its blind round: whoever merely opened the report could then no longer rate it."""
    if viewer is not None and not viewer.can(Permission.MANAGE_STUDIES):
        return Item.objects.none()
    return blinding.visible_items(viewer, study).exclude(stage=Stage.BLIND)


def rows(viewer: Actor, study: Study, report: Section, key: str) -> list[Section]:
    """The report can be a minute old, so what may be seen is asked again."""
    found = report.get("disputes", {}).get(key, [])
    items = nameable(viewer, study).select_related("conversation").in_bulk([row["item"] for row in found])
    blinding.record_reading(viewer, items.values())
    return [
        {
            "item": item,
            "id": short(listed_id(item)),
            "opening": short(item.conversation.opening, 60),
            "question": brief(question["label"]),
            "by_turn": "unit" in question,
            "answers": _answers(question, row["counts"]),
            "state": _state(study, item),
        }
        for row in found
        if (item := items.get(row["item"])) and (question := report["questions"][row["question"]])
    ]


def _state(study: Study, item: Item) -> str:
    if item.outcome == OutcomeKind.AGREED:
        # Its usual name, "4 of 5", would be read as a count of the answers beside it.
        return "Agreed"
    return outcome_label(study, item.outcome) if item.outcome else STAGE_LABELS[Stage(item.stage)]


def _answers(question: Section, counts: list[int]) -> str:
    given = [(option["label"], n) for option, n in zip(question["options"], counts, strict=True) if n]
    if len(given) > MOST_ANSWERS:
        given.sort(key=lambda pair: -pair[1])
        given[MOST_ANSWERS - 1 :] = [("Others", sum(n for _, n in given[MOST_ANSWERS - 1 :]))]
    return " · ".join(f"{short(label, 24)}:\N{NO-BREAK SPACE}{n}" for label, n in given)
