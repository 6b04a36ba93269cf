"""Freezing some of an outside benchmark's items, as they are. A panel's release is curated in a draft."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from django.utils import timezone

from benchmarks.content.header import Credits, Parent, Section, Step
from benchmarks.content.items import SealedItem, Split
from benchmarks.freezing import storing
from benchmarks.freezing.spool import spooled
from benchmarks.labels.source import KIND
from benchmarks.models import Release
from benchmarks.releases import access, queries
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files import names
from clinquorum.core.roles import Permission

# The heading, in a subset's datasheet, of the part that names the runs whose scores chose its items.
HOW_CHOSEN = "How they were chosen"


def require_outside(actor: Actor, parent: Release) -> None:
    require(actor, Permission.CURATE_RELEASES)
    access.require_standing(parent)
    if parent.kind == KIND:
        raise Refusal(f"{parent.reference} holds a panel's labels. Use “Make a subset” on its page.")


def freeze_subset(
    *,
    actor: Actor,
    parent: Release,
    ids: Collection[str],
    name: str,
    version: str,
    reason: str = "Not chosen",
    flow: Sequence[Step] = (),
    credits: Credits | None = None,
    datasheet: Sequence[Section] = (),
    facts: dict[str, Any] | None = None,
) -> Release:
    """In the parent's order. `reason` is why the others are left out, unless `flow` says so in steps."""
    require_outside(actor, parent)
    storing.check_unused(name, version)
    public, wanted = parent.items.filter(split=Split.PUBLIC), set(ids)
    known = set(public.values_list("external_id", flat=True))
    if unknown := [each for each in dict.fromkeys(ids) if each not in known]:
        lack = (
            f"{parent.reference} lacks {len(unknown):,} of the {len(wanted):,} ids: {names.listed(unknown)}."
        )
        raise Invalid({"ids": lack})
    rows = queries.in_chunks(public, "external_id", "payload", "text__content", "text_sha256")
    kept = (SealedItem(*row) for row in rows if row[0] in wanted and row[2])
    with spooled(storing.checked_rows((Split.PUBLIC, item) for item in kept)) as (count, checked):
        if not count:
            raise Refusal("There are no items to freeze.")
        steps = list(flow) or [Step(reason, len(known) - len(wanted), len(wanted))]
        steps += [Step("Erased", len(wanted) - count, count)] if count < len(wanted) else []
        counts = ((step.reason, f"{step.excluded:,}", f"{step.remaining:,}") for step in steps)
        origin = f"It holds {count:,} of the {len(known):,} items of {parent.reference}, unchanged."
        old = parent.header
        header = replace(
            old,
            name=name,
            version=version,
            frozen_on=timezone.localdate().isoformat(),
            credits=credits or replace(old.credits, title=f"{parent.title}: a subset"),
            flow=tuple(steps),
            parent=Parent(parent.name, parent.version, parent.sha256),
            datasheet=(
                Section("Which items it holds", (origin,), (("Left out", "Items", "Remaining"), *counts)),
                *datasheet,
                *(replace(each, heading=f"{each.heading} ({parent.reference})") for each in old.datasheet),
            ),
            facts=old.facts | {"real": parent.holds_real} | (facts or {}),
        )
        return storing.store(
            actor=actor,
            name=name,
            version=version,
            rows=checked,
            total=count,
            describe=lambda parts: replace(header, parts=parts),
        )
