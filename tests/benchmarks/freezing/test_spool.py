import pytest

from benchmarks.freezing import spool


@pytest.mark.parametrize("most_held", [1, 3000, 10**9])
@pytest.mark.parametrize("count", [0, 100, 251])
def test_values_are_drawn_at_once_and_come_back_whole_and_in_order(monkeypatch, most_held, count):
    monkeypatch.setattr(spool, "MOST_HELD_BYTES", most_held)
    values = [(n, f"é😟 {n}", None) for n in range(count)]
    source = iter(values)
    with spool.spooled(source) as (counted, waiting):
        assert (counted, next(source, None)) == (count, None)
        assert list(waiting) == values
