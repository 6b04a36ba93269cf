"""Freezing a panel's labels, from studies or as a subset."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from django.utils import timezone

from annotation.statistics.inputs import Design
from annotation.statistics.report import build_report
from annotation.statistics.wording import listed
from benchmarks.content.header import Header, Parent, new_canary
from benchmarks.content.items import Item
from benchmarks.drafts.plan import Curation, Plan
from benchmarks.freezing import storing
from benchmarks.freezing.spool import Spool
from benchmarks.labels.columns import item_columns, vote_columns
from benchmarks.labels.datasheet import datasheet
from benchmarks.labels.items import Pseudonyms, unique_ids
from benchmarks.labels.source import KIND
from benchmarks.labels.tally import Tally
from benchmarks.models import Release
from clinquorum import __version__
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
    with Spool() as spool:
        with one_moment():
            curation = Curation(actor, plan)
            check_ready(curation)
            if warn:
                for caution in curation.cautions():
                    warn(caution.message)
            header = gather(curation, spool, name, version)
        return storing.store(
            actor=actor, sealed=header.seal(), rows=spool.rows(), private_salt=spool.private_salt, job=job
        )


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


def gather(curation: Curation, spool: Spool, name: str, version: str) -> Header:
    """Spool the chosen items, and describe them."""
    plan, source, selection = curation.plan, curation.source, curation.selection
    names, tally = Pseudonyms(), Tally()
    ids = iter(unique_ids([(candidate.study, candidate.id) for candidate in selection.items]))
    study_items = source.study_items()
    for candidate, item in curation.opened(selection.items, names):
        split = selection.split_of(candidate)
        text = item.text if plan.with_metadata else {**item.text, "metadata": {}}
        sealed = Item(next(ids), item.payload, text).seal()
        spool.add(storing.Row(split, sealed, candidate.digest, study_items[candidate.key]))
        tally.add(split, candidate.digest, item.payload)

    used = {candidate.study for candidate in selection.items}
    studies = [study for study in source.describe() if study["slug"] in used]
    real = any(study["provenance"] == "real" for study in studies)
    facts = tally.facts() | {"real": real, "studies": studies, "curation": _curation_facts(curation)}
    today = timezone.localdate()
    profiles = source.profiles(names)
    agreement = build_report(
        source.codebook,
        tally.ratings({pseudonym: number for pseudonym, (number, _) in profiles.items()}, today),
        design=Design(
            title=plan.credits.title,
            rules=tuple(sorted({(study["agree"], study["panel"]) for study in studies})),
            first_seats_only=any(study["stop_early"] for study in studies),
            provenance=" and ".join(sorted({study["provenance"] for study in studies})),
            unblinded_answers=tally.unblinded_answers,
            software=f"ClinQuorum {__version__}",
        ),
        raters={n: replace(rater, simulated=key in tally.simulated) for key, (n, rater) in profiles.items()},
        outcomes=tally.outcomes,
        attributes=(),
    )
    for section in agreement["questions"].values():
        section["trend"]["points"] = []
    parent = plan.parent
    panel = parent.header.panel if parent else agreement["panel"]
    return Header(
        name=name,
        version=version,
        kind=KIND,
        frozen_on=today.isoformat(),
        credits=plan.credits,
        # A subset's rows are its parent's, and one search should find both.
        canary=parent.header.canary if parent else new_canary(),
        parts=spool.parts,
        columns=item_columns(source.codebook),
        vote_columns=vote_columns(source.codebook),
        datasheet=datasheet(source.codebook, facts, selection.flow, agreement, panel),
        flow=selection.flow,
        parent=Parent(parent.name, parent.version, parent.sha256) if parent else None,
        codebook=source.definition,
        agreement=agreement,
        panel=panel,
        facts=facts,
    )


def _curation_facts(curation: Curation) -> dict[str, object]:
    plan, selection = curation.plan, curation.selection
    included = Counter(plan.recipe.included[c.key] for c in selection.items if c.key in plan.recipe.included)
    return {
        "subset": plan.parent is not None,
        "pending_kept": sum(candidate.pending for candidate in selection.items),
        "included": sorted(included.items()),
        "private": plan.recipe.private,
        "seed": plan.recipe.seed,
        "group_keys": selection.group_keys,
        "with_metadata": plan.with_metadata,
    }
