"""Who may read what of a release: grants, retraction, holds, and the blinding of those still rating."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from annotation import blinding
from annotation.cases.settling import CHUNK
from annotation.models import Item, Origin, Study, Unblinding
from benchmarks.content.items import Split
from benchmarks.models import Excerpt, Release, ReleaseItem, ReleaseText
from benchmarks.releases import holds
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.roles import Permission


def require_standing(release: Release) -> None:
    """Call it before giving out a release's items, or running a model on them."""
    if release.retracted:
        raise Refusal(f"{release.reference} has been retracted: {release.retraction.reason}")


def has_private(viewer: Actor, release: Release) -> bool:
    """Whether there is a private set here that this person may read."""
    if not release.private_items or not release.private_salt:
        return False
    if viewer is None or viewer.can(Permission.CURATE_RELEASES):
        return True
    return release.grants.filter(user=viewer).exists()


def require_private(viewer: Actor, release: Release) -> None:
    if not release.private_items or not release.private_salt:
        raise Refusal(f"{release.reference} has no private set here.")
    if not has_private(viewer, release):
        raise Forbidden("The private set needs a grant. An admin can give you one.")


def log_private_use(actor: Actor, release: Release, **ids: int | str) -> None:
    """Check the grant, and note on the release that its private set is being sent out, as by `run=7`."""
    require_standing(release)
    require_private(actor, release)
    audit.record(actor, "release.private_sent", release, **ids)


def hidden_items(viewer: Actor) -> QuerySet[Item]:
    """What `blinding` hides of the studies on whose panels this person sits."""
    hidden = Q(pk__in=[])
    for study in _panels(viewer):
        hidden |= Q(study=study) & ~blinding.visible(viewer, study)
    return Item.objects.filter(hidden)


def untotalled_items(viewer: Actor) -> QuerySet[Item]:
    """Not even a total may cover these, since this person could still rate or correct them."""
    found = Q(pk__in=[])
    for study in _panels(viewer):
        if study.role_play or blinding.is_assessed(study):
            # A total by model would tell who wrote an item that they may still review or adjudicate.
            found |= Q(study=study) & ~blinding.visible(viewer, study)
        else:
            found |= Q(study=study) & ~Q(pk__in=blinding.reportable_items(viewer, study))
    return Item.objects.filter(found)


def concealing_studies(viewer: Actor) -> list[Study]:
    """Those that keep from this person which models wrote their items."""
    return [study for study in _panels(viewer) if blinding.conceals_models(viewer, study)]


def may_see_totals(viewer: Actor, release: Release) -> bool:
    return not release.items.filter(_standing_for(untotalled_items(viewer))).exists()


def granted_items(viewer: Actor, release: Release) -> QuerySet[ReleaseItem]:
    require(viewer, Permission.READ_RELEASES)
    return release.items.all() if has_private(viewer, release) else release.items.filter(split=Split.PUBLIC)


def readable_items(viewer: Actor, release: Release) -> QuerySet[ReleaseItem]:
    items = granted_items(viewer, release).exclude(_standing_for(hidden_items(viewer)))
    return items.exclude(pk__in=held_items(viewer, release.items.all()))


def held_items(viewer: Actor, items: QuerySet[ReleaseItem]) -> QuerySet[ReleaseItem]:
    """What a study has held back or redacted since the freeze is for curators alone, who decide on it."""
    curates = viewer is None or viewer.can(Permission.CURATE_RELEASES)
    return items.none() if curates else holds.troubled(items)


def count_hidden(viewer: Actor, items: QuerySet[ReleaseItem]) -> int:
    return items.filter(_standing_for(hidden_items(viewer))).count()


def record_reading(viewer: Actor, sources: Iterable[int | None]) -> None:
    """Call it before showing the labels or votes of these study items, here or in a draft."""
    if viewer is None:
        return
    seen = Unblinding.objects.filter(user=viewer, cause=Unblinding.Cause.READ).values("item")
    ids = [source for source in sources if source is not None]
    for start in range(0, len(ids), CHUNK):
        unseen = Item.objects.filter(pk__in=ids[start : start + CHUNK]).exclude(pk__in=seen)
        blinding.record_reading(viewer, unseen.only("rating_count", "study"))


def _standing_for(items: QuerySet[Item]) -> Q:
    """A filter for the releases' items that these became, or were made from.

    A sample of an `assess` run stands for its whole release, whose other conversations show each model's
    style, and for its own conversations in any release, on which the same models may have been run.
    """
    excerpts = Excerpt.objects.filter(item__in=items)
    assessed = excerpts.filter(item__study__origin__replies__in=Origin.Replies.values)
    copies = ReleaseText.objects.filter(digest__in=assessed.values("row__text__digest"))
    return (
        Q(source__in=items)
        | Q(pk__in=excerpts.values("row"))
        | Q(release__in=assessed.values("row__release"))
        | Q(pk__in=copies.values("item"))
    )


def _panels(viewer: Actor) -> list[Study]:
    studies = Study.objects.filter(members__auditor__user=viewer) if viewer else ()
    return [study for study in studies if blinding.on_panel(viewer, study)]
