from django.db import models

from annotation.models import Item
from evaluation.models.call import Call
from evaluation.models.referral import Referral


class Audit(Referral):
    """Clinicians' check of a sample of what a run's judges said."""

    class Estimator(models.TextChoices):
        # The judges' rate at full weight, plus their mean error.
        PLAIN = "plain"
        # The judges' weight is tuned from the sample.
        TUNED = "tuned"

    # It is fixed when the sample is sent, so that figures which were quoted stay as they were.
    estimator = models.CharField(max_length=10, choices=Estimator, default=Estimator.PLAIN.value)
    # Conversations for each model where judges fill in a codebook, or else verdicts for each question too.
    size = models.PositiveIntegerField()
    # How many conversations or verdicts the sample was drawn from.
    population = models.PositiveIntegerField()
    # The same for the finished sample that was last enlarged.
    earlier_population = models.PositiveIntegerField(null=True)


class AuditedVerdict(models.Model):
    """One conversation, or one statement about one reply. Here it is known which model wrote the reply."""

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="sample")
    call = models.ForeignKey(Call, models.PROTECT, related_name="+")
    # The statement's. Empty for a conversation on which judges filled in a codebook.
    key = models.CharField(max_length=70)
    # How many of the run's it stands for: one over its chance of being drawn.
    weight = models.FloatField()
    # Its weight in the finished sample that was last enlarged, if it was in that.
    earlier_weight = models.FloatField(null=True)
    # Identical ones share an item, which is another study's where clinicians had rated the same already.
    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "key"], name="audited_once")]
