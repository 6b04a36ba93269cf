from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from annotation.models import Study
from benchmarks.content.header import Credits
from benchmarks.content.items import Split
from benchmarks.content.versions import MAX_LENGTH, check_name
from benchmarks.curation.selection import Filter
from benchmarks.drafts import preview
from benchmarks.freezing import labelled, storing
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.models import Choice, Draft, Release
from clinquorum.core import audit, jobs, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission

JOB = "freeze_release"


@transaction.atomic
def create_draft(*, actor: Actor, studies: Sequence[Study] = (), parent: Release | None = None) -> Draft:
    # Refuses a source that cannot be curated.
    Curation(actor, Plan(Credits(""), studies=studies, parent=parent))
    if parent:
        name = f"{parent.name[: MAX_LENGTH - 7]}-subset"
        credits = asdict(parent.header.credits) | {"title": f"{parent.title}: a subset", "citation": ""}
    else:
        name, credits = studies[0].slug.lstrip("-_"), {"title": studies[0].title}
    # The parent's curator has already chosen to keep its unsettled splits.
    draft = Draft.objects.create(
        name=name, parent=parent, credits=credits, recipe={"splits": "keep"} if parent else {}
    )
    draft.studies.set(studies)
    audit.record(actor, "draft.created", draft)
    return draft


def change_recipe(*, actor: Actor, draft: Draft, name: str = "", **settings: Any) -> None:
    with _editing(actor, draft, "draft.changed", settings=sorted(settings)):
        draft.name = check_name(name) if name else draft.name
        draft.recipe |= settings


def choose_splits(*, actor: Actor, draft: Draft, way: str, stamp: str = "") -> None:
    with _editing(actor, draft, "draft.changed", settings=["splits"]):
        if draft.recipe.get("splits") != way:
            shown.require(stamp, preview.of_splits(draft))
        draft.recipe["splits"] = way


def add_filter(*, actor: Actor, draft: Draft, rule: Filter) -> None:
    if not rule.values:
        raise Invalid({"values": "Choose or type at least one value."})
    stored = {"facet": rule.facet, "values": list(rule.values), "exclude": rule.exclude}
    with _editing(actor, draft, "draft.filter_added"):
        if stored not in draft.recipe.setdefault("filters", []):
            draft.recipe["filters"].append(stored)


def remove_filter(*, actor: Actor, draft: Draft, fingerprint: str) -> None:
    """Not by its place, which may have changed since the page was drawn."""
    with _editing(actor, draft, "draft.filter_removed"):
        filters = draft.recipe.get("filters", [])
        draft.recipe["filters"] = [f for f in filters if Filter(**f).fingerprint != fingerprint]


def choose(
    *, actor: Actor, draft: Draft, keys: Sequence[int], verdict: str, reason: str = "", stamp: str = ""
) -> int:
    """Include or exclude items whatever the filters say. With no verdict, the filters decide again.

    It gives the number of items for which that is a change.
    """
    reason = " ".join(reason.split()) if verdict else ""
    if verdict and not reason:
        raise Invalid({"reason": "Give a reason. The release reports it."})
    _check_ticked(Curation(actor, Plan.of(draft)), keys)
    with _editing(actor, draft, "draft.items_chosen", verdict=verdict, items=keys):
        shown.require(stamp, preview.of_choices(draft))
        return _set(draft, keys, verdict=verdict, reason=reason)


def move(*, actor: Actor, draft: Draft, keys: Sequence[int], side: Split | None, stamp: str = "") -> int:
    """Put items in a split, whatever the draw or an earlier version says. None takes that back."""
    if draft.parent:
        raise Refusal("In a subset, each item stays in the set that it has in the parent.")
    curation = Curation(actor, Plan.of(draft))
    _check_ticked(curation, keys)
    digests = {curation.visible[key].digest for key in keys}
    copies = [c.key for c in curation.source.candidates if c.digest in digests]
    with _editing(actor, draft, "draft.items_moved", side=str(side or ""), items=copies):
        shown.require(stamp, preview.of_choices(draft))
        return _set(draft, copies, side=str(side or ""))


