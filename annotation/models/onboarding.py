from django.db import models
from django.utils import timezone

from annotation.models.member import Member
from annotation.models.study import Study
from clinquorum.core import triggers

STUDY_STAYS = (
    "NOT EXISTS (SELECT 1 FROM annotation_study s WHERE s.id = OLD.study_id AND s.state = 'deleting')"
)


@triggers.guarded(update="TRUE", delete=STUDY_STAYS)
class ConsentForm(models.Model):
    """The whole text that clinicians agree to. A change is a new version, and asks them again."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="consent_forms")
    version = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "version"], name="one_consent_form_a_version")
        ]


@triggers.append_only
class Consent(models.Model):
    member = models.ForeignKey(Member, models.PROTECT, related_name="consents")
    form = models.ForeignKey(ConsentForm, models.PROTECT, related_name="consents")
    given_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "form"], name="one_consent_a_form")]


class Declaration(models.Model):
    """A member's conflicts of interest, in their own words: so it is erased when they withdraw."""

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True, related_name="declaration")
    # Empty when they declare that they have none.
    conflicts = models.TextField(blank=True)
    declared_at = models.DateTimeField(default=timezone.now)
