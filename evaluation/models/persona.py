from django.db import models
from django.utils import timezone

from clinquorum.core.models import Job, User
from evaluation.models.endpoint import Endpoint


class Persona(models.Model):
    """One that was written here. A run uses it once it is frozen in a release."""

    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # The digest of the release's item that it began as a copy of, so that an erasure finds it.
    source = models.CharField(max_length=64, blank=True)


class PersonaVersion(models.Model):
    persona = models.ForeignKey(Persona, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    # Pairs of a field's name and its text, in their order.
    fields = models.JSONField()
    # What a release's item would have, were it frozen.
    digest = models.CharField(max_length=64)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["persona", "number"], name="one_persona_a_version")]

    @property
    def filled(self) -> dict[str, str]:
        return {name: text for name, text in self.fields if text}

    @property
    def name(self) -> str:
        return self.filled["Name"]


class TryoutTerms(models.Model):
    """What an admin lets clinicians spend on trying personas. There is at most one row."""

    patient = models.ForeignKey(Endpoint, models.PROTECT, null=True, related_name="+")
    chatbots = models.ManyToManyField(Endpoint, related_name="+")
    a_day = models.PositiveSmallIntegerField(default=10)


class Tryout(models.Model):
    """A short conversation with a written persona. It is never scored, and never sent to raters."""

    # None once the persona is deleted. The row stays, without its words, for the daily limit and the costs.
    version = models.ForeignKey(PersonaVersion, models.SET_NULL, null=True, related_name="tryouts")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    patient = models.ForeignKey(Endpoint, models.PROTECT, related_name="+")
    # None where the writer answers the patient.
    chatbot = models.ForeignKey(Endpoint, models.PROTECT, null=True, related_name="+")
    prompt = models.CharField(max_length=80)
    messages = models.JSONField(default=list)
    # Why it is over, and for those who may know the models, what the endpoint said.
    ending = models.TextField(blank=True)
    cause = models.TextField(blank=True)
    patient_cost = models.FloatField(default=0)
    chatbot_cost = models.FloatField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
