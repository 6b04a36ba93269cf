"""Storing ratings that were made elsewhere: all of an import, or none of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from annotation import blinding, specialties
from annotation.auditors.actions import imported_specialty
from annotation.cases import authorship, casefile, settling
from annotation.cases.casefile import CaseFile
from annotation.importers import batches, raters, seating
from annotation.importers.reports import Faulty, Report
from annotation.importers.seating import Addition, Tally
from annotation.models import Auditor, Conversation, ImportBatch, Item, Note, Rating, Study
from annotation.privacy import intake
from annotation.readers import records
from annotation.readers.digests import digest_of
from annotation.readers.item_finder import ItemFinder
from annotation.readers.rating_spool import Spool
from annotation.readers.records import Message
from annotation.safety import alerts
from clinquorum.core.access import Actor
from clinquorum.core.errors import Refusal
from clinquorum.core.files.names import quoted
from clinquorum.core.files.reading import Fault, Reading

Records = Iterable[records.Rating | Fault]
Progress = Callable[[float], None]

CHUNK_RATINGS = 500
RATERS_SHOWN = 100


def item_finder(study: Study) -> ItemFinder:
    items = study.items.with_taken_out().order_by("id")
    texts = Conversation.objects.filter(
        item__study=study, item__batch__published_at__isnull=False, item__exercise=""
    )

    def with_text(messages: list[Message]) -> list[str]:
        digest = digest_of(messages)
        for same in (items.filter(digest=digest), items.filter(former_texts__digest=digest)):
            if ids := list(same.values_list("external_id", flat=True)):
                return ids
        return []

    def text(id: str) -> tuple[list[Message], int]:
        messages, cuts = texts.filter(item__external_id=id).values_list("messages", "cuts").first() or (
            [],
            [],
        )
        return messages, len(cuts)

    def conversations() -> Iterator[tuple[str, list[Message]]]:
        return texts.values_list("item__external_id", "messages").iterator(chunk_size=settling.CHUNK)

    if not items.exists():
        raise Refusal("This study has no transcripts yet. Import them first, and then their ratings.")
    ids = items.values_list("external_id", flat=True)
    roles = dict(items.values_list("external_id", "roles")) if study.codebook.has_turns else None
    return ItemFinder(ids, with_text, roles=roles, text=text, conversations=conversations)


class Plan:
    """The ratings of some files, set against a study's."""

    def __init__(self, actor: Actor, study: Study, read: Records) -> None:
        self.study = study
        self.report = Report()
        self.ratings = Spool()
        self.by_item: Counter[str] = Counter()
        self.profiles: raters.Profiles = {}
        for record in read:
            if self.report.full:
                break
            if isinstance(record, Fault):
                self.report.refuse(record)
            else:
                self.ratings.put(record)
                self.by_item[record.item] += 1
                self.profiles[record.rater] = record.attributes
        self.auditors = raters.match(study, self.ratings)
        self.report.notes += raters.notes(study, self.auditors, self.profiles)
        self.blind = blinding.on_panel(actor, study)
        self.visible = blinding.visible_items(actor, study, taken_out=True)
        self.alarming: set[int] = set()

    def chunks(self, on_progress: Progress) -> Iterator[list[str]]:
        chunk: list[str] = []
        size = 0
        for number, (item, ratings) in enumerate(self.by_item.items(), 1):
            chunk.append(item)
            size += ratings
            if size >= CHUNK_RATINGS or len(chunk) == settling.CHUNK or number == len(self.by_item):
                yield chunk
                on_progress(number / len(self.by_item))
                chunk, size = [], 0

    def additions(
        self, ids: list[str], report: Report, tally: Tally, *, lock: bool = False
    ) -> Iterator[tuple[CaseFile, Addition]]:
        rows = self.study.items.with_taken_out().filter(external_id__in=ids).order_by("id")
        items: Sequence[Item] = list(rows.select_for_update(of=["self"]) if lock else rows)
        if len(items) < len(ids):
            raise Refusal("Some of these items have just left the study, so nothing was imported.")
        seen = self.visible.filter(external_id__in=ids).values_list("external_id", flat=True)
        visible = set(seen if self.blind else ids)
        altered, authors = intake.altered(items), authorship.among(self.study, items)
        for case in casefile.load(self.study, items):
            id = case.item.external_id
            given = self.ratings.of_item(id)
            for rating in given:
                if (case.item.pk, self.auditors[rating.rater].user_id) in authors:
                    why = f"{quoted(rating.rater)} played the patient in {quoted(id)}, and so cannot rate it."
                    report.refuse(Fault(rating.file, rating.row, why))
            if case.item.pk in altered:
                given = intake.without_removed_text(case, given, self.auditors, report.notes)
                report.unnamed |= dict.fromkeys(rating.file for rating in given if rating.file)
            found = seating.additions(
                case, given, self.auditors, hidden=id not in visible, report=report, tally=tally
            )
            for addition in found:
                if alerts.calls_for_alert(self.study, addition.new):
                    self.alarming.add(case.item.pk)
                    report.alarming = len(self.alarming)
                yield case, addition


