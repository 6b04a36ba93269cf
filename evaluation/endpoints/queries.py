from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from clinquorum.core.errors import Invalid
from evaluation.models import Endpoint, Judge, Patient, Run
from evaluation.outcomes import Outcome


def registered() -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(registered=True).order_by(Lower("name"))


def still_asked(run: Run) -> QuerySet[Endpoint]:
    """Those to which the run has calls left to send."""
    pending = run.calls.filter(outcome=Outcome.PENDING)
    laying_out = run.laid_out < run.planned_calls
    asked = Q(pk__in=pending.filter(condition__unsupported="").values("endpoint"))
    if laying_out:
        asked |= Q(pk__in=run.conditions.filter(unsupported="").values("endpoint"))
    if "patient" in run.options and (laying_out or pending.filter(subject=None).exists()):
        # Whichever side is to speak, the other follows.
        asked |= Q(pk__in=Patient.objects.filter(run=run).values("endpoint"))
        asked |= Q(pk__in=pending.filter(partner__unsupported="").values("partner__endpoint"))
    judges = Judge.objects.filter(run=run)
    if not (laying_out or pending.filter(subject=None).exists()):
        # Every reply is in, so only a judge with no call about the last waiting one has more to come.
        waiting = run.calls.filter(to_judge=True).order_by("id").last()
        judges = judges.exclude(pk__in=waiting.gradings.values("condition")) if waiting else judges.none()
    return Endpoint.objects.filter(asked | Q(pk__in=judges.values("endpoint"))).order_by("id")


def runs_needing(endpoint: Endpoint) -> list[Run]:
    """Those under way, paused or cancelled that have calls left to send to it."""
    unfinished = Run.objects.filter(conditions__endpoint=endpoint).exclude(state=Run.State.FINISHED)
    found = unfinished.defer("summary").distinct().order_by("id")
    return [run for run in found if still_asked(run).filter(pk=endpoint.pk).exists()]


def named(name: str, field: str = "models") -> Endpoint:
    if endpoint := registered().filter(name=name).first():
        return endpoint
    known = ", ".join(endpoint.name for endpoint in registered()[:20]) or "none yet"
    raise Invalid({field: f"No endpoint is registered as “{name}”. Those that are: {known}."})