def replace_rationales(*, actor: Actor, draft: Draft, keys: Sequence[int], rationale: str | None) -> int:
    """It takes the place of all that the raters wrote about these items. None brings their words back."""
    _check_known({candidate.key for candidate in Curation(actor, Plan.of(draft)).source.candidates}, keys)
    with _editing(actor, draft, "draft.rationale_replaced", items=keys):
        written = (rationale or "").replace("\r\n", "\n")
        return _set(draft, keys, replaces_rationale=rationale is not None, rationale=written)


def clear_flag(*, actor: Actor, draft: Draft, key: int, fingerprint: str) -> int:
    """Say that the details which the curator was shown identify nobody."""
    curation = Curation(actor, Plan.of(draft))
    _check_known(curation.visible, [key])
    [flag] = [curation.flag(*opened) for opened in curation.opened([curation.visible[key]])]
    if not flag or flag.fingerprint != fingerprint:
        raise shown.Changed(["What the scan finds in this item's rationales. Read them again."])
    with _editing(actor, draft, "draft.flag_cleared", item=key):
        return _set(draft, [key], cleared=fingerprint)


def start_freeze(
    *,
    actor: Actor,
    draft: Draft,
    name: str,
    version: str,
    credits: Credits,
    with_metadata: bool,
    stamp: str = "",
    drop_flagged: bool = False,
) -> None:
    """The job looks again when it reads, and freezes what was there at this click or nothing."""
    storing.check_unused(name, version)
    with one_moment():
        curation = Curation(actor, replace(Plan.of(draft), name=name))
        facts = labelled.facts_of(curation)
        shown.require(stamp, facts)
        if flagged := list(curation.all_flags) if drop_flagged else []:
            rationales = {**curation.plan.rationales, **dict.fromkeys(flagged, "")}
            curation = Curation(actor, replace(curation.plan, rationales=rationales))
            facts = labelled.facts_of(curation)
        labelled.check_ready(curation)
    with _editing(actor, draft, "draft.freeze_started"):
        if _set(draft, flagged, replaces_rationale=True, rationale=""):
            audit.record(actor, "draft.rationale_replaced", draft, items=flagged)
        draft.name, draft.credits, draft.with_metadata = name, asdict(credits), with_metadata
        draft.job = jobs.enqueue(
            JOB, actor=actor, draft=draft.pk, name=name, version=version, stamp=shown.stamp(facts)
        )


@transaction.atomic
def delete_draft(*, actor: Actor, draft: Draft, stamp: str = "") -> None:
    _lock(actor, draft)
    shown.require(stamp, preview.of_draft(draft))
    audit.record(actor, "draft.deleted", draft)
    draft.delete()


def _check_ticked(curation: Curation, keys: Sequence[int]) -> None:
    if not keys:
        raise Refusal("Tick at least one item.")
    _check_known(curation.visible, keys)


def _check_known(known: Container[int], keys: Sequence[int]) -> None:
    if not all(key in known for key in keys):
        raise Refusal("One of these items is no longer in the draft. Nothing was changed.")


def _set(draft: Draft, keys: Sequence[int], **fields: Any) -> int:
    """The number of items for which this is a change."""
    stored = {row.pop("key"): row for row in draft.choices.values("key", *fields)}
    untouched = {name: type(value)() for name, value in fields.items()}
    changed = {key for key in keys if stored.get(key, untouched) != fields}
    Choice.objects.bulk_create(
        [Choice(draft=draft, key=key, **fields) for key in changed],
        update_conflicts=True,
        unique_fields=["draft", "key"],
        update_fields=list(fields),
    )
    return len(changed)


@contextmanager
def _editing(actor: Actor, draft: Draft, action: str, **details: Any) -> Iterator[None]:
    with transaction.atomic():
        _lock(actor, draft)
        yield
        draft.save()
        audit.record(actor, action, draft, **details)


def _lock(actor: Actor, draft: Draft) -> None:
    require(actor, Permission.CURATE_RELEASES)
    try:
        draft.refresh_from_db(from_queryset=Draft.objects.select_for_update())
    except Draft.DoesNotExist:
        raise Refusal("This draft has been deleted.") from None
    if draft.freezing:
        raise Refusal("This draft is being frozen. You can change it again when that is done.")
