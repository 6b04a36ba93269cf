from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation import specialties
from annotation.codebooks.schema import Value
from annotation.models.auditor import Auditor
from annotation.models.codebook import CodebookVersion
from annotation.models.import_batch import ImportBatch
from annotation.models.item import Item
from clinquorum.core import triggers

IS_PUBLISHED = """OLD.batch_id IS NULL OR EXISTS
    (SELECT 1 FROM annotation_importbatch b WHERE b.id = OLD.batch_id AND b.published_at IS NOT NULL)"""


class Purpose(models.TextChoices):
    SEAT = "seat"
    # Imported beyond the panel: it counts for agreement, and not for consensus.
    EXTRA = "extra"
    REPEAT = "repeat"
    REFERENCE = "reference"
    PRACTICE = "practice"


class Note(models.Model):
    """What someone wrote, apart from the append-only row that points to it so that it can be erased."""

    # A rating's text answers, under their stored keys; or {"reason": ...} in a later round.
    texts = models.JSONField()


class Answered(models.Model):
    """What a rating, a revote and an adjudication have in common."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="%(class)ss")
    auditor = models.ForeignKey(Auditor, models.PROTECT, related_name="%(class)ss")
    # The auditor's specialty at the time.
    specialty = models.CharField(max_length=specialties.MAX_LENGTH, blank=True)
    codebook_version = models.ForeignKey(CodebookVersion, models.PROTECT, related_name="+", db_index=False)
    # Under each question's stored key, such as "risk_level@1". Text answers are in the note.
    answers = models.JSONField()
    note = models.OneToOneField(Note, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @property
    def texts(self) -> dict[str, str]:
        return self.note.texts if self.note else {}


class RatingQuerySet(models.QuerySet["Rating"]):
    def published(self) -> "RatingQuerySet":
        return self.filter(Q(batch=None) | Q(batch__published_at__isnull=False))

    def counted(self) -> "RatingQuerySet":
        """The published blind ratings of items, with their corrections."""
        return self.published().filter(purpose__in=[Purpose.SEAT, Purpose.EXTRA])


@triggers.guarded(update="TRUE", delete=IS_PUBLISHED)
class Rating(Answered):
    """One rater's blind form for one item. A correction is another row, with the next revision."""

    class Channel(models.TextChoices):
        BROWSER = "browser"
        API = "api"
        IMPORT = "import"

    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.SEAT)
    # An imported rating fills seats question by question, so it has no one number.
    seat = models.PositiveSmallIntegerField(null=True)
    revision = models.PositiveIntegerField(default=0)
    channel = models.CharField(max_length=10, choices=Channel)
    batch = models.ForeignKey(ImportBatch, models.PROTECT, null=True, related_name="ratings")
    # Indexes into the conversation's messages.
    evidence = models.JSONField(default=list)
    # The stored keys of imported answers that came after their question's seats were full.
    unseated = models.JSONField(default=list)
    # The stored keys of reopened questions that were answered after seeing others' answers on the item.
    unblinded = models.JSONField(default=list)

    objects = RatingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "seat", "revision"], condition=Q(purpose="seat"), name="one_rating_a_seat"
            ),
            models.UniqueConstraint(
                fields=["item", "auditor", "revision"], condition=Q(purpose="seat"), name="one_seat_a_rater"
            ),
            models.CheckConstraint(
                condition=Q(channel="import", batch__isnull=False, seat=None)
                | (
                    ~Q(channel="import")
                    & Q(batch=None)
                    & (Q(purpose="seat", seat__isnull=False) | (~Q(purpose="seat") & Q(seat=None)))
                ),
                name="seat_and_batch_fit_the_channel",
            ),
        ]
        indexes = [
            models.Index(fields=["item", "auditor"], name="rating_by_rater"),
            # As two conditions, since SQLite does not see that an equality falls within an IN.
            models.Index(
                fields=["purpose", "item"],
                condition=Q(purpose="repeat") | Q(purpose="reference"),
                name="rating_checks",
            ),
        ]

    @property
    def seated_answers(self) -> dict[str, Value]:
        return {key: value for key, value in self.answers.items() if key not in self.unseated}
