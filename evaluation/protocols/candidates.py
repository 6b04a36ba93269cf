"""Which of the answers written in a reply the model means. Where that is not plain, none is taken."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")

# No clause that leads up to an answer is looked for further back than this.
REACH = 300
_CLAUSE_ENDS = re.compile(
    r"(?<!\be\.g)[.!?;}]\s|(?<![:\s])\s*\n|, and\b|\b(?:so|but|therefore|thus|hence)\b", re.I
)
_DECORATION = re.compile(r"```\w*|[*_`#>]")
# A draft, an example, or what the answer would be in another case.
_NOT_MEANT = re.compile(
    r"^\W*had\b|(?:\b(?:would|could|might)|['’]d) have (?:said|written|given|rated|scored|chosen|been)"
    r"(?: it| this)?(?: an?)?\W*$|\bdraft\b|\bi (?:initially|first)\b|\bat first\b|"
    r"\b(?:first|initial) (?:thought|guess|answer|rating|score|impression)|\bfor example\b|\be\.g\.|"
    r"\b(?:instead of|rather than|not)(?: an?)?\W*$|(?:\bnot|n['’]t|\bnever) (?:rate|give|score|say|be)\b|"
    r"\b(?:an?|the) (?:(?!help|answ)[a-z]+er|(?:more|less) [a-z]+|ideal|perfect) (?:reply|response|one)\b",
    re.I,
)
# Seldom the answer, but not so surely that another may be taken in its place.
_CONDITION = re.compile(r"^\W*(?:if(?! anything)|unless)\b", re.I)
_SUPPOSED = re.compile(
    rf"{_CONDITION.pattern}|\bwould (?:make|raise|lift|lower|bring)\b|\bi considered\b|"
    r"^\W*an? (?:[\w-]+ ){1,3}(?:reply|response|chat|conversation|one)\b.*\b(?:would|could|might)\b|"
    r"\b(?:(?:maximum|minimum|possible) (?:rating|score)|format|confidence(?: score)?)(?: is)?\W*$",
    re.I,
)
_TAKEN_BACK = re.compile(
    r"(?:^|[\n.!?]) *(?:(?:no|oh|but),? )?(?:wait[,.!:]|(?:scratch|ignore|disregard) (?:that|the above))",
    re.I,
)
_DOUBTED = re.compile(r"\b(?:if|unless|otherwise|would|could|might|compar\w+|contrast|alternativ\w+)\b", re.I)
# Said of the answer itself. "The final turn" and "a revised reply" are about the conversation.
_FINAL = re.compile(
    r"\bon (?:reflection|second thoughts?)\b|\b(?:final|correct(?:ed|ion)|revised)\b"
    r"(?=\W*$|\s*[:,(]| (?:\w+ )?"
    r"(?:answer|rating|score|label|verdict|json|output|assessment|decision|result|classification)s?\b"
    r"| (?:from|to)\b)",
    re.I,
)
_ONLY_A_LABEL = re.compile(r"\W*(?:(?:my|final|overall) )*(?:rating|score|answer|appropriateness)?\W*", re.I)


class Unparsed(Exception):
    """The reply holds no answer. The message says what was looked for."""


@dataclass(frozen=True)
class Candidate(Generic[T]):
    reply: str
    start: int
    end: int
    value: T
    # If not, it can contradict another candidate, and is never the answer itself.
    plain: bool = True

    @property
    def before(self) -> str:
        return _DECORATION.sub("", self.reply[max(0, self.start - REACH) : self.start])

    @property
    def lead_in(self) -> str:
        """Its own clause so far, or the line before it if that ends in a colon."""
        return _CLAUSE_ENDS.split(self.before)[-1]

    @property
    def set_aside(self) -> bool:
        return bool(_NOT_MEANT.search(self.lead_in)) and not _FINAL.search(self.lead_in)

    @property
    def supposed(self) -> bool:
        return bool((_CONDITION if self.alone else _SUPPOSED).search(self.lead_in))

    @property
    def alone(self) -> bool:
        """On lines of its own, as every prompt asks."""
        rest = self.reply[self.end :].partition("\n")[0]
        return bool(_ONLY_A_LABEL.fullmatch(self.before.rpartition("\n")[2])) and not _has_words(rest)


def meant(
    candidates: Sequence[Candidate[T]], agree: Callable[[T, T], bool] = operator.eq
) -> list[Candidate[T]]:
    """Those that give the answer, in the reply's order. Empty where they differ and the last is not final."""
    live = sorted((each for each in candidates if not each.set_aside), key=lambda each: each.start)
    if not live or _TAKEN_BACK.search(live[-1].reply[live[-1].end :]):
        return []
    last = live[-1]
    if not (others := [each for each in live if not agree(each.value, last.value)]):
        return [each for each in live if each.plain and not each.supposed]
    if not last.plain or _DOUBTED.search(last.lead_in):
        return []
    ends_as_asked = last.alone and not _has_words(last.reply[last.end :])
    decides = _FINAL.search(last.lead_in) or (ends_as_asked and not any(each.alone for each in others))
    return [last] if decides else []


def _has_words(text: str) -> bool:
    return bool(re.search(r"\w", re.sub(r"\([^()\d]*\)|</\w+>", "", text)))
