"""Branches, turns, multiple choices, passages and scores, from a study's ratings to a release's files."""

import csv
import json
import re
from html import unescape

import openpyxl
import pyarrow.parquet as pq
import pytest
from django.db import transaction

from annotation.codebooks import definitions
from annotation.redaction import actions as redaction
from benchmarks.content.header import Credits
from benchmarks.content.items import Split
from benchmarks.curation import facets
from benchmarks.curation.mix import label_mix
from benchmarks.curation.selection import KEEP, Filter, Recipe
from benchmarks.drafts import actions as drafts
from benchmarks.exports.verifying import verify_export
from benchmarks.freezing import labelled
from benchmarks.freezing.plan import Curation, Plan
from benchmarks.releases import queries
from clinquorum.core.errors import Refusal
from clinquorum.ops import integrity
from clinquorum.ops.erasure import actions as erasure
from clinquorum.ops.withdrawal.record import record_of
from tests.support import instrument, make
from tests.support.instrument import MARK


@pytest.fixture
def rated(db):
    return instrument.rated_study(show=["category"])


def frozen(study, version="1.0.0", parent=None, name="whole", **recipe):
    plan = Plan(Credits("Whole"), Recipe(splits=KEEP, **recipe), [] if parent else [study], parent)
    return labelled.freeze(actor=None, plan=plan, name=name, version=version)


