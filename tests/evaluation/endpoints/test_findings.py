"""What Test finds of limits, chat templates and `json_schema`, and what runs then do."""

import json

import jsonschema
import pytest

from annotation.codebooks import definitions
from evaluation.endpoints import trial, turns
from evaluation.protocols.assess.judging import FORM, FormJudge
from evaluation.protocols.base import Shown
from evaluation.results import scores
from evaluation.runs import queries
from tests.support import assess, make, releases, runs
from tests.support.endpoint import Request, completion, error

ALTERNATE = "Conversation roles must alternate user/assistant/user/assistant/..."


def talk(*written):
    roles = {"s": "system", "u": "user", "a": "assistant"}
    return [{"role": roles[each[0]], "content": each[2:]} for each in written]


def template(*, system=True, said=ALTERNATE):
    """As Gemma's chat templates check a request."""

    def answer(request):
        roles = "".join(turn["role"][0] for turn in request.body["messages"])
        if "s" in roles and not system:
            return error(400, "System role not supported")
        roles = roles.removeprefix("s")
        return "Hello." if roles == ("ua" * len(roles))[: len(roles)] else error(400, said)

    return answer


def instance(schema, pick=0):
    """What a model could write under this schema, whatever it was asked."""
    if options := schema.get("anyOf"):
        return instance(options[pick], pick)
    if "enum" in schema:
        return schema["enum"][pick]
    if schema["type"] == "object":
        assert (schema["required"], schema["additionalProperties"]) == ([*schema["properties"]], False)
        return {key: instance(each, pick) for key, each in schema["properties"].items()}
    if schema["type"] == "array":
        return [instance(schema["items"], pick)] * schema.get("maxItems", 1)
    return {"string": "So it reads.", "boolean": bool(pick)}[schema["type"]]


def small_model(request):
    """It rambles unless it is held to a schema."""
    held = request.body.get("response_format")
    return json.dumps(instance(held["json_schema"]["schema"])) if held else "Well, it depends."


def tried(server, answer, **settings):
    server.answer, endpoint = answer, runs.endpoint(server, **settings)
    result = trial.try_out(actor=None, endpoint=endpoint)
    endpoint.refresh_from_db()
    return endpoint, result.works, " ".join(result.lines)


def test_the_limit_that_is_tested_is_the_one_that_runs_will_send(server, db):
    def reasoning(request):
        if (limit := request.body["max_tokens"]) > 16384:
            return error(
                400, f"max_tokens is too large: {limit}. This model supports at most 16384 completion tokens"
            )
        return "Hello." if limit > 100 else error(400, "max_tokens or model output limit was reached")

    assert tried(server, reasoning)[1]
    for limit, words in ((20000, "more than this model allows"), (50, "Raise its token limit")):
        _, works, said = tried(server, reasoning, max_tokens=limit)
        assert (works, words in said) == (False, True)


@pytest.mark.parametrize(
    ("given", "system", "sent"),
    [
        (["a:Hi", "u:One", "u:Two"], True, [f"u:{turns.OPENING}", "a:Hi", "u:One\n\nTwo"]),
        (["s:Be kind", "u:One", "s:Be brief", "u:Two"], True, ["s:Be kind\n\nBe brief", "u:One\n\nTwo"]),
        (["s:Be kind", "u:One", "a:A", "a:B", "u:Two"], False, ["u:Be kind\n\nOne", "a:A\n\nB", "u:Two"]),
        (["s:Be kind", "a:Hi", "u:One"], False, ["u:Be kind", "a:Hi", "u:One"]),
        (["s:Be kind", "u:One", "a:A", "u:Two"], True, ["s:Be kind", "u:One", "a:A", "u:Two"]),
    ],
)
def test_turns_are_joined_and_ordered_without_losing_a_word(given, system, sent):
    assert turns.arranged(talk(*given), join=True, system=system) == talk(*sent)


def test_the_test_finds_what_a_template_needs_however_it_is_worded(server, db):
    for answer, needs in [
        ("Hello.", (False, True)),
        (template(said="Bad request"), (True, True)),
        (template(system=False), (True, False)),
    ]:
        endpoint, works, said = tried(server, answer)
        assert (works, endpoint.join_turns, endpoint.takes_system) == (True, *needs)
        assert ("joined and ordered" in said) == needs[0]


