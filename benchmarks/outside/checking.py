"""Reading a benchmark's files through before anything is frozen, so that every fault is told at once."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from annotation.codebooks.questionnaire import roles_of
from annotation.codebooks.schema import Codebook
from annotation.importers import samples
from annotation.importers.first_rows import Watched
from annotation.importers.reports import Report
from annotation.readers.records import Transcript
from benchmarks.content.canonical import canonical, sha256
from benchmarks.content.header import PERSONAS
from benchmarks.outside.base import BenchmarkType, Case, Files
from benchmarks.outside.options import Options
from benchmarks.outside.real import Guard
from clinquorum.core.files.names import quoted
from clinquorum.core.files.reading import Fault
from clinquorum.core.reporting.wording import counted


@dataclass
class Checked:
    # Its `added` counts every item that was read, and `held` those of them that the scan flagged.
    report: Report
    forms: list[str]
    guard: Guard | None

    @property
    def items(self) -> int:
        return self.report.added - (len(self.guard.left_out()) if self.guard else 0)


def check(kind: BenchmarkType, files: Files, options: Options) -> Checked:
    report, reading, shown = Report(), Watched(), samples.Samples()
    guard, codebook = Guard(options) if options.real else None, options.parsed_codebook()
    ids: set[str] = set()
    forms: set[str] = set()
    conversations: set[str] = set()
    labels: dict[str, Counter[Any]] = {q.key: Counter() for q in codebook.questions} if codebook else {}
    for found in kind.read(files, reading):
        if report.full:
            break
        if isinstance(found, Fault):
            report.refuse(found)
        elif found.id in ids:
            report.refuse(Fault(found.file, found.row, f"The id {quoted(found.id)} is used twice."))
        else:
            ids.add(found.id)
            forms.add(found.form)
            conversations.add(sha256(canonical(found.messages or found.text)))
            if kept := shown.add(_transcript(found)):
                kept |= _labels(found, codebook)
            if guard:
                guard.examine(found)
                if guard.leaves_out(found.id):
                    continue
            for key, answer in found.answers.items():
                labels[key][answer if isinstance(answer, bool | int | str) else None] += 1
    report.added = len(ids)
    report.close(reading)
    report.preview = shown.preview() | {"questions": _tally(codebook, labels) if codebook else []}
    if len(conversations) < len(ids) and kind.name == PERSONAS:
        report.notes.append(
            f"Alike in every field but the id, and kept: {counted(len(ids) - len(conversations), 'persona')}."
        )
    elif len(conversations) < len(ids):
        report.notes.append(
            f"The {len(ids):,} items hold {counted(len(conversations), 'distinct conversation')}. All are "
            "kept, and an interval counts the copies of one as one item."
        )
    if guard:
        report.held, report.notes = len(guard.flagged), guard.notes(report.notes, len(ids))
    return Checked(report, sorted(forms - {""}), guard)


def draw(codebook: Codebook | None, cases: list[Case]) -> list[dict[str, Any]]:
    return [samples.sample(_transcript(case)) | _labels(case, codebook) for case in cases]


def _transcript(case: Case) -> Transcript:
    return case.transcript or Transcript(case.file, case.row, case.id, case.messages)


def _labels(case: Case, codebook: Codebook | None) -> dict[str, Any]:
    return {"answers": samples.in_words(codebook, case.answers, roles_of(case.messages))} if codebook else {}


def _tally(codebook: Codebook, labels: dict[str, Counter[Any]]) -> list[dict[str, Any]]:
    return [
        {
            "label": question.label,
            "answers": labels[question.key].total(),
            "counts": [(o.label, n) for o in question.type.choices if (n := labels[question.key][o.value])],
        }
        for question in codebook.questions
    ]
