from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.http import Http404

from annotation import specialties
from annotation.cases import authorship
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Auditor, ImportBatch, Member, Purpose, Rating, Study
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Forbidden
from clinquorum.core.models import User
from clinquorum.core.reporting.wording import listed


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
        raise Forbidden("You are not on this study's panel. An admin can add you.")
    return found[0]


@compiled
def _in_study(user: int, study: int) -> QuerySet[Member]:
    return memberships(user).filter(study=study)


@compiled
def _in_study_named(user: int, slug: str) -> QuerySet[Member]:
    return memberships(user).filter(study__slug=slug)


def place_of(member: Member) -> str:
    return f"{member.specialty_label}, {member.part.lower()}" + ("" if member.active else ", left the panel")


def show_specialties_in(study: Study, auditors: Iterable[Auditor]) -> None:
    """For reading: gives each the specialty that they have on this study's panel, and stores nothing."""
    here = dict(study.members.exclude(specialty="").values_list("auditor", "specialty"))
    for auditor in auditors:
        auditor.specialty = here.get(auditor.pk, auditor.specialty)


def roster(study: Study, members: QuerySet[Member]) -> list[tuple[Member, int, int]]:
    """Each of these members, with how many items they have rated and skipped.

    An item counts once, however often they return to it. A hidden check counts as one more, since an admin
    on the panel would otherwise know it by a count that stood still.
    """
    auditors = [member.auditor_id for member in members]
    given = Assignment.objects.filter(study=study, auditor__in=auditors).exclude(purpose=Purpose.PRACTICE)
    counts: Counter[tuple[int, str]] = Counter()
    work = given.values_list("auditor", "state", "purpose").annotate(items=Count("item", distinct=True))
    for auditor, state, _, items in work:
        counts[auditor, state] += items
    submitted = Assignment.State.SUBMITTED
    seated = Assignment.objects.filter(
        item=OuterRef("item"), auditor=OuterRef("auditor"), state=submitted, purpose=Purpose.SEAT
    )
    batches = study.imports.filter(kind=ImportBatch.Kind.RATINGS, published_at__isnull=False)
    imported = Rating.objects.filter(~Exists(seated), batch__in=list(batches), auditor__in=auditors)
    for auditor, items in imported.values_list("auditor").annotate(items=Count("item", distinct=True)):
        counts[auditor, submitted] += items
    return [
        (member, counts[member.auditor_id, submitted], counts[member.auditor_id, Assignment.State.SKIPPED])
        for member in members
    ]


def shortfall(study: Study) -> str:
    """A sentence on what the panel lacks to fill every seat of an item, or nothing."""
    raters = dict(study.members.able().filter(rates=True).values_list("auditor", "specialty"))
    if needs := _lacking(study, list(raters.values())):
        return f"To give every item its ratings, the panel lacks {needs}."
    authors = set(raters if study.role_play else ())
    if study.role_play == Study.RolePlay.CLOSED:
        waiting = authorship.records().filter(item__study=study, item__stage=Stage.BLIND, item__exercise="")
        authors &= set(waiting.values_list("user__auditor", flat=True))
    gaps = {_lacking(study, [each for a, each in raters.items() if a != author]) for author in authors} - {""}
    # Another clinician of a scarce specialty also makes up the numbers.
    if needs := listed(sorted({gap for gap in gaps if "any specialty" not in gap} or gaps)) if gaps else "":
        return f"Whoever plays the patient cannot rate that conversation, so the panel lacks {needs}."
    return ""


def _lacking(study: Study, raters: list[str]) -> str:
    lacking = Counter(study.specialties) - Counter(raters)
    needs = [specialties.count(number, specialty) for specialty, number in lacking.items()]
    if (others := study.panel - len(raters) - lacking.total()) > 0:
        needs.append(f"{specialties.count(others, 'clinician')} of any specialty")
    return listed(needs) if needs else ""
