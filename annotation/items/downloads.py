"""A study's labels and votes as they stand today. A release is the frozen, citable form."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from annotation import blinding
from annotation.cases import authorship, rationales
from annotation.cases.casefile import CaseFile
from annotation.codebooks.schema import Question
from annotation.consensus.terms import Stage
from annotation.conversations import passages
from annotation.items.pseudonyms import pseudonym
from annotation.models import Adjudication, Auditor, Purpose, Rating, Study
from annotation.models.rating import Answered
from annotation.readers import rendering
from annotation.redaction.item_ids import listed_id
from clinquorum.core import audit, spreadsheets
from clinquorum.core.access import Actor

VOTE_COLUMNS = ("item", "rater", "question", "value", "round", "rater_specialty", "simulated", "channel")


def labels_jsonl(actor: Actor, study: Study) -> Iterator[str]:
    for row in _label_rows(actor, study):
        yield json.dumps(row) + "\n"


def labels_csv(actor: Actor, study: Study) -> Iterator[str]:
    def table() -> Iterator[Iterable[object]]:
        columns = label_columns(study)
        yield columns
        for row in _label_rows(actor, study):
            yield [_as_cell(row[column]) for column in columns]

    return spreadsheets.csv_lines(table())


def votes_csv(actor: Actor, study: Study) -> Iterator[str]:
    # An answer under a meaning that the codebook no longer has keeps its stored key, such as "risk_level@1".
    current = {question.stored_key: question for question in study.codebook.questions}
    names = {stored: question.key for stored, question in current.items()} | {"reason": "(reason)"}
    places = {key: number for number, key in enumerate(names)}

    def place(answer: tuple[str, object]) -> tuple[int, str]:
        return places.get(answer[0], len(places)), answer[0]

    def table() -> Iterator[Iterable[object]]:
        with_turns = study.codebook.has_turns
        marks = {"simulated_patient": True} if study.simulated_patients else {}
        played = _role_played(study)
        marks |= {"role_played": False} if played else {}
        yield (*VOTE_COLUMNS, *marks, *["turn"] * with_turns)
        simulated = _simulated()
        for case in _cases(actor, study, "votes"):
            id = listed_id(case.item)
            marks |= {"role_played": case.item.pk in played} if played else {}
            earlier = {q.stored_key: q for then in case.earlier_codebooks.values() for q in then.questions}
            questions = earlier | current
            for row in (*case.current_ratings.values(), *case.revotes, *case.adjudications):
                texts = {} if case.item.held else row.texts
                channel = row.channel if isinstance(row, Rating) else Rating.Channel.BROWSER.value
                for key, value in sorted((row.answers | texts).items(), key=place):
                    about = (
                        _round(row, key),
                        row.specialty,
                        row.auditor_id in simulated,
                        channel,
                        *marks.values(),
                    )
                    for turn, part in _by_turn(case, questions.get(key), value):
                        cells = (id, pseudonym(row.auditor_id), names.get(key, key), _as_cell(part), *about)
                        yield (*cells, turn) if with_turns else cells

    return spreadsheets.csv_lines(table())


def label_columns(study: Study) -> list[str]:
    questions = study.codebook.questions
    return [
        "file_name",
        *(question.key for question in questions),
        *(score.key for score in study.codebook.scores),
        *(["urgent"] if study.codebook.level else []),
        *(
            "item.stage",
            "item.outcome",
            "item.ratings",
            "item.simulated_ratings",
            "item.waived",
            "item.closed_short",
            "item.held",
        ),
        *["item.simulated_patient"] * study.simulated_patients,
        *["item.role_played"] * bool(study.role_play),
        *(f"{question.key}.sd" for question in questions if question.averaged),
        *(f"{question.key}.outcome" for question in questions if question.compared),
        *("conversation_transcript", "messages", "item.metadata"),
    ]


def _label_rows(actor: Actor, study: Study) -> Iterator[dict[str, Any]]:
    return label_rows(study, _cases(actor, study, "labels"))


def label_rows(study: Study, cases: Iterable[CaseFile]) -> Iterator[dict[str, Any]]:
    columns = label_columns(study)
    simulated, played = _simulated(), _role_played(study)
    for case in cases:
        consensus, conversation = case.consensus, case.item.conversation
        row: dict[str, Any] = {
            "file_name": listed_id(case.item),
            "urgent": consensus.urgent,
            "item.stage": consensus.stage.value,
            "item.outcome": consensus.outcome,
            "item.ratings": len(case.current_ratings),
            "item.simulated_ratings": len(simulated & case.current_ratings.keys()),
            "item.waived": case.waived,
            "item.closed_short": case.closed_short,
            "item.held": case.item.held,
            "item.simulated_patient": study.simulated_patients,
            "item.role_played": case.item.pk in played,
        }
        if not case.item.held:
            row |= {
                "conversation_transcript": rendering.as_text(conversation.messages),
                "messages": conversation.messages,
                "item.metadata": conversation.metadata,
                **rationales.of_case(case),
                **_passages(case),
            }
        row |= case.scores
        for key, finding in consensus.findings.items():
            row[key] = finding.value
            if study.codebook.by_key[key].averaged:
                row[key], row[f"{key}.sd"] = _figure(finding.label, "mean"), _figure(finding.label, "sd")
            row[f"{key}.outcome"] = finding.kind or ("pending" if finding.doubt else "open")
        yield {column: row.get(column) for column in columns}


def _figure(label: Any, name: str) -> Any:
    """The mean or the SD of a scale's label, for each turn where it has turns."""
    if not isinstance(label, dict):
        return label if name == "mean" else None
    return label[name] if name in label else {turn: _figure(part, name) for turn, part in label.items()}


def _passages(case: CaseFile) -> dict[str, Any]:
    """On a finished item, all that anyone on its panel marked."""
    if case.item.stage != Stage.DONE:
        return {}
    panel = [rating for rating in case.current_ratings.values() if rating.purpose == Purpose.SEAT]
    path = case.form.path(case.consensus.labels)
    return {
        q.key: _quoted(
            case, [passage for rating in panel for passage in rating.answers.get(q.stored_key, ())]
        )
        for q in case.asked
        if q.is_passages and case.form.reaches(case.form.cells[q.key], path)
    }


def _quoted(case: CaseFile, answer: passages.Answer) -> object:
    """As they stand after any redaction, and without their words while the item is held."""
    conversation = case.item.conversation
    if case.item.held:
        return passages.moved(answer, conversation.cuts)
    return passages.quoted(answer, conversation.messages, conversation.cuts)


def _by_turn(case: CaseFile, question: Question | None, answer: Any) -> list[tuple[int | None, Any]]:
    if question and question.by_turn and case.study.codebook.has_turns:
        return sorted((int(turn), part) for turn, part in answer.items())
    return [(None, _quoted(case, answer) if question and question.is_passages else answer)]


def _as_cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _round(row: Answered, stored_key: str) -> str:
    if isinstance(row, Rating):
        seated = row.purpose == Purpose.SEAT and stored_key not in row.unseated
        return "extra" if not seated else "unblinded" if stored_key in row.unblinded else "blind"
    return f"adjudication_{row.step}" if isinstance(row, Adjudication) else "review"


def _cases(actor: Actor, study: Study, what: str) -> Iterator[CaseFile]:
    audit.record(actor, "study.downloaded", study, what=what)
    return blinding.read_cases(actor, study, study.items.all())


def _role_played(study: Study) -> set[int]:
    return set(authorship.records().filter(item__study=study).values_list("item", flat=True))


def _simulated() -> set[int]:
    return set(Auditor.objects.filter(simulated=True).values_list("id", flat=True))
