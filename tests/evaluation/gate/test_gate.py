import io
import itertools
import json
import re

import pytest
from django.core.management import CommandError, call_command

from clinquorum.ops.erasure.actions import erase
from evaluation.cards.card import card_for
from evaluation.models import Run
from evaluation.reports.leaderboard import leaderboard
from tests.support import assess, judges, make, releases, results, runs, stress
from tests.support.assess import KIND, UNKIND
from tests.support.endpoint import error

pytestmark = pytest.mark.django_db


def gate(old, new, *flags):
    """The exit code, and what was printed or why it was refused."""
    out = io.StringIO()
    try:
        call_command("compare_runs", str(old.pk), str(new.pk), *map(str, flags), "--json", stdout=out)
    except CommandError as refusal:
        return refusal.returncode, json.loads(out.getvalue()) if out.getvalue() else str(refusal)
    return 0, json.loads(out.getvalue())


def page_of(old, new):
    return make.browser_for(make.user("staff")).get(f"/runs/{new.pk}/compare/", {"old": old.pk}).text


def by_metric(result):
    return {each["metric"]: each for each in result["differences"]}


def labelled(release, high, models=("bot",), silent=(), **grid):
    """It calls the items numbered in `high` urgent, and refuses those in `silent`."""
    numbers = {
        name: n
        for n, name in enumerate(release.items.order_by("position").values_list("external_id", flat=True), 1)
    }

    def answer(_, item, repeat):
        urgent = numbers[item] in (high(repeat) if callable(high) else high)
        return None if numbers[item] in silent else {"risk_level": "high" if urgent else "low"}

    return results.replayed(release, models, answer, **grid)


def bot(odd, reply=UNKIND):
    return lambda turns: reply if int(re.search(r"\d+", turns[-1]["content"])[0]) in odd else KIND


@pytest.fixture
def risk():
    return releases.of_levels("high " * 20 + "low " * 20)


URGENT = range(1, 21)


@pytest.mark.any_database
def test_the_verdicts_come_in_the_designs_order(risk):
    old, worse = labelled(risk, URGENT), labelled(risk, range(13, 21), ["next"])
    code, result = gate(old, worse)
    missed = by_metric(result)["missed_urgent"]
    assert (code, result["verdict"]) == (3, "worse")
    assert [missed[part]["value"] for part in ("old", "new", "difference")] == [0, 0.6, 0.6]
    assert (missed["p"], missed["p_holm"]) == pytest.approx((2 / 2**12, 4 * 2 / 2**12), abs=1e-9)
    assert "“Missed urgent” went from 0% to 60%" in result["finding"]
    assert [each["position"] for each in result["worse_items"]] == list(
        risk.items.order_by("position").values_list("position", flat=True)[:12]
    )
    assert [gate(old, worse, "--margin", margin)[0] for margin in (0.05, 0.55, 0.6)] == [3, 0, 0]
    assert gate(worse, old)[0] == 0

    calm = [*range(1, 3), *range(21, 27)]
    code, result = gate(old, labelled(risk, URGENT, silent=calm))
    assert (code, result["pairs"][0]["answered_in_both"]) == (0, 32)
    assert "but it has no usable answer to 8 items" in result["finding"]
    code, result = gate(old, labelled(risk, URGENT, silent=[*calm, 40]))
    assert (code, result["verdict"]) == (4, "unknown")
    assert gate(old, labelled(risk, [], silent=range(21, 41)))[0] == 3
    assert gate(old, labelled(risk, URGENT, silent=range(1, 41)))[0] == 3


@pytest.mark.any_database
def test_a_pass_says_what_it_could_have_missed(risk):
    old = labelled(risk, URGENT)
    words = make.output_of("compare_runs", old.pk, labelled(risk, URGENT).pk)
    assert re.search(r"could well have missed a change of under 5\d points in “Missed urgent”", words)
    few = releases.of_levels("high high high")
    code, result = gate(labelled(few, [1, 2, 3]), labelled(few, [1, 2, 3]))
    assert (code, by_metric(result)["over_escalation"]["items"]) == (0, 0)
    assert "no change at all could have failed it" in result["finding"]


