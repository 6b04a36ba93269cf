import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.content.canonical import canonical, sha256
from benchmarks.content.items import Item
from clinquorum.core.errors import Refusal

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


def test_keys_are_sorted_and_nothing_is_spaced_or_needlessly_escaped():
    assert canonical({"b": [1, None], "a": "é😟\n", "B": True}) == '{"B":true,"a":"é😟\\n","b":[1,null]}'


@pytest.mark.parametrize(
    ("number", "written"),
    [(2.0, "2"), (-0.0, "0"), (1e22, "1" + "0" * 22), (1e23, "1" + "0" * 23), (0.1, "0.1"), (1e-7, "1e-07")],
)
def test_a_whole_number_is_written_as_an_integer(number, written):
    assert canonical(number) == written
    assert canonical([number]) == f"[{written}]"
    assert canonical({"a": number, "b": number}) == f'{{"a":{written},"b":{written}}}'


@pytest.mark.parametrize(("value", "written"), [("ˇ", '"ˇ"'), (0xCB, "203"), ("a" * 0xCB, f'"{"a" * 0xCB}"')])
def test_what_only_packs_like_a_float_is_spelt_as_ever(value, written):
    assert canonical({"b": value, "a": [value]}) == f'{{"a":[{written}],"b":{written}}}'


def test_text_that_looks_like_a_number_is_left_alone():
    assert canonical(["1.0, 2.0] 1e+22"]) == '["1.0, 2.0] 1e+22"]'


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES)
def test_reading_and_writing_again_changes_nothing(value):
    assert canonical(json.loads(canonical(value))) == canonical(value)
    sealed = Item("a", {"value": value, "large": 10**30 + 1}, {}).seal()
    assert sealed.open().seal() == sealed


def test_what_json_cannot_hold_is_refused_in_plain_words():
    with pytest.raises(Refusal, match="not a number"):
        canonical({"a": float("nan")})
    with pytest.raises(Refusal, match="surrogate"):
        sha256(canonical("\ud83d"))


def test_the_quick_encoder_spells_every_character_and_orders_keys_as_json_does():
    characters = [chr(code) for code in (*range(0x100), 0x2028, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF)]
    value = {a + b: [a, (2**64 - 1, -(2**63)), None, True] for a in characters[::-1] for b in ("", "\0")}
    assert canonical(value) == json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def test_integers_too_large_to_pack_keep_every_digit():
    assert canonical({"a": (10**30, -(2**63) - 1)}) == f'{{"a":[1{"0" * 30},-9223372036854775809]}}'
