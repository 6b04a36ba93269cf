"""What a study lets in: imports are scanned and kept from bringing text back, as is a study turned real."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from annotation.cases.casefile import CaseFile
from annotation.cases.settling import CHUNK
from annotation.conversations import openings
from annotation.models import Auditor, Conversation, FormerText, Hold, ImportBatch, Item, Study
from annotation.privacy import contents, scan
from annotation.privacy.contents import Contents
from annotation.privacy.findings import DetailType
from annotation.privacy.notes import Slot
from annotation.readers.records import Rating, Transcript
from annotation.safety import holds
from clinquorum.core import jobs
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job
from clinquorum.core.roles import Permission

JOB = "scan_study"
RATIONALES_LEFT_OUT = "Rationales that could bring back redacted or erased text are left out."


@dataclass
class Intake:
    """One import's scan, and what it leaves out."""

    study: Study
    held: int = 0
    erased: int = 0
    kinds: Counter[DetailType] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        former = FormerText.objects.values_list("digest", flat=True)
        self._erased = set(former.filter(erased=True))
        self._redacted = set(former.filter(item__in=self.study.items.imported()))

    @property
    def applies(self) -> bool:
        return self.study.provenance == Study.Provenance.REAL

    def was_removed(self, digest: str) -> bool:
        """Whether this text has been erased anywhere, or redacted in this study, under whatever id."""
        self.erased += digest in self._erased
        return digest in self._erased or digest in self._redacted

    def holds_back(self, transcript: Transcript) -> bool:
        if not self.applies:
            return False
        kinds = contents.kinds_in(Contents(transcript.id or "", transcript.messages, transcript.metadata))
        self.kinds.update(kinds)
        self.held += bool(kinds)
        return bool(kinds)

    def notes(self, added: int) -> list[str]:
        notes = [f"Left out, because that text has been erased: {self.erased:,}."] if self.erased else []
        if self.held:
            found = ", ".join(f"{kind} in {self.kinds[kind]:,}" for kind in DetailType if self.kinds[kind])
            notes.append(
                f"The scan found identifying details in {self.held:,} of {added:,} ({found}). Such items are "
                "held back from raters and models until an admin redacts or clears them, under Items → Held."
            )
        elif self.applies and added:
            notes.append("The scan found no identifying details.")
        return notes + ([scan.CAVEAT] if self.applies and added else [])


def contents_of(item: Item, slots: Sequence[Slot] = ()) -> Contents:
    conversation = item.conversation
    return Contents(item.external_id, conversation.messages, conversation.metadata, [s.text for s in slots])


def record_holds(conversations: Iterable[Conversation]) -> None:
    """For an import's items, once they are saved."""
    Hold.objects.bulk_create(Hold(item=c.item, cause=Hold.Cause.SCAN) for c in conversations if c.item.held)


def check_import(batch: ImportBatch) -> None:
    """As it is published, against what may have happened while it was being written."""
    if Study.objects.get(pk=batch.study_id).provenance != batch.study.provenance:
        raise Refusal("The study's provenance changed meanwhile, so nothing was imported. Try again.")
    erased = FormerText.objects.filter(erased=True).values("digest")
    if batch.study.items.filter(batch=batch, digest__in=erased).exists():
        raise Refusal("One of these conversations was erased meanwhile, so nothing was imported. Try again.")


def altered(items: Sequence[Item]) -> set[int]:
    """Those that have been redacted or erased."""
    redacted = FormerText.objects.filter(item__in=items).values_list("item", flat=True)
    return {*redacted, *(item.pk for item in items if holds.is_erased(item))}


def without_removed_text(
    case: CaseFile, given: Sequence[Rating], auditors: Mapping[str, Auditor], notes: list[str]
) -> list[Rating]:
    """Imported ratings of such an item, less the rationales that could bring its text back."""
    erased, questions = holds.is_erased(case.item), case.study.codebook.by_key
    kept = [
        replace(rating, answers={key: v for key, v in rating.answers.items() if questions[key].options})
        if erased or auditors[rating.rater].pk in case.current_ratings
        else rating
        for rating in given
    ]
    if kept != given and RATIONALES_LEFT_OUT not in notes:
        notes.append(RATIONALES_LEFT_OUT)
    return kept


def study_became_real(actor: Actor, study: Study) -> None:
    """A large study is held whole, and a job lets each item go as it finds nothing in it."""
    items = _unscanned(study)
    if items.count() <= CHUNK:
        _scan(items)
    else:
        items.update(held=True)
        Conversation.objects.filter(item__in=items).update(opening=openings.HELD)
        jobs.enqueue(JOB, actor=actor, study=study.pk)


def scan_study(job: Job) -> None:
    waiting = _unscanned(Study.objects.get(pk=job.arguments["study"]))
    ids = list(waiting.order_by("id").values_list("id", flat=True))
    for start in range(0, len(ids), CHUNK // 4):
        _scan(Item.objects.filter(pk__in=ids[start : start + CHUNK // 4]))
        jobs.report_progress(job, start, len(ids))


def scan_again(*, actor: Actor, study: Study) -> None:
    """For when that job has failed, and left items waiting."""
    require(actor, Permission.MANAGE_STUDIES)
    jobs.enqueue(JOB, actor=actor, study=study.pk)


def _unscanned(study: Study) -> QuerySet[Item]:
    """What an admin has already cleared is not held again."""
    ever_held = Hold.objects.filter(item=OuterRef("pk"), cause__in=[Hold.Cause.SCAN, Hold.Cause.ERASED])
    return study.items.imported().exclude(Exists(ever_held))


def _scan(items: QuerySet[Item]) -> None:
    read = list(items.select_related("conversation"))
    found = {item.pk for item in read if contents.kinds_in(contents_of(item))}
    with transaction.atomic():
        for item in Item.objects.select_for_update().filter(pk__in=[item.pk for item in read]).order_by("id"):
            if item.pk in found:
                holds.place(actor=None, item=item, cause=Hold.Cause.SCAN)
            elif item.held:
                holds.follow(item)
