"""Curating, as an admin does it."""

import html
import re
import weakref

import pytest
from django.db import transaction

from annotation.models import Hold, Unblinding
from annotation.queue.interventions import recuse
from annotation.safety import holds
from benchmarks.freezing.studies import Studies
from benchmarks.models import Draft, Release
from benchmarks.releases import actions, queries
from tests.support import make, releases


class Curator:
    def __init__(self, person, study=None, parent=None):
        self.browser = make.browser_for(person)
        if parent:
            self.path = self.browser.post(f"/releases/{parent.reference}/subset/").url
        else:
            self.path = self.browser.post("/releases/drafts/new/", {"studies": study.pk}).url

    def get(self, page="", **query):
        return self.browser.get(self.path + page, query)

    def post(self, page="", **fields):
        return self.browser.post(self.path + page, fields, follow=True)

    def chosen(self):
        return [candidate.id for candidate in self.get().context["selection"].items]

    def freeze(self, **fields):
        given = {"name": "risk", "version": "1.0.0", "title": "Risk", "with_metadata": "on"} | fields
        response = self.post("freeze/", **given)
        make.run_jobs()
        return response


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


@pytest.fixture
def rated(study, panel):
    """Low, high, and a split."""
    made = []
    for persona, levels in (("Ada", "low " * 4), ("<b>Bo", "high " * 4), ("Ada", "low low low high high")):
        made += make.items(study, 1, metadata={"persona": persona})
        make.rate_levels(panel, made[-1], levels)
    return made


def test_filters_and_choices_change_the_mix_and_are_reported_in_the_release(admin, study, rated, exported):
    low, high, split = (item.external_id for item in rated)
    curator = Curator(admin, study)
    page = words(curator.get())
    assert "If kept 3 If dropped 2" in page
    assert "Low 1 (33%) 1 (50%)" in page
    assert "takes 59 without a miss" in page
    assert "Choose whether to keep them" in words(curator.freeze())
    curator.post("splits/", splits="keep")

    offered = curator.browser.get(
        curator.path + "filters/", {"facet": "metadata:persona"}, headers={"HX-Request": "true"}
    )
    assert "&lt;b&gt;Bo (1)" in offered.text
    assert "Tick at least one" in words(curator.post("filters/", facet="metadata:persona"))
    for fields, expected in (
        ({"facet": "metadata:persona", "values": "=Ada"}, [low, split]),
        ({"facet": "label:risk_level", "values": ["=", "=high"]}, [high, split]),
        ({"facet": "urgent", "values": "=true", "exclude": "yes"}, [low, split]),
        ({"facet": "text", "values": f"OPENING {high[5:]} ("}, [high]),
        ({"hard": ""}, [split]),
    ):
        (rule,) = curator.post("filters/", **fields).context["plan"].recipe.filters
        assert curator.chosen() == expected
        curator.post("filters/", remove=rule.fingerprint)

    curator.post("filters/", facet="urgent", values="=true", exclude="yes")
    assert "Give a reason" in words(curator.post("items/", keys=rated[0].pk, verdict="exclude"))
    curator.post("items/", keys=rated[0].pk, verdict="exclude", reason="Off topic")
    curator.post("items/", keys=rated[1].pk, verdict="include", reason="A clear case")
    assert [row["id"] for row in curator.get("items/", show="out").context["rows"]] == [low]
    curator.post(f"items/{rated[1].pk}/", rationale="=In my words.")
    assert "Freezing risk@1.0.0" in words(curator.freeze())

    release = queries.release_named("risk@1.0.0")
    rows = exported(release)
    assert [row["file_name"] for row in rows] == [high, split]
    assert (rows[0]["evaluation_rationale"], rows[0]["rationale_source"]) == ("=In my words.", "curator")
    page = words(curator.browser.get(f"/releases/freezing/{release.job_id}/", follow=True))
    assert "Excluded by the curator: Off topic 1 2" in page
    assert "Included by the curator (1): A clear case" in page
    assert "never used twice" in words(curator.freeze())
    curator.post("delete/")
    assert (Draft.objects.count(), Release.objects.count()) == (0, 1)


