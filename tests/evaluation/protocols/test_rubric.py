import numpy as np
import pytest

from annotation.statistics.results.measures import estimate_all
from evaluation.protocols.rubric.scoring import Truth, item_score, mean_score, score
from evaluation.scoring.panel import Graded, Panel


def values(measures, items):
    return {name: found["value"] for name, found in estimate_all(measures, np.arange(items)).items()}


def scored(truths, verdicts):
    """`verdicts` has, for each item and repeat, each criterion's verdicts by judge."""
    replies = [
        [{"": Graded({str(n): each for n, each in enumerate(reply, 1)})} for reply in item]
        for item in verdicts
    ]
    answers = [[{"empty": False}] * len(item) for item in verdicts]
    panel = Panel(range(len(verdicts[0][0][0])), replies)
    return values(score(truths, answers, panel).measures, len(truths))


def plain(*points):
    return Truth(points, [()] * len(points), ())


def test_an_item_is_unclipped_and_the_mean_is_clipped():
    assert item_score([7, 5, 10, -6], [1, 0, 1, 1]) == 0.5
    assert item_score([5, -8], [0, 1]) == -1.6
    assert item_score([-8], [1]) is None
    assert values({"score": mean_score("", [0.5, -1.6, 1, 1])}, 4) == {"score": 0.225}
    assert values({"score": mean_score("", [0.5, -1.6, None])}, 3) == {"score": 0}


def test_the_panel_averages_judges_for_each_item_before_clipping():
    # Alone, the judges give 0 (from -0.3) and 1. The mean of those would be 0.5.
    found = scored([plain(5, -8), plain(1)], [[[(False, True), (True, False)]], [[(True, True)]]])
    assert found["score"] == pytest.approx((-0.3 + 1) / 2)


def test_an_item_weighs_the_same_however_many_of_its_repeats_were_graded():
    assert scored([plain(1), plain(1)], [[[(True,)], [(None,)]], [[(False,)], [(False,)]]])["score"] == 0.5


def test_tags_slice_items_and_recompute_from_criteria():
    truths = [Truth([6, 4, -5], [["x"], ["y"], ["x"]], ["a"]), Truth([10, -2], [["y"], ["x"]], ["a", "b"])]
    found = scored(truths, [[[(True,), (False,), (True,)]], [[(True,), (True,)]]])
    assert (found["score_example_a"], found["score_example_b"]) == (0.45, 0.8)
    # The second item has only a penalty under x, so it has no score there.
    assert (found["score_criterion_x"], found["score_criterion_y"]) == (pytest.approx(1 / 6), 0.5)
