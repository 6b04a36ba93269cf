"""A run's leading figures, for a terminal."""

from clinquorum.core.reporting import wording
from clinquorum.core.reporting.wording import counted
from evaluation.models import Run
from evaluation.reports import corrected
from evaluation.reports.report import conditions_for, release_cautions
from evaluation.results.scores import summary_of


def in_words(run: Run) -> str:
    lines, headlines = release_cautions(run.release), summary_of(run)["headlines"]
    for condition in conditions_for(None, run):
        calls = {**condition["calls"], "not sent": condition["pending"]}
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in calls.items() if count)
        lines += [
            "",
            f"{condition['model']} ({condition['setting']})",
        ]
        lines += [] if condition.get("stored") else [f"  Calls: {counts}"]
        for each in headlines:
            figure, label = condition["metrics"][each["name"]], each["label"]
            if better := corrected.figure(condition["corrected"], each["name"]):
                written = wording.written(better, each["style"], "95% interval ")
                doubt = ", unreliable" if better.get("unreliable") else ""
                lines.append(f"  {label}, corrected by {corrected.by_whom([condition])}: {written}{doubt}")
                label = "  By the judges alone"
            known = [end for end in (figure["value"], figure["low"], figure["high"]) if end is not None]
            if not known:
                lines.append(f"  {label}: undefined. {figure['reason']}")
            else:
                value, low, high = (wording.number(end, each["style"]) for end in known)
                items = counted(condition["measures"][each["name"]]["items"], "item")
                doubt = "; unreliable" if figure.get("unreliable") else ""
                lines.append(f"  {label}: {value} (95% interval {low} to {high}; {items}{doubt})")
        lead = headlines[0]
        for judge in condition["judges"] if len(condition["judges"]) > 1 else ():
            if (own := judge["metrics"][lead["name"]]["value"]) is not None:
                written = wording.number(own, lead["style"])
                lines.append(f"  {lead['label']} by {judge['judge']} alone: {written}")
        lines += [f"  Note: {note}" for note in (condition["unsupported"], *condition["warnings"]) if note]
    return "\n".join(lines).strip()
