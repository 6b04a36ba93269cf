from django.db import models

from annotation.models import Item
from evaluation.models.call import Call
from evaluation.models.run import Run


class Trial(models.Model):
    """Marks a run that only has judges read again what clinicians rated of another. It tests no model."""

    run = models.OneToOneField(Run, models.PROTECT, primary_key=True, related_name="trial")
    of = models.ForeignKey(Run, models.PROTECT, related_name="trials")


class TriedConversation(models.Model):
    """A rated conversation that a judges' prompt was tried on."""

    # The trial's own copy of `call`, which its judges grade.
    copy = models.OneToOneField(Call, models.PROTECT, primary_key=True, related_name="+")
    trial = models.ForeignKey(Trial, models.PROTECT, related_name="conversations")
    call = models.ForeignKey(Call, models.PROTECT, related_name="+")
    # Where it was rated. None where the ratings came with the release.
    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")
    # How many conversations it stood for then. Enlarging the audit changes the sample's own weights.
    weight = models.FloatField()


class CheckedFigures(models.Model):
    """What clinicians' ratings say of a run that filled in a codebook. They can always be made again."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    # As JSON, and a hash of what they were worked out from.
    figures = models.TextField()
    stamp = models.CharField(max_length=64)
