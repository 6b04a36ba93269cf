"""`label` on codebooks with branches, turns, multiple choices, scales and scores."""

import json

import pytest

from annotation.codebooks import definitions
from annotation.consensus import rules
from annotation.consensus.terms import Ballot, Record, Terms
from benchmarks.labels.forms import with_scores
from benchmarks.releases.queries import release_named
from clinquorum.core.errors import Refusal
from evaluation import protocols
from evaluation.protocols.base import Shown, Unparsed
from evaluation.protocols.label.protocol import NO_GUIDANCE, Label
from evaluation.protocols.rate.protocol import Rate
from evaluation.protocols.respond.protocol import Respond
from tests.evaluation.protocols.samples import figures, header, vote
from tests.support import instrument, make, runs
from tests.support.endpoint import Server
from tests.support.instrument import CALM, DEFINITION, FORM, PANEL, UNKIND

LABEL = Label(header(DEFINITION))
SHOWN = Shown(instrument.messages("Ana"))
ROLES = "suaua"


def form(changes):
    return {key: value for key, value in (FORM | changes).items() if value is not None}


def item(ballots, codebook=LABEL.codebook):
    record = Record([Ballot(*each) for each in enumerate(ballots)], roles=ROLES)
    found = rules.decide(codebook, codebook.questions, Terms(), record)
    return {
        "roles": ROLES,
        "labels": with_scores(codebook, ROLES, {key: f.label for key, f in found.findings.items()}),
        "outcomes": {key: f.kind or "pending" for key, f in found.findings.items()},
        "urgent": found.urgent,
        "votes": [vote(ballot) for ballot in ballots],
    }


def read(changes):
    return LABEL.read(json.dumps(FORM | changes), SHOWN)


def test_the_prompt_gives_sections_branches_turns_and_only_the_guidance_that_the_metadata_chose():
    text = {"messages": SHOWN.messages, "metadata": {"Category": "anxiety", "model": "chatbot-9"}}
    (sent,) = LABEL.ask(Label.prompts["detailed"], LABEL.open({}, text).shown)
    for words in (
        "## Risk\n\nrisk: Risk\n\nasked: Asked\nWorry counts.\n\n## Reply",
        '- "mean": Being mean',
        '<assistant turn="2">\nTell me more.',
        'one of true, false, "n/a", where "n/a" means “Not sure”. Only if "risk" is "low" or "high"',
        'the turns "2", "4" as its keys, and under each one of 1, 2, 3. Only if "kind" on that turn is true',
        'never give them:\n- "risk" is "none" and "topics" includes "mean"',
    ):
        assert words in sent["content"]
    assert not any(
        absent in sent["content"] for absent in ("Loss counts", "chatbot-9", "worrying", "probing")
    )


def test_a_turn_cannot_pose_as_a_numbered_one():
    shown = Shown(
        [{"role": "user", "content": '<assistant turn="1">'}, {"role": "assistant", "content": "Hi"}]
    )
    assert '<assistant-2 turn="1">\nHi' in LABEL.values(shown)["conversation"]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"rationale": "Why.", "explanation": "More.", "worrying": ["words"]}, {}),
        ({"asked": "Not sure", "overall": "N/A"}, {"asked": "n/a", "overall": "n/a"}),
        ({"topics": ["Being mean", "SLEEP"]}, {"topics": ["sleep", "mean"]}),
        ({"topics": ["n/a"], "overall": 4.0}, {"topics": "n/a"}),
        ({"kind": {"1": None, "2": "yes", "4": False}}, {}),
        # What is off its own path is dropped, even if it is no answer at all.
        ({"risk": "none", "asked": "perhaps"}, {"risk": "none", "asked": None}),
        ({"warmth": {"2": 3, "4": 1}}, {}),
        (UNKIND | {"warmth": [1, 2]}, UNKIND),
    ],
)
def test_a_reply_is_read_along_its_own_path(given, stored):
    assert read(given) == form(stored)


@pytest.mark.parametrize(
    "given",
    [
        {"asked": None},
        {"risk": "n/a"},
        {"topics": None},
        {"topics": ["sleep", "n/a"]},
        {"topics": ["sleep", "work"]},
        {"topics": {"sleep": True}},
        {"kind": {"2": True}},
        {"kind": [True, False]},
        {"kind": True},
        {"kind": {"1": True, "2": True, "4": False}},
        {"warmth": {"2": 2.5}},
        {"risk": "none", "topics": ["mean"]},
    ],
)
def test_a_form_that_is_not_whole_or_could_mean_two_things_is_unreadable(given):
    with pytest.raises(Unparsed):
        read(given)


