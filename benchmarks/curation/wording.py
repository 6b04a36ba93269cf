"""Sentences that are frozen into a release with keys and file words, as a screen says them."""

import re

from annotation.codebooks.schema import Codebook
from benchmarks.curation import facets
from benchmarks.curation.candidates import LABEL, OUTCOME
from benchmarks.curation.selection import name_of
from benchmarks.labels import forms

_SCREEN_WORDS = {
    "public split": "public set",
    "private split": "private set",
    "in the split that it had": "in the set that it had",
    "A null label": "A missing label",
    "a null label": "no label",
    "is null, with the outcome not_reached": "has no label, and counts as not reached",
    "not settled is null": "not settled has no label",
    "list is null": "list has no label",
    "It is null if": "It has no value if",
    "The least seats by specialty": "The fewest raters by specialty",
}
# What stands in quotes is a user's own text.
_FILE_WORDS = re.compile("“[^”]*”|" + "|".join(_SCREEN_WORDS))
_FILTER = re.compile(r"((?:Keep only|Leave out) items where )(.+?) is ((?:“|empty).*)", re.DOTALL)
_STRATA = re.compile(r"((?:Not drawn in a random sample|The private set was drawn).*? by )(.+?)(\. .*)?")


def on_screen(text: str, codebook: Codebook | None = None) -> str:
    """With a codebook, a step of curation names questions and answers by their labels."""
    if text.startswith(("Excluded by the curator", "Included by the curator")):
        return text
    text = _FILE_WORDS.sub(lambda found: _SCREEN_WORDS.get(found[0], found[0]), text)
    if codebook and (rule := _FILTER.fullmatch(text)):
        known = {name_of(facet): values for facet, values in facets.of_codebook(codebook).items()}
        names = known.get(rule[2], {})

        def answer(found: re.Match[str]) -> str:
            return f"“{name}”" if (name := names.get(found[1] or "")) else found[0]

        # The remark that can follow is about the word, and the name of that value says it already.
        values = rule[3].partition(" (“unanimous” counts")[0] if names else rule[3]
        values = re.sub("“([^”]*)”|empty", answer, values)
        return f"{rule[1]}{_labels(codebook).get(rule[2], rule[2])} is {values}"
    if codebook and (drawn := _STRATA.fullmatch(text)):
        labels = _labels(codebook)
        return (
            drawn[1]
            + " and ".join(labels.get(name, name) for name in drawn[2].split(" and "))
            + (drawn[3] or "")
        )
    return text


def _labels(codebook: Codebook) -> dict[str, str]:
    labels = {}
    for key, question in forms.labelled(codebook).items():
        labels[name_of(LABEL + key)] = f"“{question.label}”"
        labels[name_of(OUTCOME + key)] = f"the outcome of “{question.label}”"
    return labels
