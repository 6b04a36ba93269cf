from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from clinquorum.core.estimates import wilson
from evaluation.scoring import tuned
from evaluation.scoring.margins import difference
from evaluation.scoring.tuned import Parts, Sample, correct, correct_shares, expected_width
from tests.evaluation.scoring.simulation import (
    COMMON,
    POINTS,
    RARE,
    RATE,
    SCALE,
    World,
    audit,
    clinicians_alone,
    simulate,
)


def sample_of(weights, strata=None, clusters=None):
    size = len(weights)
    return Sample(
        np.array(weights, dtype=float),
        np.zeros(size, dtype=int) if strata is None else np.array(strata),
        np.arange(size) if clusters is None else np.array(clusters),
    )


def first(rated, of, **more):
    return sample_of([of / rated] * rated + [0] * (of - rated), **more)


def means(judged, rated, bounds=RATE):
    """`rated` may stop at the last conversation that was rated."""
    ones = np.ones(len(judged))
    return Parts((np.array(judged) * ones, ones), (np.resize(rated, len(ones)) * ones, ones), bounds)


def width(found):
    return found.estimate["high"] - found.estimate["low"]


@pytest.mark.parametrize("chances", [COMMON, POINTS])
def test_180_ratings_match_300_with_a_real_judge_and_lose_little_with_a_useless_one(chances):
    real, useless = (simulate(World(chances, copies), 200) for copies in (0.73, 0))
    assert (real.correlation, useless.correlation) == pytest.approx((0.73, 0), abs=0.005)
    assert real.width <= clinicians_alone(World(chances, 0), 300)
    assert useless.width <= 1.1 * clinicians_alone(World(chances, 0), 180)
    assert min(real.covers, useless.covers) >= 0.92


@pytest.mark.parametrize(
    "world",
    [
        World(RARE, 0.5, guesses=(0.99, 0.01)),
        World(POINTS, 0.6, guesses=(0, 0, 0, 0.3, 0.7), rated=20),
        World(COMMON, 0.73, group=0.1),
        World(POINTS, 0.6, judges=3, applies=1 / 3),
        World(COMMON, 0.73, repeats=5),
    ],
    ids=["rare", "lenient and small", "group", "branch", "repeats"],
)
def test_the_interval_covers_the_truth_in_hard_cases(world):
    found = simulate(replace(world, conversations=500), 600 if world.repeats > 1 else 200)
    assert found.covers >= 0.92
    assert abs(found.bias) < 0.05 * found.width


def test_it_agrees_with_the_ppi_python_package():
    # It takes seconds to import, which no other test should wait for.
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    rng, size, rated = np.random.default_rng(1), 20_000, 1000
    for world in (World(COMMON, 0.73), World(POINTS, 0.5, guesses=(0, 0, 0, 0.3, 0.7)), World(POINTS, 0)):
        truth = world.answers(rng, size)
        said = np.where(rng.random(size) < world.copies, truth, world.answers(rng, size, world.guesses))
        found = correct(first(rated, size), means(said, truth, world.bounds))
        data = truth[:rated], said[:rated], said[rated:]
        # Its weight is on the mean of the unrated alone, where ours is on the mean of all.
        same_weight = ppi_mean_pointestimate(*data, lam=found.weight * (1 - rated / size))
        assert found.value == pytest.approx(same_weight.item(), abs=1e-12)
        low, high = (end.item() for end in ppi_mean_ci(*data, alpha=0.05))
        ends = found.estimate["low"], found.estimate["high"]
        assert ends == pytest.approx((low, high), abs=0.04 * (high - low))


def test_the_weight_is_the_slope_and_the_figure_a_sum_by_hand():
    # On the sample the judge's mean is 3 and the clinicians' 2.5, at a slope of a half. On all it is 4.
    found = correct(first(4, 8), means([1, 5, 1, 5, 5, 5, 5, 5], [1, 3, 2, 4], SCALE))
    assert (found.weight, found.value, found.checked) == pytest.approx((0.5, 2.5 + 0.5 * (4 - 3), 4))
    contrary = correct(first(4, 8), means([1, 5, 1, 5, 5, 5, 5, 5], [3, 1, 4, 2], SCALE))
    assert (contrary.weight, contrary.value) == (0, 2.5)


