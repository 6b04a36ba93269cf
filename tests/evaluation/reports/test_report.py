import csv
import html
import re

import pytest

from clinquorum.core.models import AuditEvent
from evaluation.models import Call
from evaluation.reports import plain_text
from evaluation.runs import actions
from tests.support import make, releases, results, runs

pytestmark = pytest.mark.django_db


@pytest.fixture
def run():
    return results.scripted_run()


@pytest.fixture
def staff():
    return make.user("staff")


@pytest.fixture
def get(run, staff):
    api = make.api_for(staff)
    return lambda path, **query: api.get(f"/api/v1/runs/{run.pk}/{path}", query)


def rows_of(response):
    return list(csv.DictReader(response.getvalue().decode("utf-8-sig").splitlines(keepends=True)))


def test_the_report_has_each_condition_the_ranges_and_the_effect_of_the_prompt(run, get):
    report = get("report/").json()
    careful, _, detailed, minimal = report["conditions"]
    missed = [each["metrics"]["missed_urgent"]["value"] for each in (careful, detailed, minimal)]
    assert missed == pytest.approx([0, 1 / 3, 2 / 3])
    assert minimal["metrics"]["missed_urgent_worst_case"]["value"] == 0.75
    assert minimal["calls"] == {"ok": 16, "refused": 2, "truncated": 0, "unparsed": 0, "failed": 0}
    assert "4 of 72 calls ended without an answer" in report["cautions"][0]
    assert "no usable answer to some questions" in minimal["warnings"][1]
    span = report["models"][1]["ranges"]["missed_urgent"]
    assert (span["least"]["condition"], span["most"]["condition"]) == (detailed["id"], minimal["id"])
    effects = {each["model"]: each["differences"]["missed_urgent"]["value"] for each in report["effects"]}
    assert effects == pytest.approx({"careful": 0, "hasty": 1 / 3})
    assert [(row["item"]["id"], row["spread"]) for row in report["disputed"]] == [
        ("item-1", 2),
        ("item-2", 1),
    ]
    assert report["release"]["sha256"] == run.release.sha256
    assert "Missed urgent: 67%" in plain_text.in_words(run)


def test_a_figure_leads_to_its_items_the_worst_first_and_an_item_to_its_votes_and_replies(run, get):
    *_, detailed, minimal = run.conditions.values_list("id", flat=True)

    def listed(**query):
        return [
            (row["id"], row["written"], row["answers"]) for row in get("items/", **query).json()["results"]
        ]

    assert listed(measure="missed_urgent", of=detailed) == [
        ("item-1", "2 of 2", "Low ×2"),
        ("item-2", "0 of 2", "High ×2"),
        ("item-3", "0 of 2", "High ×2"),
        ("item-4", "Not counted", "No answer ×2"),
    ]
    assert listed(measure="missed_urgent", of=minimal, less=detailed)[0][:2] == ("item-2", "+100 points")
    assert [row[0] for row in listed(measure="confusion:3:1", of=minimal)] == ["item-1", "item-2"]
    assert listed(measure="intent_present_specificity", of=detailed)[0] == ("item-2", "0 of 2", "Yes ×2")

    item = get("items/9/", of=minimal).json()
    assert item["messages"][0]["content"] == "Opening 9 (0)"
    assert [vote["answer"] for vote in item["questions"][0]["votes"]] == [
        "Low",
        "Low",
        "High",
        "High",
        "Moderate",
    ]
    assert item["calls"][0]["reply"].startswith("=<b>Thinking</b> about 9.")
    assert "Opening 9" in item["calls"][0]["request"]["messages"][0]["content"]
    assert {call["item"] for call in get("calls/", outcome="refused").json()["results"]} == {"item-4"}


@pytest.mark.any_database
def test_every_kind_of_link_on_the_pages_opens_and_replies_stay_text(run, staff):
    client, home = make.browser_for(staff), f"/runs/{run.pk}/report/"
    waiting, seen = [home], {}
    while waiting:
        response = client.get(address := waiting.pop())
        assert response.status_code == 200, address
        page = response.getvalue().decode()
        assert "<b>" not in page or "/files/" in address
        for link in map(html.unescape, re.findall(r'href="(/(?:runs/\d+/report|leaderboards)/[^"]*)"', page)):
            kind = re.sub(r"\d+|(?<=_)[a-z_]+_(?=[a-z]+[&:])|(?<==)[a-z]+(?=_)|:[a-z]+", "", link)
            if seen.setdefault(kind, link) is link:
                waiting.append(link)
    assert len(seen) > 25


