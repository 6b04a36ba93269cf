"""Keeping currencies apart. There are no exchange rates here."""

from collections.abc import Iterable

from django.db.models import QuerySet, Sum

from clinquorum.core.errors import Invalid
from evaluation.models import Endpoint, Run


def endpoints_of(run: Run) -> QuerySet[Endpoint]:
    """With the judges that were taken off, since what they cost still counts."""
    return Endpoint.objects.filter(conditions__run=run).order_by("id").distinct()


def objection_to_cap(endpoints: Iterable[Endpoint]) -> str:
    names = {each.currency: each.name for each in endpoints if each.charges}
    if len(names) < 2:
        return ""
    found = ", and ".join(
        f"{name} {f'is in {code}' if code else 'names none'}" for code, name in names.items()
    )
    return f"A cap needs all prices in one currency: {found}."


def check_cap(endpoints: Iterable[Endpoint]) -> None:
    if objection := objection_to_cap(endpoints):
        raise Invalid({"cost_cap": objection})


def usual_currency() -> str:
    """For a new endpoint, so that it can share a cap with the last one."""
    last = Endpoint.objects.filter(registered=True, output_price__gt=0).order_by("id").last()
    return last.currency if last else "USD"


def currency_of(run: Run) -> str:
    """Empty where it has no name, or there are several."""
    return next(iter(amounts)) if len(amounts := spent(run)) == 1 else ""


def spent(run: Run) -> dict[str, float]:
    """By currency, with at least one entry. `Run.spent` means something only where there is one."""
    endpoints = list(endpoints_of(run))
    if len(named := {each.currency for each in endpoints}) < 2:
        return {min(named, default=""): run.spent}
    charged = run.calls.filter(cost__gt=0).values_list("endpoint__currency").annotate(Sum("cost"))
    amounts = {each.currency: 0.0 for each in endpoints if each.charges} | dict(charged)
    return dict(sorted(amounts.items())) if len(amounts) > 1 else {min(amounts, default=""): run.spent}