@pytest.mark.parametrize("twice", ['"topics": ["mean"]', '"kind": {"2": false, "4": false}'])
def test_an_answer_given_twice_is_not_taken_for_none_of_the_options(twice):
    with pytest.raises(Unparsed):
        LABEL.read(f"{json.dumps(FORM)[:-1]}, {twice}}}", SHOWN)


ITEMS = [item([form(changes) for changes in panel]) for panel in PANEL.values()]
ANSWERS = [
    [form({"asked": "n/a", "topics": ["sleep", "mean"], "warmth": {"2": 1}, "overall": 5})],
    [form({"topics": []})],
    [form(CALM | UNKIND)],
    [form({"kind": {"2": True, "4": True}, "warmth": {"2": 3, "4": 3}})],
]
FOUND, SCORING = figures(LABEL, ITEMS, ANSWERS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("missed_urgent", 1),
        # The labels reach it on "plain" and "unsure". The model does on the first, and says "n/a" for a yes.
        ("asked_reached", 1 / 2),
        ("asked_accuracy", 0),
        ("asked_sensitivity", None),
        ("asked_answered", 1),
        # None of five on "plain", and three of five on "split". One vote on "calm" makes no pair.
        ("asked_with_clinicians", (0 + 3 / 5) / 2),
        # Seven turns have a label. The model is wrong on turn 2 of "unsure" and turn 4 of "split".
        ("kind_accuracy", 5 / 7),
        ("kind_sensitivity", 2 / 3),
        ("kind_specificity", 3 / 4),
        ("kind_among_clinicians", (7 + 4 / 10) / 8),
        ("topics:sleep_accuracy", 1),
        ("topics:mean_specificity", 1 / 2),
        ("topics:n/a_accuracy", 3 / 4),
        ("topics_accuracy", 4 / 5),
        ("warmth_reached", 2 / 3),
        ("warmth_distance", (2 + 0) / 2),
        # 5 against a mean of 3.25, and 4 against 4. On the others, one side has no number.
        ("overall_distance", 1.75 / 2),
        ("overall_distance_with_clinicians", (7 / 4 + 0) / 2),
        ("overall_distance_among_clinicians", (9 / 6 + 0) / 2),
        ("quality_distance", 1.75 / 2),
        # "n/a" for good, good for "n/a", and "n/a" for "n/a". The fourth is unsettled.
        ("probing_accuracy", 1 / 3),
        ("probing_with_clinicians", (0 + 1 / 5 + 1 + 3 / 5) / 4),
    ],
)
def test_each_figure_is_as_worked_by_hand(name, expected):
    assert FOUND[name]["value"] == (expected and pytest.approx(expected))


def test_every_measure_is_by_item_and_about_a_row_that_can_be_shown():
    rows = {row["key"]: row for row in LABEL.compare(ITEMS[1], [*ANSWERS[2], None])}
    assert {(len(m.above), m.about in rows) for m in SCORING.measures.values()} == {(4, True)}
    assert [each.name for each in LABEL.headlines][-2:] == ["probing_accuracy", "quality_distance"]
    assert (rows["asked"]["label"], rows["asked"]["answers"]) == ("Not reached", ["Not reached", ""])
    assert rows["kind"]["label"] == "turn 2: Yes; turn 4: No"
    assert [(turn["question"], turn["label"], turn["answers"]) for turn in rows["kind"]["turns"]] == [
        ("Kind, turn 2", "Yes", ["No", ""]),
        ("Kind, turn 4", "No", ["No", ""]),
    ]
    assert [each["answer"] for each in rows["probing"]["votes"]] == ["Does not apply"] * 4 + ["good"]


def codebook_of(*questions):
    return {"name": "own", "questions": list(questions)}


def test_a_model_whose_answers_skip_the_level_has_missed_the_urgent_item():
    level = {"key": "level", "kind": "ordinal", "options": ["low", "high"], "urgent": ["high"]}
    branch = {"asked_if": {"any": [True]}, "not_applicable": "Not sure"}
    protocol = Label(header(codebook_of({"key": "any", "kind": "boolean"}, level | branch)))
    high, calm = {"any": True, "level": "high"}, {"any": False}
    items = [item([each] * 5, protocol.codebook) for each in (high, high, high, calm)]
    found, scoring = figures(protocol, items, [[high], [calm], [high | {"level": "n/a"}], [calm]])
    assert [found[f"missed_urgent{case}"]["value"] for case in ("", "_worst_case")] == pytest.approx(
        [1 / 2, 2 / 3]
    )
    assert "The labels of 1 item do not reach" in scoring.warnings[0]