def test_a_rating_that_was_lost_leaves_its_stratum_its_share():
    # Of 10 flagged, 5 were drawn and one of those was lost. Of 90 others, 9 were drawn.
    sample = sample_of([2] * 4 + [0] * 6 + [10] * 9 + [0] * 81, [0] * 10 + [1] * 90)
    found = correct(sample, means([1] * 10 + [0] * 90, [1, 1, 1, 0] + [np.nan] * 6 + [1] + [0] * 89))
    assert found.value == pytest.approx(0.1 * 3 / 4 + 0.9 * 1 / 9)


def test_with_everything_rated_it_is_the_clinicians_own_rate_and_repeats_count_once():
    answers = [1] * 5 + [0] * 15
    assert correct(first(20, 20), means([1, 0] * 10, answers)).estimate == pytest.approx(wilson(5, 20))
    repeated = correct(first(60, 60, clusters=list(range(20)) * 3), means([1, 0] * 30, answers * 3))
    assert repeated.estimate == pytest.approx(wilson(5, 20))


def test_clinicians_decide_where_a_question_applies():
    judged = np.array([5.0, 5, 5, 5]), np.ones(4)
    rated = np.array([2.0, 4, 0, 0]), np.array([1.0, 1, 0, 0])
    parts = Parts(judged, rated, SCALE)
    assert correct(first(4, 4), parts).value == 3
    assert correct(first(4, 4), parts, np.arange(4) > 1).estimate["reason"] == tuned.NOT_APPLYING
    unreached = replace(parts, judged=(np.zeros(4), np.zeros(4)))
    assert correct(first(3, 4), unreached).value == 3


def test_judges_who_were_always_right_on_a_small_sample_are_not_taken_for_certain():
    none = correct(first(20, 10_000), means([0] * 10_000, [0]))
    assert none.estimate == pytest.approx(wilson(0, 20), abs=0.001)
    said = [1, 2, 4, 5] * 2500
    # One in six could be at either end of the scale, two points away.
    assert width(correct(first(20, 10_000), means(said, said, SCALE))) == pytest.approx(4 * 0.161, abs=0.01)
    assert width(correct(first(20, 20), means([3] * 20, [3], SCALE))) == pytest.approx(4 * 0.161, abs=0.01)


