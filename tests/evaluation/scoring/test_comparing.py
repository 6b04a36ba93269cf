import numpy as np
import pytest
from scipy import stats

from annotation.statistics.results.comparing import holm, paired
from evaluation.scoring.ranking import rank

ITEMS = np.arange(200)
RANDOM = np.random.default_rng(1)
HARDNESS = RANDOM.normal(10, 3, 200)
NOISE = RANDOM.normal(0, 1, 200)
NOISE -= NOISE.mean()


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_a_paired_difference_agrees_with_the_paired_t_test():
    first = HARDNESS + NOISE + 0.12
    found, expected = paired(first, HARDNESS, ITEMS), stats.ttest_rel(first, HARDNESS)
    bounds = (found.estimate["low"], found.estimate["high"])
    assert bounds == pytest.approx(tuple(expected.confidence_interval()), abs=0.015)
    assert found.p == pytest.approx(expected.pvalue, abs=0.02)


def test_three_differences_that_point_one_way_are_no_evidence():
    assert paired(np.ones(3), np.zeros(3), np.arange(3)).p == stats.binomtest(3, 3).pvalue


def test_two_rates_that_never_differ_could_still_differ_on_other_items():
    most = stats.binomtest(0, 20).proportion_ci(method="wilson").high
    found = paired(np.ones(20), np.ones(20), np.arange(20), "percent")
    assert found.estimate == pytest.approx({"value": 0, "low": -most, "high": most})


def test_only_items_that_both_answered_are_paired():
    found = paired(np.array([1, np.nan, 5]), np.array([0, 9, np.nan]), np.arange(3))
    assert (found.estimate["value"], found.items) == (1, 1)


def standings(models, lower_is_better=True):
    rows = rank(models, ITEMS, lower_is_better=lower_is_better, style="decimal")
    return [(row["model"], row["standing"]) for row in rows]


def test_a_model_stands_on_its_mean_over_conditions_and_on_enough_items():
    models = {
        "uneven": [HARDNESS - 2, HARDNESS + 4],
        "choosy": [np.where(HARDNESS < 8, HARDNESS, np.nan)],
        "close": [HARDNESS + NOISE + 0.02],
        "steady": [HARDNESS],
    }
    assert standings(models) == [
        ("steady", "leader"),
        ("close", "tied"),
        ("uneven", "behind"),
        ("choosy", "unranked"),
    ]
    assert standings(models, lower_is_better=False)[0] == ("uneven", "leader")


def test_a_gap_that_is_significant_alone_is_a_tie_among_many_comparisons():
    # 2.2 standard errors: p is about 0.03.
    near = [HARDNESS + NOISE + 2.2 * stats.sem(NOISE)]
    assert standings({"first": [HARDNESS], "a": near})[1] == ("a", "behind")
    assert {each for _, each in standings({"first": [HARDNESS], **dict.fromkeys("abcde", near)})[1:]} == {
        "tied"
    }


def test_p_is_that_of_trying_every_sign():
    gaps = np.array([3.0, 5, -1, 4, 2, 6, -2, 4, 1, 7, -3, 10])
    expected = stats.permutation_test([gaps], np.mean, permutation_type="samples").pvalue
    for sides in ((gaps, np.zeros(12)), (np.zeros(12), gaps)):
        assert paired(*sides, np.arange(12)).p == pytest.approx(expected)
