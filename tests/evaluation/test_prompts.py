import pytest
from django.core.management import CommandError

from clinquorum.core.errors import Invalid
from evaluation.models import Prompt
from evaluation.prompts import kinds, queries
from evaluation.prompts.actions import save_prompt
from evaluation.protocols import filling
from tests.support import make

KNOWN = ("conversation", "Race/Ethnicity", "Age, in years")


@pytest.mark.parametrize(
    "text",
    [
        'Answer {"risk": "low", "turns": {"1": {"a": true}}}',
        '{\n  "risk": "low"\n}',
        "{'risk': 'low'} or {risk: low} or { \"a\":1 }",
        "{} {0} {1, 2} {...} a lone } or {",
        '{{"risk": 1}}',
    ],
)
def test_braces_that_name_nothing_are_sent_as_written(text):
    assert filling.objection(text, KNOWN) == ""
    assert filling.put_in(filling.undoubled(text), dict.fromkeys(KNOWN, "x")) == text


@pytest.mark.parametrize(
    "name", ["metadata.label", "Label", " conversation ", "Current Risk Level", "metadata['a']", "größe"]
)
def test_an_unknown_placeholder_is_named_beside_the_known_ones(name):
    objection = filling.objection(f'{{"a": {{{name}}}}} {{Race/Ethnicity}}', KNOWN)
    assert f"in place of {{{name}}}. You can use {{conversation}}, {{Race/Ethnicity}} and" in objection


def test_names_of_any_shape_are_filled_once_and_doubled_braces_are_kept_apart():
    written = '{"who": {Age, in years}} {{Label}} {Race/Ethnicity}'
    values = {"Age, in years": "{Race/Ethnicity}", "Race/Ethnicity": "x"}
    assert filling.objection(written, KNOWN) == ""
    assert filling.put_in(filling.undoubled(written), values) == '{"who": {Race/Ethnicity}} {Label} x'
    assert filling.objection("{{ conversation }}", KNOWN) == "Write {conversation} with single braces."


@pytest.mark.any_database
def test_a_prompt_stored_before_the_rule_sends_what_it_sent(db):
    old = "{Label} {{Label}} {{conversation}}"
    Prompt.objects.create(protocol="label", name="old", version=1, text=old)
    sent = filling.fill(queries.resolve("label", "old")[1], {"conversation": "Hi"}, "End.")
    assert sent == "{Label} {{Label}} {Hi}\n\nEnd."
    with pytest.raises(Invalid, match=r"in place of \{Label\}"):
        save_prompt(actor=None, protocol="label", name="old", text="{Label}!", revising=True)


@pytest.mark.any_database
def test_a_command_saves_the_versions_of_a_judges_prompt(db, tmp_path):
    def save(text):
        (tmp_path / "p.txt").write_text(text, "utf-8-sig")
        return make.command("save_prompt", kinds.JUDGE, "mine", tmp_path / "p.txt")["name"]

    assert [save(text) for text in ("One {{word}}", "One {{word}}\r\n", "Two")] == [
        "mine@1",
        "mine@1",
        "mine@2",
    ]
    with pytest.raises(CommandError, match=r"You can use \{conversation\} and \{codebook\}"):
        save("{metadata.label}")
    assert queries.resolve_judge("mine@1") == ("mine@1", "One {word}")
    assert queries.text_of(kinds.JUDGE, "mine@1") == "One {{word}}"
    assert queries.resolve_judge("mine") == ("mine@2", "Two")


@pytest.mark.any_database
def test_the_preview_shows_what_a_judge_is_sent_or_the_fault_and_saves_nothing(db):
    client = make.browser_for(make.user("staff"))

    def preview(text):
        given = {"name": "mine", "text": text, "codebook": "suicide-risk"}
        return client.post("/prompts/assess-judge/", given, headers={"HX-Request": "true"})

    sent = preview('As {"a": {{b}}}: {conversation}').context["sent"]
    assert sent.startswith('As {"a": {b}}: <conversation>\n<user>\nI have not slept')
    assert '"risk_level"' in sent
    assert "Nothing would be put in place of {Label}" in preview("{Label}").text
    assert not Prompt.objects.exists()
