from django.db import models
from django.utils import timezone

from clinquorum.core import triggers
from clinquorum.core.models import User


@triggers.append_only
class Prompt(models.Model):
    """One version of a prompt that someone wrote. The built-in ones belong to their protocols."""

    protocol = models.CharField(max_length=20)
    name = models.CharField(max_length=60)
    version = models.PositiveIntegerField()
    text = models.TextField()
    # Whether {{word}} in it stands for {word}. Prompts saved before that rule send their braces as written.
    doubles_braces = models.BooleanField(default=False, db_default=False)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["protocol", "name", "version"], name="one_prompt_a_version")
        ]

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"
