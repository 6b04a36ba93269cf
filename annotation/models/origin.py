from django.db import models

from annotation.models.import_batch import ImportBatch
from annotation.models.study import Study


class Origin(models.Model):
    """Marks a study whose items were drawn from a release. Its provenance then follows theirs."""

    class Replies(models.TextChoices):
        """Who wrote the replies of the conversations that judges assessed."""

        STORED = "stored", "They are the release's own"
        LAST = "last", "A chatbot under test wrote the last one"
        ALL = "all", "A chatbot under test wrote them all, to scripted turns"
        SIMULATED = "simulated", "A chatbot under test wrote them all, to a simulated patient"

    study = models.OneToOneField(Study, models.PROTECT, primary_key=True, related_name="origin")
    # NAME@VERSION.
    release = models.TextField()
    # Whether the release is known to hold real conversations.
    real = models.BooleanField()
    # The import that brought the items, once it has.
    batch = models.OneToOneField(ImportBatch, models.PROTECT, null=True, related_name="origin")
    # The studies here that labelled the release.
    sources = models.ManyToManyField(Study, related_name="offshoots")
    # Empty unless the items are a sample of an `assess` run's conversations.
    replies = models.CharField(max_length=20, choices=Replies, blank=True, default="", db_default="")
