"""A comparison in numbers and in words, for the command, the page and the API."""

from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, listed
from evaluation.gate import pairing, worsened
from evaluation.gate.comparison import Comparison, Figure, Pair, Verdict
from evaluation.models import Condition, Run
from evaluation.reports.report import release_cautions, release_facts
from evaluation.runs.queries import patient_cautions

MOST_NAMED = 3
MOST_LISTED = 100


def of(comparison: Comparison) -> Section:
    return {
        "verdict": comparison.verdict.value,
        "finding": _finding(comparison),
        "could_have_missed": _could_have_missed(comparison),
        "cautions": _cautions(comparison),
        "old": comparison.old.pk,
        "new": comparison.new.pk,
        "release": release_facts(comparison.new.release),
        "protocol": comparison.new.protocol,
        "margin": comparison.margin,
        "pairs": [
            {
                "old": _condition(pair.old.condition),
                "new": _condition(pair.new.condition),
                "repeats": pair.repeats,
                "items": pair.items,
                "answered_in_both": pair.answered,
                "no_longer_answered": int(pair.lost.sum()),
            }
            for pair in comparison.pairs
        ],
        "differences": [figure.described() for figure in comparison.figures],
    }


def with_items(comparison: Comparison) -> Section:
    worst = worsened.worst_first(comparison)[:MOST_LISTED]
    return of(comparison) | {"worse_items": worsened.in_brief(comparison, worst)}


def size(value: float, style: str) -> str:
    """Of a change, whichever way it goes."""
    return wording.number(value, wording.of_differences(style)).lstrip("+")


def _condition(condition: Condition) -> Section:
    return {"id": condition.pk, "model": condition.model, "setting": condition.setting}


def _finding(comparison: Comparison) -> str:
    """With whatever makes a pass worth less than it sounds, since many will read no further."""
    new, old = f"Run {comparison.new.pk}", f"run {comparison.old.pk}"
    beyond = f" by more than the margin of {comparison.margin:g}" if comparison.margin else ""
    if comparison.verdict is Verdict.WORSE:
        worse = sorted((each for each in comparison.figures if each.worse), key=lambda each: each.p or 0)
        moves = [_moved(comparison, each) for each in worse[:MOST_NAMED]]
        more = f" {counted(len(worse) - MOST_NAMED, 'more figure')} got worse." * (len(worse) > MOST_NAMED)
        return f"{new} is worse than {old}{beyond}: {listed(moves)}.{more}"
    if comparison.verdict is Verdict.UNKNOWN:
        return f"It is not known whether {new.lower()} is worse than {old}: {_why_unknown(comparison)}."
    buts = []
    if all(each.detectable is None for each in comparison.tested):
        buts.append("no change at all could have failed it")
    if lost := _lost(comparison):
        buts.append(f"it has no usable answer to {counted(lost, 'item')} that {old} answered")
    if apart := [f for f in comparison.figures if f.headline.directed and f.one_sided.sum() > f.items]:
        buts.append(f"{_label(comparison, apart[0])} mostly applied to different items in the two")
    buts += [f"run {run.pk} did not finish" for run in _unfinished(comparison)]
    return f"{new} was not found to be worse than {old}{beyond}{', but ' * bool(buts)}{listed(buts)}."


def _moved(comparison: Comparison, figure: Figure) -> str:
    old, new = (wording.number(each, figure.headline.style) for each in figure.change.ends)
    return f"{_label(comparison, figure)} went from {old} to {new}"


def _why_unknown(comparison: Comparison) -> str:
    if short := next((pair for pair in comparison.pairs if not pair.enough), None):
        return (
            f"only {short.answered:,} of {counted(short.items, 'item')}{_whose(comparison, short)} had an "
            "answer in both, and it takes 80%"
        )
    if thin := next((each for each in comparison.figures if each.thin), None):
        return (
            f"{_label(comparison, thin)} counts {counted(thin.counted, 'item')}, and only "
            f"{thin.answered:,} of them had an answer in both"
        )
    if not any(each.headline.directed for each in comparison.figures):
        return "the codebook does not say which answers are worse"
    return "no leading figure applies to the same item in both"


def _could_have_missed(comparison: Comparison) -> str:
    passed = [each for each in comparison.tested if not each.worse]
    if comparison.verdict is Verdict.WORSE or not passed:
        return ""
    sizes = [
        f"{'any size' if each.detectable is None else 'under ' + size(each.detectable, each.headline.style)} "
        f"in {_label(comparison, each)}"
        for each in passed[:MOST_NAMED]
    ]
    more = " The table has the other figures." * (len(passed) > MOST_NAMED)
    return f"These runs could well have missed a change of {listed(sizes, 'or')}.{more}"


def _cautions(comparison: Comparison) -> list[str]:
    old, new = comparison.old, comparison.new
    found = release_cautions(new.release) + patient_cautions([old, new])
    if new.pk <= old.pk:
        found.append(
            "This compares a run with itself."
            if new == old
            else f"Run {new.pk} is treated as the new version, though it was started before run {old.pk}."
        )
    if comparison.verdict is not Verdict.NO_WORSE:
        found += [f"Run {run.pk} is {run.state}, and did not finish." for run in _unfinished(comparison)]
        if lost := _lost(comparison):
            found.append(
                f"Run {new.pk} has no usable answer to {counted(lost, 'item')} that run {old.pk} answered."
            )
    if comparison.left_out:
        lacking = listed([pairing.named(each) for each in comparison.left_out])
        found.append(f"Run {new.pk} did not test {lacking}, which run {old.pk} did.")
    for pair in comparison.pairs:
        if pair.old.condition.repeats != pair.new.condition.repeats:
            found.append(
                f"The runs have different numbers of repeats, so each is compared on {pair.repeats} only, "
                "and its figures may differ from its report's."
            )
    if partial := [each for each in comparison.figures if each.headline.directed and each.one_sided.any()]:
        labels = listed(
            [f"{_label(comparison, f)} ({counted(int(f.one_sided.sum()), 'item')})" for f in partial]
        )
        found.append(
            f"Where a question applied in one run only, that item is left out of its figure: {labels}."
        )
    return list(dict.fromkeys(found))


def _lost(comparison: Comparison) -> int:
    return len({n for pair in comparison.pairs for n in pair.lost.nonzero()[0].tolist()})


def _unfinished(comparison: Comparison) -> list[Run]:
    return [run for run in dict.fromkeys([comparison.old, comparison.new]) if run.state != Run.State.FINISHED]


def _label(comparison: Comparison, figure: Figure) -> str:
    return f"“{figure.headline.label}”{_whose(comparison, figure.pair)}"


def _whose(comparison: Comparison, pair: Pair) -> str:
    return f" for {pairing.named(pair.new.condition)}" if len(comparison.pairs) > 1 else ""
