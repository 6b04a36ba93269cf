from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from benchmarks.content.items import Split
from benchmarks.curation import cautions
from benchmarks.curation.candidates import Candidate
from benchmarks.curation.selection import DROP, KEEP, Filter, Recipe, select
from benchmarks.labels.source import HARD


def item(n, level="low", outcome="agreed", digest=None, **metadata):
    urgent = None if level is None else level == "high"
    return Candidate(
        n, f"i{n}", "pilot", digest or f"d{n}", {"level": level}, {"level": outcome}, urgent, metadata
    )


def keys(selection):
    return [candidate.key for candidate in selection.items]


MIXED = [
    item(0, tags=["a", "b"]),
    item(1, "high", "adjudicated", tags=["b"]),
    item(2, None, "contested"),
    item(3, None, "pending"),
]
STRATIFIED = [item(n, level) for n, level in enumerate(["none"] * 70 + ["low"] * 26 + ["high"] * 4)]


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        (Filter("label:level", ("low", "high")), [0, 1]),
        (Filter("label:level", ("",), exclude=True), [0, 1]),
        (Filter("urgent", ("true",)), [1]),
        (Filter("outcome:*", HARD), [1, 2, 3]),
        (Filter("outcome:level", ("contested",), exclude=True), [0, 1, 3]),
        (Filter("metadata:tags", ("a",)), [0]),
        (Filter("text", ("sleep",)), [2]),
        (Filter("text", ("sleep",), exclude=True), [0, 1, 3]),
    ],
)
def test_filters_keep_or_leave_out_what_matches(rule, kept):
    assert keys(select(MIXED, Recipe(filters=(rule,)), containing={"sleep": [2]}.__getitem__)) == kept


def test_contested_items_stay_unless_the_curator_says_otherwise():
    assert keys(select(MIXED, Recipe(splits=KEEP))) == [0, 1, 2, 3]
    assert keys(select(MIXED, Recipe(splits=DROP))) == [0, 1, 2]
    assert keys(select(MIXED, Recipe(splits=KEEP, keep_contested=False))) == [0, 1, 3]


def test_every_item_left_out_is_counted_once_with_its_reason():
    recipe = Recipe(filters=(Filter("urgent", ("true",), True),), splits=DROP, excluded={0: "Off topic"})
    selection = select(MIXED, recipe, withheld={"Still in the blind round": 5})
    assert [(step.reason, step.excluded, step.remaining) for step in selection.flow] == [
        ("All items", 0, 9),
        ("Still in the blind round", 5, 4),
        ("Excluded by the curator: Off topic", 1, 3),
        ("Leave out items where urgent is “true”", 1, 2),
        ("A split awaited review or adjudication", 1, 1),
    ]
    assert (selection.pending, sorted(selection.left_out)) == (1, [0, 1, 3])


def test_an_item_included_by_hand_passes_every_step_and_takes_a_place_in_the_sample():
    recipe = Recipe(filters=(Filter("label:level", ("none",)),), sample_size=5, included={99: "Rare"})
    chosen = keys(select(STRATIFIED, recipe))
    assert (len(chosen), chosen[-1]) == (5, 99)


@pytest.mark.parametrize(("equal", "mix"), [(False, (21, 8, 1)), (True, (13, 13, 4))])
def test_a_sample_is_shared_between_strata(equal, mix):
    selection = select(STRATIFIED, Recipe(sample_size=30, strata=("label:level",), equal_strata=equal))
    counts = Counter(candidate.labels["level"] for candidate in selection.items)
    assert (counts["none"], counts["low"], counts["high"]) == mix


def test_the_seed_alone_decides_the_sample_and_the_split():
    def draw(candidates, seed):
        selection = select(candidates, Recipe(sample_size=40, private=0.25, seed=seed))
        return set(keys(selection)), selection.private

    assert draw(STRATIFIED, 1) == draw(STRATIFIED[::-1], 1) != draw(STRATIFIED, 2)
    assert len(draw(STRATIFIED, 1)[1]) == 10


TIES = st.none() | st.integers(0, 12)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(TIES, TIES, st.integers(0, 40)), min_size=1, max_size=20), st.floats(0.01, 0.99))
def test_items_that_share_a_persona_a_source_or_a_conversation_are_never_parted(ties, fraction):
    items = [item(n, digest=f"d{d}", persona=p, source=s) for n, (p, s, d) in enumerate(ties)]
    private = select(items, Recipe(private=fraction, group_keys=("persona", "source"))).private
    assert len(private) < len(items)
    for kept in private:
        for shown in set(range(len(items))) - private:
            assert not any(a is not None and a == b for a, b in zip(ties[kept], ties[shown], strict=True))


