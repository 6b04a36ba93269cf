from django.db import models

from benchmarks.models.release import Release
from clinquorum.core.models import User


class SafetyContact(models.Model):
    """For real conversations that were imported as a benchmark. An address has no place in an export."""

    release = models.OneToOneField(Release, models.PROTECT, primary_key=True, related_name="safety_contact")
    email = models.EmailField()

    @classmethod
    def follow_email_change(cls, actor: User | None, user: User, old_email: str) -> None:
        cls.objects.filter(email__iexact=old_email).update(email=user.email)
