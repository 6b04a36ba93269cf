from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models.item import Item
from annotation.models.rating import Note
from clinquorum.core import triggers
from clinquorum.core.models import User


class Hold(models.Model):
    """A reason to keep an item from raters, releases and models. `Item.held` says whether any stands."""

    class Cause(models.TextChoices):
        DANGER = "danger", "Someone may be in danger"
        SCAN = "scan", "The scan found identifying details"
        FLAG = "flag", "A clinician saw identifying details"
        # Never lifted.
        ERASED = "erased", "Erased"

    item = models.ForeignKey(Item, models.CASCADE, related_name="holds")
    cause = models.CharField(max_length=10, choices=Cause)
    placed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    placed_at = models.DateTimeField(default=timezone.now)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "cause"], condition=Q(lifted_at=None), name="one_standing_hold_a_cause"
            )
        ]


class FormerText(models.Model):
    """The digest of a text that was redacted or erased, by which an import knows not to bring it back."""

    # It outlives an item whose import is undone.
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="former_texts")
    digest = models.CharField(max_length=64, db_index=True)
    # Then no study takes this text again. Otherwise only the item's own leaves it out.
    erased = models.BooleanField(default=False)


class Alert(models.Model):
    """Someone in this conversation may be in danger now. It stands until it is acknowledged."""

    class Cause(models.TextChoices):
        RAISED = "raised"
        # A vote of the kind that escalates, in a study of real conversations.
        VOTE = "vote"

    item = models.ForeignKey(Item, models.CASCADE, related_name="alerts")
    cause = models.CharField(max_length=10, choices=Cause)
    raised_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    raised_at = models.DateTimeField(default=timezone.now)
    # When the next email is due, and when the mail server last took one.
    email_due = models.DateTimeField(default=timezone.now)
    emailed_at = models.DateTimeField(null=True)
    # For whom it took one. `contact_refused_at` stands from a failure to the next success.
    contact_emailed_at = models.DateTimeField(null=True)
    contact_refused_at = models.DateTimeField(null=True)
    admins_emailed_at = models.DateTimeField(null=True)
    acknowledged_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    acknowledged_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(acknowledged_by=None, acknowledged_at=None)
                | Q(acknowledged_by__isnull=False, acknowledged_at__isnull=False),
                name="acknowledged_by_someone_at_some_time",
            )
        ]
        indexes = [
            models.Index(fields=["email_due"], condition=Q(acknowledged_at=None), name="standing_alerts")
        ]


@triggers.append_only
class AlertEntry(models.Model):
    """What someone did about an alert. Its words are in a `Note`, where redaction and erasure reach them."""

    alert = models.ForeignKey(Alert, models.PROTECT, related_name="entries")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    note = models.OneToOneField(Note, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def text(self) -> str:
        return str(self.note.texts.get("done", ""))