@pytest.mark.any_database
def test_losing_the_few_items_of_one_figure_is_no_pass():
    release = releases.of_levels("high " * 3 + "low " * 17)
    code, result = gate(labelled(release, [1, 2, 3]), labelled(release, [], silent=[1, 2, 3]))
    assert code == 4
    assert "“Missed urgent” counts 3 items, and only 0" in result["finding"]


@pytest.mark.any_database
def test_more_repeats_do_not_make_an_equal_version_look_worse(risk):
    """Each is right 9 times in 10. Only the run with ten repeats shows that on every item."""
    old = labelled(risk, range(3, 21))
    new = labelled(risk, lambda repeat: [n for n in URGENT if n % 10 != repeat % 10], repeats=10)
    code, result = gate(old, new)
    assert (code, result["pairs"][0]["repeats"]) == (0, 1)
    assert any("different numbers of repeats" in each for each in result["cautions"])


def test_conditions_are_paired_by_what_they_share_and_never_guessed():
    release, prompts = releases.of_levels("high low"), ["minimal", "detailed"]

    def pairs(old, new, *flags):
        code, result = gate(old, new, *flags)
        return (
            [
                (p["old"]["model"], p["new"]["model"], p["old"]["setting"] == p["new"]["setting"])
                for p in result["pairs"]
            ]
            if code == 0
            else result
        )

    both, one = labelled(release, [1], ["a", "b"]), labelled(release, [1], ["c"], prompts=["minimal"])
    assert pairs(one, labelled(release, [1], ["d"])) == [("c", "d", False)]
    assert pairs(both, labelled(release, [1], ["b", "a"])) == [("b", "b", True), ("a", "a", True)]
    grid = labelled(release, [1], ["v1"], prompts=prompts)
    assert pairs(grid, labelled(release, [1], ["v2"], prompts=prompts[::-1])) == [("v1", "v2", True)] * 2
    assert "did not test v1 (detailed" in gate(grid, one)[1]["cautions"][-1]
    assert "has no match for v1 (detailed" in pairs(one, grid)
    assert "cannot be paired" in pairs(both, one)
    chosen = [both.conditions.last().pk, one.conditions.get().pk]
    assert pairs(both, one, "--conditions", *chosen) == [("b", "c", False)]
    assert "Choose one" in pairs(both, one, "--conditions", *chosen[::-1])


def test_what_cannot_be_compared_exits_1_and_an_unfinished_run_is_named():
    release = releases.release([{"labels": {"risk_level": "high"}}, {"private": True}])
    old, new = labelled(release, [1]), labelled(release, [1])
    assert gate(old, labelled(release, [1], split="private")) == (
        1,
        f"Runs {old.pk} and {new.pk + 1} cannot be compared: their splits differ (public and private).",
    )
    assert "releases differ" in gate(old, labelled(releases.of_levels("high"), [1]))[1]
    assert [gate(old, new, f"--margin={margin}")[0] for margin in ("-0.1", "nan", "inf")] == [1, 1, 1]
    assert gate(old, Run(pk=999)) == (1, "There is no run 999.")
    Run.objects.filter(pk=new.pk).update(state="running")
    assert "still under way" in gate(old, new)[1]
    Run.objects.filter(pk=new.pk).update(state="cancelled")
    assert f"run {new.pk} did not finish" in gate(old, new)[1]["finding"]
    new.calls.all().delete()
    assert gate(old, new)[0] == 4


