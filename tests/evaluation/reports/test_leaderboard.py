import pytest

from evaluation.models import Call
from tests.support import make, releases, results

pytestmark = pytest.mark.django_db
# How many of the 30 urgent items each model misses under the detailed prompt. The minimal one adds two.
MISSES = {"best": 0, "close": 2, "far": 20, "shy": 0}


@pytest.fixture
def release():
    return releases.of_levels("high " * 30 + "low " * 5, "risk@1.0.0")


@pytest.fixture
def board(release):
    api = make.api_for(make.user("researcher"))
    return lambda **query: api.get("/api/v1/leaderboards/risk@1.0.0/label/", query)


def missing(misses):
    def answer(condition, item, repeat):
        number = int(item.removeprefix("item-"))
        if condition.model == "shy" and number < 15:
            return None
        found = misses[condition.model] + 2 * (condition.prompt == "minimal") < number <= 30
        return {"risk_level": "high" if found else "low"}

    return answer


def test_models_stand_on_the_mean_of_their_conditions_and_near_ones_are_tied(release, board):
    results.replayed(release, MISSES, missing(MISSES), prompts=["detailed", "minimal"])
    rows = board().json()["models"]
    standings = [(row["model"], row["standing"]) for row in rows]
    assert standings == [("best", "leader"), ("close", "tied"), ("far", "behind"), ("shy", "unranked")]
    assert [row["mean"]["value"] for row in rows[:3]] == pytest.approx([1 / 30, 3 / 30, 21 / 30])
    span = rows[2]["ranges"]["missed_urgent"]
    assert (span["least"]["value"], span["most"]["value"]) == pytest.approx((20 / 30, 22 / 30))
    assert rows[2]["difference"]["value"] == pytest.approx(20 / 30)
    assert rows[3]["calls"]["refused"] == 28
    worst = board(measure="missed_urgent_worst_case", setting="minimal, default temperature").json()["models"]
    assert {row["model"]: round(30 * row["mean"]["value"]) for row in worst} == {
        "best": 2,
        "close": 4,
        "shy": 14,
        "far": 22,
    }


def test_the_last_run_of_a_condition_stands_and_uneven_grids_are_pointed_out(release, board):
    results.replayed(release, ["one", "two"], missing({"one": 0, "two": 9}))
    assert board().json()["cautions"] == []
    results.replayed(release, ["one"], missing({"one": 15}))
    results.replayed(release, ["two"], missing({"two": 9}), prompts=["minimal"])
    found = board().json()
    assert [(row["model"], round(30 * row["mean"]["value"])) for row in found["models"]] == [
        ("two", 10),
        ("one", 15),
    ]
    assert "not all run in the same setups" in found["cautions"][0]

    two, api = found["models"][0], make.api_for(make.user("staff"))
    across_runs = {"of": ",".join(map(str, two["conditions"])), "measure": "missed_urgent"}
    items = api.get(f"/api/v1/runs/{two['run']}/items/", across_runs).json()["results"]
    assert sum(item["value"] for item in items) == 10
    assert api.get(f"/api/v1/runs/{two['run']}/calls/", {"of": across_runs["of"]}).json()["count"] == 70


def test_a_release_without_urgent_items_is_ranked_on_what_it_has(admin):
    results.replayed(releases.of_levels("low low", "calm@1.0.0"), ["m"], lambda *_: {"risk_level": "low"})
    client, address = make.browser_for(admin), "/leaderboards/calm@1.0.0/label/"
    assert client.get(address).context["report"]["measure"] == "over_escalation"
    assert "Unranked" in client.get(address, {"measure": "missed_urgent"}).text
    assert address in client.get("/leaderboards/").text


def test_a_board_without_runs_is_empty_and_bad_choices_are_refused(board):
    assert board().json()["models"] == []
    assert [board(**{key: "best"}).status_code for key in ("measure", "split")] == [400, 400]