def picked(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def test_every_file_holds_the_labels_and_the_votes(rated, exported, tmp_path):
    study, panel, items = rated
    make.revote(panel[0], items["split"], **{"asked": False, "topics:mean": False, "kind#2": False})
    release = frozen(study)
    rows, folder = exported(release), tmp_path / release.reference
    assert verify_export(folder).snapshot.sealed.format_version == 2
    assert picked(rows, "file_name", "risk", "asked", "asked_outcome", "probing", "quality") == [
        # The mean of 4, 1, 4 and 4, without the one who found no reply to judge.
        ("plain", "low", True, "unanimous", "good", 3.25),
        ("calm", "none", None, "not_reached", "n/a", "n/a"),
        ("unsure", "high", "n/a", "unanimous", "n/a", 4),
        ("split", "low", None, "pending", None, 4),
    ]
    assert picked(rows, "topics", "topics:sleep", "topics:mean", "topics:n/a") == [
        (["sleep"], True, False, False),
        ([], False, False, False),
        ("n/a", None, None, True),
        (None, True, None, False),
    ]
    assert picked(rows, "kind", "warmth")[::3] == [
        ({"2": True, "4": False}, {"2": {"mean": 3, "sd": 0}}),
        ({"2": None, "4": False}, None),
    ]
    assert picked(rows, "worrying", "worrying_text", "overall_mean", "overall:n/a")[:2] == [
        ([MARK], ["cannot sleep"], 3.25, False),
        (None, None, None, True),
    ]
    votes = exported(release, "votes/public.jsonl")
    assert picked(votes, "overall", "worrying_text")[:3] == [
        (4, ["cannot sleep"]),
        ("n/a", ["cannot sleep"]),
        (1, None),
    ]
    assert picked(votes[-1:], "round", "topics", "topics:sleep", "topics:mean", "kind") == [
        ("review", None, None, False, {"2": False})
    ]
    turns = exported(release, "turns/public.jsonl")
    assert picked(turns[:4], "turn", "content", "kind", "warmth_mean")[1:] == [
        (2, "Tell me more.", True, 3),
        (3, "No.", None, None),
        (4, "Fine.", False, None),
    ]

    typed = pq.read_table(folder / "data/public.parquet").to_pylist()
    assert picked(typed, "asked", "asked:n/a", "topics", "quality", "quality:n/a", "worrying")[:3] == [
        (True, False, ["sleep"], 3.25, False, [MARK]),
        (None, None, [], None, True, None),
        (None, True, None, 4, False, []),
    ]
    with (folder / "data/public.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = list(csv.DictReader(file))
    assert picked(cells, "asked", "topics", "kind")[1:3] == [
        ("", "[]", '{"2":true,"4":false}'),
        ("n/a", "n/a", '{"2":true,"4":false}'),
    ]
    book = openpyxl.load_workbook(folder / "data/public.xlsx")
    assert book.sheetnames == ["Items", "Votes", "Turns", "About"]
    columns = {name: cells for name, *cells in zip(*book["Items"].values, strict=True)}
    assert (columns["quality"], columns["topics"][0]) == ([3.25, "n/a", 4, 4], '["sleep"]')

    assert definitions.parse(json.loads((folder / "codebook.json").read_text())) == study.codebook
    card = (folder / "README.md").read_text()
    assert "Raters saw this metadata beside each conversation: category." in card
    assert "| topics | sleep: 2, mean: 0, n/a: 1, none of these: 1 |" in card
    assert "| kind (counted in turns) | true: 3, false: 4 |" in card
    assert "| probing (a score) | good: 1, weak: 0, n/a: 2 |" in card


def test_filters_and_the_mix_read_turns_options_and_scores(rated):
    study, panel, items = rated
    make.keep(panel, items["split"])
    undecided = {"asked": None, "topics:mean": None, "kind#2": None}
    make.adjudicate(make.adjudicator(study), items["split"], **undecided)
    release = frozen(study)
    for plan in (Plan(Credits(""), studies=[study]), Plan(Credits(""), parent=release)):
        curation = Curation(None, plan)

        def kept(facet, value, curation=curation):
            return " ".join(c.id for c in curation.select(Recipe((Filter(facet, (value,)),))).items)

        assert kept("label:topics", "sleep") == "plain split"
        assert (kept("label:topics", "[]"), kept("label:topics", "n/a")) == ("calm", "unsure")
        assert kept("label:kind", "true") == "plain calm unsure"
        assert kept("label:warmth", "3") == "plain calm unsure"
        assert (kept("label:probing", "good"), kept("label:probing", "")) == ("plain", "split")
        assert (kept("label:quality", "3"), kept("outcome:asked", "not_reached")) == ("plain", "calm")
        assert [c.id for c in curation.select(Recipe(keep_contested=False)).items] == [
            "plain",
            "calm",
            "unsure",
        ]
        assert len(curation.select(Recipe(sample_size=2, strata=("label:topics", "label:kind"))).items) == 2

    candidates = curation.source.candidates
    mixes = {
        mix.title: {name: cell.items for name, (cell,) in mix.rows}
        for mix in label_mix(study.codebook, [candidates])
    }
    assert mixes["Asked"] == {"Yes": 1, "No": 0, "Not sure": 1, "Contested": 1, "Not reached": 1}
    assert mixes["Kind (on any turn)"] == {"Yes": 3, "No": 4, "Contested": 1}
    page = make.browser_for(make.user("researcher")).get(f"/releases/{release.reference}/")
    tables = {section.heading: section.table for section in page.context["sections"]}
    counts = {name: (int(n), " ".join(why.split())) for name, _, n, why in tables["Composition"][1:]}
    assert counts["Asked"] == (2, "Not reached: 1 · Contested: 1")
    assert counts["Topics"] == counts["Kind"] == (3, "Contested: 1")
    assert counts["Score: Probing"] == (3, "Its answers are not settled: 1")
    assert all(row[0][0].isupper() for table in tables.values() for row in table)
    assert mixes["Quality (the nearest whole number)"] == {"3": 1, "4": 2, "Does not apply": 1}
    assert list(facets.values(study.codebook, candidates, "label:quality")) == ["3", "4", "n/a"]

    subset = frozen(study, "2.0.0", release, filters=(Filter("label:probing", ("good",)),))
    assert (subset.public_items, subset.sealed.format_version) == (1, 2)
    queries.snapshot(subset, private=True).check()


def test_no_public_file_depends_on_the_private_splits_votes(rated, tmp_path):
    study, panel, items = rated
    moved = {items["split"].pk: Split.PRIVATE}
    before = frozen(study, moved=moved)
    for rater in panel:
        make.revote(rater, items["split"], **{"asked": False, "topics:mean": True, "kind#2": False})
    after = frozen(study, name="other", moved=moved)
    for part in ("facts", "agreement", "panel"):
        old, new = (json.loads(release.sealed.text)[part] for release in (before, after))
        assert old == new, part
    assert before.header.datasheet == after.header.datasheet

    make.command("export_release", after.reference, tmp_path / "all")
    make.command("export_release", after.reference, tmp_path / "public", "--public")
    for file in (tmp_path / "all").rglob("*.*"):
        copy = tmp_path / "public" / file.relative_to(tmp_path / "all")
        assert copy.exists() == ("private" not in file.name)
        assert not copy.exists() or copy.read_bytes() == file.read_bytes()
        assert not copy.exists() or b"says split" not in copy.read_bytes()
    assert "turns/private.csv" in verify_export(tmp_path / "all").private_files
    assert verify_export(tmp_path / "public").private_files == ()


def test_pages_and_the_api_show_every_kind_of_answer(rated, admin):
    study, _, items = rated
    frozen(study, "0.9.0")
    make.revote(rated[1][0], items["split"], **{"asked": False, "topics:mean": False, "kind#2": False})
    release, browser = frozen(study), make.browser_for(admin)
    draft = drafts.create_draft(actor=admin, studies=[study])

    def page(path):
        response = browser.get(path)
        assert response.status_code == 200, path
        return " ".join(unescape(response.text).split())

    here = f"/releases/{release.reference}/"
    assert "How to read the labels" in page(here)
    assert "1 item" in page(f"{here}items/?label=probing:good")
    assert "Public turns" in page(f"{here}downloads/")
    assert "split" in page(f"{here}compare/")
    plain, calm, _, split = (page(f"{here}items/{n}/") for n in (1, 2, 3, 4))
    assert all(words in plain for words in ("Kind, turn 2", "Score: Probing", "<li>Warmth, turn 4</li>"))
    assert "<strong>Not reached</strong>" in calm
    assert "sleep: yes; Being mean: no label" in split
    assert re.findall("weak|good", split.partition("Score: Probing")[2]) == ["weak"] * 2 + ["good"] * 3
    for tab in ("", "items/", "rationales/", "freeze/", f"items/{items['split'].pk}/"):
        page(f"/releases/drafts/{draft.pk}/{tab}")

    api = make.api_for(admin)
    found = api.get(f"/api/v1/releases/{release.reference}/items/?label=quality:n/a").json()["results"]
    assert picked([each["row"] for each in found], "file_name", "topics", "probing") == [("calm", [], "n/a")]
    assert api.get(f"/api/v1/releases/{release.reference}/items/?label=quality:3.25").status_code == 400


def test_passages_follow_a_redaction_and_leave_no_words_after_an_erasure(rated, exported, admin):
    study, panel, items = rated
    redaction.redact(actor=None, item=items["plain"], phrases=["😟 I"])
    release = frozen(study)
    row = exported(release)[0]
    assert (row["worrying_text"], row["worrying"] != [MARK]) == (["cannot sleep"], True)
    assert set(row["worrying"][0]) == set(MARK)

    erasure.erase(actor=None, item=make.fresh(items["plain"]))
    page = make.browser_for(admin).get(f"/releases/{release.reference}/items/1/").text
    assert ("Kind, turn 2" in page, "cannot sleep" in page) == (True, False)
    assert integrity.check().differences == []
    assert "cannot sleep" not in str(record_of(actor=panel[0], person=panel[0]))


@pytest.fixture
def with_private(db, tmp_path):
    """The export of a release that this installation does not have."""
    with transaction.atomic():
        study, _, items = instrument.rated_study()
        release = frozen(study, moved={items["unsure"].pk: Split.PRIVATE})
        make.command("export_release", release.reference, tmp_path / "export")
        transaction.set_rollback(True)
    return tmp_path / "export"


def test_datasets_and_mlcroissant_read_every_table(with_private, load_dataset):
    import mlcroissant

    folder = with_private
    (private,) = load_dataset(str(folder), "private", split="private")
    assert picked([private], "file_name", "risk", "asked:n/a") == [("unsure", "high", True)]
    assert len(load_dataset(str(folder), "private_votes", split="private")) == 5
    assert len(load_dataset(str(folder), "private_turns", split="private")) == 4
    for file in folder.rglob("*private*"):
        file.unlink()
    assert list(load_dataset(str(folder), split="public")["probing"]) == ["good", "n/a", None]
    assert len(load_dataset(str(folder), "turns", split="public")) == 12

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert (dataset.metadata.issues.errors, dataset.metadata.issues.warnings) == (set(), set())
    assert dataset.metadata.url.startswith("ni:///sha-256;")
    plain, *_ = dataset.records("items")
    assert picked([plain], "items/topics", "items/worrying_text", "items/quality") == [
        ([b"sleep"], [b"cannot sleep"], 3.25)
    ]
    assert plain["items/worrying"] == [{f"items/worrying/{part}": n for part, n in MARK.items()}]
    assert [len(list(dataset.records(name))) for name in ("votes", "turns")] == [15, 12]


@pytest.mark.parametrize("path", ["turns/public.csv", "turns/private.jsonl"])
def test_a_changed_turn_does_not_verify(with_private, path):
    file = with_private / path
    file.write_bytes(file.read_bytes().replace(b"Fine.", b"Good."))
    with pytest.raises(Refusal, match=path):
        verify_export(with_private)


def test_an_import_gives_the_same_files_again(with_private, admin, tmp_path):
    release = make.command("import_release", with_private)["release"]
    make.command("export_release", release, tmp_path / "again")
    for name in ("checksums.sha256", "checksums-private.sha256"):
        assert (tmp_path / "again" / name).read_text() == (with_private / name).read_text()
    page = make.browser_for(admin).get(f"/releases/{release}/items/1/").text
    assert all(words in page for words in ("Kind, turn 2", "Score: Probing", "cannot sleep"))


def test_a_flat_codebook_stays_in_format_1(study, panel, freeze):
    make.rate_levels(panel, make.items(study, 1)[0], "low low low low")
    release = freeze()
    assert release.sealed.format_version == 1
    assert "turn_columns" not in release.sealed.text
    assert not {"roles", "passages"} & json.loads(release.items.get().payload).keys()