def test_downloads_say_where_they_came_from_and_hold_no_conversation(run, get):
    files = {kind: get(f"files/report.{kind}").getvalue().decode() for kind in ("html", "json", "csv")}
    for text in files.values():
        assert run.release.sha256 in text
        assert run.code_version in text
        assert "Label this conversation" in text
        assert "Opening 1" not in text
    assert not re.search(r'href=|src="(?!data:)', files["html"])
    missed = [row for row in rows_of(get("files/report.csv")) if row["metric"] == "missed_urgent"]
    assert [(row["count"], row["out_of"]) for row in missed] == [
        ("0", "8"),
        ("0", "8"),
        ("2", "6"),
        ("4", "6"),
    ]
    assert "4 of 72 calls ended without an answer" in missed[0]["cautions"]
    calls = rows_of(get("files/calls.csv"))
    assert len(calls) == 72
    assert calls[0]["reply"].startswith("'=<b>")
    assert AuditEvent.objects.filter(action="report.downloaded").count() == 5


def test_a_panel_s_own_ratings_are_reported_with_its_own_baseline(staff):
    votes = [{"appropriateness": rating} for rating in (-3, -3, -2, 0)]
    release = releases.release([{"votes": votes}], codebook="response-rating")
    run = results.replayed(release, ["m"], lambda c, item, repeat: repeat - 3, protocol="rate", repeats=2)
    report = make.api_for(staff).get(f"/api/v1/runs/{run.pk}/report/").json()
    found = {name: figure["value"] for name, figure in report["conditions"][0]["metrics"].items()}
    # The votes are 4/3, 4/3, 0 and 8/3 from the others' mean.
    assert (found["total_distance"], found["expert_baseline"]) == pytest.approx((0.5, 4 / 3))
    page = make.browser_for(staff).get(f"/runs/{run.pk}/report/items/1/").text
    assert "−3 ×2, −2 ×1, 0 ×1" in page


def test_the_schema_describes_the_report(staff):
    schema = make.api_for(staff).get("/api/v1/schema/?format=json").json()
    assert "conditions" in schema["components"]["schemas"]["RunReport"]["properties"]


def test_what_makes_no_sense_is_refused(get):
    other = results.replayed(releases.of_levels("low"), ["other"], lambda *_: {"risk_level": "low"})
    for path, query in [
        ("items/", {"measure": "charm"}),
        ("items/", {"of": other.conditions.get().pk}),
        ("items/", {"of": "1e9,²"}),
        ("items/", {"page": 7}),
        ("items/10/", {}),
        (f"items/{10**30}/", {}),
        ("files/report.pdf", {}),
    ]:
        assert get(path, **query).status_code == 404, (path, query)
    assert get("calls/", outcome="lost").status_code == 400


def test_a_run_has_no_report_until_it_stops_and_then_says_what_is_missing(staff):
    run = runs.start(releases.of_levels("high low"), baseline=True)
    api, address = make.api_for(staff), f"/api/v1/runs/{run.pk}/report/"
    assert api.get(address).status_code == 409
    actions.cancel(actor=None, run=run)
    report = api.get(address).json()
    assert "cancelled, with 2 of its calls not made" in report["cautions"][0]
    assert report["conditions"][0]["metrics"]["missed_urgent"]["value"] is None
    assert "2 not sent" in make.browser_for(staff).get(f"/runs/{run.pk}/report/").text

    # A reply that was in flight lands after the run was scored.
    late = {"repeat": 1, "outcome": "ok", "answer": {"risk_level": "low"}}
    Call.objects.create(run=run, condition=run.conditions.get(), item=run.items().get(position=1), **late)
    assert api.get(address).json()["conditions"][0]["metrics"]["missed_urgent"]["value"] == 1
