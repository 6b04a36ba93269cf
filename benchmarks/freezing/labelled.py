"""Freezing a panel's labels, from studies or as a subset."""

from collections.abc import Callable

from annotation.statistics.wording import listed
from benchmarks.drafts.plan import Curation, Plan
from benchmarks.freezing import storing
from benchmarks.freezing.gathering import Gathering
from benchmarks.models import Release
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
) -> Release:
    storing.check_unused(name, version)
    with one_moment():
        curation = Curation(actor, plan)
        check_ready(curation)
        if warn:
            for caution in curation.cautions():
                warn(caution.message)
        gathering = Gathering(curation, name, version)
    with gathering:
        return gathering.store(actor, job)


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
        raise Refusal(f"No private split can be drawn: every item is linked to the others by {shared}.")
    if flags := curation.flags:
        named = [f"“{curation.visible[key].id}”" for key in flags if key in curation.visible][:3]
        such = f", such as {listed(named)}" if named else ""
        raise Flagged(f"Items whose rationales may identify someone: {len(flags):,}{such}.")