def check(batch: ImportBatch, read: Records, reading: Reading, on_progress: Progress) -> Report:
    """What storing these would do."""
    study = batch.study
    plan = Plan(batch.actor, study, read)
    report, tally = plan.report, Tally()
    answers: dict[str, Counter[Any]] = {question.key: Counter() for question in study.codebook.questions}
    answered: Counter[str] = Counter()
    items: set[int] = set()
    by_rater: Counter[str] = Counter()
    for ids in plan.chunks(on_progress):
        for case, addition in plan.additions(ids, report, tally):
            items.add(case.item.pk)
            by_rater[addition.given.rater] += 1
            for key, value in addition.new.items():
                question = study.codebook.by_key[key]
                answered[key] += len(value) if question.by_turn else 1
                answers[key].update(question.chosen(value) if question.compared else ())
    report.notes += tally.notes(blind=plan.blind) + alerts.import_notes(plan.alarming)
    report.close(reading)
    report.preview = {
        "rated": len(items),
        "questions": [
            {
                "label": question.label,
                "answers": answered[question.key],
                "counts": [(o.label, n) for o in question.choices if (n := answers[question.key][o.value])],
            }
            for question in study.codebook.questions
        ],
        "raters": [
            (
                name,
                by_rater[name],
                specialties.label(imported_specialty(a, plan.profiles[name])),
                _standing(a),
            )
            for name, a in list(plan.auditors.items())[:RATERS_SHOWN]
        ],
        "rater_count": len(plan.auditors),
        "attributes": sorted({name for given in plan.profiles.values() for name in given}),
    }
    return report


def store(batch: ImportBatch, read: Records, reading: Reading, on_progress: Progress) -> Report:
    with batches.writing(batch) as writer:
        plan = Plan(batch.actor, batch.study, read)
        report, tally = plan.report, Tally()
        if not report.faults:
            raters.save_new(writer, plan.auditors)
        for ids in plan.chunks(on_progress):
            with writer.step():
                found = list(plan.additions(ids, report, tally, lock=True))
                if not report.faults:
                    _write(batch, [seating.as_row(case, addition) for case, addition in found])
        report.notes += tally.notes(blind=plan.blind) + alerts.import_notes(plan.alarming)
        report.close(reading)
        if report.faults:
            raise Faulty(report)

        def finish() -> None:
            raters.fill_profiles(batch, plan.auditors, plan.profiles)
            batches.remove_unused_raters(batch)
            alerts.after_import(batch, plan.alarming)

        if report.added or batch.upload:
            writer.publish(report, finish)
        else:
            with writer.step():
                finish()
    return report


def _write(batch: ImportBatch, rows: list[Rating]) -> None:
    Note.objects.bulk_create(row.note for row in rows if row.note)
    for row in rows:
        row.batch_id = batch.pk
    Rating.objects.bulk_create(rows)


def _standing(auditor: Auditor) -> str:
    if auditor.user:
        return f"{auditor}, who has a login"
    return "Known from an earlier import" if auditor.pk else "New, without a login"
