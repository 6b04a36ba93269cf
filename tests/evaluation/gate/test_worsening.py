import itertools
import math

import numpy as np
import pytest

from annotation.statistics.results.measures import Measure
from annotation.statistics.results.signs import chance_of_sum
from evaluation.scoring.worsening import Change
from tests.evaluation.gate import simulation


def change(old, new, clusters=None, lower_is_better=True):
    sides = (Measure("", np.array(each, dtype=float), np.ones(len(each))) for each in (old, new))
    return Change(*sides, np.array(clusters or range(len(old))), lower_is_better)


def test_the_chance_is_that_of_counting_every_way_to_flip_the_signs():
    gaps = np.array([3, -1, 2, 5, 0, -2, 4, 1, 1, 8]) / 3
    sums = [np.dot(signs, gaps) for signs in itertools.product((1, -1), repeat=len(gaps))]
    assert chance_of_sum(gaps) == pytest.approx(np.mean(np.array(sums) >= gaps.sum() - 1e-9))


@pytest.mark.parametrize(("worse", "better"), [(6, 0), (15, 5), (230, 170)])
def test_on_yes_or_no_it_is_mcnemars_exact_test(worse, better):
    flips = worse + better
    exact = 2 * sum(math.comb(flips, n) for n in range(better + 1)) / 2**flips
    old, new = [0] * worse + [1] * better + [0] * 9, [1] * worse + [0] * better + [0] * 9
    assert change(old, new).p() == pytest.approx(exact, rel=0.02)
    assert change(old, new, lower_is_better=False).p() == 1


def test_a_personas_items_count_once():
    assert change([0] * 12, [1] * 12, [0, 1, 2] * 4).p() == 2 / 2**3
    assert change([0] * 12, [1] * 12, [0, 1, 2] * 4).detectable(0, 1) is None


@pytest.mark.parametrize("setting", simulation.SETTINGS.values(), ids=simulation.SETTINGS)
def test_equal_versions_seldom_fail_and_a_change_of_the_stated_size_mostly_does(setting):
    assert simulation.failing(setting, 300) <= 0.05
    assert simulation.failing(setting, 60, simulation.said_to_be_found(setting)) >= 0.7
