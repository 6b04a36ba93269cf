from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotation.models import Study
from benchmarks.content.items import Split
from benchmarks.content.versions import MAX_LENGTH
from benchmarks.models.release import Release
from clinquorum.core.models import Job


class Draft(models.Model):
    """How to choose a release's items. It follows its studies as they change, and serves each new version."""

    name = models.CharField(max_length=MAX_LENGTH)
    # A draft is made from studies, or is a subset of a release.
    studies = models.ManyToManyField(Study, related_name="+")
    parent = models.ForeignKey(Release, models.PROTECT, null=True, related_name="+")
    # The fields of `curation.selection.Recipe`, less the choices below, and of `content.header.Credits`.
    recipe = models.JSONField(default=dict)
    credits = models.JSONField(default=dict)
    with_metadata = models.BooleanField(default=True)
    # The latest freeze.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def slugs(self) -> list[str]:
        return sorted(study.slug for study in self.studies.all())

    @property
    def freezing(self) -> bool:
        return self.job is not None and not self.job.finished


class Choice(models.Model):
    """The curator's word on one item."""

    class Verdict(models.TextChoices):
        INCLUDE = "include"
        EXCLUDE = "exclude"

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="choices", db_index=False)
    # The row of the study's item, or in a subset that of the parent's.
    key = models.BigIntegerField()
    verdict = models.CharField(max_length=7, choices=Verdict, blank=True)
    reason = models.CharField(max_length=200, blank=True)
    # The split that the curator has moved it to.
    side = models.CharField(
        max_length=7, choices=[(s.value, s.value) for s in Split], blank=True, db_default=""
    )
    replaces_rationale = models.BooleanField(default=False)
    rationale = models.TextField(blank=True)
    # The fingerprint of what the scan found in its rationales, once the curator has said that it can stay.
    cleared = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["draft", "key"], name="one_choice_an_item"),
            models.CheckConstraint(condition=Q(verdict="") | ~Q(reason=""), name="a_verdict_has_a_reason"),
        ]
