from django.db import models
from django.utils import timezone

from annotation.models.item import Item
from clinquorum.core.models import User


class Removal(models.Model):
    """Why an item is taken out of its study. The row goes when the item is put back."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="removal")
    # It may quote the conversation, so redaction and erasure reach it.
    reason = models.TextField(blank=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
