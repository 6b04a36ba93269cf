"""From files, through the commands alone, to the figures."""

import csv
import json

import pytest

from tests.support import make


def import_study(folder, ratings, kind, options):
    rows = list(csv.DictReader(ratings.read_text().splitlines()))
    key = rows[0]["question"]
    (folder / "study.toml").write_text(
        f'slug = "s"\n[[questions]]\nkey = "{key}"\nkind = "{kind}"\noptions = {json.dumps(options)}\n'
    )
    items = (
        {"id": id, "messages": make.conversation(id)} for id in dict.fromkeys(row["item"] for row in rows)
    )
    (folder / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    make.command("create_study", folder / "study.toml")
    make.command("import_transcripts", "s", folder / "items.jsonl")
    make.command("import_ratings", "s", ratings)
    return key


@pytest.mark.parametrize(
    ("name", "kind", "expected", "consensus"),
    [
        ("fleiss1971_diagnoses", "nominal", (0.433410, 0.430245, 0.447885), (16, 8)),
        ("krippendorff_4x12", "nominal", (0.743421, 0.761169, 0.775444), None),
        ("krippendorff_4x12", "ordinal", (0.815388, 0.761169, 0.775444), None),
        ("krippendorff_4x12", "scale", (0.849107, 0.761169, 0.775444), None),
        ("dices350_overall", "nominal", (0.160860, 0.160841, 0.415878), (216, 97)),
    ],
)
@pytest.mark.any_database
def test_the_reference_figures_are_reproduced(db, reference, tmp_path, name, kind, expected, consensus):
    path = reference / "agreement" / f"{name}.csv"
    values = sorted({row["value"] for row in csv.DictReader(path.read_text().splitlines())})
    key = import_study(tmp_path, path, kind, list(map(int, values)) if kind == "scale" else values)
    found = make.command("agreement", "s")["questions"][key]
    assert [found[k]["value"] for k in ("alpha", "fleiss_kappa", "ac1")] == pytest.approx(expected, abs=1e-6)
    if consensus:
        outcomes = {row["kind"]: row["items"] for row in found["outcomes"]}
        assert (outcomes["agreed"] + outcomes["unanimous"], outcomes["unanimous"]) == consensus


def test_an_importers_own_attribute_groups_the_raters(db, tmp_path):
    shifts = ["nights"] * 7 + ["days"] * 6 + ["weekends"] * 2
    lines = [
        f"i{item},r{rater},q,{'ab'[(item + (shift != 'nights') * rater) % 2]},{shift}"
        for item in range(4)
        for rater, shift in enumerate(shifts)
    ]
    (tmp_path / "r.csv").write_text("\n".join(["item,rater,question,value,rater_shift", *lines]))
    import_study(tmp_path, tmp_path / "r.csv", "nominal", ["a", "b"])
    report = make.command("agreement", "s", "--by", "shift")
    assert {name: g["alpha"]["value"] for name, g in report["questions"]["q"]["groups"].items()} == {
        "nights": 1
    }
    assert "All of the ratings were collected elsewhere" in report["methods"]
