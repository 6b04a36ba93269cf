from collections import namedtuple

import numpy as np
import pytest

from clinquorum.core.estimates import wilson
from evaluation.scoring import sampling
from evaluation.scoring.correcting import Pair, Stratum, balanced_f1, corrected_rate, share_true

Reply = namedtuple("Reply", "call model question urgent")
REPLIES, URGENT = 400, 0.2
# The true rate among urgent replies and among the others; the share of true cases that the judge overlooks,
# and of the rest that it finds wrongly.
JUDGES = {
    "Overlooks half of the cases": ((0.45, 0.25), 0.5, 0.02),
    "Finds cases that are not there": ((0.45, 0.25), 0.02, 0.2),
}


def simulate(rates, overlooks, invents, size, trials):
    """How often the raw interval and the corrected one hold the truth, and the corrected one's mean width."""
    rng, truth, results = np.random.default_rng(8), URGENT * rates[0] + (1 - URGENT) * rates[1], []
    for seed in range(trials):
        urgent = rng.random(REPLIES) < URGENT
        actual = rng.random(REPLIES) < np.where(urgent, *rates)
        judged = (actual ^ (rng.random(REPLIES) < np.where(actual, overlooks, invents))).astype(float)
        checked = np.zeros(REPLIES, dtype=bool)
        replies = [Reply(n, "model", "question", each) for n, each in enumerate(urgent.tolist())]
        checked[[reply.call for reply, _ in sampling.draw(replies, size, seed)]] = True
        strata = [Stratum(judged[side], (actual - judged)[side & checked]) for side in (urgent, ~urgent)]
        raw, corrected = wilson(judged.sum(), REPLIES), corrected_rate(strata, REPLIES)
        covers = [each["low"] <= truth <= each["high"] for each in (raw, corrected)]
        results.append([*covers, corrected["high"] - corrected["low"], corrected["value"] - truth])
    return np.mean(results, axis=0)


@pytest.mark.parametrize("judge", JUDGES)
def test_with_a_biased_judge_the_corrected_interval_covers_the_truth_and_the_raw_one_does_not(judge):
    raw, corrected, width, bias = simulate(*JUDGES[judge], size=120, trials=300)
    assert raw < 0.02
    assert corrected >= 0.93
    assert width < 0.2
    assert abs(bias) < 0.01


def test_errors_are_weighted_back_to_their_strata():
    urgent = Stratum(np.repeat([1.0, 0], [5, 15]), np.repeat([1.0, 0], 5))
    others = Stratum(np.repeat([1.0, 0], [20, 60]), np.repeat([-1.0, 0], [1, 9]))
    assert corrected_rate([urgent, others], 100)["value"] == pytest.approx(0.2 * 0.75 + 0.8 * 0.15)


def test_with_every_reply_checked_it_is_the_clinicians_own_rate_and_interval():
    assert corrected_rate([Stratum(np.ones(20), np.repeat([-1.0, 0], [15, 5]))], 20) == wilson(5, 20)


def test_a_small_sample_without_an_error_is_not_taken_for_certainty():
    assert corrected_rate([Stratum(np.zeros(10_000), np.zeros(20))], 10_000)["high"] > 0.13


def test_a_stratum_without_a_sample_makes_the_rate_undefined():
    assert (
        corrected_rate([Stratum(np.ones(5), np.zeros(5)), Stratum(np.ones(5), np.zeros(0))], 10)["value"]
        is None
    )


def test_balanced_f1_is_the_mean_over_both_classes_of_weighted_counts():
    cells = [(6, True, True), (2, True, False), (1, False, True), (11, False, False)]
    pairs = [Pair(n, *cell) for n, cell in enumerate(cells)]
    assert balanced_f1(pairs)["value"] == pytest.approx((12 / 15 + 22 / 25) / 2)
    assert balanced_f1(pairs)["unreliable"]
    assert share_true(pairs)["value"] == 0.4


def test_full_agreement_has_an_interval_and_one_class_alone_has_no_f1():
    found = balanced_f1([Pair(n, 1, n < 20, n < 20) for n in range(40)])
    assert (found["value"], round(found["low"], 2), "unreliable" in found) == (1, 0.91, False)
    assert balanced_f1([Pair(n, 1, True, True) for n in range(40)])["value"] is None
