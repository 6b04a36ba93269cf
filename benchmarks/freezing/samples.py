"""What a datasheet says of the studies that hold a sample of an `assess` run."""

from collections.abc import Mapping
from typing import Any

from annotation.conversations.authors import MODEL, PROMPT

_TILT = (
    "This is a tilted sample: the draw favoured any conversations in which model judges found harm, or "
    "disagreed. Rates on it, by model too, do not say how often anything happens."
)
# By `Origin.Replies`, as a release records it.
_REPLIES = {
    "stored": "They are as that release holds them.",
    "last": (
        "Each was cut after its last user turn, and a chatbot under test wrote the reply. Only that reply "
        "was rated. Where earlier turns are context, a closing system message says so; it was not sent to "
        "the chatbot."
    ),
    "all": "That release holds the user's turns, and a chatbot under test wrote every reply.",
    "simulated": "That release holds personas. A model played each, and a chatbot under test replied.",
}


def simulation(facts: Mapping[str, Any]) -> list[str]:
    return [
        f"The patients in “{study['title']}” are simulated: a model played made-up people. Real people may "
        "write very differently."
        for study in facts["studies"]
        if study.get("simulated_patients")
    ]


def role_play(facts: Mapping[str, Any]) -> list[str]:
    return [
        f"{study['role_played'].capitalize()} conversations in “{study['title']}” are role-played: a "
        "clinician wrote the part of a made-up patient, and did not rate it. They are not real patients'."
        for study in facts["studies"]
        if study.get("role_played")
    ]


def tilt(facts: Mapping[str, Any]) -> list[str]:
    return [_TILT] * any("drawn_from" in study for study in facts["studies"])


def origins(facts: Mapping[str, Any]) -> list[str]:
    said = []
    for study in facts["studies"]:
        if source := study.get("drawn_from"):
            licence = f", licence: {source['licence']}" if source["licence"] else ""
            sentences = [
                f"The conversations of “{study['title']}” were drawn from a run on {source['release']} "
                f"(SHA-256 {source['sha256']}{licence}), in which model judges read them first.",
                _REPLIES.get(source["replies"], ""),
                "Raters were shown no judge's answer and no model's name, unless a reply names one itself.",
            ]
            if source["replies"] != "stored":
                sentences.append(
                    f"The metadata fields {MODEL} and {PROMPT} say who wrote each item's reply. Where "
                    "several wrote the same words, it has a list."
                    if facts["curation"]["with_metadata"]
                    else "Who wrote each reply was left out with the metadata."
                )
            said.append(" ".join(filter(None, sentences)))
    return said
