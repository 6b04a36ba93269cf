"""What the Judges tab opens with, and the clinicians' check of a run's verdicts."""

from collections.abc import Sequence

from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, decimal
from evaluation.reports import figures, sentences

ALONE = "This run has one judge, so there is no other to compare it with."
NOTHING_SHARED = "No reply was graded by every judge, so they cannot be compared."


def of_panel(report: Section) -> Section:
    panel = report["panel"]
    on = next(iter(panel["measures"]), None)
    rows = [row for row in panel["agreement"] if row["agreement"]["value"] is not None]
    if not rows:
        said = [ALONE if len(panel["judges"]) < 2 else NOTHING_SHARED]
    elif report["codebook"]:
        least = min(rows, key=lambda row: row["agreement"]["value"])
        said = [
            f"The judges agreed {'least ' * (len(rows) > 1)}on “{least['label']}”: two of them gave the same "
            f"answer {_written(least['agreement'], 'percent')} of the time."
        ]
    else:
        said = [
            f"The {len(panel['judges'])} judges all gave the same verdict on "
            f"{_written(rows[0]['agreement'], 'percent')} of {counted(rows[0]['verdicts'], 'statement')}."
        ]
    said += [_severity(on)] if on and rows and on.get("directed", True) else []
    audit = report["audit"]
    if audit and audit["figures"] and not audit["simulated"]:
        said.append("The clinicians' check shows how far they can be trusted.")
    else:
        said.append("Clinicians have not checked them, and judges who agree can all be wrong.")
    return {"sentences": list(filter(None, said)), "picture": _panel_picture(report, rows)}


def _severity(on: Section) -> str:
    known = [row for row in on["severity"] if row["estimate"]["value"] is not None]
    above = [row["judge"] for row in known if row["estimate"]["low"] > 0]
    below = [row["judge"] for row in known if row["estimate"]["high"] < 0]
    harsher, kinder = (above, below) if on["lower_is_better"] else (below, above)
    said = [
        f"{sentences.some(names)} graded more {way}"
        for names, way in ((harsher, "harshly"), (kinder, "leniently"))
        if names
    ]
    if not said:
        return f"On “{on['label']}”, none was clearly harsher than the panel as a whole." * bool(known)
    return f"On “{on['label']}”, {', and '.join(said)}, than the panel as a whole."


def _panel_picture(report: Section, rows: Sequence[Section]) -> Section | None:
    if report["codebook"]:
        least_first = sorted(rows, key=lambda row: row["agreement"]["value"])
        named = [(row["label"], row["agreement"]) for row in least_first]
        return figures.dots("How often two judges agree", named, "percent", "The lowest come first.")
    named = [(judge["model"], judge["met"]) for judge in report["panel"]["judges"]]
    return figures.dots("Statements that each judge found true", named, "percent", "Of all that it graded.")


def of_check(audit: Section) -> Section:
    """`audit` is a `standing` whose figures are about verdicts."""
    found, who = audit["figures"], "Simulated raters" if audit["simulated"] else "Clinicians"
    said = [f"{who} answered {found['rated']:,} of {counted(found['population'], 'verdict')} blind."]
    judges = [(each["judge"], each["with_one"]) for each in found["agreement"]["judges"]]
    theirs = found["agreement"]["clinicians"]["with_one"]
    if values := sorted(each["value"] for _, each in judges if each["value"] is not None):
        span = " to ".join(dict.fromkeys(map(decimal, (values[0], values[-1]))))
        own = "" if theirs["value"] is None else f", and theirs with each other {decimal(theirs['value'])}"
        said.append(f"A judge's agreement with one of them was {span}{own} (balanced F1, where 1 is full).")
    said.append(_largest_correction(found["corrected"]))
    rows = [(f"{who}, with each other", theirs), *judges]
    picture = figures.dots("Agreement with one rater (balanced F1)", rows, "decimal", "1 is full agreement.")
    return {"sentences": list(filter(None, said)), "picture": picture}


def _largest_correction(groups: Sequence[Section]) -> str:
    """On the leading rate. Among all of them, the largest would be that of the fewest replies."""
    leading = [
        (group["model"], rate)
        for group in groups
        if group["whole_model"]
        for rate in [rate for rate in group["rates"].values() if _move(rate) is not None][:1]
    ]
    if not leading:
        return ""
    model, rate = max(leading, key=lambda each: _move(each[1]) or 0)
    if not _move(rate):
        return f"Their answers did not move “{rate['label']}”."
    style = rate.get("style", "percent")
    return (
        f"They moved “{rate['label']}” for {model} from {wording.number(rate['judged']['value'], style)} to "
        f"{_written(rate['corrected'], style)}."
    )


def _move(rate: Section) -> float | None:
    ends = rate["corrected"]["value"], rate["judged"]["value"]
    return round(abs(ends[0] - ends[1]), 9) if rate["overall"] and None not in ends else None


def _written(figure: Estimate, style: str) -> str:
    return wording.written(figure, style, "95% interval ")