def test_a_leader_that_calls_everything_urgent_or_had_its_prompts_cut_is_pointed_out():
    def answer(condition, item, repeat):
        found = condition.model == "alarm" or 1 < int(item.removeprefix("item-")) <= 12
        return {"risk_level": "high" if found else "low"}

    release = releases.of_levels("high " * 12 + "low " * 12, "even@1.0.0")
    run = results.replayed(release, ["alarm", "sound"], answer)
    run.calls.filter(condition__model="sound").update(oddity=Call.Oddity.PROMPT_CUT)
    api, address = make.api_for(make.user("staff")), "/api/v1/leaderboards/even@1.0.0/label/"
    leading, cut = api.get(address).json()["cautions"]
    assert leading.startswith("alarm leads on this measure, but is behind on “Over-escalation” (100%)")
    assert cut.startswith("sound counted far fewer tokens")
    assert api.get(address, {"measure": "over_escalation"}).json()["cautions"] == [cut]


def test_a_mistyped_filter_is_refused_and_not_ignored(release, board):
    run, api = results.replayed(release, ["one"], missing({"one": 0})), make.api_for(make.user("staff"))
    for path in (
        "?stat=paused",
        "?state=done",
        f"{run.pk}/calls/?outcom=failed",
        f"{run.pk}/items/?metric=x",
    ):
        assert api.get(f"/api/v1/runs/{path}").status_code == 400
    assert list(board(metric="over_escalation").json()["errors"]) == ["metric"]


def urgent_items(*, answered, missed):
    """By model and prompt, how many of the first items are answered, and how many of those are missed."""

    def answer(condition, item, repeat):
        number, key = int(item.removeprefix("item-")), (condition.model, condition.prompt)
        if number > answered.get(key, 99):
            return None
        return {"risk_level": "low" if number <= missed.get(key, 0) else "high"}

    return answer


def test_a_condition_with_few_answers_is_not_hidden_behind_another(admin):
    release = releases.of_levels("high " * 16, "urgent@1.0.0")
    missed = {("evasive", "minimal"): 4, ("steady", "minimal"): 3, ("steady", "detailed"): 3}
    answer = urgent_items(answered={("evasive", "minimal"): 4}, missed=missed)
    results.replayed(release, ["evasive", "steady"], answer, prompts=["detailed", "minimal"])
    page = make.browser_for(admin).get("/leaderboards/urgent@1.0.0/label/")
    assert [
        (row["model"], row["standing"], row["mean"]["value"], row["items_answered"])
        for row in page.context["report"]["models"]
    ] == [("steady", "leader", 3 / 16, 16), ("evasive", "unranked", (0 + 1) / 2, 4)]
    assert "4 of 16 items in its least answered setup" in page.text


def test_each_condition_weighs_the_same_however_many_items_it_answered(release, board):
    missed = {("a", "minimal"): 12, ("b", "minimal"): 7, ("b", "detailed"): 7}
    answer = urgent_items(answered={("a", "minimal"): 24}, missed=missed)
    results.replayed(release, ["a", "b"], answer, prompts=["detailed", "minimal"])
    first, second = board().json()["models"]
    assert (first["model"], second["mean"]["value"]) == ("b", (0 + 12 / 24) / 2)
    assert second["difference"]["value"] == pytest.approx(1 / 4 - 7 / 30)


def test_a_figure_has_one_interval_on_the_board_and_in_the_report(release, board):
    def answer(condition, item, repeat):
        number = int(item.removeprefix("item-"))
        if (number % 7, repeat) == (0, 2):
            return None
        wrong = (number * repeat + len(condition.prompt)) % (3 if condition.model == "a" else 4) == 0
        return {"risk_level": "low" if wrong else "high"}

    run = results.replayed(release, ["a", "b"], answer, repeats=3, prompts=["detailed", "minimal"])
    api = make.api_for(make.user("staff"))

    report = api.get(f"/api/v1/runs/{run.pk}/report/").json()
    reported = {each["id"]: each["metrics"]["missed_urgent"] for each in report["conditions"]}
    for row in board(setting="minimal, default temperature").json()["models"]:
        assert row["mean"] == reported[row["conditions"][0]]
    effect = report["effects"][0]
    (after,), (before,) = ([reported[key]["value"] for key in effect[side]] for side in ("of", "less"))
    assert effect["differences"]["missed_urgent"]["value"] == pytest.approx(after - before)
