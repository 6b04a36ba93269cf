"""Models in order of their corrected figures, which may come from several runs and audits."""

from collections.abc import Sequence

from annotation.statistics.results.comparing import SIGNIFICANCE, holm
from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.sections import Section
from evaluation.protocols.base import Headline
from evaluation.reports import corrected
from evaluation.reports.standing import Result
from evaluation.results.audit import queries as audits


def ranked(rows: Sequence[Section], shown: Sequence[Result], on: Headline) -> list[Section] | None:
    """The judges' `rows` in a new order, each with its standing under "corrected".

    None unless every model has the figure: a corrected one beside the judges' own would compare the judges
    with the clinicians, and not one model with another.
    """
    own = {row["model"]: [each for each in shown if each.report["model"] == row["model"]] for row in rows}
    found: list[Section] = []
    for row in rows:
        mean = _mean(own[row["model"]], on.name) or row["mean"]
        if mean is row["mean"] and mean["value"] is not None:
            return None
        alone = {"mean": mean, "standing": "unranked", "difference": None, "p": None}
        found.append(row | {"corrected": alone})
    if all(row["mean"]["value"] is None for row in rows):
        return None
    sign = 1 if on.lower_is_better else -1
    placed = [row for row in found if row["standing"] != "unranked"]
    placed.sort(key=lambda row: (sign * row["corrected"]["mean"]["value"], row["model"]))
    if placed:
        leader, *others = placed
        leader["corrected"]["standing"] = "leader"
        gaps = [
            _paired(own[row["model"]], own[leader["model"]], on.name)
            or _apart(row["corrected"]["mean"], leader["corrected"]["mean"])
            for row in others
        ]
        for row, (gap, _), p in zip(others, gaps, holm([p for _, p in gaps]), strict=True):
            row["corrected"].update(standing="behind" if p < SIGNIFICANCE else "tied", difference=gap, p=p)
    return placed + [row for row in found if row["standing"] == "unranked"]


def _whole(results: Sequence[Result]) -> Section | None:
    """The corrections of their run, if these are all of one model's conditions in it."""
    if not (first := results[0]).corrections:
        return None
    every = first.run.conditions.filter(model=first.named_then, unsupported="").values_list("id", flat=True)
    return first.corrections if {each.report["id"] for each in results} == set(every) else None


def _mean(results: Sequence[Result], name: str) -> Estimate | None:
    parts = []
    for run in dict.fromkeys(each.run for each in results):
        own = [each for each in results if each.run == run]
        whole = _whole(own)
        together = whole and whole["models"].get(own[0].named_then)
        parts += [corrected.figure(together or each.report.get("corrected"), name) for each in own]
    return corrected.mean(parts)


def _paired(of: Sequence[Result], less: Sequence[Result], name: str) -> tuple[Estimate, float] | None:
    """As the audit compared them, where both are whole in one run."""
    whole = _whole(of)
    if not (whole and _whole(less) and of[0].run == less[0].run):
        return None
    for pair in whole["comparisons"].get(name, ()):
        gap, models = pair["difference"], (pair["first"], pair["second"])
        if gap["value"] is not None and models == (of[0].named_then, less[0].named_then):
            return gap, pair["p"]
        if gap["value"] is not None and models == (less[0].named_then, of[0].named_then):
            return gap | {"value": 0 - gap["value"], "low": 0 - gap["high"], "high": 0 - gap["low"]}, pair[
                "p"
            ]
    return None


def _apart(first: Estimate, second: Estimate) -> tuple[Estimate, float]:
    found = audits.difference(first, second)
    return found.estimate, found.p
