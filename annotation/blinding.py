"""Who may see what of an item. Pages, the API and exports read ratings through here.

Blinding follows the person, not the role. While an item is unfinished, a member of its study's panel sees
its answers only in the round that calls for them, and its id, metadata, stage and seat count not at all,
even as an admin. Whoever does see answers is recorded, and can then neither rate the item nor correct it.
The one way for metadata to reach a rater is by the study's `show`, or a question's `guidance_by`.

A sample of an `assess` run is stricter. One item's model gives away another's, by elimination or by its
style, so a member of the panel looks into none of them until all are finished. So it is with role-played
conversations, until no more can come. Not even a recusal opens one, since its author would lose nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.cases import authorship, casefile, stopping
from annotation.cases.casefile import CaseFile
from annotation.cases.settling import CHUNK, LATER_STAGES
from annotation.codebooks.schema import Codebook, Question, field_in
from annotation.consensus.terms import Finding, Stage
from annotation.conversations.authors import MODEL, OF_A_RUN
from annotation.models import Assignment, Auditor, Item, Origin, Purpose, Rating, Study, Unblinding
from annotation.models.item import ItemQuerySet
from clinquorum.core.access import Actor, require
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User
from clinquorum.core.roles import Permission


def shown_metadata(study: Study, item: Item) -> dict[str, Any]:
    """The fields that raters see beside this conversation, in the study's order. It may lack some."""
    found = {name: _readable(item, name) for name in study.show}
    return {name: value for name, value in found.items() if value not in (None, "", [], {})}


def guidance_for(item: Item, question: Question) -> str:
    """The part of a question's guidance that depends on the item."""
    by = question.guidance_by
    return by.text_for({by.field: _readable(item, by.field)}) if by else ""


def gives_run_away(study_id: int, field: str) -> bool:
    """Whether the study was made from a run, and this field would tell raters what they are checking.

    Role-play keeps only the chatbot's name from them.
    """
    if names_chatbot(field) and Study.objects.filter(pk=study_id).exclude(role_play="").exists():
        return True
    telling = Origin.objects.filter(study=study_id).values_list("study__telling_fields", flat=True).first()
    return telling is not None and _tells(field, telling)


def names_chatbot(field: str) -> bool:
    return bool(field_in({MODEL: True}, field))


def check_guidance(codebook: Codebook, telling_fields: Sequence[str]) -> None:
    """Before a run goes to clinicians, who must get the same guidance as its judges did."""
    for question in codebook.questions:
        if (by := question.guidance_by) and _tells(by.field, telling_fields):
            raise Refusal(
                f"The guidance of “{question.label}” depends on the field “{by.field}”, which could tell "
                "clinicians of a model, its prompt or a judge's answer. Run it again with other guidance."
            )


def on_panel(viewer: Actor, study: Study) -> bool:
    return viewer is not None and study.members.able().filter(auditor__user=viewer).exists()


def is_assessed(study: Study) -> bool:
    """Whether its items are a sample of an `assess` run's conversations."""
    return _assessed().filter(study=study).exists()


def conceals_models(viewer: Actor, study: Study) -> bool:
    """Whether even this study's finished items are hidden from this person, who still has a part in it."""
    return conceals_role_play(viewer, study) or _conceals_sample(viewer, study)


def conceals_role_play(viewer: Actor, study: Study) -> bool:
    if not (study.role_play and on_panel(viewer, study)):
        return False
    unfinished = study.items.for_progress().filter(authorship.role_played()).exclude(stage=Stage.DONE)
    more_to_come = study.role_play == Study.RolePlay.OPEN and not study.is_closed
    return more_to_come or unfinished.exists()


def has_recused(viewer: Actor, item: Item) -> bool:
    return Item.objects.filter(_recused(viewer), pk=item.pk).exists()


def _conceals_sample(viewer: Actor, study: Study) -> bool:
    if not (is_assessed(study) and on_panel(viewer, study)):
        return False
    return study.items.for_progress().exclude(stage=Stage.DONE).exclude(_recused(viewer)).exists()


