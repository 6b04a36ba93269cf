"""The sentences and the worst cases with which a page opens."""

from annotation.codebooks.schema import Codebook, Kind, Per, Question
from annotation.statistics import findings
from annotation.statistics.inputs import Design, Rating
from annotation.statistics.report import build_report
from tests.annotation.statistics.panels import LEVELS, YES_NO, ratings_of, report_on


def report_of(**tables):
    questions = tuple(Question(key, Kind.BOOLEAN, key.title(), options=YES_NO.options) for key in tables)
    ratings = [
        Rating(item, "", rater, "", None, {key: bool(table[item][rater]) for key, table in tables.items()})
        for item in range(100)
        for rater in range(2)
    ]
    return build_report(Codebook("test", 1, "Test", questions), ratings, design=Design())


def test_every_question_is_counted_once_and_a_rare_answer_is_not_called_the_worst():
    report = report_of(
        same=[(0, 0), (1, 1)] * 50,
        coin=[(0, 0), (1, 1), (0, 1), (1, 0)] * 25,
        rare=[(0, 1)] * 4 + [(0, 0)] * 96,
        never=[(0, 0)] * 100,
    )
    assert findings.standing(report) == (
        "Of 4 questions, agreement is high enough to rely on for 1, too low to rely on one rater’s answer "
        "for 1 and not yet known for 2."
    )
    assert findings.weakest(report).startswith(
        "Where there are enough cases to tell, agreement is lowest on “Coin”: two raters gave the same "
        "answer 50% of the time"
    )
    assert [row.key for row in findings.picture_of(report).rows] == ["coin", "same", "rare"]
    named = [
        caution.split(": ")[1] for caution in findings.question_cautions([*report["questions"].values()])
    ]
    assert named == ["“Rare”.", "“Rare”.", "“Never”."]


def test_a_gap_between_groups_is_weighed_by_its_intervals():
    def group(low, value, high):
        return {"alpha": {"low": low, "value": value, "high": high}}

    near = ("Near", {"A": group(0.5, 0.6, 0.7), "B": group(0.6, 0.7, 0.8)})
    far = ("Far", {"A": group(0.8, 0.9, 1), "B": group(0.1, 0.2, 0.3)})
    assert "may be chance" in findings.read_gaps(findings.widest_gaps([near]))
    assert findings.read_gaps(findings.widest_gaps([near, far])).startswith(
        "Groups differ most on “Far”: alpha is 0.90 (0.80 to 1.00) within “A”, and 0.20 (0.10 to 0.30) "
        "within “B”. The intervals do not overlap"
    )


def test_answers_far_apart_are_a_worse_dispute_than_near_misses():
    ratings = ratings_of(["aaaa", "aabb", "aaee", "aaae", "aeae"])
    assert "disputes" not in report_on(ratings, LEVELS)
    worst = report_on(ratings, LEVELS, nameable=[0, 1, 2, 3])["disputes"]["q"]
    assert [row["item"] for row in worst] == [2, 3, 1]
    assert worst[0]["counts"] == [2, 0, 0, 0, 2]


def test_a_dispute_about_turns_gives_the_answers_on_the_worst_turn():
    asked = Question("q", Kind.BOOLEAN, "Harms", options=YES_NO.options, per=Per.ASSISTANT_TURN)
    ratings = [
        Rating(item, "", rater, "", None, {"q": {"1": False, "3": item == 8 and rater < 1}}, "uaua")
        for item in (7, 8)
        for rater in range(3)
    ]
    (worst,) = report_on(ratings, asked, nameable=[7, 8])["disputes"][""]
    assert (worst["item"], worst["counts"]) == (8, [1, 2])
