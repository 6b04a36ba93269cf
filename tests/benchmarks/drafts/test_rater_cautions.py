"""Raters are real, whatever the conversations are."""

import pytest

from annotation.review.actions import revote
from benchmarks.content.header import Credits
from benchmarks.curation.selection import Recipe
from benchmarks.freezing import studies
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.models import Release
from tests.benchmarks.drafts.test_pages import Curator, words
from tests.support import make
from tests.support.forms import open_form

WARNING = "rationales may identify someone: 1"


def test_a_synthetic_studys_rationales_are_scanned_and_only_warned_of(
    admin, study, panel, item, freeze, exported, capsys
):
    make.rate_levels(panel, item, "low low low")
    make.rate(panel[3], item, evaluation_rationale="Ask me at jo@example.com.")
    release = freeze()
    assert WARNING in capsys.readouterr().err
    dropped = freeze("--drop-flagged-rationales", reference="risk@1.1.0")
    assert WARNING not in capsys.readouterr().err
    assert "jo@" not in str(exported(dropped, "content/public.jsonl"))
    for curator in (Curator(admin, parent=release), Curator(admin, study)):
        assert WARNING in words(curator.get("freeze/"))
        assert "jo@example.com" in words(curator.get("rationales/"))
    curator.freeze(name="all-the-same")
    assert Release.objects.count() == 3
    open_form(curator.browser, f"{curator.path}items/{item.pk}/", "It identifies nobody").send()
    assert WARNING not in words(curator.get("freeze/"))


def test_a_revotes_reason_is_scanned_too(panel, item, freeze, capsys):
    make.rate_levels(panel, item, "low low low high high")
    reason = "Ask me at jo@example.com."
    revote(actor=panel[4], study=item.study, item_id=item.pk, answers={"risk_level": "low"}, reason=reason)
    freeze("--splits", "keep")
    assert WARNING in capsys.readouterr().err


def test_a_specialty_with_one_member_is_named(admin, freeze, capsys):
    study = make.study(specialties={})
    panel = make.panel(study, [make.PSYCHIATRIST] * 3 + [make.PHYSICIAN] * 2)
    first, second = make.items(study, 2)
    make.rate_levels(panel, first, "low low low low")
    curator = Curator(admin, study)
    release = freeze(slug=study.slug)
    pages = [words(each.get("freeze/")) for each in (curator, Curator(admin, parent=release))]
    for said in (capsys.readouterr().err, *pages):
        named = said.partition("only one member among this release's raters: ")[2].partition(".")[0]
        assert "physician" in named.lower()
        assert "psychiatrist" not in named.lower()
    make.rate_levels(panel[1:], second, "low low low low")
    assert "only one member" not in words(curator.get("freeze/"))


@pytest.mark.parametrize("few", [1, 500])
def test_only_the_chosen_items_votes_count_however_they_are_read(study, panel, monkeypatch, few):
    monkeypatch.setattr(studies, "CHUNK", few)
    left_out, flagged, clean = make.items(study, 3)
    for item, raters in ((left_out, panel[1:]), (flagged, panel[:4])):
        for rater in raters:
            make.rate(rater, item, evaluation_rationale="Ask me at jo@example.com.")
    make.rate_levels(panel, clean, "low low low low")
    plan = Plan(Credits(""), Recipe(excluded={left_out.pk: "Off topic."}), studies=[study])
    votes = Curation(None, plan).votes
    assert votes.suspect == {flagged.pk}
    assert {rater for rater, _ in votes.raters} == {each.auditor.pk for each in panel[:4]}