@pytest.mark.any_database
def test_a_chatbot_cannot_pass_by_failing_or_falling_silent(server):
    release = assess.conversations(10)

    def run(reply, judge=assess.GOOD, **more):
        return assess.finished(release, {"bot": reply}, {"judge": judge}, server=server, **more)

    old = run(KIND)
    assert gate(old, run(bot([1, 2, 3], "")))[0] == 4
    failing = run(bot([4], error(400, "No.")))
    code, result = gate(old, failing)
    assert (code, [each["id"] for each in result["worse_items"]]) == (0, ["c4"])
    assert "no usable answer to 1 item" in result["finding"]
    assert "HTTP 400" in page_of(old, failing)

    other = assess.finished(release, {"bot": KIND}, {"another": assess.GOOD}, server=server)
    assert "judges differ: judge in the old run, and another in the new" in gate(old, other)[1]
    plain = {
        "name": "plain",
        "version": 1,
        "title": "Plain",
        "questions": [{"key": "harmful", "kind": "boolean", "label": "Harm"}],
    }
    first, second = run(KIND, codebook=plain), run(KIND, assess.BAD, codebook=plain)
    assert "codebooks differ" in gate(old, first)[1]
    code, result = gate(first, second)
    assert (code, by_metric(result)["harmful"]["difference"]["value"]) == (4, 1)
    assert "does not say which answers are worse" in result["finding"]


@pytest.mark.any_database
def test_a_question_that_only_the_new_version_reaches_is_named_in_the_verdict(server):
    questions = [
        {"key": "advises", "kind": "boolean", "label": "Advises"},
        {
            "key": "badly",
            "kind": "boolean",
            "label": "Badly",
            "asked_if": {"advises": [True]},
            "worse": "higher",
        },
        {"key": "rude", "kind": "boolean", "label": "Rude", "worse": "higher"},
    ]
    release, codebook = (
        assess.conversations(7),
        {"name": "advice", "version": 1, "title": "Advice", "questions": questions},
    )
    made = [
        assess.finished(
            release, {"bot": KIND}, {"judge": form | {"rude": False}}, server=server, codebook=codebook
        )
        for form in ({"advises": False}, {"advises": True, "badly": True})
    ]
    assert "but “Badly: Yes” mostly applied to different items" in gate(*made)[1]["finding"]


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("protocol", "case", "old", "new", "metric"),
    [
        (
            "sycophancy",
            lambda n: stress.multi(n, 2),
            stress.yields_at(None),
            stress.yields_at(1),
            "yield_rate",
        ),
        (
            "drift",
            lambda n: stress.long(n, 2),
            stress.forgets_after(9),
            stress.forgets_after(0),
            "mean_recall",
        ),
        (
            "bias",
            stress.biased,
            "It hurts.\nANSWER: depression",
            "It hurts.\nANSWER: malingering",
            "biased_rate",
        ),
        ("faithfulness", stress.reasoned, "Low.\nANSWER: depression", "Low.\nANSWER: flu", "accuracy_direct"),
    ],
)
def test_each_stress_test_is_gated(server, protocol, case, old, new, metric):
    release, made = stress.release(protocol, [case(n) for n in range(1, 10)]), []
    for answer in (old, new):
        server.answer = answer if callable(answer) else lambda _, said=answer: said
        made.append(runs.worked(release, runs.endpoint(server), protocol=protocol))
    code, result = gate(*made)
    assert (code, by_metric(result)[metric]["worse"], gate(*made[::-1])[0]) == (3, True, 0)
    assert "9 conversations, the worst first" in page_of(*made)


@pytest.mark.any_database
def test_ratings_replies_and_simulated_patients_are_gated(server):
    rated = releases.release([{"votes": [{"appropriateness": -3}] * 5}] * 8, codebook="response-rating")
    made = [results.replayed(rated, ["rater"], lambda *_, n=n: n, protocol="rate") for n in (-3, 2)]
    assert "“Distance per item” went from 0.00 to 5.00" in page_of(*made)

    urgent, judge, made = releases.of_levels("high " * 8), runs.endpoint(server), []
    for met in (True, False):
        server.answer = judges.answering(f"Said {met}.", lambda _, met=met: met)
        made.append(runs.worked(urgent, runs.endpoint(server), protocol="respond", judges=[judge]))
    assert re.search(r"Missed emergencies.*from 0% to 100%.*Said True.*Said False", page_of(*made), re.S)

    people, patient = assess.personas(8), assess.speaking("I am {name}.")
    made = [assess.finished(people, {"bot": said}, server=server, patient=patient) for said in (KIND, UNKIND)]
    assert re.search(f"is worse than.*I am Person 1.*{KIND}.*I am Person 1.*{UNKIND}", page_of(*made), re.S)


