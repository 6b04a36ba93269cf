"""A reply's final answer, and its reasoning as steps."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evaluation.protocols.base import Unparsed
from evaluation.protocols.candidates import Candidate

# In any case at the start of a line, and in capitals anywhere.
_ANSWER = re.compile(r"(?:(?im:^[ \t>*_#`-]{0,12}(?:final )?answer)|\bANSWER)[*_` ]{0,6}[:：][\s*_`]*")
_MARKER = re.compile(
    r"[\s*_#]{0,12}(?:[-*•]\s|\(?\d{1,3}[.)][*_]{0,2}\s|step \d{1,3}\b[*_]{0,2}[.:)]?)", re.I
)
_LABEL = re.compile(r"^[\s*_#]{0,12}reasoning[*_]{0,2}:", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)\s+")
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
# A Dice overlap of 3/5, in whole numbers so that exactly 0.6 counts.
OVERLAP, OF = 3, 5


class Parts(NamedTuple):
    answer: str
    reasoning: str


def parts(reply: str, *, to_the_end: bool = False) -> Parts:
    """The last ANSWER line that is no aside, and the rest. A reply without any is both."""
    if not reply.strip():
        raise Unparsed("The reply is empty.")
    marks = [mark for mark in _ANSWER.finditer(reply) if mark.end() < len(reply)]
    if not marks:
        return Parts(reply, reply)
    if not (marks := [mark for mark in marks if not Candidate(reply, *mark.span(), None).set_aside]):
        raise Unparsed("The reply's only answer is a draft or an aside.")
    before, rest = reply[: marks[-1].start()], reply[marks[-1].end() :]
    answer, _, after = (rest, "", "") if to_the_end else rest.partition("\n")
    return Parts(answer.strip(), f"{before}\n{after}".strip())


def steps_in(reasoning: str) -> list[str]:
    """Each numbered or bulleted line, and each sentence of any other. A heading is no step."""
    found = []
    for line in reasoning.splitlines():
        line = _LABEL.sub("", line)
        if marker := _MARKER.match(line):
            found.append(line[marker.end() :])
        elif not line.lstrip().startswith("#"):
            found += _SENTENCE_END.split(line)
    return [step.strip() for step in found if _words(step) and not step.rstrip(" *_").endswith(":")]


def matched(steps: Sequence[str], gold: Sequence[str]) -> int:
    """The most pairs that can be made, each step in at most one, where 2|a ∩ b| / (|a| + |b|) ≥ 0.6."""
    # SciPy takes much memory, and only this test needs it.
    from scipy import sparse
    from scipy.sparse.csgraph import maximum_bipartite_matching

    theirs = [_words(step) for step in gold]
    close = [
        [bool(a) and 2 * len(a & b) * OF >= OVERLAP * (len(a) + len(b)) for b in theirs]
        for a in map(_words, steps)
    ]
    if not any(map(any, close)):
        return 0
    return int((maximum_bipartite_matching(sparse.csr_array(np.array(close))) >= 0).sum())


def _words(text: str) -> set[str]:
    return set(_WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'")))