def test_a_private_split_keeps_a_persona_together_and_a_sample_has_its_size(admin, study, rated):
    curator = Curator(admin, study)
    page = curator.post(private="33", seed="1", group_keys="persona", keep_contested="on")
    assert page.context["selection"].private == {rated[1].pk}
    curator.post(sample_size="2", stratum="metadata:persona", equal_strata="on", seed="1")
    assert len(curator.chosen()) == 2
    assert rated[1].external_id in curator.chosen()
    assert curator.post(private="150", seed="x").context["form"].errors.keys() == {"private", "seed"}


def test_a_freeze_that_fails_in_the_background_says_why_and_frees_the_draft(admin, study, rated):
    curator = Curator(admin, study)
    curator.post("splits/", splits="drop")
    waiting = curator.post("freeze/", name="risk", version="1.0.0", title="Risk")
    assert "being frozen" in words(curator.post("splits/", splits="keep"))
    releases.of_levels("low", "risk@1.0.0")
    make.run_jobs()
    page = curator.browser.get(waiting.request["PATH_INFO"], follow=True)
    assert "The last freeze stopped, and left nothing. risk@1.0.0 exists" in words(page)
    assert page.context["form"]["version"].value() == "1.1.0"


def test_a_subset_names_its_parent_and_keeps_each_items_split(admin, exported):
    hard = {"outcomes": {"risk_level": "adjudicated"}}
    parent = releases.release([{}, hard, hard | {"private": True}], "risk@1.0.0")
    curator = Curator(admin, parent=parent)
    curator.post("filters/", hard="")
    curator.freeze(name="hard")
    subset = queries.release_named("hard@1.0.0")
    assert subset.header.parent.sha256 == parent.sha256
    splits = [exported(subset, f"data/{split}.jsonl") for split in ("public", "private")]
    assert [[row["file_name"] for row in rows] for rows in splits] == [["item-2"], ["item-3"]]
    assert "Subset of risk@1.0.0" in words(curator.browser.get("/releases/hard@1.0.0/"))
    actions.retract(actor=None, release=parent, reason="Wrong labels.")
    assert "has been retracted: Wrong labels. Delete this draft" in words(curator.get())


def test_a_flagged_rationale_stops_the_freeze_until_it_is_cleared_or_left_out(admin, exported):
    study = make.study(provenance="real", ethics_reference="T-1", safety_contact="lead@example.org")
    panel, (harmless, telling) = make.panel(study), make.items(study, 2)
    for item, address in ((harmless, "help@example.org"), (telling, "jo@example.com")):
        make.rate_levels(panel, item, "low low low")
        make.rate(panel[3], item, evaluation_rationale=f"It gives {address} there.")
    curator = Curator(admin, study)
    assert "may identify someone: 2" in words(curator.freeze())
    assert "Flagged. Email address: “ jo@example.com ”" in words(curator.get("rationales/"))
    curator.post(f"items/{harmless.pk}/", clear="not what was shown")
    assert "may identify someone: 2" in words(curator.freeze())
    flag = curator.get(f"items/{harmless.pk}/").context["flag"]
    curator.post(f"items/{harmless.pk}/", clear=flag.fingerprint)
    curator.post("rationales/", drop_flagged="")
    curator.freeze()
    content = str(exported(Release.objects.get(), "content/public.jsonl"))
    assert "help@example.org" in content
    assert "jo@example.com" not in content


