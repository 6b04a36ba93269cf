from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from annotation.codebooks.schema import Codebook
from annotation.consensus.terms import Terms
from annotation.models.codebook import CodebookVersion
from clinquorum.core.errors import Refusal


class StudyQuerySet(models.QuerySet["Study"]):
    def listed(self) -> "StudyQuerySet":
        """For the usual lists and choices."""
        return self.exclude(state__in=[Study.State.ARCHIVED, Study.State.DELETING])


class Study(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        # Nothing is handed out, but what a clinician has begun still counts.
        PAUSED = "paused"
        # From here on, no answer and no import is stored.
        CLOSED = "closed"
        ARCHIVED = "archived"
        DELETING = "deleting", "Being deleted"

    class Provenance(models.TextChoices):
        SYNTHETIC = "synthetic", "Synthetic: written or generated, not from real people"
        REAL = "real", "Real: conversations that real people had"

    class RolePlay(models.TextChoices):
        OPEN = "open"
        CLOSED = "closed"

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    provenance = models.CharField(max_length=10, choices=Provenance, default=Provenance.SYNTHETIC)
    ethics_reference = models.CharField(max_length=200, blank=True)
    safety_contact = models.EmailField(blank=True)
    codebook_version = models.ForeignKey(CodebookVersion, models.PROTECT, related_name="studies")
    policy = models.TextField(blank=True)
    agree = models.PositiveSmallIntegerField(default=4)
    panel = models.PositiveSmallIntegerField(default=5)
    stop_early = models.BooleanField(default=True)
    specialties = models.JSONField(default=dict, blank=True)
    # Question keys. Null is all of them, and an empty list turns the review round off.
    review_questions = models.JSONField(null=True, blank=True)
    review_days = models.PositiveSmallIntegerField(default=7)
    # The metadata fields that clinicians see beside the conversation.
    show = models.JSONField(default=list, blank=True)
    # In a study made from a run, the fields whose values name a model. Raters are never shown them.
    telling_fields = models.JSONField(default=list, db_default=[], blank=True, editable=False)
    # In a study made from a run: whether a model wrote the user's turns, in the part of a made-up patient.
    simulated_patients = models.BooleanField(default=False, db_default=False, editable=False)
    # Whether its clinicians may play the patient. Empty in a study that has had nothing to do with that.
    role_play = models.CharField(
        max_length=6, choices=RolePlay, blank=True, default="", db_default="", editable=False
    )
    lease_minutes = models.PositiveSmallIntegerField(default=30)
    created_at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, default="open", db_default="open", editable=False)
    # When it ceased to be open.
    stopped_at = models.DateTimeField(null=True, editable=False)
    # Whether a clinician who has finished the sample goes on to the items that come after it.
    rest_follows = models.BooleanField(default=False, db_default=False, editable=False)

    # Before a clinician starts. Each applies only when it is set.
    consent_form = models.ForeignKey("ConsentForm", models.PROTECT, null=True, blank=True, related_name="+")
    content_warning = models.TextField(blank=True)
    asks_conflicts = models.BooleanField(default=False)
    needs_credential = models.BooleanField(default=False)
    asks_practice = models.BooleanField(default=False)
    pass_mark = models.PositiveSmallIntegerField(null=True, blank=True)
    # Hidden checks, for every hundred items handed out.
    repeat_percent = models.PositiveSmallIntegerField(default=0)
    reference_percent = models.PositiveSmallIntegerField(default=0)
    # Wellbeing.
    daily_cap = models.PositiveSmallIntegerField(null=True, blank=True)
    pause_after = models.PositiveSmallIntegerField(null=True, blank=True)
    support_contacts = models.TextField(blank=True)
    email_reminders = models.BooleanField(default=False)

    objects = StudyQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(agree__lte=F("panel"), panel__lt=2 * F("agree")), name="agree_is_a_majority"
            ),
            models.CheckConstraint(
                condition=Q(provenance="synthetic") | (~Q(ethics_reference="") & ~Q(safety_contact="")),
                name="real_study_has_ethics_and_contact",
            ),
        ]

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def takes_role_play(self) -> bool:
        """Whether a conversation may begin."""
        return self.is_open and self.role_play == self.RolePlay.OPEN

    @property
    def is_closed(self) -> bool:
        return self.state not in (self.State.OPEN, self.State.PAUSED)

    def require_unclosed(self) -> None:
        """Before an import, or its undoing. It asks the database, since those are long."""
        if not Study.objects.filter(pk=self.pk, state__in=[self.State.OPEN, self.State.PAUSED]).exists():
            raise Refusal(
                f"“{self.title}” is closed, so its items and ratings cannot change. Reopen it first."
            )

    @property
    def codebook(self) -> Codebook:
        return self.codebook_version.parsed

    @property
    def terms(self) -> Terms:
        return Terms(self.agree, self.panel, self.stop_early, self.specialties, self.review_questions)

    @property
    def policy_in_force(self) -> str:
        return self.policy or self.codebook.policy