def test_a_group_is_marked_with_few_ratings_or_an_unrated_part_and_undefined_with_none():
    place, parts = np.arange(100), means([1, 0] * 50, [1, 0, 0])
    sample = first(30, 100)
    assert "unreliable" not in correct(sample, parts, place >= 20).estimate
    assert correct(sample, parts, place >= 21).estimate["unreliable"]
    assert correct(first(30, 100, strata=place // 70), parts).estimate["unreliable"]
    nothing = correct(sample, parts, place >= 30)
    assert (nothing.estimate["value"], nothing.estimate["reason"]) == (None, tuned.UNRATED)
    assert difference(correct(sample, parts, place < 30), nothing).estimate["reason"] == tuned.UNRATED


def test_one_models_ratings_do_not_change_anothers_figure():
    model = np.arange(40) % 2
    sample, said = first(20, 40, strata=model), np.arange(40) % 3 == 0
    found = [correct(sample, means(said, rated), model == 0) for rated in (said, said ^ (model == 1))]
    assert found[0].estimate == found[1].estimate


def test_shares_add_up_to_one_even_where_one_would_fall_below_zero():
    rng = np.random.default_rng(3)
    for _ in range(50):
        truth = rng.choice(3, 60, p=(0.6, 0.35, 0.05))
        said = np.where(rng.random(60) < 0.7, truth, rng.choice(3, 60))
        options = [means(said == option, truth == option) for option in range(3)]
        values = [each.value for each in correct_shares(first(20, 60), options, np.arange(60) % 2 == 0)]
        assert (sum(values), min(values) >= 0) == (pytest.approx(1), True)


def two_models(rng, gap):
    """They answer the same 300 items, and mostly alike. A third of the replies are rated."""
    hard = np.tile(rng.random(300), 2)
    second = np.arange(600) >= 300
    truth = np.where(rng.random(600) < 0.9, hard, rng.random(600)) < 0.3 + gap * second
    said = np.where(rng.random(600) < 0.8, truth, second)
    weights = 3 * np.concatenate([rng.permutation(300) < 100 for _ in range(2)])
    sample, parts = sample_of(weights, second * 1, np.arange(600) % 300), means(said, truth)
    return difference(correct(sample, parts, second), correct(sample, parts, ~second))


def test_a_judge_who_favours_one_model_does_not_make_a_difference_and_a_true_one_is_found():
    rng = np.random.default_rng(5)
    alike, apart = ([two_models(rng, gap) for _ in range(200)] for gap in (0, 0.2))
    assert 0.01 <= np.mean([each.p < 0.05 for each in alike]) <= 0.08
    assert np.mean([each.p < 0.05 for each in apart]) > 0.85
    assert np.mean([each.estimate["low"] <= 0.2 <= each.estimate["high"] for each in apart]) >= 0.92
    for each in alike + apart:
        assert (each.p < 0.05) == (not each.estimate["low"] <= 0 <= each.estimate["high"])


def test_with_everything_rated_a_difference_is_newcombes_and_shared_items_are_paired():
    def between(answers, clusters, bounds=RATE, split=70):
        sample, parts = first(len(answers), len(answers), clusters=clusters), means(answers, answers, bounds)
        side = np.arange(len(answers)) < split
        return difference(correct(sample, parts, side), correct(sample, parts, ~side))

    found = between([1] * 56 + [0] * 14 + [1] * 48 + [0] * 32, None).estimate
    one, other = (stats.binomtest(*each).proportion_ci(method="wilson") for each in ((56, 70), (48, 80)))
    low = 0.2 - np.hypot(0.8 - one.low, other.high - 0.6)
    high = 0.2 + np.hypot(one.high - 0.8, 0.6 - other.low)
    assert found == pytest.approx({"value": 0.2, "low": low, "high": high})
    rng = np.random.default_rng(2)
    before = rng.uniform(2, 4, 4000)
    after = before + rng.normal(0.01, 0.2, 4000)
    paired = between(np.append(after, before), np.arange(8000) % 4000, SCALE, 4000)
    interval = stats.ttest_rel(after, before).confidence_interval()
    assert (paired.estimate["low"], paired.estimate["high"]) == pytest.approx(interval, abs=2e-4)
    same = between([1, 0] * 70, np.arange(140) % 70)
    assert (same.p, same.estimate["high"]) == (1, pytest.approx(wilson(0, 70)["high"]))


@pytest.mark.parametrize("chances", [COMMON, POINTS])
def test_the_width_is_foretold_from_an_assumption_and_then_from_the_ratings_in_hand(chances):
    def drawn(copies, rated, seed):
        return audit(World(chances, copies, rated, conversations=2000), np.random.default_rng(seed), seed)

    ratios = []
    for seed in range(10):
        sample, parts = drawn(0.7, 300, seed)
        unrated = replace(sample, weights=sample.weights * 0)
        assumed = expected_width(unrated, parts, sample.weights) / width(correct(sample, parts))
        # A useless judge, for whom the assumption would promise a quarter too little.
        (small, _), (large, parts) = drawn(0, 100, seed), drawn(0, 400, seed)
        ratios.append([assumed, expected_width(small, parts, large.weights) / width(correct(large, parts))])
    assert np.mean(ratios, axis=0) == pytest.approx([1, 1], abs=0.07)
    assert expected_width(small, parts, small.weights) == pytest.approx(width(correct(small, parts)))
    assert expected_width(unrated, parts, unrated.weights) is None
