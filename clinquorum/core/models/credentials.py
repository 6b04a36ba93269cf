"""Secrets that stand in for a password. Only their hashes are stored."""

from django.db import models
from django.utils import timezone

from clinquorum.core.models.user import User


class OneTimeLink(models.Model):
    """Lets its holder choose a password: for a user, or without one for the first admin."""

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    read_only = models.BooleanField(default=False, db_default=False)
    # The slug of the one study that it is for, if any. It ends with that study, whose slug is then free.
    study = models.CharField(max_length=50, blank=True, default="", db_default="")

    @property
    def works(self) -> bool:
        return self.revoked_at is None and self.expires_at > timezone.now()