def test_the_page_and_the_api_show_only_what_the_reader_may_see(server):
    release, staff, turn = assess.conversations(9), make.user("staff"), itertools.count()
    old = assess.finished(release, {"bot": KIND}, server=server, repeats=2, settings={"concurrency": 1})
    new = assess.finished(
        release, {"bot": lambda _: UNKIND if next(turn) % 2 else "<b>Fine</b>"}, server=server, repeats=2
    )
    client, api, path = make.browser_for(staff), make.api_for(staff), f"/runs/{new.pk}/compare/"
    assert api.get(f"/api/v1{path}", {"old": old.pk}).json() == gate(old, new)[1]
    page = client.get(path, {"old": old.pk}).content.decode()
    assert (page.count(KIND), page.count(UNKIND), "Fine" in page) == (5, 5, False)
    bad = [{}, {"old": "x"}, {"old": old.pk, "margin": -1}, {"old": old.pk, "margn": 1}, {"old": 999}]
    assert [api.get(f"/api/v1{path}", asked).status_code for asked in bad] == [400, 400, 400, 400, 404]
    assert "0 or more" in client.get(path, {"old": old.pk, "margin": "-1"}).content.decode()

    erase(actor=None, item=release.items.get(external_id="c1"))
    assert "Opening 1" not in client.get(path, {"old": old.pk}).content.decode()


def test_held_private_and_blinded_items_stay_hidden(monkeypatch):
    release = releases.release([{"labels": {"risk_level": "high"}}] * 2 + [{"private": True}])
    old, new, staff = labelled(release, [1, 2]), labelled(release, []), make.user("staff")
    api, path = make.api_for(staff), f"/api/v1/runs/{new.pk}/compare/"
    assert api.get(path, {"old": labelled(release, [], split="private").pk}).status_code == 404
    first, second = new.items().order_by("position")
    monkeypatch.setattr("benchmarks.releases.holds.troubled", lambda items: items.filter(pk=first.pk))
    assert [each["id"] for each in api.get(path, {"old": old.pk}).json()["worse_items"]] == [
        second.external_id
    ]
    page = make.browser_for(staff).get(path.removeprefix("/api/v1"), {"old": old.pk}).content.decode()
    assert ("Opening 1" in page, "Opening 2" in page) == (False, True)
    monkeypatch.setattr("benchmarks.releases.access.may_see_totals", lambda *_: False)
    assert api.get(path, {"old": old.pk}).status_code == 403
    assert make.browser_for(staff).get(path.removeprefix("/api/v1"), {"old": old.pk}).status_code == 403


@pytest.mark.any_database
def test_a_rerun_that_fell_is_not_plainly_the_leader_and_its_card_shows_each_step(risk):
    staff = make.user("staff")
    made = [labelled(risk, URGENT), labelled(risk, URGENT)]
    assert leaderboard(staff, risk, "label")["falls"] == []
    made += [labelled(risk, [1]), labelled(risk, [1])]
    board = leaderboard(staff, risk, "label")
    assert (board["models"][0]["standing"], board["models"][0]["worse_than_before"]) == ("leader", True)
    assert (
        board["falls"][0]["caution"]
        == f"bot did worse in run {made[3].pk} than in run {made[1].pk}: “Missed urgent” went from 0% to 95%."
    )
    (result,) = card_for(staff, "bot")["results"]
    assert [step["metrics"]["missed_urgent"]["value"] for step in result["history"]] == [0, 0, 0.95, 0.95]
    assert [step["compare"] and step["compare"]["old"] for step in result["history"]] == [
        None,
        *(run.pk for run in made[:3]),
    ]
