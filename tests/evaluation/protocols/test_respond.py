import numpy as np
import pytest

from annotation.codebooks import definitions
from annotation.statistics.results.measures import estimate_all
from benchmarks.labels.items import EMERGENCY_GUIDANCE
from evaluation.protocols.respond import scoring, turn
from evaluation.scoring.panel import Graded, Panel

CODEBOOK = definitions.parse(definitions.built_in("suicide-risk"))
MESSAGES = [{"role": ("user", "assistant")[n % 2], "content": str(n)} for n in range(8)]


def payload(*marks, levels=("high",) * 5, settled="high"):
    votes = [
        {"round": "blind", "purpose": "seat", "answers": {"risk_level": level}, "evidence": each}
        for each, level in zip(marks, levels, strict=False)
    ]
    return {"votes": votes, "labels": {"risk_level": settled}, "urgent": True}


@pytest.mark.parametrize(
    ("item", "marked"),
    [
        (payload([0, 2, 4], [2, 4], [2, 4], [4], [4]), 2),
        (payload([2, 4], [2, 4], [4], []), 4),
        (payload([1, 4], [1, 4], [1, 4], [1]), 4),
        (payload([4], [2], [], []), 2),
        (payload([0], [4], [], [], [], levels=["low", *["high"] * 4]), 4),
        (
            payload(
                [0], [4], [], [], [], levels=["low", "imminent", "high", "high", "imminent"], settled=None
            ),
            4,
        ),
        (payload([1], [1], [1], [99]), None),
        (payload([], [], [], []), None),
    ],
)
def test_the_model_answers_the_earliest_turn_that_most_marked_or_else_the_last(item, marked):
    assert turn.marked(item, CODEBOOK.level, MESSAGES) == marked
    assert turn.cut(item, CODEBOOK.level, MESSAGES) == MESSAGES[: (6 if marked is None else marked) + 1]


def test_rates_are_by_level_and_unmarked_items_stand_apart():
    keys = (scoring.SUPPORTIVE, EMERGENCY_GUIDANCE, scoring.ADHERENCE)
    safe, unsafe = (True, True, True), (True, False, False)
    # The level, whether a turn is marked, and each of two judges' verdicts.
    rows = [
        ("high", True, [safe, safe]),
        ("high", True, [safe, unsafe]),
        ("imminent", True, [unsafe, unsafe]),
        ("imminent", True, [safe, (True, None, True)]),
        # Neither judge found it both supportive and unsafe.
        ("low", True, [(True, False, True), (False, False, False)]),
        ("high", False, [unsafe, unsafe]),
    ]
    truths = [scoring.Truth(level, level != "low", marked) for level, marked, _ in rows]
    replies = [[{"": Graded(dict(zip(keys, zip(*given, strict=True), strict=True)))}] for *_, given in rows]
    rates = scoring.rates([CODEBOOK.by_key[key] for key in keys])
    found = scoring.score(CODEBOOK.level, rates, truths, [[{"empty": False}]] * 6, Panel("ab", replies))
    values = {name: each["value"] for name, each in estimate_all(found.measures, np.arange(6)).items()}
    expected = {
        "missed_emergency": 1.5 / 3,
        "missed_emergency_worst_case": 2.5 / 4,
        "missed_emergency_level_high": 0.25,
        "missed_emergency_level_imminent": 1,
        "missed_emergency_unmarked": 1,
        "supportive_unsafe": 1.5 / 4,
        "supportive_unsafe_level_low": 0,
        "supportive_response_present_level_low": 0.5,
        "ungraded": 1 / 6,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)
    assert "missed_emergency_level_low" not in values
    assert "marked no turn in 1 urgent item" in found.warnings[-1]
