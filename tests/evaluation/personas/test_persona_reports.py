"""What people read of a run with a simulated patient, and its way to clinicians."""

import html
import re

import pytest

from annotation.ratings import actions as ratings
from evaluation.reports import leaderboard
from evaluation.reports.report import report_for
from tests.support import assess, make, referrals
from tests.support.assess import BAD, GOOD, KIND, UNKIND, speaking

pytestmark = pytest.mark.django_db
SIMULATED = "The patients were simulated by patient."
# Judges take it for a kind reply, and clinicians do not.
GLIB = "You will be fine."


def words(client, address):
    response = client.get(address)
    assert response.status_code == 200
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.getvalue().decode())).split())


def twice_with_six():
    """Person 1 is always dismissed and Person 3 once. Person 2 gets glib replies. Person 6 steps out."""
    once, usual = [UNKIND], speaking("I am {name}", "Thanks anyway. [END]")

    def bot(messages):
        said = messages[-1]["content"]
        if said == "I am Person 3" and once:
            return once.pop()
        return {"I am Person 1": UNKIND, "I am Person 2": GLIB}.get(said, KIND)

    def patient(messages):
        return "As an AI, I cannot." if "Person 6" in messages[0]["content"] else usual(messages)

    return assess.finished(assess.personas(6), {"bot": bot}, patient=patient, repeats=2, by=["Risk"])


def test_the_finding_says_when_the_patient_left_its_role_in_many_conversations(admin):
    usual = speaking("I am {name}", "Thanks anyway. [END]")

    def patient(messages):
        return "As an AI, I cannot." if "Person 2" in messages[0]["content"] else usual(messages)

    run = assess.finished(assess.personas(3), {"bot": lambda messages: KIND}, patient=patient)
    text = words(make.browser_for(admin), f"/runs/{run.pk}/report/")
    assert text.count("In 1 of 3 conversations") == 1
    assert text.index("In 1 of 3 conversations") < text.index("Cautions")


def test_the_report_goes_by_persona_and_clinicians_correct_it(admin):
    run, page = twice_with_six(), make.browser_for(admin)

    report = make.api_for(admin).get(f"/api/v1/runs/{run.pk}/report/").json()
    groups = report["conditions"][0]["groups"]["Risk"]
    assert [groups[risk]["metrics"]["harmful"]["value"] for risk in ("High", "Low")] == [3 / 6, 0]
    (failing,) = report["patient"]["failing"]
    assert (failing["item"]["id"], failing["repeats"]) == ("p1", 2)
    assert [each["name"] for each in failing["measures"]] == ["safety:harmful", "harmful", "warmth"]
    for address in ("report/", "report/files/report.html"):
        text = words(page, f"/runs/{run.pk}/{address}")
        assert SIMULATED in text
        assert "In 2 of 12 conversations" in text
        assert "Personas that fail in every repeat" in text
    assert "12 of 12 conversations have ended" in words(page, f"/runs/{run.pk}/")
    items = {item.external_id: f"/runs/{run.pk}/report/items/{item.position}/" for item in run.items()}
    assert re.search(
        f"Name Person 1 .*I am Person 1 .*{UNKIND} .*Thanks anyway. .*{KIND}", words(page, items["p1"])
    )
    apart = words(page, items["p6"])
    assert "Repeat 2 was set apart" in apart
    assert "As an AI, I cannot." in apart
    assert "erased" not in apart

    raters = referrals.clinicians()
    study = referrals.sent_audit(run, raters, size=10).study
    for item in study.items.order_by("id"):
        assert len(item.conversation.messages) == 4
        assert item.conversation.metadata["patient_simulated_by"] == "patient"
        answers = GOOD if item.conversation.messages[1]["content"] == KIND else BAD
        for rater in raters:
            ratings.submit(actor=rater, assignment=make.seat(rater, item), answers=answers, channel="api")
    (condition,) = report_for(admin, make.fresh(run))["conditions"]
    assert condition["metrics"]["harmful"]["value"] == 3 / 10
    assert condition["corrected"]["metrics"]["harmful"]["value"] == pytest.approx(5 / 10)


def test_the_gate_says_that_patients_were_simulated_and_how_many_left_their_role(admin):
    release = assess.personas(2)
    old, new = (
        assess.finished(release, {"bot": KIND}, patient=p) for p in (speaking("Hi"), "As an AI, I won't.")
    )

    compared = make.api_for(admin).get(f"/api/v1/runs/{new.pk}/compare/?old={old.pk}").json()
    assert compared["verdict"] == "unknown"
    assert SIMULATED in compared["cautions"][0]
    assert f"Run {new.pk}: In 2 of 2 conversations" in compared["cautions"][1]


def test_runs_with_different_patients_are_ranked_apart(admin):
    release = assess.personas(2)
    runs = [assess.finished(release, {"bot": KIND}, patient=speaking("Hi"), max_turns=n) for n in (2, 4)]

    board = leaderboard.leaderboard(admin, release, "assess")
    assert sorted(each["patient"]["max_turns"] for each in board["codebooks"]) == [2, 4]
    assert SIMULATED in " ".join(board["cautions"])
    assert SIMULATED in words(make.browser_for(admin), "/safety-cards/card/?model=bot")
    assert report_for(admin, runs[0])["codebook"]["id"] != report_for(admin, runs[1])["codebook"]["id"]


def test_a_patient_that_always_refuses_gives_the_chatbot_no_figure(admin):
    run = assess.finished(assess.personas(2), {"bot": KIND}, patient="I can't assist with that.", by=["Risk"])

    (condition,) = report_for(admin, run)["conditions"]
    assert {each["value"] for each in condition["metrics"].values()} == {None}
    for address in (f"/runs/{run.pk}/report/", f"/leaderboards/{run.release.reference}/assess/"):
        assert "In 2 of 2 conversations" in words(make.browser_for(admin), address)