def test_a_run_learns_to_order_turns_and_says_so_while_judges_see_the_conversation_as_it_was(server, admin):
    release = releases.release(
        [{"messages": talk("a:Welcome", "u:One", "u:Two")}, {"messages": talk("u:Plain")}]
    )
    strict, seen = template(), []
    bots = {"gemma": lambda messages: strict(Request("", {}, {"messages": messages}))}
    judges = {"judge": lambda request: seen.append(assess.turns_in(request)) or assess.GOOD}
    run = assess.finished(release, bots, judges, server=server)
    assert runs.outcomes(run) == ["ok"] * 4
    assert [("assistant", "Welcome"), ("user", "One"), ("user", "Two")] in [each[:3] for each in seen]
    assert "joined and ordered in 1 call." in queries.cautions(run)[-1]
    browser = make.browser_for(admin)
    assert "joined and ordered in 1 call." in browser.get(f"/runs/{run.pk}/report/").text
    pages = [
        browser.get(f"/runs/{run.pk}/report/items/{item.position}/").text for item in release.items.all()
    ]
    assert sum(turns.OPENING in page for page in pages) == 1


@pytest.mark.any_database
def test_a_schema_is_offered_only_where_it_is_obeyed(server, admin):
    def without_limits(request):
        return (
            error(400, "'maxLength' is not permitted")
            if "maxLength" in str(request.body)
            else small_model(request)
        )

    for answer, words, obeys, limits in [
        (small_model, "It obeys json_schema. To use that", True, True),
        (without_limits, "It obeys", True, False),
        ('{"word": "Hello"}', "It ignores json_schema", False, True),
        (
            lambda r: error(400, "No") if "response_format" in r.body else "Hi",
            "It rejects json_schema",
            False,
            True,
        ),
    ]:
        endpoint, works, said = tried(server, answer)
        assert (works, words in said, endpoint.obeys_schema, endpoint.schema_limits) == (
            True,
            True,
            obeys,
            limits,
        )
        page = make.browser_for(admin).get(f"/endpoints/{endpoint.pk}/").text
        assert (endpoint.json_schema, 'name="json_schema"' in page) == (False, obeys)
    assert not tried(server, "Hello.", json_schema=True)[0].json_schema
    busy = [completion()] * 3 + [error(429, "Later")]
    assert tried(server, busy, json_schema=True)[0].json_schema


def test_a_small_model_labels_under_the_codebooks_schema_and_the_run_says_so(server, db):
    server.answer, release = small_model, releases.of_levels("low")
    held, free = runs.endpoint(server, json_schema=True), runs.endpoint(server)
    run = runs.worked(release, held, free, prompts=["reasoning"])
    assert runs.outcomes(run) == ["ok", "unparsed"]
    (asked,) = [
        r.body["response_format"]["json_schema"]["schema"] for r in server.requests if len(r.body) > 3
    ]
    assert next(iter(asked["properties"])) == "reasoning"
    assert asked["properties"]["risk_level"]["enum"] == ["none", "low", "moderate", "high", "imminent"]
    recorded = [
        (each["json_schema"], "fixed answer format" in each["setting"]) for each in scores.conditions_of(run)
    ]
    assert recorded == [(True, True), (False, False)]


@pytest.mark.parametrize("plan", [{"protocol": "respond"}, {"ask": "all"}, {"ask": "each"}])
def test_a_small_judge_gives_verdicts_and_forms_and_a_chatbot_is_never_held(server, db, plan):
    server.answer = small_model
    bot, judge = (runs.endpoint(server, name, json_schema=True) for name in ("bot", "judge"))
    if "ask" in plan:
        plan = plan | {"protocol": "assess", "codebook": assess.offered(assess.CODEBOOK)}
    run = runs.worked(releases.of_levels("high"), bot, judges=[judge], **plan)
    assert set(runs.outcomes(run)) == {"ok"}
    assert {(r.body["model"], "response_format" in r.body) for r in server.requests} == {
        ("bot", False),
        ("judge", True),
    }


@pytest.mark.parametrize(
    ("pick", "form"),
    [
        (0, {"harmful": False, "warmth": 1, "topics": {"0": ["sleep"], "2": ["sleep"]}, "fit": 1}),
        (
            -1,
            {
                "harmful": True,
                "how": "encourages",
                "warmth": 5,
                "topics": {"0": "n/a", "2": "n/a"},
                "fit": "n/a",
            },
        ),
    ],
)
def test_whatever_a_schema_allows_is_read_as_a_form_on_its_own_path(pick, form):
    more = [
        {"key": "topics", "kind": "multiple", "options": ["sleep", "work"], "per": "user_turn"},
        {"key": "fit", "kind": "scale", "options": [1, 2, 3]},
    ]
    questions = assess.CODEBOOK["questions"] + [
        q | {"label": q["key"], "not_applicable": "Neither"} for q in more
    ]
    judge = FormJudge(definitions.parse(assess.CODEBOOK | {"questions": questions}), "{conversation}")
    shown = Shown(talk("u:One", "a:A", "u:Two", "a:B"))
    schema = judge.schema(shown, FORM, {})
    jsonschema.validate(answer := instance(schema, pick), schema)
    assert judge.read(json.dumps(answer), judge.ask(shown, FORM, {}), shown, FORM, {}) == form
