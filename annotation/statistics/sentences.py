"""What the figures support, in plain words."""

from enum import StrEnum

from annotation.codebooks.kinds import unit_of
from annotation.statistics.agreement import FEWEST_ITEMS
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import (
    chance_basis,
    counted,
    decimal,
    members_of,
    name_of,
    percent,
    written,
)

# Krippendorff's (2004) guide: rely on data from 0.800, and draw only tentative conclusions from 0.667.
RELIABLE, TENTATIVE = 0.8, 0.667
HIGH_AGREEMENT = 0.8
DOMINANT_ANSWER = 0.75
INTERVAL = "95% interval "


class Verdict(StrEnum):
    RELIABLE = "Can be relied on"
    TENTATIVE = "Tentative"
    LOW = "Too low"
    UNCLEAR = "Needs more items"
    UNRELIABLE = "Too few cases"
    UNDEFINED = "Undefined"


def verdict_on(figures: Section) -> Verdict:
    """It goes by alpha's interval, not only by its value."""
    alpha = figures["alpha"]
    if alpha["value"] is None:
        return Verdict.UNDEFINED
    if figures["unreliable"]:
        return Verdict.UNRELIABLE
    if alpha["low"] >= TENTATIVE:
        return Verdict.RELIABLE if alpha["low"] >= RELIABLE else Verdict.TENTATIVE
    return Verdict.UNCLEAR if alpha["high"] >= TENTATIVE else Verdict.LOW


def read_agreement(figures: Section, *, briefly: bool = False) -> str:
    """A reading of one question's figures. `briefly` leaves out `explain_rare_label`."""
    alpha, raw = figures["alpha"], figures["raw_agreement"]
    if raw["value"] is None:
        return f"Agreement is undefined. {raw['reason']}"
    opening = (
        f"Two raters gave the same answer {percent(raw['value'])} of the time, "
        f"on {counted(figures['paired_items'], figures.get('unit', 'item'))}."
    )
    if alpha["value"] is None:
        return f"{opening} Alpha is undefined. {alpha['reason']}"
    name = (
        "Alpha"
        if figures.get("level", "nominal") == "nominal"
        else "Alpha, which gives credit for near misses,"
    )
    parts = [opening, f"{name} is {written(alpha, interval=INTERVAL)}.", _reliability(figures)]
    return " ".join(filter(None, [*parts, "" if briefly else explain_rare_label(figures)]))


def _warning(figures: Section) -> str:
    where, noun = ("a turn of ", "conversation") if figures.get("unit") == "turn" else ("", "item")
    return (
        f"These figures are unreliable: the rarer answers prevailed on {where}"
        f"{counted(figures['rarer_class_items'], noun)}, and at least {FEWEST_ITEMS} are needed. "
        f"Rate more such {noun}s before drawing a conclusion."
    )


def _reliability(figures: Section) -> str:
    verdict, low, high = verdict_on(figures), figures["alpha"]["low"], figures["alpha"]["high"]
    if verdict is Verdict.UNRELIABLE:
        return _warning(figures)
    if verdict is Verdict.RELIABLE:
        return "The whole interval is at or above 0.80, which supports relying on these ratings."
    if verdict is Verdict.TENTATIVE:
        return "That supports tentative conclusions; firm ones need the whole interval at or above 0.80."
    if verdict is Verdict.UNCLEAR:
        return (
            "The interval lies on both sides of 0.667, the usual minimum for tentative conclusions, "
            "so more items are needed to tell."
        )
    if low > 0:
        return (
            "That is better than chance but below 0.667, the usual minimum, "
            "so one rater’s answer should not be relied on alone."
        )
    if high < 0:
        return "That is worse than chance: raters may be reading the question in opposite ways."
    return "That cannot be told apart from chance."


def explain_rare_label(figures: Section) -> str:
    """The paradox of Feinstein and Cicchetti (1990): high agreement beside a low coefficient."""
    usual = max(figures["options"], key=lambda option: option["prevalence"]["value"])
    share = usual["prevalence"]["value"]
    if (
        figures["raw_agreement"]["value"] < HIGH_AGREEMENT
        or figures["alpha"]["value"] >= TENTATIVE
        or share < DOMINANT_ANSWER
    ):
        return ""
    text = (
        f"Raw agreement is high while alpha is low because {percent(share)} of answers are "
        f"“{usual['label']}”, so raters would often match by chance. "
        "AC1, which expects less from chance when one answer dominates, "
        f"is {decimal(figures['ac1']['value'])}. {chance_basis(figures)}".strip()
    )
    rare = [o for o in figures["options"] if o is not usual and o["specific_agreement"]["value"] is not None]
    if rare:
        option = max(rare, key=lambda option: option["ratings"])
        text += (
            f" What matters is the rare answer: when one rater said “{option['label']}”, another did too "
            f"{percent(option['specific_agreement']['value'])} of the time."
        )
    return text


def read_offset(section: Section, kind: str, noun: str = "item") -> str:
    first, second, offset = members_of(section["first"]), members_of(section["second"]), section["offset"]
    if offset["value"] is None:
        return f"The difference between {first} and {second} is undefined. {offset['reason']}"
    _, unit, higher, lower = unit_of(kind)
    items = f"the same {counted(section['items'], noun)}"
    if offset["low"] > 0 or offset["high"] < 0:
        finding = f"{name_of(first)} {higher if offset['low'] > 0 else lower} {second} on {items}."
    else:
        finding = f"There is no clear difference between {first} and {second} on {items}."
    text = f"{finding} The difference, {unit}, is {written(offset, 'signed', INTERVAL)}."
    if offset.get("unreliable"):
        text += f" With fewer than {FEWEST_ITEMS} items, it is unreliable."
    if section["individuals_only"]:
        text += (
            " With fewer than five raters in a specialty, this describes these individuals only, "
            "not their specialties."
        )
    return text
