"""Items that no one on the panel can move on, and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter

from django.db.models import Count, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet, TextField

from annotation import blinding, specialties
from annotation.admission import gate
from annotation.cases import casefile
from annotation.cases.casefile import CaseFile
from annotation.cases.settling import CHUNK
from annotation.consensus.terms import Stage
from annotation.models import Item, Member, Rating, Study
from annotation.models.item import ANYONE, packed, packed_field, unpacked


@dataclass(frozen=True)
class Stall:
    reason: str
    stage: Stage
    # Whether the specialty rule is what stands in the way.
    waivable: bool


NEEDS_AN_OUTSIDER = Stall("needs an adjudicator who did not rate it", Stage.ADJUDICATION, waivable=False)
AWAITS_THE_SHUT_OUT = Stall("waits for someone who cannot start yet", Stage.ADJUDICATION, waivable=False)


def find(study: Study) -> dict[Stall, list[int]]:
    """The ids of the stalled items, by cause. Someone who cannot get in until an admin acts moves none on."""
    stalls: dict[Stall, list[int]] = defaultdict(list)
    shut_out = {member.auditor_id for member in gate.shut_out(study)}
    able = study.members.able().exclude(auditor__in=shut_out)
    blind = study.items.in_play().filter(stage=Stage.BLIND)
    by_specialty: dict[str, list[int]] = defaultdict(list)
    for auditor, specialty in able.filter(rates=True).order_by("-id").values_list("auditor", "specialty"):
        by_specialty[specialty].append(auditor)
    seatable = Q(pk=None)
    for specialty, auditors in by_specialty.items():
        admitted = Q(open_to=ANYONE) | Q(open_to__contains=packed([specialty]) or ANYONE)
        seatable |= admitted & blinding.blind_to_any(auditors)
    doubtful = blind.filter(~Q(awaiting="") | ~seatable).values_list("id", "open_to", "awaiting")
    for item_id, open_to, awaiting in doubtful.order_by("id"):
        if not awaiting:
            stalls[_blind_stall(open_to)].append(item_id)
        elif shut_out.issuperset(map(int, unpacked(awaiting))):
            stalls[replace(AWAITS_THE_SHUT_OUT, stage=Stage.BLIND)].append(item_id)

    # Imported ratings can leave thousands here. With no rater on the panel, no case file is needed.
    unsettled = study.items.in_play().filter(stage=Stage.ADJUDICATION, awaiting="")
    panel = list(study.members.able().values_list("auditor", flat=True))
    own = Exists(Rating.objects.filter(item=OuterRef("pk"), auditor__in=panel))
    if foreign := sorted(unsettled.filter(~own).values_list("id", flat=True)):
        stalls[NEEDS_AN_OUTSIDER] = foreign
    rated_here = sorted(unsettled.filter(own), key=attrgetter("pk"))
    for start in range(0, len(rated_here), CHUNK):
        for case in casefile.load(study, rated_here[start : start + CHUNK]):
            stalls[_adjudication_stall(case)].append(case.item.pk)
    if shut_out:
        awaited = study.items.in_play().filter(stage=Stage.ADJUDICATION).exclude(awaiting="").order_by("id")
        for item_id, awaiting in awaited.values_list("id", "awaiting"):
            if shut_out.issuperset(map(int, unpacked(awaiting))):
                stalls[AWAITS_THE_SHUT_OUT].append(item_id)
    return dict(stalls)


def counts(studies: QuerySet[Study], shut_out: Sequence[Member]) -> Counter[int]:
    """By study, how many items `find` would give, in two queries. `shut_out` are those of these studies."""
    items = Item.objects.in_play().filter(study__in=studies)
    raters = Member.objects.able().filter(study=OuterRef("study"), rates=True)
    raters = raters.exclude(pk__in=[member.pk for member in shut_out]).alias(
        wanted=ExpressionWrapper(OuterRef("open_to"), TextField())
    )
    admitted = Q(wanted=ANYONE) | Q(wanted__contains=packed_field(F("specialty")))
    takers = raters.filter(admitted, blinding.blind_to_outer_item())
    unseatable = items.filter(~Exists(takers), stage=Stage.BLIND, awaiting="")
    found = Counter(dict(unseatable.values_list("study").annotate(Count("id"))))

    out = {(member.study_id, member.auditor_id) for member in shut_out}
    on_the_shut_out = Q(study__in={study for study, _ in out}, stage__in=[Stage.BLIND, Stage.ADJUDICATION])
    awaited = items.filter(Q(stage=Stage.ADJUDICATION, awaiting="") | (on_the_shut_out & ~Q(awaiting="")))
    for study, awaiting, count in awaited.values_list("study", "awaiting").annotate(Count("id")):
        if all((study, int(auditor)) in out for auditor in unpacked(awaiting)):
            found[study] += count
    return found


def would_stall(study: Study, item: Item, auditor_id: int) -> bool:
    """Whether the item could no longer be finished if this auditor stepped aside."""
    case = casefile.load(study, [item])[0]
    case.available.pop(auditor_id, None)
    shut_out = {member.auditor_id for member in gate.shut_out(study)}
    if case.consensus.stage is not Stage.BLIND:
        return case.consensus.stage is Stage.ADJUDICATION and case.awaiting <= shut_out
    out = shut_out | {auditor for _, auditor in blinding.no_longer_blind(Item.objects.filter(pk=item.pk))}
    seating = case.seating()
    # Any item may split, so count on needing the whole panel.
    seating.all_open = True
    seating.hold(m.specialty for auditor, m in case.available.items() if m.rates and auditor not in out)
    return len(seating.taken) < study.panel


@cache
def _blind_stall(open_to: str) -> Stall:
    if open_to == ANYONE:
        return Stall("needs another clinician", Stage.BLIND, waivable=False)
    wanted = " or ".join(map(specialties.label, unpacked(open_to)))
    return Stall(f"needs another {wanted}", Stage.BLIND, waivable=True)


def _adjudication_stall(case: CaseFile) -> Stall:
    others = case.remaining_raters.keys() - {case.proposal.auditor_id if case.proposal else None}
    if len(others) >= (1 if case.proposal else 2):
        reason = "needs an adjudicator, as its remaining raters share one specialty"
        return Stall(reason, Stage.ADJUDICATION, waivable=True)
    return NEEDS_AN_OUTSIDER