def test_personas_are_grouped_by_default_but_a_source_that_all_share_is_not():
    items = [item(n, Persona_ID=n % 10, source="made up") for n in range(100)]
    selection = select(items, Recipe(private=0.2))
    assert selection.group_keys == ("Persona_ID",)
    assert (len(selection.private), len({key % 10 for key in selection.private})) == (20, 2)
    assert not cautions.uneven_split(selection, 0.2)


def test_the_curator_hears_when_groups_are_too_large_for_the_split():
    selection = select([item(n, persona=n % 2) for n in range(100)], Recipe(private=0.1))
    assert "has 50 of 100 items, not the 10%" in cautions.uneven_split(selection, 0.1)[0].message


def test_the_curator_hears_of_a_key_that_no_item_has():
    items = [item(n, patient=n % 10) for n in range(100)]
    [caution] = cautions.idle_keys(select(items, Recipe(private=0.2, group_keys=("patient", "patinet"))))
    assert "“patinet”" in caution.message


def test_fifty_nine_distinct_urgent_cases_are_enough_and_fifty_eight_are_not():
    urgent = [item(n, "high") for n in range(58)]
    assert not cautions.too_few_urgent(select([*urgent, item(58, "high")], Recipe()))
    repeated = select([*urgent, item(58, "high", digest="d0")], Recipe())
    assert "58 distinct urgent cases" in cautions.too_few_urgent(repeated)[0].message
    assert [c.key for c in cautions.repeats(repeated)[0].items] == [0, 58]


def test_the_best_miss_rate_is_the_exact_binomial_limit():
    assert cautions.best_miss_rate(20) == pytest.approx(
        binomtest(0, 20, alternative="less").proportion_ci().high
    )


def test_the_same_user_turns_on_both_sides_are_duplicates():
    def talk(said, reply):
        return cautions.likeness([{"role": "user", "content": said}, {"role": "assistant", "content": reply}])

    selection = select([item(0), item(1)], Recipe(private=0.5))
    same = {0: talk("I can't sleep.", "Why?"), 1: talk("i can’t  SLEEP", "Oh.")}
    assert len(cautions.duplicates_across_splits(selection, same)[0].items) == 2
    assert not cautions.duplicates_across_splits(selection, same | {1: talk("I can sleep.", "Why?")})


def test_the_curator_hears_when_an_item_was_on_the_other_side_in_another_release():
    selection = select([item(0), item(1)], Recipe(private=0.5))
    for earlier, words in ((Split.PUBLIC, "already public"), (Split.PRIVATE, "give away")):
        [caution] = cautions.changed_sides(selection, {earlier: {"d0", "d1"}})
        assert words in caution.message
        assert [selection.split_of(c) is earlier for c in caution.items] == [False]


@pytest.mark.parametrize("seed", range(5))
def test_the_private_split_has_the_samples_strata(seed):
    selection = select(STRATIFIED, Recipe(strata=("label:level",), private=0.5, seed=seed))
    counts = Counter(STRATIFIED[key].labels["level"] for key in selection.private)
    assert counts == {"none": 35, "low": 13, "high": 2}


def test_groups_are_stratified_whole():
    items = [item(n, "high" if n < 20 else "low", persona=n // 5) for n in range(100)]
    for seed in range(5):
        private = select(items, Recipe(strata=("urgent",), private=0.25, seed=seed)).private
        assert (len(private), sum(key < 20 for key in private)) == (25, 5)


def test_a_new_item_joins_its_personas_side_even_if_the_earlier_one_is_left_out():
    items = [item(n, persona=n // 2) for n in range(8)]
    earlier = {0: Split.PRIVATE, 2: Split.PUBLIC, 4: Split.PUBLIC}
    assert select(items, Recipe(private=0.1, excluded={0: "Old"}), earlier=lambda: earlier).private == {1}


def test_a_move_takes_copies_along_and_a_parted_persona_is_named():
    items = [item(0, persona=0), item(1, persona=0), item(2, digest="d0", persona=0), item(3, persona=1)]
    earlier = dict.fromkeys(range(3), Split.PRIVATE) | {3: Split.PUBLIC}
    selection = select(items, Recipe(private=0.5, moved={0: Split.PUBLIC}), earlier=lambda: earlier)
    assert selection.private == {1}
    assert [c.key for c in cautions.parted(selection)[0].items] == [0, 1, 2]
