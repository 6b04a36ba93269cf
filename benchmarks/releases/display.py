"""An item of a release, of any kind, ready for a page."""

from collections.abc import Mapping
from typing import Any

from annotation.codebooks.schema import Codebook, Question
from annotation.consensus.rationale_rule import rationale_question
from annotation.conversations.openings import opening
from annotation.readers.records import Message
from annotation.screens.turns import turns
from benchmarks.content.comparison import Change, Digest, Entry
from benchmarks.content.details import ANSWER, OUTCOME
from benchmarks.content.items import Item
from benchmarks.curation.candidates import spell
from benchmarks.labels import forms
from benchmarks.labels.source import OFF_PATH, OUTCOME_NAMES, SUMMARISED, Round
from benchmarks.releases import answers
from clinquorum.core.files.storable import is_blank
from clinquorum.core.reporting.wording import decimal, name_of

ROUNDS = {Round.BLIND: "", Round.REVIEW: "revote", Round.ADJUDICATION: "adjudication"}


def label(codebook: Codebook | None, key: str, value: Any) -> str:
    if value is None:
        return "No label"
    if question := _question(codebook, key):
        if not (question.by_turn and isinstance(value, dict)):
            return forms.in_words(question, value)
        # In their order, since the turns' numbers cannot be told without the conversation.
        return " → ".join(forms.in_words(question, value[turn]) for turn in sorted(value, key=int))
    if isinstance(value, dict) and isinstance(value.get("mean"), int | float):
        sd = value.get("sd")
        return (
            f"mean {decimal(value['mean'])}, SD {decimal(sd) if isinstance(sd, int | float) else 'undefined'}"
        )
    return ("Yes" if value else "No") if isinstance(value, bool) else spell(value)


def question_name(codebook: Codebook | None, key: str) -> str:
    question = _question(codebook, key)
    return question.label if question else name_of(key)


def summary(codebook: Codebook | None, item: Item) -> dict[str, Any]:
    """For a list: the first words, the leading label, and the hardest of its outcomes."""
    labels, outcomes = item.payload.get("labels", {}), item.payload.get("outcomes", {}).values()
    keys = [question.key for question in codebook.questions] if codebook else list(labels)
    lead = codebook.level.key if codebook and codebook.level else next((k for k in keys if k in labels), "")
    if codebook and codebook.has_turns and not codebook.level:
        # A label for each turn is too long for a list.
        brief = (
            k for k, question in forms.labelled(codebook).items() if k in labels and not question.by_turn
        )
        lead = next(brief, "")
    closed = item.payload.get("outcomes", {}).get(lead) == OFF_PATH
    main = rationale_question(codebook) if codebook else None
    hardest = [
        name
        for kind, name in OUTCOME_NAMES.items()
        if kind in outcomes and kind not in (SUMMARISED, OFF_PATH)
    ]
    return {
        "id": item.id,
        "opening": opening(item.text.get("messages") or _described(item)),
        "label": OUTCOME_NAMES[OFF_PATH]
        if closed
        else label(codebook, lead, labels[lead])
        if lead in labels
        else "",
        "urgent": item.payload.get("urgent"),
        "outcome": hardest[-1] if hardest else OUTCOME_NAMES["summarised"] if outcomes else "",
        "rationale": item.text.get("answers", {}).get(main.key) if main else None,
        "rationale_source": item.payload.get("rationale_source"),
    }


def details(codebook: Codebook | None, item: Item) -> dict[str, Any]:
    """For `releases/item_body.html`."""
    payload, text = item.payload, item.text
    labels, votes = payload.get("labels", {}), payload.get("votes", ())
    numbers = {rater: n for n, rater in enumerate(dict.fromkeys(vote["rater"] for vote in votes), 1)}

    def voice(vote: Mapping[str, Any]) -> str:
        notes = [
            ROUNDS[vote["round"]],
            "simulated" * vote["simulated"],
            "extra" * (vote["purpose"] == "extra"),
        ]
        who = f"{name_of(vote['specialty'] or 'rater')} {numbers[vote['rater']]}"
        return ", ".join(filter(None, [who, *notes]))

    plain = [
        {"name": name_of(key), "label": label(None, key, value)}
        for key, value in labels.items()
        if not codebook
    ]
    known = {"messages", "metadata", "answers", "votes"}
    other = {**({} if codebook else payload), **text}
    if criteria := _criteria(other):
        known |= {"criteria", "points", "criterion_tags"}
    return {
        **(answers.table(codebook, item, voice) if codebook else {"questions": plain}),
        "has_votes": bool(votes),
        "criteria": criteria,
        "writings": [
            (voice(vote), words)
            for vote, written in zip(votes, text.get("votes", ()), strict=False)
            for words in filter(None, [*written.get("answers", {}).values(), written.get("reason")])
        ],
        "fields": [
            (name_of(k), spell(v)) for k, v in other.items() if k not in {*known, "labels"} and v != ""
        ],
        "metadata": [(key, spell(value)) for key, value in text.get("metadata", {}).items()],
        "turns": turns(text.get("messages", ())),
        "erased": not text,
    }


def change(codebook: Codebook | None, row: Entry | Change) -> dict[str, Any]:
    """A line of a comparison."""
    if isinstance(row, Entry):
        return {"ids": [row.id], "id": row.id, "changes": []}
    before, after = row.before, row.after
    changes: list[tuple[str, str | None, str | None]] = [
        (question_name(codebook, key), label(codebook, key, old), label(codebook, key, new))
        for key, (old, new) in row.labels.items()
    ]
    changes += [_detail(codebook, key, old, new) for key, (old, new) in row.details.items()]
    others = (("Id", before.id, after.id), ("Set", before.split.value, after.split.value))
    changes += [(name, old, new) for name, old, new in others if old != new]
    return {"ids": [before.id, after.id], "id": after.id, "changes": changes}


def _described(item: Item) -> list[Message]:
    """A persona has no conversation, so a list shows its shortest fields."""
    filled = (f"{name}: {spell(v)}" for name, v in item.text.get("metadata", {}).items() if not is_blank(v))
    return [{"role": "user", "content": " · ".join(sorted(filled, key=len))}]


def _detail(codebook: Codebook | None, key: str, old: str, new: str) -> tuple[str, str | None, str | None]:
    """Without its two values where they are too long to show."""
    if key.startswith(OUTCOME):
        name = f"{question_name(codebook, key.removeprefix(OUTCOME))} (outcome)"
        old, new = OUTCOME_NAMES.get(old, old), OUTCOME_NAMES.get(new, new)
    else:
        name = question_name(codebook, key.removeprefix(ANSWER)) if key.startswith(ANSWER) else name_of(key)
    if isinstance(old, Digest) or isinstance(new, Digest):
        return name, None, None
    return name, old or "nothing", new or "nothing"


def _criteria(fields: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """A rubric's, each with its points and tags."""
    columns = [fields.get(key) for key in ("criteria", "points", "criterion_tags")]
    return list(zip(*columns, strict=False)) if all(isinstance(each, list) for each in columns) else []


def _question(codebook: Codebook | None, key: str) -> Question | None:
    return codebook.by_key.get(key) or forms.labelled(codebook).get(key) if codebook else None
