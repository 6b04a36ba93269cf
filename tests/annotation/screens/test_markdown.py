import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.screens.markdown import render

PIECES = [
    "<script>",
    "<img src=x onerror=y>",
    "[a](javascript:b)",
    "![c](//d/e)",
    "```f\n",
    "| g | h |\n",
    "|-|\n",
]
PIECES += ["<!-- i -->", "[j]: k\n", "\n", "> ", "- ", "# ", "**", "`", "&lt;", "word", " ", "    "]
HARMLESS = {"p", "br", "em", "strong", "code", "pre", "ul", "ol", "li", "blockquote", "hr"}
HARMLESS |= {"table", "thead", "tbody", "tr", "th", "td"}


def test_lists_and_emphasis_are_shown_as_such():
    assert render("**Call**\n\n- now") == "<p><strong>Call</strong></p>\n<ul>\n<li>now</li>\n</ul>\n"


def test_a_links_address_stays_in_sight():
    assert render("[help](https://example.org)") == "<p>[help](https://example.org)</p>\n"


@pytest.mark.parametrize("text", ["| a |\n|---|\n| b | 988 |", "```988\n```", "> " * 40 + "988"])
def test_a_number_that_markdown_would_drop_is_shown(text):
    assert "988" in re.sub(r"<[^>]*>", "", render(text))


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_gives_only_harmless_tags_and_loses_no_word(text):
    rendered = render(text)
    for name, attributes in re.findall(r"</?(\w+)([^>]*)>", rendered):
        assert name in HARMLESS
        assert re.fullmatch(r'( class="[\w-]+"| /)?', attributes)
    shown = html.unescape(re.sub(r"<[^>]*>", "", rendered))
    assert all(word in shown for word in re.findall("[a-z]+", text))


def table(columns, rows, row="x", before=""):
    lines = ["|h" * columns + "|", "|-" * columns + "|", *[row] * rows]
    return "".join(f"{before}{line}\n" for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join([table(250, 250)] * 13),
        table(250, 250, before="> "),
        table(250, 250).replace("\n", "\r"),
        # Few enough cells, but from so little text that a conversation could hold thousands of these.
        table(40, 40),
        table(10, 250, "| some words " * 10),
        "**word** " * 12_000,
    ],
    ids=["wide", "quoted", "carriage returns", "short", "long", "no table"],
)
def test_a_reply_that_would_cost_too_much_to_draw_is_shown_as_typed_without_being_parsed(text, monkeypatch):
    monkeypatch.setattr("markdown_it.MarkdownIt.parse", None)
    assert render(text) == f'<p class="as-typed">{html.escape(text)}</p>'
    assert render(text, lambda start, words: html.escape(words)) == render(text)


def test_a_large_table_of_the_usual_kind_is_drawn():
    assert render(table(10, 150, "| 1 " * 10)).count("<td>") == 1500
