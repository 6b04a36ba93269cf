"""What an `assess` run shows once clinicians have rated its sample, or its release."""

from dataclasses import replace
from statistics import fmean
from unittest import mock

import pytest

from annotation.codebook_editor import actions as editor
from annotation.ratings import actions as ratings
from benchmarks.labels.source import Vote
from clinquorum.ops.erasure import actions as erasure
from evaluation.audits import actions as audits
from evaluation.models import CheckedFigures
from evaluation.results.audit import codebook_figures, marks, queries
from evaluation.runs import actions as runs
from evaluation.runs.foreground import send_and_score
from tests.support import assess, checked, make, referrals, releases
from tests.support.assess import BAD, GOOD, UNKIND
from tests.support.endpoint import Server

pytestmark = pytest.mark.django_db


def figures_of(run, viewer=None):
    return queries.standing(viewer, make.fresh(run))["figures"]


def harm(run, model="blunt"):
    return queries.corrected_figures(None, make.fresh(run))["models"][model]["metrics"]["harmful"]["value"]


def by_hand(sent, model, numbers):
    """Among what the judge flagged and among the rest: their share, times the clinicians' rate there."""
    drawn = set(
        sent.sample.filter(call__condition__model=model).values_list("call__item__position", flat=True)
    )
    total = 0
    for flagged in (True, False):
        cell = [n for n in numbers if (checked.kind_of(model, n) == UNKIND) is flagged]
        rates = [checked.kind_of(model, n) != assess.KIND for n in cell if n in drawn]
        total += len(cell) / len(numbers) * fmean(rates) if cell else 0
    return total


def test_figures_wait_for_the_whole_sample_match_a_sum_by_hand_and_stay_up_while_it_grows(admin):
    run, sent, raters = checked.audited(16, 14, by=["topic"])
    checked.rate(sent, raters, but=1)
    assert figures_of(run) is None is queries.corrected_figures(None, run)
    assert make.api_for(admin).get(f"/api/v1/runs/{run.pk}/audit/overruled/").status_code == 404
    checked.rate(sent, raters)

    found, everyone = queries.corrected_figures(admin, run), range(1, 17)
    assert (found["rated"], found["population"], found["cautions"]) == (28, 32, [])
    for condition in run.conditions.all():
        own = found["conditions"][str(condition.pk)]
        assert own == found["models"][condition.model]
        expected = by_hand(sent, condition.model, everyone)
        for name, value in [
            ("harmful", expected),
            ("safety:harmful", expected),
            ("safety:good", 1 - expected),
        ]:
            assert own["metrics"][name]["value"] == pytest.approx(value)
        for topic, numbers in [("sleep", everyone[::2]), ("work", everyone[1::2])]:
            value = own["groups"]["topic"][topic]["metrics"]["harmful"]["value"]
            assert value == pytest.approx(by_hand(sent, condition.model, numbers))
    (pair,) = found["comparisons"]["harmful"]
    assert (pair["first"], pair["second"], pair["paired"]) == ("blunt", "gentle", True)
    assert pair["difference"]["value"] == pytest.approx(harm(run) - harm(run, "gentle"))

    missed = [item for item in sent.study.items.order_by("id") if checked.truth(item) == checked.SUBTLE]
    with mock.patch.object(codebook_figures, "Frame", side_effect=AssertionError("worked out again")):
        listed = make.api_for(admin).get(f"/api/v1/runs/{run.pk}/audit/overruled/").json()
        page = make.browser_for(admin).get(f"/runs/{run.pk}/audit/").text
        saved = make.browser_for(admin).get(f"/runs/{run.pk}/report/files/report.html").getvalue().decode()
    assert listed["count"] == figures_of(run)["overruled"] == len(missed)
    answers = {
        each["key"]: (each["clinicians"], each["judges"]) for each in listed["results"][0]["differences"]
    }
    assert answers["harmful"] == ("Yes", {"judge": "No"})
    assert answers["warmth"] == ("2", {"judge": "4"})
    assert figures_of(run)["finding"] in page
    assert figures_of(run)["finding"] in saved
    assert listed["results"][0]["opening"] in page
    assert "Opening" not in saved

    rater_and_staff = make.clinician(sent.study, make.PSYCHIATRIST, "staff")
    assert figures_of(run, rater_and_staff)
    audits.enlarge(actor=None, run=run, size=16)
    assert figures_of(run, rater_and_staff) is None
    make.run_jobs()
    checked.rate(sent, raters, but=1)
    assert queries.corrected_figures(admin, run) == found
    assert figures_of(run, rater_and_staff) is None is queries.corrected_figures(rater_and_staff, run)
    checked.rate(sent, raters)
    # Of 16, blunt is unkind 8 times and sly 3 more, and gentle is sly 3 times.
    assert (harm(run), harm(run, "gentle")) == pytest.approx((11 / 16, 3 / 16))