def visible(viewer: Actor, study: Study) -> Q:
    """A filter for the items that this admin may look into, one by one."""
    if not on_panel(viewer, study):
        return Q(study=study)
    if is_assessed(study):
        return Q(_recused(viewer)) if _conceals_sample(viewer, study) else Q(study=study)
    found = Q(stage=Stage.DONE) | Q(_recused(viewer))
    return found & ~authorship.role_played() if conceals_role_play(viewer, study) else found


def visible_items(viewer: Actor, study: Study, *, taken_out: bool = False) -> ItemQuerySet:
    """With `taken_out`, those too. They can be put back, so they are hidden as any other is."""
    items = study.items.with_taken_out() if taken_out else study.items.published()
    return items.filter(visible(viewer, study))


def reportable_items(viewer: Actor, study: Study) -> QuerySet[Item]:
    """The items that totals may cover for this reader.

    For a panel member, none in its blind round, nor a split on which they could still correct their rating.
    """
    items = study.items.published()
    return items.filter(reportable_on_panel(viewer)) if on_panel(viewer, study) else items


def reportable_on_panel(viewer: Actor) -> Q:
    rated = Exists(Rating.objects.filter(item=OuterRef("pk"), auditor__user=viewer, batch=None))
    seen = Exists(Unblinding.objects.filter(item=OuterRef("pk"), user=viewer))
    past_changing = Q(stage__in=LATER_STAGES) & (Q(seen) | ~Q(rated))
    return Q(stage=Stage.DONE) | past_changing | Q(_recused(viewer))


def reportable_ratings(viewer: Actor, study: Study, among: Sequence[int] | None = None) -> QuerySet[Rating]:
    """For totals only. Where a rater has several rows for an item, the highest revision stands.

    `among` narrows it to these items. With a filter on the result, SQLite would still list all the others.
    """
    require(viewer, Permission.READ_REPORTS)
    items = reportable_items(viewer, study)
    return Rating.objects.counted().filter(item__in=items if among is None else items.filter(pk__in=among))


def read_cases(
    viewer: Actor, study: Study, items: QuerySet[Item], *, taken_out: bool = False
) -> Iterator[CaseFile]:
    """The case files of those of these items that this admin may see, with their conversations."""
    require(viewer, Permission.MANAGE_STUDIES)
    allowed = visible_items(viewer, study, taken_out=taken_out)
    ids = iter(list(allowed.filter(pk__in=items.values("pk")).order_by("id").values_list("id", flat=True)))
    while chunk := list(islice(ids, CHUNK)):
        found = list(allowed.filter(pk__in=chunk).select_related("conversation").order_by("id"))
        record_reading(viewer, found)
        yield from casefile.load(study, found)


def cases_for_totals(viewer: Actor, study: Study, items: QuerySet[Item]) -> Iterator[CaseFile]:
    """Of those of these items that are past their blind round."""
    allowed = reportable_items(viewer, study).filter(pk__in=items.values("pk")).exclude(stage=Stage.BLIND)
    rows = iter(list(allowed.order_by("id")))
    while chunk := list(islice(rows, CHUNK)):
        yield from casefile.load(study, chunk)


def findings_for_totals(viewer: Actor, study: Study, items: QuerySet[Item], key: str) -> dict[int, Finding]:
    """By item, the votes on one question and their outcome, for those that are past their blind round."""
    cases = cases_for_totals(viewer, study, items)
    return {case.item.pk: case.consensus.findings[key] for case in cases if key in case.consensus.findings}


def record_reading(viewer: Actor, items: Iterable[Item]) -> None:
    """Call it before showing these items' answers, outcomes or metadata.

    An unrated item gives nothing away, unless it says which model wrote it.
    """
    if viewer is None:
        return
    items = list(items)
    unrated = {item.study_id for item in items if not item.rating_count}
    telling = Q(pk__in=_assessed().values("study")) | ~Q(role_play="")
    assessed = set(Study.objects.filter(telling, pk__in=unrated).values_list("id", flat=True))
    _record(
        viewer,
        [each for each in items if each.rating_count or each.study_id in assessed],
        Unblinding.Cause.READ,
    )


