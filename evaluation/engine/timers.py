"""The stored times that a run waits on."""

from datetime import timedelta

from clinquorum.core.clock import Timer
from evaluation.engine import claims, retries
from evaluation.models import Call, Endpoint, Hand, Place, Run


def of_runs() -> list[Timer]:
    longest = timedelta(seconds=retries.LONGEST_RETRY_AFTER)
    return [
        # Only a call that has met a fault can be waiting for more than a lease.
        Timer(Call.objects.filter(faults=0), "due_at", claims.LEASE),
        Timer(Call.objects.filter(faults__gt=0), "due_at", claims.LEASE, longest),
        Timer(Endpoint.objects.all(), "free_at", longest=longest),
        Timer(Place.objects.all(), "until", claims.LEASE),
        Timer(Hand.objects.all(), "until", claims.LEASE),
        Timer(Run.objects.filter(state__in=[*Run.SENDING, Run.State.SCORING]), "heard_at"),
    ]
