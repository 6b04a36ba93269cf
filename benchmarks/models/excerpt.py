from django.db import models

from annotation.models import Item
from benchmarks.models.release import ReleaseItem


class Excerpt(models.Model):
    """A study's item that was made from a release's. Blinding, holds and erasure follow this link.

    The text may differ, as when a conversation is cut short and given a model's reply.
    """

    item = models.OneToOneField(Item, models.PROTECT, primary_key=True, related_name="excerpt")
    row = models.ForeignKey(ReleaseItem, models.PROTECT, related_name="excerpts")
