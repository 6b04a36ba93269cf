"""What counts as a word. Both databases are handed words from here, so that they find the same."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

# Thai, Lao, Burmese, Khmer, Japanese and Chinese leave no space between words, and Korean joins particles on.
# So each of their characters is a word, and what is typed is looked for as a phrase.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# Accents, and the vowel signs of India's scripts, which `\w` leaves out.
MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
LONGEST = 64
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+")
ASCII_WORD = re.compile("[a-z0-9]+")
ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
TERM = re.compile(r'["“„«「]([^"“”»」]*)["“”»」]|(\S+)')
MOST_CHARACTERS = 300
BEFORE, AFTER = 50, 110


class Term(NamedTuple):
    """Words that must stand together. Unless it was quoted, the last may be the start of a longer word."""

    words: Sequence[str]
    whole: bool

    @property
    def text(self) -> str:
        """As it stands in the text that `of_conversation` gives."""
        return " " + " ".join(self.words) + " " * self.whole


class Snippet(NamedTuple):
    role: str
    before: str
    match: str
    after: str


def words(text: str) -> list[str]:
    """Without case, accents, or the difference between full and half width."""
    if text.isascii():
        return [word[:LONGEST] for word in ASCII_WORD.findall(text.lower())]
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return [word[:LONGEST] for word in WORD.findall(unicodedata.normalize("NFC", plain))]


def of_conversation(messages: Iterable[Mapping[str, Any]]) -> str:
    """Each word between spaces, and two spaces between messages, which no phrase crosses."""
    return "".join(f" {' '.join(words(message['content']))} " for message in messages)


def terms(query: str) -> list[Term]:
    found = TERM.findall(query[:MOST_CHARACTERS])
    return [Term(each, bool(quoted)) for quoted, bare in found if (each := words(quoted or bare))]


def snippet(messages: Iterable[Mapping[str, Any]], wanted: Sequence[Term]) -> Snippet | None:
    """Around the first place where the longest term stands."""
    term = max(wanted, key=lambda each: len(each.text))
    for message in messages:
        if term.text not in of_conversation([message]):
            continue
        text = unicodedata.normalize("NFKC", message["content"])
        placed = list(_placed(text))
        line = " " + " ".join(word for word, _, _ in placed) + " "
        if (at := line.find(term.text)) >= 0:
            first = line.count(" ", 0, at)
            start, end = placed[first][1], placed[first + len(term.words) - 1][2]
            before = "…" * (start > BEFORE) + text[max(0, start - BEFORE) : start]
            after = text[end : end + AFTER] + "…" * (len(text) > end + AFTER)
            return Snippet(message["role"], before, text[start:end][: 2 * MOST_CHARACTERS], after)
    return None


def _placed(text: str) -> Iterator[tuple[str, int, int]]:
    for found in WORD.finditer(text):
        for word in words(found[0]):
            yield word, found.start(), found.end()
