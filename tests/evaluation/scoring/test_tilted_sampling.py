from collections import Counter

import numpy as np
import pytest

from evaluation.scoring import sampling
from evaluation.scoring.sampling import Candidate, draw_conversations, stands_out, tilt
from tests.evaluation.scoring.test_sampling import VERDICTS

# Model a has 200 conversations, of which 4 are flagged; b has 100, of which half are; c has 3.
RUN = [
    *(Candidate(call, "a", call < 4) for call in range(200)),
    *(Candidate(call, "b", call < 250) for call in range(200, 300)),
    *(Candidate(call, "c", False) for call in range(300, 303)),
]


def test_models_get_the_same_number_and_the_flagged_more_than_their_share():
    drawn = draw_conversations(RUN, 40, seed=1)
    kinds = Counter((RUN[call].model, RUN[call].flagged, weight) for call, weight in drawn.items())
    assert kinds == {
        ("a", True, 1): 4,
        ("a", False, 196 / 36): 36,
        ("b", True, 50 / 26): 26,
        ("b", False, 50 / 14): 14,
        ("c", False, 1): 3,
    }
    assert drawn == draw_conversations(RUN[::-1], 40, seed=1) != draw_conversations(RUN, 40, seed=2)


def test_neither_side_is_left_out_or_shrinks_as_the_sample_grows():
    for flagged in range(41):
        counts = np.array([tilt(size, flagged, 40 - flagged) for size in range(2, 45)])
        assert counts.sum(axis=1).tolist() == [min(size, 40) for size in range(2, 45)]
        assert (np.diff(counts, axis=0) >= 0).all()
        assert (counts[2] >= np.minimum([flagged, 40 - flagged], 2)).all()
        assert (counts <= [flagged, 40 - flagged]).all()


def test_an_enlarged_sample_is_the_one_that_would_have_been_drawn_at_once():
    small = draw_conversations(RUN, 10, 7)
    assert draw_conversations(RUN, 60, 7, small) == draw_conversations(RUN, 60, 7)
    flagged = {each for each in VERDICTS if each.call % 5 == 0}
    few, many = (dict(sampling.draw_verdicts(VERDICTS, size, 7, flagged)) for size in (10, 60))
    assert dict(sampling.draw_verdicts(VERDICTS, 60, 7, flagged, few)) == many


def test_weights_stay_right_when_judges_change_their_flags_before_an_enlargement():
    before, after = ([Candidate(call, "a", call // 50 == part) for call in range(300)] for part in (0, 1))
    totals = np.zeros(6)
    for seed in range(400):
        earlier = draw_conversations(before, 60, seed)
        drawn = draw_conversations(after, 80, seed, earlier)
        assert earlier.keys() <= drawn.keys()
        totals += np.bincount(np.array(list(drawn)) // 50, list(drawn.values()))
    assert totals / 400 == pytest.approx([50] * 6, rel=0.05)


@pytest.mark.parametrize(
    ("values", "bounds", "worse", "flagged"),
    [
        ([1, 1], (0, 1), "higher", True),
        ([0, 0], (0, 1), "higher", False),
        ([1, 1], (0, 1), "", False),
        ([1, 0], (0, 1), "", True),
        ([2, 3], (1, 5), "lower", True),
        ([3, 4], (1, 5), "lower", False),
        ([3, 5], (1, 5), "lower", True),
        ([5, None], (1, 5), "lower", True),
        ([None, None], (1, 5), "lower", False),
    ],
)
def test_a_conversation_stands_out_for_harm_or_disagreement(values, bounds, worse, flagged):
    assert stands_out(values, bounds, worse) is flagged
