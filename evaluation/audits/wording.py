"""What to expect of a sample, in the words that its page and its command share."""

from annotation.studies.workload import in_words
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from evaluation.scoring.tuned import ASSUMED_CORRELATION


def expectation(expected: Section) -> Section:
    noun, drawn, to_rate, widths = (expected[key] for key in ("unit", "drawn", "to_rate", "widths"))
    work = in_words(expected["ratings"], expected["hours"])
    headline = (
        f"Clinicians rate {counted(to_rate, noun)}: {work}." if to_rate else "Nothing new needs rating."
    )
    notes = []
    if spared := drawn - to_rate:
        notes.append(
            f"Of {drawn:,} drawn, about {spared:,} {'is' if spared == 1 else 'are'} the same as another, or "
            "rated already."
        )
    if to_rate:
        notes.append(expected["time_basis"])
    if widths:
        notes.append(
            "The intervals are worked out from the ratings that you have."
            if expected["widths_measured"]
            else "The intervals assume that judges agree with clinicians as in published studies "
            f"(a correlation of {ASSUMED_CORRELATION})."
        )
    caution = ""
    if naming := expected["naming_a_model"]:
        caution = (
            f"In {counted(naming, noun)} a reply names a model or its maker. Clinicians read replies as they "
            "were written, so they may guess who wrote these."
        )
    return {
        "headline": headline,
        "margins": [(each["label"], _margin(each["width"] / 2, each["style"])) for each in widths],
        "notes": notes,
        "caution": caution,
    }


def _margin(half: float, style: str) -> str:
    if style == "percent":
        return f"±{half * 100:.{1 if half < 0.1 else 0}f} points"
    return f"±{half:.{3 if style == 'score' else 2}f}"
