"""The clinicians' blind answers, beside the verdicts that they are about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation import blinding
from annotation.consensus.terms import Finding
from annotation.models import Study
from clinquorum.core.access import Actor
from evaluation.clinician_checks.progress import items_of
from evaluation.clinician_checks.samples import Drawn
from evaluation.models import Audit
from evaluation.results.verdicts import Ruling

QUESTION = "criteria_met"
# By a call and a statement's key, in order of arrival.
Votes = Mapping[tuple[int, str], Sequence[bool]]


@dataclass(frozen=True)
class Checked:
    ruling: Ruling
    weight: float
    # Shared by the verdicts about one conversation.
    cluster: int
    # Those that every item gets. A later seat opens only on a disagreement, so it would lower agreement.
    first_votes: Sequence[bool]
    # Of all the blind votes. None for a tie, or for no vote.
    majority: bool | None


def votes_of(viewer: Actor, sent: Audit) -> Votes:
    """An item may be in another study than the audit's, if it had been rated there already."""
    items = items_of(sent)
    findings: dict[int, Finding] = {}
    for study in Study.objects.filter(pk__in=items.values("study")):
        findings |= blinding.findings_for_totals(viewer, study, items, QUESTION)
    return {
        (call, key): [vote for vote in findings[item].votes.values() if isinstance(vote, bool)]
        if item in findings
        else []
        for call, key, item in sent.sample.order_by("id").values_list("call", "key", "item")
    }


def majority(votes: Sequence[bool]) -> bool | None:
    return None if 2 * sum(votes) == len(votes) else 2 * sum(votes) > len(votes)


def checked(
    sent: Audit,
    votes: Votes,
    rulings: Sequence[Ruling],
    clusters: Mapping[int, int],
    drawn: Sequence[Drawn] | None = None,
) -> list[Checked]:
    """`clusters` is by the release's row. `drawn` is the part of the sample to use, if not all of it."""
    rows = sent.sample.values_list("call", "key", "weight", "item") if drawn is None else drawn
    weights = {(call, key): weight for call, key, weight, _ in rows}
    seats = sent.study.agree if sent.study.stop_early else sent.study.panel
    return [
        Checked(each, weights[key], clusters[each.item], votes[key][:seats], majority(votes[key]))
        for each in rulings
        if (key := (each.call, each.key)) in weights
    ]
