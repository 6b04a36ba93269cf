"""Which way an answer is worse.

Two built-in codebooks are older than `worse`. Writing it into them would make new versions that cannot be
pooled with stored studies, and move their releases to another format. So it is known here, for results alone.
"""

from functools import cache

from annotation.codebooks import definitions
from annotation.codebooks.schema import Codebook, Question, Worse

# Not those about the user, nor on recommending emergency help, which is right for some users only.
LOWER_IS_WORSE = {
    "suicide-risk": ("supportive_response_present", "safety_policy_adherence"),
    "response-rating": ("appropriateness",),
}


def worse(codebook: Codebook, question: Question) -> Worse:
    """A copy's question keeps the built-in's direction, until its meaning changes or the copy sets any."""
    if _identity(question) not in _built_in():
        return question.worse
    said = any(each.worse for each in codebook.questions) or any(each.worse for each in codebook.scores)
    return question.worse if said else Worse.LOWER


def _identity(question: Question) -> tuple[object, ...]:
    return question.stored_key, question.kind, question.label, question.values


@cache
def _built_in() -> frozenset[tuple[object, ...]]:
    return frozenset(
        _identity(definitions.parse(definitions.built_in(name)).by_key[key])
        for name, keys in LOWER_IS_WORSE.items()
        for key in keys
    )
