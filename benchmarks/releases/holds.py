"""Why a study keeps an item out of releases."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.models import Hold, Item, Origin
from annotation.safety import holds
from benchmarks.content.items import Split
from benchmarks.models import Erasure, Excerpt, Release, ReleaseItem

ERASED = "Erased"
_REASONS = {
    Hold.Cause.SCAN: "Held back: it may identify someone",
    Hold.Cause.FLAG: "Held back: it may identify someone",
    Hold.Cause.DANGER: "Held back: someone may be in danger",
    Hold.Cause.ERASED: ERASED,
}


def held_back(items: QuerySet[Item]) -> dict[int, str]:
    """By item, the gravest of its reasons."""
    reasons = dict.fromkeys(items.filter(held=True).values_list("id", flat=True), "Held back")
    standing = Hold.objects.filter(item__in=items, lifted_at=None)
    for cause, reason in _REASONS.items() if reasons else ():
        reasons |= dict.fromkeys(standing.filter(cause=cause).values_list("item", flat=True), reason)
    erased = items.filter(digest__in=Erasure.objects.values("digest"))
    private = items.filter(excerpt__row__split=Split.PRIVATE).values_list("id", flat=True)
    reasons |= dict.fromkeys(private, "Made from another release's private set")
    return reasons | dict.fromkeys(erased.values_list("id", flat=True), ERASED)


def troubled(items: QuerySet[ReleaseItem]) -> QuerySet[ReleaseItem]:
    """Those whose study has held back or redacted the text that they still have."""
    return items.filter(
        _troubled_at_source() | Q(pk__in=_troubled_excerpts().values("row")), text__isnull=False
    )


def troubled_later(row: str) -> Exists:
    """Whether a study made from a run has held back or redacted the release's item in this field."""
    return Exists(_troubled_excerpts().filter(row=OuterRef(row)))


def since_freezing(release: Release) -> dict[int, str]:
    """By the release's row: why its study would no longer release that text."""
    rows = release.items.filter(text__isnull=False)
    changed = rows.filter(source__digest__isnull=False).exclude(text__digest=F("source__digest"))
    reasons = dict.fromkeys(changed.values_list("id", flat=True), "Redacted in its study")
    if held := held_back(Item.objects.filter(pk__in=rows.values("source"))):
        reasons |= {key: held[item] for key, item in rows.values_list("id", "source") if item in held}
    # Those of all releases are few. Asked for this one's, SQLite goes through its every row.
    excerpts = _troubled_excerpts().values_list("row", "row__release", "row__text")
    later = [row for row, of, text in excerpts if of == release.pk and text is not None]
    return dict.fromkeys(later, "Held back or redacted in a screening or a clinicians' check") | reasons


def hold_excerpts() -> None:
    """What a study holds back or redacts after its release is kept from later raters too, until cleared.

    So are other models' replies to an assessed conversation, since they hold the same user's words.
    """
    rows = ReleaseItem.objects.filter(_troubled_at_source(), pk__in=Excerpt.objects.values("row"))
    assessed = Excerpt.objects.filter(item__study__origin__replies__in=Origin.Replies.values)
    troubling = assessed.filter(Q(item__in=_raised()) | Q(item__former_texts__isnull=False))
    beside = assessed.filter(row__in=troubling.values("row"), item__former_texts=None)
    copies = Item.objects.filter(
        pk__in=Excerpt.objects.filter(Q(row__in=rows) | Q(pk__in=beside)).values("item")
    )
    undecided = copies.filter(held=False).exclude(holds__cause=Hold.Cause.FLAG)
    for pk in list(undecided.values_list("id", flat=True)):
        with transaction.atomic():
            holds.place(actor=None, item=Item.objects.select_for_update().get(pk=pk), cause=Hold.Cause.FLAG)


def _troubled_at_source() -> Q:
    same = Q(source__digest=None) | Q(source__digest=F("text__digest"))
    return (Q(source__held=True) | ~same) & Q(source__isnull=False)


def _troubled_excerpts() -> QuerySet[Excerpt]:
    """Where a model's reply was added, a find of the scan or a redaction may be about that alone."""
    own = F("row__text__digest")
    return Excerpt.objects.filter(
        Q(item__in=_raised()) | Q(item__held=True, item__digest=own) | Q(item__former_texts__digest=own)
    )


def _raised() -> QuerySet[Hold, Any]:
    """The items that a person has held back."""
    return Hold.objects.filter(lifted_at=None, placed_by__isnull=False).values("item")
