"""A release's first page. Its datasheet is sealed with keys, so the tables are made again with labels."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotation.codebooks.schema import Codebook, Question
from annotation.statistics import findings
from benchmarks.content.header import PERSONAS, Header, Section
from benchmarks.content.items import Split
from benchmarks.curation.wording import on_screen
from benchmarks.labels import forms
from benchmarks.labels.source import CONTESTED, FILE_LABELS, HARD, KIND, OUTCOME_NAMES, WITHOUT_LABEL
from benchmarks.models import Release
from benchmarks.releases import access, display, queries
from clinquorum.core.access import Actor
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.wording import counted

CAUTIONS = "Read this first"
LABELLED, NOT_ASKED, NO_SCORE = "Labelled", "Not asked", "Its answers are not settled"
MOST_CASES, MOST_READ = 5, 200


def of(viewer: Actor, release: Release, *, totals: bool) -> dict[str, Any]:
    header, codebook = release.header, queries.codebook_of(release)
    sections = [_reworded(section, codebook) for section in header.datasheet]
    page: dict[str, Any] = {
        "finding": [_size(release)],
        "cautions": [
            text for section in sections if section.heading == CAUTIONS for text in section.paragraphs
        ],
        "sections": [section for section in sections if section.heading != CAUTIONS] if totals else [],
    }
    if totals and codebook and release.kind == KIND:
        # Another program may have written an imported release, with other facts. Its datasheet then stands.
        with suppress(KeyError, TypeError, ValueError, AttributeError):
            page |= _of_labels(release, codebook, page["sections"])
            page["cases"] = _hardest(viewer, release, codebook)
    elif header.facts.get("simulated_ratings"):
        page["finding"].append("It holds simulated ratings, which no clinician gave.")
    elif release.kind == FILE_LABELS:
        page["finding"].append(
            "Its labels are the imported file’s own, so how far raters agreed is not known."
        )
    return page


def _size(release: Release) -> str:
    total = counted(
        release.public_items + release.private_items, "persona" if release.kind == PERSONAS else "item"
    )
    return f"It holds {total}" + (
        f", {release.private_items:,} of them in its private set." if release.private_items else "."
    )


def _of_labels(release: Release, codebook: Codebook, sections: list[Section]) -> dict[str, Any]:
    header, items = release.header, release.public_items
    public = header.facts["public"]
    questions = [q for q in forms.labelled(codebook).values() if q.voted or q.key in codebook.by_key]
    standing = {q.key: _standing(q, codebook, public, items) for q in questions}
    lead = codebook.level or questions[0]
    reasons = [(name, n) for name, n in standing[lead.key].items() if n and name != LABELLED]
    where = counted(items, "public item" if release.private_items else "item")
    urgent = f", and {public['urgent']:,} {'is' if public['urgent'] == 1 else 'are'} urgent" * bool(
        codebook.level
    )
    labelled = standing[lead.key][LABELLED]
    verb = "has" if labelled == 1 else "have"
    rest = f" (the rest: {'; '.join(f'{n:,} {name.lower()}' for name, n in reasons)})" if reasons else ""
    finding = [
        f"Of its {where}, {labelled:,} {verb} a label for “{findings.brief(lead.label)}”{rest}{urgent}."
    ]
    if header.agreement and header.agreement["ratings"]:
        finding.append(findings.standing(header.agreement))
    finding.append(_who_rated(header))
    missing = [(f"No label: {name.lower()}", n) for name, n in reasons]
    answers = _answers(lead, public) if lead.voted and not lead.compound else [(LABELLED, labelled)]
    return {
        "finding": finding,
        "lead": findings.brief(lead.label),
        "bars": [(findings.brief(name), n) for name, n in (*_at_most(answers), *missing)],
        "sections": [_with_labels(section, header, codebook, standing) for section in sections],
    }


def _who_rated(header: Header) -> str:
    facts = header.facts
    ratings = (
        f"{counted(facts['ratings'], 'rating')}{' in the public set' * bool(facts.get('counts_public_only'))}"
    )
    if simulated := facts["simulated_ratings"]:
        share = "all" if simulated == facts["ratings"] else f"{simulated:,}"
        return f"Of its {ratings}, {share} are simulated and support no claim."
    if facts["simulated_votes"] or "simulated_votes" in facts.get("private_has", ()):
        return "Some of its votes are simulated, and support no claim."
    if facts["imported_ratings"]:
        return f"Of its {ratings}, {facts['imported_ratings']:,} were imported, perhaps not blind."
    return f"The labels rest on {ratings}."


def _standing(question: Question, codebook: Codebook, public: dict[str, Any], items: int) -> dict[str, int]:
    """The public items with a label, and those without by the reason. Each item is counted once."""
    if question.key not in codebook.by_key:
        labelled = sum(count for _, count in public["labels"].get(question.key, ()))
        return {LABELLED: labelled, NO_SCORE: items - labelled}
    outcomes = Counter(public["outcomes"].get(question.key, {}))
    without = {OUTCOME_NAMES[kind]: outcomes[kind] for kind in WITHOUT_LABEL}
    return {
        LABELLED: outcomes.total() - sum(without.values()),
        **without,
        NOT_ASKED: items - outcomes.total(),
    }


def _answers(question: Question, public: dict[str, Any]) -> list[tuple[str, int]]:
    counts = dict(map(tuple, public["labels"].get(question.key, ())))
    return [(name, counts.get(value, 0)) for value, name in forms.names(question).items()]


def _at_most(answers: list[tuple[str, int]]) -> list[tuple[str, int]]:
    if len(answers) <= findings.MOST_ROWS:
        return answers
    ranked = sorted(answers, key=lambda pair: -pair[1])
    return [*ranked[: findings.MOST_ROWS], ("Other answers", sum(n for _, n in ranked[findings.MOST_ROWS :]))]


def _reworded(section: Section, codebook: Codebook | None) -> Section:
    return replace(
        section,
        heading=on_screen(section.heading),
        paragraphs=tuple(on_screen(text, codebook) for text in section.paragraphs),
        table=tuple((on_screen(row[0], codebook), *row[1:]) for row in section.table)
        if section.heading == "Curation"
        else section.table,
    )


def _with_labels(
    section: Section, header: Header, codebook: Codebook, standing: dict[str, dict[str, int]]
) -> Section:
    questions = forms.labelled(codebook)
    if section.heading == "Composition":
        public = header.facts["public"]
        rows = [
            (_title(questions[key], codebook), *_counts(questions[key], public, counts))
            for key, counts in standing.items()
        ]
        note = "A missing label is never a “no”. Each row counts every item of the public set."
        table = (("Question", "Labels", "With a label", "Without, and why"), *rows)
        return replace(section, paragraphs=(section.paragraphs[0], note), table=table)
    if not section.table or section.table[0][0] != "Question":
        return section
    head, *body = section.table
    if section.heading.startswith("Outcomes") and any(counts.get(NOT_ASKED) for counts in standing.values()):
        head, body = (*head, NOT_ASKED), [(*row, f"{standing[row[0]][NOT_ASKED]:,}") for row in body]
    labels = {key: q["label"] for key, q in (header.agreement or {}).get("questions", {}).items()}
    labels |= {key: _title(q, codebook) for key, q in questions.items()}
    return replace(section, table=(head, *((labels.get(row[0], row[0]), *row[1:]) for row in body)))


def _title(question: Question, codebook: Codebook) -> str:
    return "Score: " * (question.key not in codebook.by_key) + question.label


def _counts(question: Question, public: dict[str, Any], standing: dict[str, int]) -> tuple[str, str, str]:
    answers = " · ".join(f"{name}:\N{NO-BREAK SPACE}{n:,}" for name, n in _answers(question, public))
    if not question.voted:
        answers = "The panel’s mean"
    elif question.compound:
        answers += " (counted in turns)" if question.by_turn else " (an item can have several)"
    without = " · ".join(
        f"{name}:\N{NO-BREAK SPACE}{n:,}" for name, n in standing.items() if n and name != LABELLED
    )
    return answers, f"{standing[LABELLED]:,}", without or "0"


def _hardest(viewer: Actor, release: Release, codebook: Codebook) -> list[dict[str, Any]]:
    """Public items that the blind round did not settle, those that never were settled first."""
    if release.retracted:
        return []
    present = {kind for kinds in release.header.facts["public"]["outcomes"].values() for kind in kinds}
    items = access.readable_items(viewer, release).filter(split=Split.PUBLIC).order_by("position")
    found: dict[int, tuple[str, list[str]]] = {}
    for kind in sorted(present & {*HARD}, key=lambda kind: (kind != CONTESTED, -HARD.index(kind))):
        if len(found) >= MOST_CASES:
            break
        # The database finds the word, so that a large release's payloads need not all be read.
        rows = items.filter(payload__contains=f':"{kind}"').values_list("id", "payload")[:MOST_READ]
        hard = {
            pk: [key for key, its in queries.read_summary(payload).outcomes.items() if its == kind]
            for pk, payload in rows
        }
        for pk in sorted(filter(hard.get, hard), key=lambda pk: -len(hard[pk])):
            found.setdefault(pk, (OUTCOME_NAMES[kind], hard[pk]))
    chosen = list(found)[:MOST_CASES]
    stored = sorted(queries.rows(chosen), key=lambda row: chosen.index(row.pk))
    access.record_reading(viewer, [row.source_id for row in stored])
    return [
        {
            "position": row.position,
            "id": short(row.external_id),
            "opening": short(display.summary(codebook, queries.sealed_item(row).open())["opening"], 60),
            "outcome": found[row.pk][0],
            "question": findings.brief(display.question_name(codebook, found[row.pk][1][0])),
            "more": len(found[row.pk][1]) - 1,
        }
        for row in stored
    ]