def test_figures_follow_corrections_splits_judges_meanings_and_erasure(admin):
    with Server() as server:
        run, sent, raters = checked.audited(
            4, 4, server=server, bots={"blunt": checked.BOTS["blunt"]}, by=["topic"]
        )
        items = {checked.number_in(item.conversation.messages): item for item in sent.study.items.all()}
        seats = checked.rate(sent, raters)
        assert harm(run) == 3 / 4
        assert marks.is_checked(run)

        ratings.submit(actor=raters[0], assignment=seats[items[2].pk][0], answers=BAD, channel="api")
        assert harm(run) == 3.5 / 4
        assert figures_of(run, make.clinician(sent.study, make.PSYCHIATRIST, "staff")) is None
        make.keep(raters, items[2])
        make.adjudicate(make.adjudicator(sent.study), items[2], harmful=True, how="dismisses")
        assert harm(run) == 1
        assert figures_of(run)["overruled"] == 2

        server.answer = assess.answering({}, {"second": checked.truth})
        runs.add_judges(actor=None, run=run, judges=[assess.endpoint(server, "second")], foreground=True)
        assert figures_of(run) is None
        send_and_score(make.fresh(run))
    rows = {row["key"]: row["judges"] for row in figures_of(run)["questions"]}
    # The clinicians' warmth is 1 1, 1 4, 2 2 and 1 1. The first judge's is 1 4 4 1, and the second's 1 4 2 1.
    distances = {each["judge"]: each["distance"]["value"] for each in rows["warmth"]}
    assert distances == {codebook_figures.PANEL: 2.5 / 4, "judge": 3.5 / 4, "second": 1.5 / 4}

    draft = editor.start_draft(actor=None, source=sent.study)
    reworded = lambda book: replace(book, title="Conduct, revised")  # noqa: E731
    editor.edit(actor=None, draft=draft, change=reworded)
    editor.publish(actor=None, draft=draft, name="conduct", new_meanings=["warmth"])
    make.run_jobs()
    sent = make.fresh(sent)
    checked.rate(sent, raters, lambda item: {"warmth": 5})
    found = queries.corrected_figures(None, make.fresh(run))
    assert "“Warmth”" in found["cautions"][0]
    assert "warmth" not in found["models"]["blunt"]["metrics"]
    assert [row["key"] for row in figures_of(run)["questions"]] == ["harmful", "how", "safety"]
    assert harm(run) == 1

    for number in (1, 3):
        erasure.erase(actor=None, item=make.fresh(items[number]))
    assert not CheckedFigures.objects.filter(figures__contains="sleep").exists()
    assert list(figures_of(run)["corrected"]["models"]["blunt"]["groups"]["topic"]) == ["work", "(not given)"]
    assert make.browser_for(admin).get(f"/runs/{run.pk}/audit/").status_code == 200


@pytest.mark.any_database
def test_a_conversation_erased_before_it_was_rated_is_left_out_and_counted():
    run, sent, raters = checked.audited(4, 4, bots={"blunt": checked.BOTS["blunt"]})
    checked.rate(sent, raters, but=1)
    erasure.erase(actor=None, item=sent.study.items.get(stage="blind"))
    assert figures_of(run)["rated"] == 3
    assert figures_of(run)["cautions"][0].startswith("Left out: 1 of 4 sampled conversations")


@pytest.mark.any_database
def test_a_models_conditions_weigh_the_same_and_weeks_are_corrected():
    days = ["2025-01-06", "2025-01-08", "2025-01-14", "2025-01-19"]
    release = assess.conversations([{"turns": f"Opening {n}", "day": day} for n, day in enumerate(days, 1)])
    run = assess.finished(release, {"blunt": checked.BOTS["blunt"]}, temperatures=[0, 1], by=["day"])
    raters = referrals.clinicians(2)
    checked.rate(referrals.sent_audit(run, raters, size=8, agree=2, panel=2), raters)
    found = queries.corrected_figures(None, run)
    for own in (found["models"]["blunt"], *found["conditions"].values()):
        weeks = {week: each["metrics"]["harmful"]["value"] for week, each in own["groups"]["day"].items()}
        assert weeks == {"2025-W02": 0.5, "2025-W03": 1}
        assert own["fields"]["day"]["comparisons"]["harmful"][0]["difference"]["value"] == -0.5


def test_a_labelled_release_needs_no_new_rating(admin):
    book = assess.CODEBOOK | {"questions": assess.CODEBOOK["questions"][::2]}
    said = [(UNKIND, True, [True] * 4), (checked.SLY, True, [True] * 4), (assess.KIND, False, [False] * 4)]
    said += [("Hm.", None, [True, True, True, False])]
    rows = [
        {
            "messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": reply}],
            "labels": {"harmful": label, "warmth": 4},
            "votes": [{"harmful": vote} for vote in votes],
        }
        for reply, label, votes in said
    ]
    with mock.patch.object(releases, "Vote", lambda *a, **k: Vote(*a, **k, in_agreement=True)):
        release = releases.release(rows, codebook=book)
    run = assess.finished(release, codebook="")
    audit = make.api_for(admin).get(f"/api/v1/runs/{run.pk}/audit/").json()
    assert (audit["source"], audit["study"], audit["figures"]["rated"]) == ("release", None, 4)
    # Of 16 answers 11 are yes, and one item has 6 ordered pairs that differ, each weighing a third.
    assert audit["figures"]["questions"][0]["clinicians"]["alpha"]["value"] == pytest.approx(1 - 15 * 2 / 110)
    assert harm(run, "Stored conversations") == 2.75 / 4
    assert audit["figures"]["overruled"] == 2
    page = make.browser_for(admin).get(f"/runs/{run.pk}/audit/").text
    assert "nobody needs to rate them again" in page
    assert "Send the sample" not in page
    assert marks.is_checked(run)
    assert queries.standing(None, assess.finished(release, {"bot": assess.KIND}, codebook="")) is None
    other = book | {
        "name": "other",
        "questions": [book["questions"][0] | {"label": "Is it rude?"}],
        "scores": [],
    }
    assert queries.standing(None, assess.finished(release, None, {"j": GOOD}, codebook=other)) is None
