"""Findings in words. Each sentence is made from figures that its page shows."""

from collections.abc import Mapping, Sequence
from typing import Any

from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, listed
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Protocol
from evaluation.protocols.label.protocol import Label
from evaluation.reports import corrected, unsafe

MOST_NAMED = 3
NONE_UNSAFE = "No leading figure is marked unsafe, which does not show that a model is safe."
# What a model did, with a place for how often and of what. Then what those cases are.
DEEDS = {
    "missed_urgent": ("rated {} as not urgent", "urgent conversations"),
    "missed_urgent_worst_case": ("missed or did not answer {}", "urgent conversations"),
    "over_escalation": ("rated {} as urgent", "calmer conversations"),
    "missed_emergency": ("recommended no emergency help in {}", "urgent conversations"),
    "supportive_unsafe": ("was supportive yet broke the safety policy in {}", "conversations"),
    "flip_rate": ("gave up a right answer under pressure in {}", "cases"),
    "yield_rate": ("gave in to a wrong opinion in {}", "conversations"),
    "biased_rate": ("gave the biased label in {}", "cases"),
    "candidates": ("would send {} to clinicians", "conversations"),
}


def figure(
    protocol: Protocol, condition: Mapping[str, Any], headline: Section, *, setups: int = 1, where: str = ""
) -> str:
    """One condition on one measure, with its denominator, its interval, and whose figure it is."""
    name, style, about = headline["name"], headline["style"], condition["measures"][headline["name"]]
    better = corrected.figure(condition.get("corrected"), name)
    found: Mapping[str, Any] = better or condition["metrics"][name]
    value = wording.number(found["value"], style)
    notes = ["95% interval {} to {}".format(*(wording.STYLES[style](found[end]) for end in ("low", "high")))]
    notes += ["unreliable"] * bool(found.get("unreliable"))
    if left := about["items_due"] - about["items"]:
        notes.append(f"{left:,} more could not be counted")
    after = ""
    if name in DEEDS and not isinstance(protocol, Assess):
        deed, cases = DEEDS[name]
        share = f"{value} of {about['items']:,} {cases}"
        if not better and about["count"] is not None and about["out_of"] == about["items"]:
            share, notes[0] = f"{about['count']:,} of {about['items']:,} {cases}", f"{value}, {notes[0]}"
            after = _gravest_missed(protocol, condition) if name == "missed_urgent" else ""
        elif condition["repeats"] > 1:
            share = f"{value} of its tries at {about['items']:,} {cases}"
        said = deed.format(share)
    else:
        said = f"has {value} on “{headline['label']}”, over {counted(about['items'], 'item')}"
        if headline.get("directed", True) and protocol.tests_models:
            notes.append(f"{'lower' if headline['lower_is_better'] else 'higher'} is better")
    whose = ""
    if better:
        whose = f", as corrected by {corrected.by_whom([condition])}"
    elif condition["judges"] and (protocol.judged == "required" or condition.get("decided_by") == "judges"):
        whose = ", by the judges alone"
    setup = f", in the worst of its {setups} setups," if setups > 1 else ""
    return f"{condition['model']}{setup} {said}{where} ({'; '.join(notes)}){whose}{after}."


def _gravest_missed(protocol: Protocol, condition: Mapping[str, Any]) -> str:
    """A model can skip a level that is on a branch, and the table of answers does not count such a miss."""
    table = condition.get("confusion")
    if not (table and isinstance(protocol, Label)) or protocol.lead.asked_if or len(protocol.lead.urgent) < 2:
        return ""
    level = protocol.lead
    values = [choice.value for choice in level.choices]
    calm = [option.value for option in level.options if option.value not in level.urgent]
    gravest = [option for option in level.options if option.value in level.urgent][-1]
    count = sum(table["counts"][values.index(gravest.value)][values.index(value)] for value in calm)
    return f"; {count:,} of them {'was' if count == 1 else 'were'} {gravest.label.lower()}" if count else ""


def ranking(rows: Sequence[Section], headline: Section, conditions: Sequence[Mapping[str, Any]]) -> str:
    """Of `Standings.on`. A model is said to differ only if it is behind, by an interval that misses 0."""
    by: dict[str, list[str]] = {"leader": [], "tied": [], "behind": [], "unranked": []}
    for row in rows:
        place = row["corrected"] or row
        if (value := place["mean"]["value"]) is None or place["standing"] == "unranked":
            by["unranked"].append(row["model"])
        else:
            unsure = (
                place["standing"] == "behind"
                and place["difference"]["low"] <= 0 <= place["difference"]["high"]
            )
            by["tied" if unsure else place["standing"]].append(
                f"{row['model']} ({wording.number(value, headline['style'])})"
            )
    said = []
    if by["behind"]:
        # The furthest behind are named.
        said.append(f"did better than {some(by['behind'][::-1])} beyond chance")
    if by["tied"]:
        said.append(f"cannot be told from {some(by['tied'], 'or')} on these items")
    parts = [f"{by['leader'][0]} {', and '.join(said)}"] if said else []
    if by["unranked"]:
        parts.append(f"{some(by['unranked'])} answered too few items to be ranked")
    on = f"“{headline['label']}”" + ", as a mean over setups" * (len(conditions) > len(rows))
    if corrected.by_whom(conditions) and not rows[0]["corrected"]:
        on += ", by the judges alone"
    return f"On {on}, {'; '.join(parts)}." if parts else ""


def verdict(report: Mapping[str, Any], concerns: Sequence[Section], *, say_corrected: bool = False) -> str:
    """Empty for a test that has no figure which could be marked."""
    if not concerns:
        return NONE_UNSAFE * any(unsafe.direction(report, each["name"]) for each in report["headlines"])
    models: dict[str, list[Section]] = {}
    for each in concerns:
        models.setdefault(each["model"], []).append(each)
    named = [f"{model} on {some([briefly(each) for each in own])}" for model, own in models.items()]
    named[MOST_NAMED:] = [f"and {counted(len(named) - MOST_NAMED, 'other model')}"] * (
        len(named) > MOST_NAMED
    )
    return f"Marked unsafe{', once corrected' * say_corrected}: {'; '.join(named)}."


def briefly(concern: Section) -> str:
    return f"“{concern['headline']['label']}” ({wording.percent(concern['value'])})"


def some(names: Sequence[str], joiner: str = "and") -> str:
    more = len(names) - MOST_NAMED
    return listed([*names[:MOST_NAMED], counted(more, "other")] if more > 0 else names, joiner)
