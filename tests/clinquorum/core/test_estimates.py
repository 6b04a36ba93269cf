import numpy as np
import pytest
from scipy import stats

from clinquorum.core import estimates


def mean_of(values, clusters=None):
    patterns, pattern = np.unique(values, return_inverse=True)
    clusters = np.arange(len(values)) if clusters is None else clusters
    totals = estimates.resample_patterns({"sum": patterns, "n": np.ones(len(patterns))}, pattern, clusters)
    return estimates.from_resamples(totals["sum"] / totals["n"], "none")


def width(figure):
    return figure["high"] - figure["low"]


@pytest.mark.parametrize(("hits", "items"), [(0, 59), (1, 1), (15, 148), (81, 263), (20, 20)])
def test_wilson_matches_scipy(hits, items):
    expected = stats.binomtest(hits, items).proportion_ci(method="wilson")
    assert estimates.wilson(hits, items) == pytest.approx(
        {"value": hits / items, "low": expected.low, "high": expected.high}, abs=1e-9
    )


def test_a_rate_of_nothing_is_undefined_with_its_reason():
    assert estimates.wilson(0, 0, "No items.") == {
        "value": None,
        "low": None,
        "high": None,
        "reason": "No items.",
    }


@pytest.mark.parametrize(
    ("items", "decimals"), [(400, 3), (20_000, 0), (20_000, 3)], ids=["items", "patterns", "blocks"]
)
def test_the_interval_of_a_mean_is_as_wide_as_normal_theory_says(items, decimals):
    values = np.random.default_rng(1).normal(size=items).round(decimals)
    figure = mean_of(values)
    assert figure["value"] == pytest.approx(values.mean(), abs=1e-9)
    assert width(figure) == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)
    assert mean_of(values) == figure


@pytest.mark.parametrize("items", [200, 3000])
def test_copies_of_an_item_add_no_precision(items):
    values = np.random.default_rng(2).normal(size=items).round()
    copied = mean_of(np.repeat(values, 9), clusters=np.repeat(np.arange(items), 9))
    assert width(copied) == pytest.approx(width(mean_of(values)), rel=0.1)


@pytest.mark.parametrize("columns", [1, 10], ids=["summed first", "counted first"])
def test_each_resample_totals_the_items_that_it_drew(columns):
    chance = np.random.default_rng(4)
    table, pattern = chance.normal(size=(12, columns)), chance.integers(12, size=300)
    totals = estimates.resample_patterns({"sum": table}, pattern, np.arange(300))["sum"]
    drawn = estimates.draw_counts(300, np.random.default_rng(estimates.SEED))
    np.testing.assert_allclose(totals, drawn @ table[pattern], atol=1e-10)


def test_a_rate_that_resampling_cannot_move_takes_wilsons_interval():
    assert estimates.rate_from_resamples(np.ones(50), 20, "none") == estimates.wilson(20, 20)


def test_resamples_without_a_figure_are_left_out():
    assert estimates.from_resamples(np.array([2, 1, np.nan, 3]), "none") == {"value": 2, "low": 1, "high": 3}
    assert estimates.from_resamples(np.array([np.nan, 1, 3]), "Why.")["reason"] == "Why."


@pytest.mark.parametrize("shape", [(500, 2), (500, 40)])
def test_distinct_rows_rebuild_the_table(shape):
    table = np.random.default_rng(3).integers(9, size=shape).repeat(2, axis=0)
    rows, which = estimates.distinct_rows(table)
    assert (rows[which] == table).all()
    assert len(rows) == len(np.unique(table, axis=0))
