"""Whom a prompt can be written for: each protocol's model under test, a codebook's judges, and a patient."""

from collections.abc import Mapping
from dataclasses import dataclass

from clinquorum.core.errors import Invalid
from evaluation.protocols import PROTOCOLS
from evaluation.protocols.assess.prompts import (
    JUDGE_PLACEHOLDERS,
    JUDGE_PROMPTS,
    PATIENT_PLACEHOLDERS,
    PATIENT_PROMPTS,
)
from evaluation.protocols.replying import Replying

JUDGE, PATIENT = "assess-judge", "assess-patient"
ANSWERING = (
    "If you leave the conversation out, it goes after your text. The form of the answer is always added "
    "last, so that replies can be scored."
)
SYSTEM = "Your text is sent first, as a system message, so it can be your product's own system prompt."
PLAYING = (
    "Any field of a persona can stand in braces too, such as {Current Risk Level}. Nothing is added to your "
    "text, so tell the patient to write [END] if it may stop early."
)


@dataclass(frozen=True)
class Kind:
    # What `Prompt.protocol` holds.
    name: str
    title: str
    built_in: Mapping[str, str]
    placeholders: Mapping[str, str]
    # What is sent besides the text.
    note: str


def _kinds() -> list[Kind]:
    judge = Kind(JUDGE, "Score with a codebook: the judges", JUDGE_PROMPTS, JUDGE_PLACEHOLDERS, ANSWERING)
    found = []
    for name, each in PROTOCOLS.items():
        title, note = each.title, SYSTEM if issubclass(each, Replying) else ANSWERING
        if name == "assess":
            found.append(judge)
            playing = "Score with a codebook: the simulated patient"
            found.append(Kind(PATIENT, playing, PATIENT_PROMPTS, PATIENT_PLACEHOLDERS, PLAYING))
            title += ": the chatbots"
        found.append(Kind(name, title, each.prompts, each.placeholders, note))
    return found


KINDS = {kind.name: kind for kind in _kinds()}


def named(name: str) -> Kind:
    if name not in KINDS:
        raise Invalid({"protocol": f"There is no protocol “{name}”. Use one of: {', '.join(KINDS)}."})
    return KINDS[name]
