from django.db import models

from evaluation.models.endpoint import Endpoint


class Place(models.Model):
    """Holds one of an endpoint's places for a call that belongs to no run."""

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="+")
    until = models.DateTimeField()
