"""What was private stays private: across versions, and in the public files."""

import json

import pytest

from benchmarks.models import Release
from benchmarks.releases import actions, queries
from tests.benchmarks.drafts.test_pages import Curator, words
from tests.support import make, releases
from tests.support.forms import form_in, open_form


def rate(study, panel, count, levels="low " * 4):
    made = make.items(study, count)
    for item in made:
        make.rate_levels(panel, item, levels)
    return made


def sides(release):
    return dict(release.items.values_list("source", "split"))


def test_items_keep_their_side_under_another_seed_and_after_a_retraction(study, panel, freeze):
    rate(study, panel, 6)
    first = freeze("--private", "0.5")
    actions.retract(actor=None, release=first, reason="A wrong label.")
    rate(study, panel, 2)
    second = freeze("--private", "0.5", "--seed", "1", reference="RISK@1.1.0")
    assert sides(first).items() < sides(second).items()
    assert second.private_items == 4
    assert "kept their side from an earlier version: 6" in second.content
    assert freeze(reference="risk@2.0.0").private_items == 0


def test_what_was_all_public_stays_so_with_a_warning(study, panel, freeze, capsys):
    rate(study, panel, 2)
    freeze()
    assert freeze("--private", "0.5", reference="risk@1.1.0").private_items == 0
    assert "2 keep the side that an earlier version" in capsys.readouterr().err
    assert freeze("--private", "0.5", reference="other@1.0.0").private_items == 1


def test_an_admin_moves_an_item_and_later_versions_keep_it_there(admin, study, panel, freeze):
    rate(study, panel, 4)
    before = sides(freeze("--private", "0.5"))
    moved = next(key for key, side in before.items() if side == "private")
    curator = Curator(admin, study)
    open_form(curator.browser, curator.path, "Apply").send(name="risk", private="50", seed="5")
    assert words(curator.get("items/")).count("As in an earlier version") == 4
    page = open_form(curator.browser, curator.path + "items/", "Move to public").send(keys=moved)
    assert "Public Moved by an admin" in words(page)
    assert "would give away a private set: 1" in words(curator.get("freeze/"))
    open_form(curator.browser, curator.path + "freeze/", "Freeze").send()
    make.run_jobs()
    after = before | {moved: "public"}
    assert sides(queries.release_named("risk@1.1.0")) == after
    assert sides(freeze("--private", "0.5", reference="risk@1.2.0")) == after
    page = open_form(curator.browser, curator.path + "items/", "Undo the move").send(keys=moved)
    assert "Moved by an admin" not in words(page)


def test_a_name_that_changes_the_split_is_shown_before_it_is_frozen(admin, study, panel, freeze):
    rate(study, panel, 4)
    first = freeze("--private", "0.5")
    curator = Curator(admin, study)
    curator.post(private="25", seed="0")
    page = open_form(curator.browser, curator.path + "freeze/", "Freeze").send(name="risk", version="2.0.0")
    assert "Private items: was “1”, and is now “2”" in words(page)
    form_in(page, "Freeze").send()
    make.run_jobs()
    assert sides(queries.release_named("risk@2.0.0")) == sides(first)


def test_nothing_that_is_public_depends_on_the_private_votes(db):
    def header(**private):
        rows = [{"votes": [{}, {}, {}, {}, {"risk_level": "high"}]}, {}, {"private": True, **private}]
        said = json.loads(releases.release(rows).content)
        return {key: said[key] for key in said.keys() - {"name", "canary", "parts"}}

    split = {"labels": {"risk_level": None}, "outcomes": {"risk_level": "pending"}}
    calm, other = (
        header(),
        header(votes=[{"risk_level": "imminent"}] * 3 + [{"risk_level": "high"}] * 2, **split),
    )
    assert calm == other
    assert (calm["agreement"]["items"], calm["agreement"]["ratings"], calm["facts"]["ratings"]) == (2, 9, 9)


def test_raters_of_private_items_alone_are_still_declared(study, panel, admin):
    other = make.study()
    simulated = make.panel(other)
    for rater in simulated:
        type(rater.auditor).objects.filter(user=rater).update(simulated=True)
    rate(study, panel, 1)
    (hidden,) = rate(other, simulated, 1)
    curator = Curator(admin, study)
    curator.path = curator.browser.post("/releases/drafts/new/", {"studies": [study.pk, other.pk]}).url
    curator.post("items/", keys=hidden.pk, side="private")
    curator.freeze()
    header = Release.objects.get().header
    assert (header.panel["raters"], header.panel["simulated"], header.facts["simulated_ratings"]) == (8, 4, 0)
    assert "The private split has simulated votes" in header.datasheet[0].paragraphs[0]


def test_choosing_by_label_does_not_state_shares_and_a_filter_brings_a_warning(admin, study, panel):
    rate(study, panel, 3)
    rate(study, panel, 2, "high " * 4)
    curator = Curator(admin, study)
    settings = {"sample_size": "4", "stratum": "urgent", "equal_strata": "on", "private": "50"}
    page = words(open_form(curator.browser, curator.path, "Apply").send(**settings))
    assert "(seed 0), stratified by urgent" in page
    assert "tells readers something" not in page
    assert "tells readers something" in words(curator.post("filters/", facet="urgent", values="=true"))


def test_a_subset_that_would_count_its_parents_private_splits_brings_a_warning(admin):
    parent = releases.release([{}, {"private": True, "outcomes": {"risk_level": "pending"}}])
    curator = Curator(admin, parent=parent)
    assert "tells readers something" not in words(curator.get())
    assert "tells readers something" in words(curator.post("splits/", splits="drop"))


@pytest.mark.parametrize(("outcome", "found"), [("unanimous", ["item-1"]), ("adjudicated", ["item-2"])])
def test_an_item_that_split_on_one_question_is_not_unanimous(admin, outcome, found):
    release = releases.release([{}, {"outcomes": {"risk_level": "adjudicated"}}], "risk@1.0.0")
    listed = make.api_for(admin).get("/api/v1/releases/risk@1.0.0/items/", {"outcome": outcome}).json()
    assert [item["row"]["file_name"] for item in listed["results"]] == found
    curator = Curator(admin, parent=release)
    page = curator.browser.get("/releases/risk@1.0.0/items/", {"outcome": outcome})
    assert [row.external_id for row, _ in page.context["rows"]] == found
    curator.post("filters/", facet="outcome:*", values=f"={outcome}")
    assert curator.chosen() == found
