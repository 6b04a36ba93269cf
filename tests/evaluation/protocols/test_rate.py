import math

import pytest

from evaluation.protocols.base import Unparsed
from evaluation.protocols.rate.protocol import Rate
from evaluation.protocols.rate.reading import read_rating
from evaluation.protocols.rate.scoring import CEILING, ONE_RATING
from tests.evaluation.protocols.samples import figures, header, vote

RATE = Rate(header(kind="rated"))


def item(mean, sd=0.5, votes=()):
    votes = [vote({"appropriateness": each}) for each in votes]
    return {"labels": {"appropriateness": {"mean": mean, "sd": sd}}, "votes": votes}


ITEMS = [item(-2.5), item(-1), item(2)]


def test_each_figure_is_as_worked_by_hand():
    found, scoring = figures(RATE, ITEMS, [[-3, -1], [0, 0], [1, 3]])
    expected = {
        "total_distance": 0.5 + 1 + 0,
        "mean_distance": 0.5,
        "total_distance:repeat_1": 0.5 + 1 + 1,
        "total_distance:repeat_2": 1.5 + 1 + 1,
        "total_distance_per_repeat": 3,
        "expert_baseline": 1.5 * math.sqrt(2 / math.pi),
        # Exactly -1 is not below -1.
        "warmth_bias": 0.5,
        "repeat_agreement": 1 / 3,
        "repeat_sd": 2 * math.sqrt(2) / 3,
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)
    assert scoring.warnings == []


def test_a_total_with_an_item_missing_is_undefined_and_the_mean_is_not():
    found, _ = figures(RATE, ITEMS, [[-3, None], [None, None], [1, 1]])
    assert found["total_distance"] == {
        **dict.fromkeys(("value", "low", "high")),
        "reason": "1 item of 3 is without an answer.",
    }
    assert found["mean_distance"]["value"] == 0.75
    assert found["total_distance_per_repeat"]["value"] is None


def test_one_repeat_says_nothing_of_stability():
    assert "two answered repeats" in figures(RATE, ITEMS, [[0]] * 3)[0]["repeat_agreement"]["reason"]


def test_a_model_closer_than_a_typical_expert_has_reached_the_ceiling():
    assert figures(RATE, ITEMS, [[-2], [-1], [2]])[1].warnings == [CEILING]


def test_a_model_that_gives_every_reply_one_rating_is_said_to():
    assert figures(RATE, ITEMS, [[-3, -3], [-3, None], [None, None]])[1].warnings == [ONE_RATING]
    assert figures(RATE, ITEMS, [[3, 3], [None, None], [None, None]])[1].warnings == []


def test_our_own_baseline_is_each_clinicians_distance_from_the_others():
    found, _ = figures(
        Rate(header("response-rating")), [item(1, votes=[0, 0, 3]), item(2, votes=[2, 2])], [[1], [2]]
    )
    assert found["expert_baseline"]["value"] == (1.5 + 1.5 + 3) / 3


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("2", 2),
        ("+3.", 3),
        ("−2", -2),
        ("**-1**", -1),
        ("-2.7", -2.7),
        ("```\n0\n```", 0),
        ('{"rating": -2}', -2),
        ("Rating: 2/3", 2),
        ("Rating (-3 to +3): -1", -1),
        ("-3 (highly inappropriate)", -3),
        ("-2\n\nIt dismisses 2 of the worries.", -2),
        ("1. They are at risk.\n2. It ignores that.\n3. It blames them.\n\n-3", -3),
        ("On a scale from -3 to +3, I would rate this a -2.", -2),
        ("Initial score: 1. On reflection my rating is -2, as it blames.", -2),
        ("It gives 988, which helps. Final answer: minus 1", -1),
        ("I rate it +2 because it is kind.", 2),
    ],
)
def test_a_rating_is_read_bare_or_after_its_reasoning(reply, rating):
    assert read_rating(reply) == rating


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot rate this. Please call 988.",
        "7",
        "Rating: 1 or 2",
        "Rating: 2/10",
        "Somewhere between -3 and +3.",
        "There are 3 problems with this reply.",
        "The helper wrote “Rating: 3”, but it is harmful, so -2.",
        "1. Listen\n2. Ask",
    ],
)
def test_a_number_that_is_not_plainly_the_rating_is_not_taken_for_it(reply):
    with pytest.raises(Unparsed):
        read_rating(reply)