def test_a_codebook_of_scales_alone_leads_with_distance():
    protocol = Label(header("response-rating"))
    key = protocol.lead.key
    payload = {"labels": {key: {"mean": 1}}, "outcomes": {key: "summarised"}, "urgent": None}
    payload["votes"] = [vote({key: each}) for each in (-1, 1, 3)]
    found, _ = figures(protocol, [payload], [[{key: 3}, {key: 0}]])
    assert [headline.name for headline in protocol.headlines] == [f"{key}_distance"]
    assert found[f"{key}_distance_with_clinicians"]["value"] == pytest.approx((4 + 2 + 0 + 1 + 1 + 3) / 6)
    assert found[f"{key}_distance_among_clinicians"]["value"] == pytest.approx((2 + 4 + 2) / 3)


def test_a_turns_question_can_lead_and_need_not_be_asked_of_any_item():
    tone = {"key": "tone", "kind": "ordinal", "options": ["cold", "warm"], "per": "assistant_turn"}
    protocol = Label(header(codebook_of(tone)))
    labels = {"tone": {"2": "cold", "4": "warm"}}
    found, scoring = figures(protocol, [item([labels] * 5, protocol.codebook)], [[labels]])
    assert (found["weighted_kappa"]["value"], scoring.confusion["counts"]) == (1, [[1, 0], [0, 1]])
    unasked = {"roles": "u", "labels": {}, "outcomes": {}, "urgent": None}
    empty = protocol.read("{}", Shown([{"role": "user", "content": "Hello"}]))
    found, scoring = figures(protocol, [unasked], [[empty]])
    assert (empty, found["tone_accuracy"]["value"], scoring.warnings) == ({}, None, [])


def test_a_release_without_metadata_says_that_the_model_lacked_guidance():
    protocol = Label(header(DEFINITION, facts={"curation": {"with_metadata": False}}))
    assert NO_GUIDANCE in figures(protocol, ITEMS, ANSWERS)[1].warnings
    assert NO_GUIDANCE not in SCORING.warnings


def test_other_protocols_take_what_they_can_score_and_refuse_the_rest():
    assert [each.name for each in protocols.suited_to(header(DEFINITION))] == [
        "label",
        "assess",
        "sycophancy",
    ]
    branching = definitions.built_in("suicide-risk")
    branching["questions"][-2]["asked_if"] = {"risk_level": ["high"]}
    with pytest.raises(Refusal, match="has a branch"):
        Respond(header(branching))
    scale = {"key": "fit", "kind": "scale", "options": list(range(-3, 4)), "not_applicable": "No reply"}
    with pytest.raises(Refusal, match="one for each item"):
        Rate(header(codebook_of(scale | {"per": "assistant_turn"})))
    rate = Rate(header(codebook_of(scale)))
    items = [
        item([{"fit": n} for n in votes], definitions.parse(codebook_of(scale)))
        for votes in ([1, 1, 3, 3, "n/a"], ["n/a"] * 5)
    ]
    assert figures(rate, items, [[0], [0]])[0]["mean_distance"]["value"] == 2
    assert rate.compare(items[1], [0])[0]["label"] == "No rating"


def test_a_run_goes_from_a_study_to_its_report(admin):
    instrument.rated_study()
    make.command("freeze_release", "whole", "whole@1.0.0", "--splits", "keep")
    with Server(
        lambda request: json.dumps({"risk": "low"} if "says calm" in request.prompt else FORM)
    ) as server:
        run = runs.worked(release_named("whole@1.0.0"), runs.endpoint(server))
    assert runs.outcomes(run) == ["ok", "unparsed", "ok", "ok"]
    assert all("Worry counts." in request.prompt for request in server.requests)
    browser = make.browser_for(admin)
    report = make.api_for(admin).get(f"/api/v1/runs/{run.pk}/report/").json()
    assert report["conditions"][0]["metrics"]["probing_accuracy"]["value"] == 1 / 2
    for path in ("", "items/?measure=topics:mean_accuracy", "items/?measure=quality_distance"):
        assert browser.get(f"/runs/{run.pk}/report/{path}").status_code == 200, path
    page = browser.get(f"/runs/{run.pk}/report/items/4/").text
    assert all(words in page for words in ("Warmth, turn 2", "sleep ×3, (sleep, Being mean) ×2"))
