"""Freezing a panel's labels, from studies or as a subset."""

from collections.abc import Callable
from dataclasses import replace

import msgspec
from django.utils.crypto import salted_hmac

from benchmarks.curation.splitting import groups
from benchmarks.freezing import storing
from benchmarks.freezing.gathering import Gathering
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.models import Release
from benchmarks.releases import holds
from clinquorum.core import shown
from clinquorum.core.access import Actor
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job


def freeze(
    *,
    actor: Actor,
    plan: Plan,
    name: str,
    version: str,
    job: Job | None = None,
    warn: Callable[[str], None] | None = None,
    stamp: str = "",
) -> Release:
    """With the `stamp` of what the curator saw, it freezes that or nothing."""
    storing.check_unused(name, version)
    # The sweeper may not have come round yet, and a command may run with no worker at all.
    holds.hold_excerpts()
    with one_moment():
        curation = Curation(actor, replace(plan, name=name))
        if stamp:
            shown.require(stamp, facts_of(curation))
        check_ready(curation)
        if warn:
            for caution in curation.cautions() + curation.rater_cautions():
                warn(caution.message)
        gathering = Gathering(curation, name, version)
    with gathering:
        return gathering.store(actor, job)


def facts_of(curation: Curation) -> shown.Facts:
    """All that a freeze would take from the draft and its studies."""
    selection, source, plan = curation.selection, curation.source, curation.plan
    items = selection.items
    return {
        "Items": len(items),
        "Private items": len(selection.private),
        "Which items are chosen": mark([(c.key, c.id, c.digest, c.metadata) for c in items]),
        "Which items are private": mark(selection.private),
        "How the private set is drawn": mark([plan.recipe.private, plan.recipe.seed, selection.group_keys]),
        "Their labels": mark([(c.labels, c.outcomes, c.urgent) for c in items]),
        "Their votes and rationales": mark([curation.votes.digest, sorted(plan.rationales.items())]),
        "What is left out or included by hand": mark([selection.flow, sorted(plan.recipe.included.items())]),
        "The studies' settings and codebook": mark([source.describe(), source.definition]),
    }


def mark(value: object) -> str:
    """Keyed, or a curator on the panel could try labels for a hidden item until one fitted."""
    text = msgspec.json.encode(value, order="deterministic")
    return shown.DIGEST + salted_hmac("draft", text, algorithm="sha256").hexdigest()


class ChoiceNeeded(Refusal):
    """Splits await review or adjudication, and nobody has said whether to keep them."""


class Flagged(Refusal):
    """The scan found details in rationales, which the curator has neither replaced nor cleared."""


def check_ready(curation: Curation) -> None:
    selection, recipe = curation.selection, curation.plan.recipe
    curation.source.check_settled()
    if selection.pending and not recipe.splits:
        raise ChoiceNeeded(
            f"Items with a split that awaits review or adjudication: {selection.pending:,}. Choose whether "
            "to keep them, with a null label and their votes, or to drop them."
        )
    if not selection.items:
        reasons = [f"{step.reason}: {step.excluded:,}." for step in selection.flow if step.excluded]
        raise Refusal(" ".join(["There are no items to freeze.", *reasons]))
    if len(selection.private) == len(selection.items):
        raise Refusal("Every chosen item is private. A release needs at least one public item.")
    if recipe.private and not selection.private:
        shared = " or ".join(["a conversation", *selection.group_keys])
        if len(groups(selection.items, selection.group_keys)) < 2:
            raise Refusal(f"No private set can be drawn: every item is linked to the others by {shared}.")
        # If every item is public already, there is nothing to give away, and a warning will do.
        if len(selection.fixed) < len(selection.items):
            raise Refusal(
                f"No private set can be drawn: every new item is linked to a public one by {shared}. "
                "Move some items on a draft's Items tab, or freeze without a private set."
            )
    if flags := curation.flags:
        raise Flagged(f"Items whose rationales may identify someone: {curation.examples(flags)}.")