def open_round(auditor: Auditor, case: CaseFile, stage: Stage) -> bool:
    """Whether this round of the item is for them now. If so, they count as having seen its answers."""
    if auditor.user is None or case.item.held or stopping.why(case.study, case.item):
        return False
    if case.consensus.stage is not stage or auditor.pk not in case.awaiting:
        return False
    _record(auditor.user, [case.item], Unblinding.Cause(stage.value))
    return True


def own_rating(assignment: Assignment) -> Rating | None:
    return next(
        iter(_latest_rating(assignment.item_id, assignment.auditor_id, str(assignment.purpose))), None
    )


def has_seen_answers(auditor: Auditor, item: Item) -> bool:
    return item.unblindings.filter(user__auditor=auditor).exists()


def is_blind(auditor: Auditor, item: Item) -> bool:
    return bool(_if_blind(auditor.pk, item.pk))


def still_blind(auditor: Auditor | int | OuterRef) -> Q:
    """A filter for the items that this auditor has not rated, skipped or been shown."""
    return _untouched(OuterRef("pk"), auditor)


def blind_to_any(auditors: Sequence[int]) -> Q:
    """A filter for the items to which one of these auditors is `still_blind`."""
    # The first few nearly always decide it, and asking about one costs far less than the nested query.
    first, others = auditors[:3], auditors[3:]
    nested = Auditor.objects.filter(_untouched(OuterRef(OuterRef("pk")), OuterRef("pk")), pk__in=others)
    return Q(*map(still_blind, first), Exists(nested), _connector=Q.OR)


def blind_to_outer_item() -> Q:
    """A filter for the members who are `still_blind` to the item of the query around theirs."""
    return _untouched(OuterRef(OuterRef("pk")), OuterRef("auditor"))


def no_longer_blind(items: QuerySet[Item]) -> Iterator[tuple[int, int]]:
    """The (item, auditor) pairs that `still_blind` leaves out, for a whole panel at once."""
    yield from Rating.objects.filter(item__in=items).values_list("item", "auditor")
    skipped = Assignment.objects.filter(item__in=items, purpose=Purpose.SEAT, state=Assignment.State.SKIPPED)
    yield from skipped.values_list("item", "auditor")
    yield from Unblinding.objects.filter(item__in=items).values_list("item", "user__auditor")


def _readable(item: Item, field: str) -> Any:
    """A hold covers the metadata too, since the scan may have found something there."""
    if item.held or (_tells(field, item.study.telling_fields) and gives_run_away(item.study_id, field)):
        return None
    return field_in(item.conversation.metadata, field)


def _assessed() -> QuerySet[Origin]:
    return Origin.objects.exclude(replies="")


def _tells(field: str, telling_fields: Sequence[str]) -> bool:
    return bool(OF_A_RUN.search(field) or field_in(dict.fromkeys(telling_fields, True), field))


def _untouched(item: OuterRef, auditor: Auditor | int | OuterRef) -> Q:
    mine = {"item": item, "auditor": auditor}
    skipped = Assignment.objects.filter(**mine, purpose=Purpose.SEAT, state=Assignment.State.SKIPPED)
    return (
        ~Q(Exists(Rating.objects.filter(**mine)))
        & ~Q(Exists(skipped))
        & ~Q(Exists(Unblinding.objects.filter(item=item, user__auditor=auditor)))
    )


@compiled
def _latest_rating(item: int, auditor: int, purpose: str) -> QuerySet[Rating]:
    rows = Rating.objects.filter(item=item, auditor=auditor, batch=None, purpose=purpose)
    return rows.select_related("note").order_by("-revision")[:1]


@compiled
def _if_blind(auditor: int, item: int) -> QuerySet[Item, tuple[int]]:
    return Item.objects.filter(still_blind(auditor), pk=item).values_list("id")


def _recused(viewer: Actor) -> Exists:
    return Exists(Unblinding.objects.filter(item=OuterRef("pk"), user=viewer, cause=Unblinding.Cause.RECUSAL))


def _record(user: User, items: Iterable[Item], cause: Unblinding.Cause) -> None:
    rows = [Unblinding(item=item, user=user, cause=cause) for item in items]
    Unblinding.objects.bulk_create(rows, ignore_conflicts=True)
