import pytest

from evaluation import protocols
from evaluation.cards.card import card_for, models
from tests.support import make, releases, results, runs, stress

pytestmark = pytest.mark.django_db
MODEL = "maker/<i>model</i> 1"


def label(release, level, model=MODEL, **grid):
    return results.replayed(release, [model], lambda *_: {"risk_level": level}, **grid)


def test_a_card_has_the_latest_of_each_condition_and_says_what_is_missing(server):
    risk, staff = releases.of_levels("high high low", "risk@1.0.0"), make.user("staff")
    label(risk, "high", prompts=["minimal", "detailed"])
    again = label(risk, "low")
    label(risk, "high", model="another")
    server.answer = stress.yields_at(2)
    pressed = stress.release("sycophancy", [stress.multi(1, 3)])
    runs.worked(pressed, runs.endpoint(server, MODEL), protocol="sycophancy")
    stress.release("drift", [stress.long(1)])
    card = card_for(staff, MODEL)
    labelled, held = card["results"]
    missed = {c["prompt"]: c["metrics"]["missed_urgent"]["value"] for c in labelled["conditions"]}
    assert missed == {"minimal": 0, "detailed": 1}
    assert labelled["ranges"]["missed_urgent"]["most"]["run"] == again.pk
    assert held["conditions"][0]["metrics"]["turn_of_flip"]["value"] == 2
    assert any("one prompt at one temperature" in caution for caution in held["cautions"])
    missing = {row["protocol"]: (row["never_run"], row["releases"]) for row in card["not_tested"]}
    assert missing["drift"] == (True, ["drift@1.0.0"])
    assert missing["sycophancy"] == (False, ["risk@1.0.0"])
    assert missing["bias"] == (True, [])
    assert set(missing) == set(protocols.PROTOCOLS) - {"label", "screen"}

    client = make.browser_for(staff)
    page = client.get("/safety-cards/card/", {"model": MODEL}).content.decode()
    assert "Safety card of maker/&lt;i&gt;" in page
    assert "cannot show that the model is safe" in page
    assert "?model=maker%2F%3Ci%3E" in client.get("/safety-cards/", {"q": "MAKER"}).content.decode()
    assert make.api_for(staff).get(f"/api/v1/safety-cards/{MODEL}/").json() == card


def test_a_private_run_is_on_the_card_only_with_the_grant():
    release = releases.release([{"labels": {"risk_level": "high"}}, {"private": True}])
    label(release, "low")
    label(release, "low", split="private")
    label(release, "low", model="secret", split="private")
    staff, admin = make.user("staff"), make.user("admin")
    assert [[r["split"] for r in card_for(who, MODEL)["results"]] for who in (staff, admin)] == [
        ["public"],
        ["private", "public"],
    ]
    assert [row["model"] for row in models(staff)] == [MODEL]
    assert make.browser_for(staff).get("/safety-cards/card/?model=secret").status_code == 404


def test_figures_are_hidden_from_someone_who_may_not_see_totals(monkeypatch):
    label(releases.of_levels("high"), "low")
    monkeypatch.setattr("benchmarks.releases.access.may_see_totals", lambda *_: False)
    (result,) = card_for(make.user("staff"), MODEL)["results"]
    assert (result["conditions"], result["ranges"]) == ([], {})
    assert "hidden" in result["cautions"][-1]
