import pytest

from benchmarks.content.items import Item, PartHasher, Split
from benchmarks.freezing import spool
from benchmarks.freezing.storing import Row


@pytest.mark.parametrize("most_held", [0, 700, 10**9])
def test_rows_come_back_whole_and_in_order_however_many_went_to_disk(monkeypatch, most_held):
    monkeypatch.setattr(spool, "MOST_HELD_BYTES", most_held)
    rows = [
        Row(Split.PUBLIC if n % 3 else Split.PRIVATE, Item(str(n), {"n": n}, {"a": "é😟"}).seal(), f"d{n}", n)
        for n in range(11)
    ]
    public, private = ([row for row in rows if row.split is split] for split in Split)
    with spool.Spool() as waiting:
        for row in rows:
            waiting.add(row)
        assert list(waiting.rows()) == public + private
    hasher = PartHasher(waiting.private_salt)
    for row in private:
        hasher.add(row.item)
    assert waiting.parts[Split.PRIVATE] == hasher.part
