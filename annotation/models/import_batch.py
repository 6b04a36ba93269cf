from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.study import Study
from clinquorum.core.models import Job, User


class ImportBatchQuerySet(models.QuerySet["ImportBatch"]):
    def listed(self) -> "ImportBatchQuerySet":
        shown = Q(upload__isnull=False) | Q(state__in=["done", "undone"])
        return self.filter(shown).select_related("actor", "job")

    def unsettled(self) -> "ImportBatchQuerySet":
        """Those whose ratings have come or gone, while their items' stored outcomes do not yet say so."""
        return self.filter(kind="ratings", state__in=["done", "undone"], writer__isnull=False)


class ImportBatch(models.Model):
    """One import. Its rows are written in short transactions, and stay hidden until it is published."""

    class Kind(models.TextChoices):
        TRANSCRIPTS = "transcripts"
        RATINGS = "ratings"

    class State(models.TextChoices):
        CHECKING = "checking", "Being checked"
        REFUSED = "refused", "Has faults"
        READY = "ready", "Waiting for a go-ahead"
        IMPORTING = "importing", "Being imported"
        DONE = "done", "Imported"
        UNDONE = "undone", "Undone"
        # Given up before it was published. The row goes when its files and hidden rows have.
        DISCARDED = "discarded", "Discarded"

    study = models.ForeignKey(Study, models.PROTECT, related_name="imports")
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.TRANSCRIPTS)
    state = models.CharField(max_length=12, choices=State, default=State.IMPORTING)
    # The names of its first files.
    label = models.CharField(max_length=200, blank=True)
    # Names the folder that holds its files, from their upload until it is published or discarded.
    upload = models.UUIDField(null=True)
    # `readers.records.Mapping` and `importers.reports.Report`.
    mapping = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    # The auditors that it made, who go if it does.
    new_raters = models.JSONField(default=list)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # Set while it has hidden rows, or items that are not yet settled. Only this token's holder may write.
    writer = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)

    objects = ImportBatchQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(state="done", published_at__isnull=False)
                | (~Q(state="done") & Q(published_at=None)),
                name="published_when_done",
            )
        ]
