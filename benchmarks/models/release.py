"""A release's rows. They hold canonical JSON as text, so that no database can respell what was hashed."""

from functools import cached_property

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from annotation.models import Item, Study
from benchmarks.content.header import Header, SealedHeader
from benchmarks.content.items import Split
from benchmarks.content.versions import MAX_LENGTH
from clinquorum.core import triggers
from clinquorum.core.compiled import compiled
from clinquorum.core.models import Job, User


def _published(condition: str) -> str:
    return f"EXISTS (SELECT 1 FROM benchmarks_release r WHERE r.published_at IS NOT NULL AND {condition})"


def _frozen_item(item_id: str) -> str:
    return _published(f"r.id = (SELECT i.release_id FROM benchmarks_releaseitem i WHERE i.id = {item_id})")


# SQLite's REPLACE removes the row that a new one collides with, and fires no trigger for that. So NEW is
# guarded as well as OLD.
_TAKES_A_RELEASE = _published(
    "(r.id = NEW.id OR (NEW.published_at IS NOT NULL AND lower(r.name) = lower(NEW.name) "
    "AND r.version = NEW.version))"
)
_JOINS_A_RELEASE = f"{_published('r.id = NEW.release_id')} OR {_frozen_item('NEW.id')}"
_ERASED = """EXISTS (SELECT 1 FROM benchmarks_erasure e, benchmarks_retraction t, benchmarks_releaseitem i
    WHERE e.digest = OLD.digest AND i.id = OLD.item_id AND t.release_id = i.release_id)"""


@compiled
def all_real_studies() -> models.QuerySet[Study]:
    return Study.objects.filter(provenance=Study.Provenance.REAL).select_related("origin").order_by("id")


class ReleaseQuerySet(models.QuerySet["Release"]):
    def published(self) -> "ReleaseQuerySet":
        return self.filter(published_at__isnull=False)


@triggers.guarded(
    insert=_TAKES_A_RELEASE,
    update=f"OLD.published_at IS NOT NULL OR {_TAKES_A_RELEASE}",
    delete="OLD.published_at IS NOT NULL",
)
class Release(models.Model):
    """Hidden while its items are written, and frozen by the one update that publishes it."""

    name = models.CharField(max_length=MAX_LENGTH)
    version = models.CharField(max_length=MAX_LENGTH)
    kind = models.CharField(max_length=MAX_LENGTH)
    title = models.TextField()
    sha256 = models.CharField(max_length=64, db_index=True)
    public_items = models.PositiveIntegerField()
    private_items = models.PositiveIntegerField()
    # Empty where the release was imported without its private split.
    private_salt = models.TextField(blank=True)
    # Whether, when it was frozen, it was known to hold conversations that real people had.
    real = models.BooleanField(default=False)
    imported = models.BooleanField(default=False)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # By this, a job that is run again after a crash knows its own work.
    job = models.ForeignKey(Job, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    # Its writer's last sign of life. Null once it has been given up.
    touched_at = models.DateTimeField(null=True, default=timezone.now)
    published_at = models.DateTimeField(null=True)
    content = models.TextField()

    objects = ReleaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                "version",
                condition=Q(published_at__isnull=False),
                name="one_release_a_version",
            )
        ]

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @cached_property
    def sealed(self) -> SealedHeader:
        return SealedHeader.read(self.content)

    @property
    def header(self) -> Header:
        return self.sealed.header

    @property
    def simulated_patients(self) -> bool:
        return self.header.simulated_patients

    @property
    def retracted(self) -> bool:
        return hasattr(self, "retraction")

    @property
    def retraction_notice(self) -> str | None:
        """What its users must be told if it has been retracted, or a release that it is a subset of."""
        if self.retracted:
            return f"{self.reference} has been retracted: {self.retraction.reason}"
        parent = self.header.parent
        return _subset_notice(self.reference, parent.sha256 if parent else None)

    @property
    def holds_real(self) -> bool:
        """Ask this and not `real`, which is frozen: a study can be declared real after its release."""
        return self.real or bool(self.real_studies())

    def real_studies(self) -> list[Study]:
        """The studies here that its items came from or went to, and that are real now."""
        real = vars(self).get("all_real_studies")
        real = all_real_studies() if real is None else real
        # The engine asks at every turn, so the header spares it a walk through the items.
        named = {study["slug"] for study in self.header.facts.get("studies", ())} if real else set()
        sources = [s for s in real if s.slug in named and self.items.filter(source__study=s).exists()]
        return [*sources, *(s for s in real if hasattr(s, "origin") and s.origin.release == self.reference)]


def retraction_notice(reference: str, sha256: str, parent_sha256: str | None) -> str | None:
    """The same for an export, whose release need not be held here."""
    release = _with_hash(sha256)
    return release.retraction_notice if release else _subset_notice(reference, parent_sha256)


def _with_hash(sha256: str) -> Release | None:
    return Release.objects.published().select_related("retraction").filter(sha256=sha256).first()


def _subset_notice(reference: str, parent_sha256: str | None) -> str | None:
    while parent_sha256 and (parent := _with_hash(parent_sha256)):
        if parent.retracted:
            why = parent.retraction.reason
            return f"{reference} is a subset of {parent.reference}, which has been retracted: {why}"
        parent_sha256 = parent.header.parent.sha256 if parent.header.parent else None
    return None


@triggers.guarded(
    insert=_JOINS_A_RELEASE,
    update=f"{_published('r.id = OLD.release_id')} OR {_JOINS_A_RELEASE}",
    delete=_published("r.id = OLD.release_id"),
)
class ReleaseItem(models.Model):
    release = models.ForeignKey(Release, models.PROTECT, related_name="items", db_index=False)
    # From 1, and the public items come first.
    position = models.PositiveIntegerField()
    split = models.CharField(max_length=7, choices=[(split.value, split.value) for split in Split])
    # Where it was labelled, if that was here. Blinding needs it; it is no part of the content.
    source = models.ForeignKey(Item, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    external_id = models.TextField()
    text_sha256 = models.CharField(max_length=64)
    payload = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["release", "position"], name="one_item_a_position")]
        # Lists and counts read this, and not the rows with their payloads.
        indexes = [models.Index(fields=["release", "position", "split", "source"], name="release_item_list")]


@triggers.guarded(
    insert=_frozen_item("NEW.item_id"),
    update=f"{_frozen_item('OLD.item_id')} OR {_frozen_item('NEW.item_id')}",
    delete=f"{_frozen_item('OLD.item_id')} AND NOT {_ERASED}",
)
class ReleaseText(models.Model):
    """What people wrote, apart from its item so that the release's hash can be checked without it.

    It never changes. It can go once its conversation has an `Erasure` and its release a `Retraction`.
    """

    item = models.OneToOneField(ReleaseItem, models.PROTECT, primary_key=True, related_name="text")
    # Of the conversation, as in a study, by which the same one is known in another release.
    digest = models.CharField(max_length=64, db_index=True)
    content = models.TextField()
