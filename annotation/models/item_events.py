"""What happens to an item besides votes. Outcomes and eligibility are worked out from these rows too."""

from django.db import models
from django.utils import timezone

from annotation.models.codebook import CodebookVersion
from annotation.models.item import ITEM_IS_PUBLISHED, Item
from clinquorum.core import triggers
from clinquorum.core.models import User


@triggers.guarded(update="TRUE", delete=ITEM_IS_PUBLISHED)
class Intervention(models.Model):
    class Kind(models.TextChoices):
        WAIVE = "waive", "Specialty rule waived"
        CLOSE_SHORT = "close_short", "Blind round closed short"
        CLOSE_REVIEW = "close_review", "Review round closed"

    item = models.ForeignKey(Item, models.CASCADE, related_name="interventions")
    kind = models.CharField(max_length=20, choices=Kind)
    # A round is closed for this version's questions, and not for those that come later.
    codebook_version = models.ForeignKey(CodebookVersion, models.PROTECT, related_name="+", db_index=False)
    # Empty when a review round closed by itself.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


@triggers.guarded(update="TRUE", delete=ITEM_IS_PUBLISHED)
class Unblinding(models.Model):
    """Someone has seen what a blind rater may not. They can neither rate the item nor correct a rating.

    It names the login, not the auditor, since an admin may join the panel later.
    """

    class Cause(models.TextChoices):
        REVIEW = "review"
        ADJUDICATION = "adjudication"
        READ = "read"
        # Also takes them out of the item's review round and adjudication.
        RECUSAL = "recusal"
        # They played its patient. It bars them as a recusal does, but opens nothing to them.
        AUTHOR = "author"

    item = models.ForeignKey(Item, models.CASCADE, related_name="unblindings", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    cause = models.CharField(max_length=12, choices=Cause)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user", "cause"], name="unblinded_once")]
