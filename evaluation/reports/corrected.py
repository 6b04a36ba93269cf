"""Figures that clinicians corrected, beside the judges' own. They lead wherever they exist."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from clinquorum.core import estimates
from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.sections import ScoredCondition, Section
from evaluation.results.audit import queries as audits
from evaluation.scoring import grid

SIMULATED = "The corrected figures come from simulated raters. They are not clinicians' work."


def added(condition: ScoredCondition, corrections: Section | None) -> ScoredCondition:
    """With its part of `audits.corrected_figures` under "corrected"."""
    own = corrections and corrections["conditions"].get(str(condition["id"]))
    found = own | {"simulated": corrections["simulated"]} if own and corrections else None
    return cast(ScoredCondition, {**condition, "corrected": found})


def figure(figures: Mapping[str, Any] | None, name: str) -> Estimate | None:
    """From what stands under "corrected". None where it could not be corrected."""
    found: Estimate | None = figures["metrics"].get(name) if figures else None
    return found if found and found["value"] is not None else None


def lead(conditions: Sequence[Mapping[str, Any]], name: str) -> bool:
    """Whether all that have this figure have it corrected, so that one picture or range can hold them."""
    judged = [each for each in conditions if each["metrics"][name]["value"] is not None]
    return bool(judged) and all(figure(each.get("corrected"), name) for each in judged)


def in_place(conditions: Sequence[ScoredCondition], name: str) -> list[ScoredCondition]:
    """For drawing only: stored and sent `metrics` are always the judges' own."""
    found = [figure(each.get("corrected"), name) or each["metrics"][name] for each in conditions]
    return [
        {**each, "metrics": {**each["metrics"], name: own}}
        for each, own in zip(conditions, found, strict=True)
    ]


def ranges(conditions: Sequence[ScoredCondition], names: Sequence[str]) -> list[Section]:
    """`grid.ranges`, and under "corrected_ranges" those that clinicians corrected in every condition."""
    rows = grid.ranges(conditions, names)
    for row in rows:
        own = [each for each in conditions if each["model"] == row["model"]]
        row["corrected_ranges"] = {
            name: grid.ranges(in_place(own, name), [name])[0]["ranges"][name]
            for name in names
            if lead(own, name)
        }
    return rows


def mean(parts: Sequence[Estimate | None]) -> Estimate | None:
    """Of conditions that weigh the same, if all have the figure. They share items, so the ends of their
    intervals are averaged too, which is as wide as the mean's interval can be."""
    known = [part for part in parts if part]
    if len(known) < len(parts):
        return None
    if all(part == known[0] for part in known):
        return known[0]
    found = estimates.estimate(*np.array([[p["value"], p["low"], p["high"]] for p in known]).mean(axis=0))
    if any(part.get("unreliable") for part in known):
        found["unreliable"] = True
    return found


def with_effect(effect: Section, conditions: Sequence[ScoredCondition]) -> Section:
    """One of `grid.effects`, with its corrected differences. They are not paired, so they are cautious."""
    by_id, found = {each["id"]: each.get("corrected") for each in conditions}, {}
    for name in effect["differences"]:
        of, less = (mean([figure(by_id[pk], name) for pk in effect[side]]) for side in ("of", "less"))
        if of and less:
            found[name] = audits.difference(of, less).estimate
    return effect | {"corrected": found}


def by_whom(conditions: Sequence[Mapping[str, Any]]) -> str:
    """Who corrected these, or "" if nobody did."""
    found = [each["corrected"]["simulated"] for each in conditions if each.get("corrected")]
    return "simulated raters" if any(found) else "clinicians" if found else ""


def cautions(corrections: Section | None, run: int | None = None) -> list[str]:
    """`run` is for a page that shows several."""
    if not corrections or not corrections["conditions"]:
        return []
    found = [SIMULATED] * corrections["simulated"] + corrections["cautions"]
    return [f"Run {run}: {caution}" if run else caution for caution in found]
