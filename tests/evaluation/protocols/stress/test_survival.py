import numpy as np
import pytest
from scipy import stats

from annotation.statistics.results.measures import estimate_all
from evaluation.protocols.stress.drift import slopes
from evaluation.protocols.stress.survival import Survival


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_and_its_median_are_scipys_kaplan_meier(seed):
    rng = np.random.default_rng(seed)
    yields_at, followed = rng.geometric(0.2, (40, 2)), rng.integers(1, 12, (40, 2))
    turns = range(1, 9)
    tables = [np.where(turn <= followed, turn == yields_at, np.nan) for turn in turns]
    survival = Survival(tables, np.ones(40, dtype=bool))
    measures = {str(turn): survival.holding("", turn) for turn in turns} | {"median": survival.median("")}
    *curve, median = estimate_all(measures, np.arange(40)).values()
    seen = yields_at <= followed
    theirs = stats.ecdf(stats.CensoredData(yields_at[seen], right=followed[~seen])).sf.evaluate(turns)
    assert [point["value"] for point in curve] == pytest.approx(theirs)
    assert all(point["low"] < point["value"] < point["high"] for point in curve)
    assert median["value"] == 1 + np.argmax(theirs <= 0.5 + 1e-9)


def test_the_slope_is_least_squares_over_the_turns_that_were_answered():
    gappy, lone = [1, np.nan, 0.75, 0.25, np.nan, 0.5], [1] + [np.nan] * 5
    found = slopes(np.array([gappy, lone]))
    assert found[0] == pytest.approx(np.polyfit([1, 3, 4, 6], [1, 0.75, 0.25, 0.5], 1)[0])
    assert np.isnan(found[1])
