from collections import Counter

from django.db.models import Count, QuerySet
from django.http import Http404

from annotation import specialties
from annotation.models import Assignment, Member, Purpose, Study
from annotation.statistics.wording import listed
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Forbidden
from clinquorum.core.models import User


def memberships(user: User | int) -> QuerySet[Member]:
    places = Member.objects.able().filter(auditor__user=user)
    return places.select_related("auditor__user", "study__codebook_version").defer(
        "study__codebook_version__definition"
    )


def membership_or_404(user: User, slug: str) -> Member:
    """To an outsider, a study does not exist."""
    if not (found := _in_study_named(user.pk, slug)):
        raise Http404
    return found[0]


def membership(user: User, study: Study) -> Member:
    if not (found := _in_study(user.pk, study.pk)):
        raise Forbidden("You are not on this study's panel.")
    return found[0]


@compiled
def _in_study(user: int, study: int) -> QuerySet[Member]:
    return memberships(user).filter(study=study)


@compiled
def _in_study_named(user: int, slug: str) -> QuerySet[Member]:
    return memberships(user).filter(study__slug=slug)


def roster(study: Study, members: QuerySet[Member]) -> list[tuple[Member, int, int]]:
    """Each of these members, with how many items they have rated and skipped."""
    given = Assignment.objects.filter(study=study, auditor__in=[member.auditor_id for member in members])
    given = given.exclude(purpose=Purpose.PRACTICE)
    work = given.values_list("auditor", "state").annotate(rows=Count("*"))
    counts = {(auditor, state): count for auditor, state, count in work}
    return [
        (
            member,
            counts.get((member.auditor_id, Assignment.State.SUBMITTED), 0),
            counts.get((member.auditor_id, Assignment.State.SKIPPED), 0),
        )
        for member in members
    ]


def shortfall(study: Study) -> str:
    """A sentence on what the panel lacks to fill every seat of an item, or nothing."""
    raters = list(study.members.able().filter(rates=True).values_list("auditor__specialty", flat=True))
    lacking = Counter(study.specialties) - Counter(raters)
    needs = [specialties.count(number, specialty) for specialty, number in lacking.items()]
    if (others := study.panel - len(raters) - lacking.total()) > 0:
        needs.append(f"{specialties.count(others, 'clinician')} of any specialty")
    return f"To fill every seat, the panel lacks {listed(needs)}." if needs else ""
