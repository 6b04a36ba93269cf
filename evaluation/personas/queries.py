"""Which personas someone may read, and which models they may try one with."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.utils import timezone

from benchmarks.outside import personas
from benchmarks.releases import access
from clinquorum.core.access import Actor
from clinquorum.core.models import User
from clinquorum.core.roles import Permission
from evaluation.endpoints import queries as endpoints
from evaluation.models import Endpoint, Persona, PersonaVersion, Tryout, TryoutTerms


def is_rating(viewer: Actor) -> bool:
    """Whether they have simulated patients left to rate, whose personas would give the answers away."""
    return any(study.simulated_patients for study in access.concealing_studies(viewer))


def readable(viewer: Actor) -> QuerySet[Persona]:
    return Persona.objects.filter(author=viewer) if is_rating(viewer) else Persona.objects.all()


def built_in(viewer: Actor) -> dict[str, dict[str, str]]:
    return {} if is_rating(viewer) else personas.built_in()


def newest(among: QuerySet[Persona]) -> list[PersonaVersion]:
    last = PersonaVersion.objects.filter(persona=OuterRef("persona")).order_by("-number").values("number")[:1]
    found = PersonaVersion.objects.filter(persona__in=among, number=Subquery(last)).select_related("actor")
    return sorted(found, key=lambda each: each.name.casefold())


def terms() -> TryoutTerms:
    return TryoutTerms.objects.select_related("patient").first() or TryoutTerms()


def knows_models(viewer: User) -> bool:
    """Those who can start a run may spend anyway. But a name beside a reply shows a rater a model's style."""
    return viewer.can(Permission.START_RUNS) and not access.concealing_studies(viewer)


@dataclass(frozen=True)
class Offer:
    patients: list[Endpoint]
    chatbots: list[Endpoint]
    # How many more tries they may start today. None for no limit.
    left: int | None

    @property
    def named(self) -> bool:
        return self.left is None


def offer(viewer: User) -> Offer:
    if knows_models(viewer):
        every = list(endpoints.registered())
        return Offer([each for each in every if not each.keeps_history], every, None)
    if not ((allowed := terms()).patient and allowed.patient.registered):
        return Offer([], [], 0)
    made = Tryout.objects.filter(actor=viewer, created_at__gt=timezone.now() - timedelta(days=1)).count()
    chatbots = list(allowed.chatbots.filter(registered=True).order_by("id"))
    return Offer([allowed.patient], chatbots, max(allowed.a_day - made, 0))


def spent(tryouts: QuerySet[Tryout]) -> dict[str, float]:
    """By currency."""
    amounts = Counter[str]()
    for side in ("patient", "chatbot"):
        amounts.update(dict(tryouts.values_list(f"{side}__currency").annotate(Sum(f"{side}_cost"))))
    return {currency: amount for currency, amount in amounts.items() if amount}