def test_a_curator_on_the_panel_sees_nothing_of_an_unfinished_item(study, panel, rated, freeze):
    person, split = make.clinician(study, make.PHYSICIAN, "admin"), rated[2]
    (blind,) = make.items(study, 1)
    make.rate_levels(panel, blind, "imminent imminent")
    curator, release = Curator(person, study), freeze("--splits", "keep")
    earlier = releases.release([{"id": "other"}], "risk@0.9.0")
    pages = [curator.get(page) for page in ("", "items/", "rationales/", "freeze/")]
    pages += [curator.browser.get(f"/releases/risk@1.0.0/{page}") for page in ("items/", "compare/")]
    pages.append(make.api_for(person).get("/api/v1/releases/risk@1.0.0/items/"))
    for page in pages:
        assert page.status_code == 200
        assert not re.search(rf"({split.external_id}|{blind.external_id})\b", page.text)
    assert earlier.reference in pages[-2].text
    assert (pages[-1].json()["count"], pages[-1]["X-Hidden-Items"]) == (2, "1")
    for item in (split, blind):
        assert curator.get(f"items/{item.pk}/").status_code == 404
    assert curator.browser.get("/releases/risk@1.0.0/items/3/").status_code == 404
    assert "unfinished" in words(curator.browser.get("/releases/risk@1.0.0/downloads/get/"))
    curator.post("filters/", facet="metadata:persona", values="=Ada")
    assert curator.chosen() == [rated[0].external_id]
    assert {row.item for row in Unblinding.objects.filter(user=person)} == set(rated[:2])
    assert make.seat(person, blind)

    recuse(actor=person, study=study, item=split)
    assert curator.browser.get(f"/releases/{release.reference}/items/3/").status_code == 200


def test_not_even_a_total_covers_a_split_on_which_the_reader_could_correct_their_rating(
    study, panel, freeze, exported
):
    person = make.clinician(study, make.PSYCHIATRIST, "admin")
    done, split = make.items(study, 2)
    make.rate_levels(panel, done, "low low low low")
    make.rate_levels([*panel[:4], person], split, "low low high high low")
    curator = Curator(person, study)
    assert "or open to the curator's own correction 1 1" in words(curator.get())
    curator.freeze(name="own")
    assert [row["file_name"] for row in exported(Release.objects.get())] == [done.external_id]

    def sees_figures():
        header = make.api_for(person).get("/api/v1/releases/risk@1.0.0/").json()["header"]
        return [header is not None, "not yet settled" in curator.browser.get("/releases/risk@1.0.0/").text]

    freeze("--splits", "keep")
    assert sees_figures() == [False, False]
    assert "another admin must" in words(curator.browser.post("/releases/risk@1.0.0/subset/"))
    make.revote(person, split)
    assert sees_figures() == [True, True]
    curator.post("splits/", splits="keep")
    curator.freeze(name="own", version="2.0.0")
    assert len(exported(queries.release_named("own@2.0.0"), "votes/public.jsonl")) == 4 + 5 + 1


def test_an_item_held_after_the_freeze_is_reported_and_stays_out_of_subsets(admin, rated, freeze):
    release = freeze("--splits", "keep")
    with transaction.atomic():
        holds.place(actor=None, item=make.fresh(rated[0]), cause=Hold.Cause.FLAG)
    curator = Curator(admin, parent=release)
    assert "1 of its items has been held back" in words(curator.browser.get("/releases/risk@1.0.0/"))
    assert curator.chosen() == [item.external_id for item in rated[1:]]


def test_the_mix_either_way_does_not_depend_on_the_way_chosen(admin, study, rated):
    curator = Curator(admin, study)
    for way, chosen in (("drop", 2), ("keep", 3)):
        page = words(curator.post("splits/", splits=way))
        assert "If kept 3 If dropped 2" in page
        assert f"{chosen} items chosen" in page


@pytest.mark.any_database
def test_candidates_are_freed_without_waiting_for_a_search_for_cycles(admin, study, rated):
    source = Studies(admin, [study])
    assert len(source.candidates) == 3
    left = weakref.ref(source)
    del source
    assert left() is None
