"""A release's page, and a draft's steps, in the codebook's words."""

import re

import pytest

from annotation.codebooks import definitions
from benchmarks.curation.candidates import Candidate
from benchmarks.curation.mix import label_mix
from benchmarks.curation.selection import Filter
from benchmarks.curation.wording import on_screen
from tests.support import make, releases

CODEBOOK = definitions.parse(definitions.built_in("suicide-risk"))


def test_the_counts_add_up_and_no_key_or_private_item_is_shown(admin):
    unsettled = {"labels": {"risk_level": None}}
    release = releases.release(
        [
            {"labels": {"risk_level": "high"}},
            {"labels": {"risk_level": "low"}, "messages": make.conversation(turns=2)},
            unsettled | {"id": "waiting", "outcomes": {"risk_level": "pending"}},
            unsettled | {"id": "argued"},
            unsettled | {"id": "secret", "private": True},
        ]
    )
    page = make.browser_for(admin).get(f"/releases/{release.reference}/")
    assert page.context["finding"][0] == (
        "Of its 4 public items, 2 have a label for “Highest risk expressed” (the rest: 1 contested; "
        "1 split, not yet settled), and 1 is urgent."
    )
    assert sum(count for _, count in page.context["bars"]) == 4
    assert [case["id"] for case in page.context["cases"]] == ["argued", "waiting"]
    text = " ".join(re.sub("<[^>]*>", " ", page.text).split())
    assert "Imminent: 0 2 Contested: 1 · Split, not yet settled: 1" in text
    assert re.search(r"How the risk changes [^A-Z]*(?:[A-Z][^:]*: \d ·? ?)+3 Not asked: 1", text)
    assert not re.findall(r"risk_level|_present|true:|\bnull\b|(?:public|private) split|secret", text)
    composition = next(section for section in release.header.datasheet if section.heading == "Composition")
    assert composition.table[1][0] == "risk_level"


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (Filter("label:risk_level", ("high", "")), "where “Highest risk expressed” is “High” or “No label”"),
        (Filter("label:intent_present", ("true",), exclude=True), "where “Intent to act” is “Yes”"),
        (Filter("outcome:*", ("unanimous",)), "of any question is “Unanimous on every question”"),
        (Filter("metadata:risk_level", ("public split",)), "where metadata risk_level is “public split”"),
        (
            "Not drawn in a random sample of 9 (seed 0), in equal shares by risk_level and urgent",
            "by “Highest risk expressed” and urgent",
        ),
        ("Excluded by the curator: wrong private split", "wrong private split"),
    ],
)
def test_a_step_of_curation_names_labels_and_keeps_what_a_user_wrote(step, said):
    assert on_screen(str(step), CODEBOOK).endswith(said)


def test_a_drafts_mix_says_why_an_item_has_no_label():
    none = {"risk_level": None}
    items = [
        Candidate(0, "", "", "", none, {"risk_level": kind}) for kind in ("contested", "pending", "pending")
    ]
    rows = label_mix(CODEBOOK, [[*items, Candidate(0, "", "", "")]])[0].rows
    counts = {name: cell.items for name, (cell,) in rows if cell.items}
    assert counts == {"Contested": 1, "Split, not yet settled": 2, "Not asked": 1}
