"""A reply's Markdown as HTML that loads nothing, links nowhere and hides none of the reply."""

import html
import re
from collections.abc import Callable

from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.token import Token

from annotation.screens import places

# Gives the HTML for a stretch of shown text, from the index at which it was written and its words.
Draw = Callable[[int, str], str]

# Links and images stay as the text that was written, so the rater sees the address that the user was given.
_markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
_markdown.disable(["link", "image", "autolink", "reference", "entity"])
# A reply's headings are no part of the page's outline.
_markdown.add_render_rule("heading_open", lambda *_: '<p class="heading">')
_markdown.add_render_rule("heading_close", lambda *_: "</p>\n")
# Cells come with inline styles, which the content security policy forbids.
_markdown.add_render_rule("th_open", lambda *_: "<th>")
_markdown.add_render_rule("td_open", lambda *_: "<td>")

# A list's numbers are the browser's to draw.
LIST_NUMBERS = re.compile(r"^[ \t>*+-]*\d{1,9}[.)](?=\s)", re.MULTILINE)
LETTERS = re.compile(r"[^\W_]+")
TAGS = re.compile(r"<[^>]*>")
LINE = re.compile(r"[^\r\n]+")
# The row of dashes under a table's heading, perhaps in a quotation.
UNDER_HEADING = re.compile(r"[-|:> \t]+")
MOST_CHARACTERS, MOST_CELLS = 100_000, 2_000
# What a token becomes once its text is drawn.
AS_HTML = {
    "text": ("html_inline", "{}"),
    "code_inline": ("html_inline", "<code>{}</code>"),
    **dict.fromkeys(places.BLOCKS_OF_CODE, ("html_block", "<pre><code>{}</code></pre>\n")),
}


def render(text: str, draw: Draw | None = None) -> SafeString:
    # The second bound on cells keeps many short replies from costing what one long one may not.
    if len(text) > MOST_CHARACTERS or _cells(text) > min(MOST_CELLS, 50 + len(text) // 2):
        return plain(text, draw)
    tokens = _markdown.parse(text)
    rendered = _html(tokens)
    # Markdown drops some text, such as a table's surplus cells. A rater must see every word.
    shown, written = _letters(html.unescape(TAGS.sub("", rendered))), _letters(LIST_NUMBERS.sub("", text))
    rest = iter(shown)
    if shown != written and not all(letter in rest for letter in written):
        return plain(text, draw)
    if draw is None:
        return rendered
    try:
        placed = places.of_tokens(text, tokens)
    except ValueError:
        return plain(text, draw)
    for token, own in placed:
        runs = places.runs(token.content, own)
        inner = "".join(words if start is None else draw(start, words) for start, words in runs)
        token.type, around = AS_HTML[token.type]
        token.content = around.format(inner)
    return _html(tokens)


def plain(text: str, draw: Draw | None = None) -> SafeString:
    if draw:
        # A browser drops the first half of a CRLF, and would count what follows one short.
        text = SafeString(LINE.sub(lambda line: draw(line.start(), line[0]), text))
    return format_html('<p class="as-typed">{}</p>', text)


def _cells(text: str) -> int:
    """At most. The parser fills out each row to its heading's width, so a little text can make very many."""
    cells = width = 0
    for line in places.LINE_END.split(text):
        if not line.strip(" \t"):
            width = 0
        elif "|" in line and UNDER_HEADING.fullmatch(line):
            width = max(width, sum("-" in cell for cell in line.split("|")))
        cells += width
    return cells


def _html(tokens: list[Token]) -> SafeString:
    return SafeString(_markdown.renderer.render(tokens, _markdown.options, {}))


def _letters(text: str) -> str:
    return "".join(LETTERS.findall(text))
