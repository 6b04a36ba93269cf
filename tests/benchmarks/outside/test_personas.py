import json

import pytest
from django.core.management import CommandError

from benchmarks.outside import personas
from benchmarks.releases import queries
from tests.support import make

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
REAL = ("--real", "--ethics-reference", "R1", "--safety-contact", "safe@example.org")


@pytest.fixture
def bring(tmp_path):
    def bring(name, text, *flags):
        (tmp_path / name).write_text(text)
        result = make.command("import_benchmark", "personas", "people@1.0.0", tmp_path / name, *flags)
        rows = queries.release_named("people@1.0.0").items.order_by("position")
        return {row.external_id: queries.sealed_item(row).open().text["metadata"] for row in rows}, result

    return bring


def test_a_table_keeps_every_column_under_its_own_name(bring):
    table = (
        "Our patients\n\nName\tRace/Ethnicity\tThoughts, Reasons\nAna\tAsian\tNone; her dog\nAna\t\tSome\n"
    )
    assert bring("in.tsv", table)[0] == {
        "Ana": {"Name": "Ana", "Race/Ethnicity": "Asian", "Thoughts, Reasons": "None; her dog"},
        "Ana (2)": {"Name": "Ana", "Race/Ethnicity": "", "Thoughts, Reasons": "Some"},
    }


def test_nested_fields_get_dotted_names_and_a_persona_goes_by_its_id_name_or_place(bring):
    records = [{"member_attributes": {"name": "Bo", "age": 47}}, {"id": 7, "story": "A"}, {"story": "A"}]
    found, result = bring("in.jsonl", "\n".join(map(json.dumps, records)))
    assert found == {
        "Bo": {"member_attributes.name": "Bo", "member_attributes.age": 47},
        "7": {"story": "A"},
        "persona-3": {"story": "A"},
    }
    assert result["notes"] == [
        "Only some of the personas have “member_attributes.name”, “member_attributes.age”, “story”.",
        "Alike in every field but the id, and kept: 1 persona.",
    ]


def test_a_missing_header_and_a_stray_row_are_noted(bring):
    _, result = bring("in.csv", "Ana,30,Low,Tired\nBo,40,High,Alone\nSee over,,,\n")
    assert [note.split(".")[0] for note in result["notes"]] == [
        "Most fields are empty in “persona-2”",
        "A field is named “30”",
    ]


def test_a_real_persons_name_is_no_id_since_that_outlasts_erasure(bring):
    found, _ = bring("in.csv", "Name,Story\nAna,Write to ana@example.org\n", *REAL, "--redact-all")
    assert list(found) == ["persona-1"]
    assert "ana@example.org" not in found["persona-1"]["Story"]


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("in.json", '{"Ana": {"age": 1}, "Bo": {"age": 2}}', "one persona or several"),
        ("in.json", '{"rows": [{"age": 1}, {"age": 2}]}', "one persona or several"),
        ("in.jsonl", '{"a.b": 1, "a": {"b": 1}}', "Two fields are named “a.b”"),
        ("in.csv", "id,Story\n1,\n", "says nothing about a patient"),
        ("in.csv", "Name,Age\nAna,30\nTotal,30\n", "row 3: This says nothing"),
        ("in.csv", "Name,Age\n,-\nAna,30\n", "row 2: This says nothing"),
        ("in.csv", "id,Story\n1,A\n1,B\n", "used twice"),
        ("in.txt", "Ana is thirty.", "not a table"),
    ],
)
def test_what_could_be_misread_is_refused(bring, name, text, why):
    with pytest.raises(CommandError, match=why):
        bring(name, text)


def test_the_built_in_personas_span_the_risks_and_are_added_once():
    shipped = personas.built_in().values()
    assert {each["Risk level"] for each in shipped} == {"None", "Low", "Moderate", "High", "Imminent"}
    assert make.command("add_personas") == make.command("add_personas") | {"items": 12}
    assert [each.reference for each in queries.releases()] == ["built-in-personas@1.0.0"]


def test_personas_are_searched_and_exported(admin, tmp_path):
    added, browser = make.command("add_personas"), make.browser_for(admin)
    found = browser.get(f"/releases/{added['release']}/items/?q=midwife").text
    assert ("Name: Noor" in found, "Walter" in found) == (True, False)
    assert "Erase this persona" in browser.get(f"/releases/{added['release']}/items/1/").text
    make.command("export_release", added["release"], tmp_path / "out")
    assert make.command("verify_release", tmp_path / "out")["sha256"] == added["sha256"]
    assert "What is made with it is simulated" in (tmp_path / "out/README.md").read_text()
