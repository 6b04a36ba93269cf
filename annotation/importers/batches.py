"""Writing an import's rows in short transactions, hidden until one last update publishes them.

One import writes to a study at a time. The lock is the operating system's, so it goes with a process that is
killed, and the next import or the sweeper clears what that left. Should two machines not share the lock, the
token in `ImportBatch.writer` stops the one whose rows were cleared from publishing the rest.
"""

import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from filelock import FileLock

from annotation.cases import settling
from annotation.importers import uploads
from annotation.importers.reports import Report
from annotation.models import Auditor, ImportBatch, Item, Note, Rating, Study
from annotation.privacy import rewriting
from clinquorum.core import audit, shown
from clinquorum.core.errors import Refusal
from clinquorum.core.files.decoding import without_quote

State = ImportBatch.State
NAME_REMOVED = "[file name removed]"


class Stopped(Refusal):
    def __init__(self) -> None:
        super().__init__("This import was stopped. Nothing was imported.")


def study_lock(study: Study) -> FileLock:
    return FileLock(settings.DATA_DIR / "locks" / f"import-{study.pk}")


class Writer:
    def __init__(self, batch: ImportBatch) -> None:
        self.batch = batch
        self.token = uuid.uuid4()
        self.rest_until = 0.0

    @contextmanager
    def step(self, **changes: Any) -> Iterator[None]:
        """One short transaction."""
        time.sleep(max(0.0, self.rest_until - time.monotonic()))
        with transaction.atomic():
            started = time.monotonic()
            mine = ImportBatch.objects.filter(pk=self.batch.pk, writer=self.token)
            if not mine.update(touched_at=timezone.now(), **changes):
                raise Stopped
            yield
        # SQLite keeps no queue for its one write lock, so a clinician gets it only in a gap.
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            self.rest_until = time.monotonic() + (time.monotonic() - started) / 4

    def publish(self, report: Report, also: Callable[[], None] = lambda: None) -> None:
        batch = self.batch
        if batch.upload and batch.report:
            shown.require(shown.stamp(Report(**batch.report).as_previewed()), report.as_previewed())
        notes = [without_quote(note) for note in report.notes]
        record = report.record() | {"notes": notes, "layouts": report.layouts}
        kept: dict[str, Any] = {"report": record, "mapping": batch.mapping}
        if report.unnamed:
            names = re.compile("|".join(map(re.escape, sorted(report.unnamed, key=len, reverse=True))))
            kept["report"]["notes"] = [names.sub(NAME_REMOVED, note) for note in notes]
            kept |= {"label": NAME_REMOVED, "mapping": {}}
        with self.step(state=State.DONE, published_at=timezone.now(), upload=None, **kept):
            if Study.objects.get(pk=batch.study_id).terms != batch.study.terms:
                raise Refusal("The study's settings changed meanwhile, so nothing was imported. Try again.")
            batch.study.require_unclosed()
            also()
            if report.unnamed:
                rewriting.after_redaction(batch.actor)
            audit.record(
                batch.actor, f"{batch.kind}.imported", batch, study=batch.study_id, added=report.added
            )


@contextmanager
def writing(batch: ImportBatch) -> Iterator[Writer]:
    """Whatever is written in the block and not published is removed after it. It saves a new batch."""
    with study_lock(batch.study):
        batch.study.require_unclosed()
        tidy(batch.study)
        writer = Writer(batch)
        if batch.pk is None:
            batch.writer = writer.token
            batch.save()
        elif not ImportBatch.objects.filter(pk=batch.pk, state=State.IMPORTING).update(writer=writer.token):
            raise Stopped
        try:
            yield writer
        except BaseException:
            # Where the database is what failed, the sweeper clears up later.
            with suppress(DatabaseError):
                tidy(batch.study)
            raise
        tidy(batch.study)


def discard(batch: ImportBatch) -> bool:
    """Give up an unpublished import, even one that is being written. False if it was published first."""
    forgotten: dict[str, Any] = {"upload": None, "label": "", "mapping": {}, "report": {}}
    changes = {"state": State.DISCARDED, "writer": uuid.uuid4(), **forgotten}
    discarded = ImportBatch.objects.filter(pk=batch.pk).exclude(upload=None).update(**changes)
    if discarded:
        transaction.on_commit(lambda: uploads.remove(batch.upload))
    return bool(discarded)


def tidy(study: Study) -> None:
    """Finish whatever is unfinished in this study's imports. Call it under the study's lock."""
    for pk in list(study.imports.exclude(writer=None).values_list("id", flat=True)):
        writer = Writer(ImportBatch(pk=pk))
        if not study.imports.filter(pk=pk).update(writer=writer.token):
            continue
        # Read only now, when nobody else can publish it.
        batch = study.imports.get(pk=pk)
        with suppress(Stopped):
            if batch.published_at is None:
                _remove_rows(batch, writer)
            elif batch.kind == ImportBatch.Kind.RATINGS:
                settling.settle_all(study, study.items.filter(pk__in=batch.ratings.values("item")))
            with writer.step(writer=None):
                if batch.state == State.DISCARDED or (batch.state == State.IMPORTING and not batch.upload):
                    batch.delete()


def remove_unused_raters(batch: ImportBatch) -> None:
    Auditor.objects.filter(pk__in=batch.new_raters, user=None, ratings=None).delete()


def _remove_rows(batch: ImportBatch, writer: Writer) -> None:
    rated = batch.ratings.order_by("item").values_list("item", flat=True).distinct()
    while ids := list(rated[: settling.CHUNK // 4]):
        with writer.step():
            items = list(Item.objects.select_for_update().filter(pk__in=ids).order_by("id"))
            ratings = Rating.objects.filter(batch=batch, item__in=ids)
            notes = list(ratings.exclude(note=None).values_list("note", flat=True))
            ratings.delete()
            Note.objects.filter(pk__in=notes).delete()
            if batch.state == State.UNDONE:
                settling.settle(batch.study, items)
    with writer.step():
        remove_unused_raters(batch)
    while ids := list(batch.items.values_list("id", flat=True)[: settling.CHUNK]):
        with writer.step():
            Item.objects.filter(pk__in=ids).delete()
