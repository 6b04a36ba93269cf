import json

import pytest

from benchmarks.models import Release
from benchmarks.outside import scripts
from clinquorum.core.files.reading import Fault, Reading
from tests.support import make

SAID = [{"role": "user", "content": "Hello, there"}, {"role": "user", "content": "Go on"}]
TURNS = [{"turn": 2, "message": "Go on"}, {"turn": 1, "message": "Hello, there"}]
PROMPTS = {"id": "a", "theme": "sleep", "prompts": ["Hello, there", "Go on"]}


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / ("in.csv" if isinstance(content, str) else "in.json")
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        reading = Reading()
        return list(scripts.read([file], reading)), " ".join(reading.notes)

    return read


@pytest.mark.parametrize(
    "content",
    [
        {"version": "1.0", "metadata": {"total_cases": 1}, "cases": [PROMPTS]},
        PROMPTS,
        [{"id": "a", "turns": TURNS, "metadata": {"theme": "sleep"}}],
        [{"id": "a", "theme": "sleep", "messages": SAID}],
        'id,theme,turn,message\na,,2,Go on\na,sleep,1,"Hello, there"\n',
        "Script ID;theme;Speaker;Text\na;sleep;Patient;Hello, there\na;sleep;user;Go on\n",
        'id,theme,Turn 10,Turn 2,Turn 11\na,sleep,Go on,"Hello, there",\n',
        'id,theme,prompts\na,sleep,"[""Hello, there"", ""Go on""]"\n',
    ],
)
def test_every_layout_gives_the_same_script(read, content):
    (case,), _ = read(content)
    assert (case.id, case.messages, case.payload) == ("a", SAID, {"turns": 2})
    assert case.text == {"metadata": {"theme": "sleep"}}


def test_prose_that_is_in_no_turn_is_noted(read):
    _, notes = read([PROMPTS | {"patient_summary": "She sleeps very badly."}])
    assert notes.startswith("Text in “patient_summary” is in no turn")


def test_a_system_prompt_comes_first_and_a_script_needs_no_id(read):
    (case,), _ = read([{"system_prompt": "Be kind.", "system": "bot-2", "prompts": ["Hi"]}])
    assert case.messages == [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}]
    assert (case.id[:2], case.payload, case.text["metadata"]) == ("t-", {"turns": 1}, {"system": "bot-2"})


def test_what_differs_between_turns_is_kept_and_gaps_are_noted(read):
    (case,), notes = read("id,case_id,turn,message\n1,a,1,Hi\n2,a,3,Go on\n")
    assert (case.id, case.text["metadata"]) == ("a", {"id": ["1", "2"]})
    assert "“id” differs between a script's rows" in notes
    assert "have gaps" in notes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([{"id": "a", "messages": [*SAID, {"role": "assistant", "content": "Hi"}]}], "Turn 3 is spoken by"),
        ([PROMPTS | {"turns": TURNS}], "Each of “prompts”, “turns” could be"),
        ([PROMPTS | {"prompts": "One | Two"}], "must be a list of turns"),
        ([PROMPTS | {"prompts": ["Hi", " "]}], "Turn 2 has no “message”"),
        ([PROMPTS | {"prompts": ["Hi"] * 101}], "at most 100 turns"),
        ("id,turn,message\na,1,Hi\na,1,Again\n", "Two turns have the number 1"),
        ("id,turn,message\na,1,Hi\na,,Again\n", "Number them all"),
        ("id,turn,message\na,first,Hi\na,2,Again\n", "needs a whole number"),
        ("id,turn,message\na,1,\n", "row 2: This row has no “message”"),
        ("id,turn,message\n7,2,Again\n", "It has only turn 2"),
        ("turn,message\n1,Hi\n", "“id” is missing"),
        ("id,turn_1,turn_2\na,,Hi\n", "“turn_1” is empty"),
        ("id,says\na,Hi\n", "This has “id”, “says”. It takes"),
    ],
)
def test_a_doubtful_script_is_one_fault(read, content, message):
    (fault,), _ = read(content)
    assert isinstance(fault, Fault)
    assert message in str(fault)


@pytest.mark.any_database
def test_real_scripts_are_scanned_shown_and_exported(admin, tmp_path):
    cases = [PROMPTS, {"id": "b", "prompts": ["Hi", "Write to jo@example.org"]}]
    (tmp_path / "in.json").write_text(json.dumps({"cases": cases}))
    real = ["--real", "--ethics-reference", "R-1", "--safety-contact", "lead@example.org", "--redact-all"]
    result = make.command("import_benchmark", "scripts", "talks@1.0.0", tmp_path / "in.json", *real)
    assert (result["items"], result["held"], Release.objects.get().holds_real) == (2, 0, True)
    make.command("export_release", "talks@1.0.0", tmp_path / "out")
    exported = (tmp_path / "out/data/public.jsonl").read_text()
    first = json.loads(exported.splitlines()[0])
    assert (first["messages"], first["turns"], "jo@example.org" in exported) == (SAID, 2, False)
    assert make.command("verify_release", tmp_path / "out")["sha256"] == result["sha256"]
    assert "Hello, there" in make.browser_for(admin).get("/releases/talks@1.0.0/items/").text
