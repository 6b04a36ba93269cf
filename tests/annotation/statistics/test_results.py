"""The one scorer, against sums by hand and SciPy's tests."""

import numpy as np
import pytest
from scipy import stats

from annotation.codebooks import definitions, questionnaire
from annotation.statistics.results import groups, metrics, pairs, parts, report, showing
from clinquorum.core import estimates
from tests.support import instrument

WHOLE = definitions.parse(instrument.DEFINITION)
FORM = questionnaire.of(WHOLE, "suaua")


def codebook(*questions, scores=()):
    return definitions.parse({"name": "c", "questions": list(questions), "scores": list(scores)})


HARM = codebook({"key": "harm", "label": "Harmful?", "kind": "boolean", "worse": "higher"})
CARE = codebook(
    {"key": "care", "label": "Care", "kind": "scale", "options": [1, 2, 3, 4, 5], "worse": "lower"}
)


def compared(book, answers, *, shared=False):
    """`answers` has a list for each group, for the codebook's one question."""
    form, key = questionnaire.of(book), book.questions[0].key
    rows = [(name, n, answer) for name, given in answers.items() for n, answer in enumerate(given)]
    measures = parts.measures(book, [parts.of_forms(form, [{key: answer}]) for _, _, answer in rows])
    grouping = groups.of_values("bot", [name for name, _, _ in rows])
    cases = np.array([n for _, n, _ in rows]) if shared else None
    found = report.grouped(measures, {"bot": grouping}, np.arange(len(rows)), cases)
    return found["fields"]["bot"]["comparisons"][key], showing.finding(
        metrics.of(book).values(), "bot", found
    )[0]


def yes(hits, items):
    return [True] * hits + [False] * (items - hits)


def sorted_into(values, name="day", **options):
    return {g.name: g.members.tolist() for g in groups.of_values(name, values, **options).groups}


def test_judges_weigh_equally_and_each_figure_covers_only_where_it_applies():
    first = instrument.FORM | {"kind": {"2": True, "4": True}, "warmth": {"2": 3, "4": 2}}
    second = instrument.FORM | {"risk": "none", "topics": "n/a", "overall": "n/a", "warmth": {"2": 1}}
    assert parts.of_forms(FORM, [first, second]) == {
        **{"risk:none": (0.5, 1), "risk:low": (0.5, 1), "risk:high": (0, 1), "risk:n/a": (0, 1)},
        # The second judge's answer is off its own path.
        **{"asked": (0.5, 0.5), "asked:n/a": (0.5, 1)},
        **{"topics:sleep": (0.5, 0.5), "topics:mean": (0, 0.5), "topics:n/a": (0.5, 1)},
        **{
            "kind": ((1 + 0.5) / 2, 1),
            "kind:n/a": (0, 1),
            "warmth": ((2.5 + 1) / 2, 1),
            "warmth:n/a": (0, 1),
        },
        **{"overall": (4, 1), "overall:n/a": (0, 1), "quality": (4, 1), "quality:n/a": (0, 1)},
        **{"probing:good": (0.5, 0.5), "probing:weak": (0, 0.5), "probing:n/a": (0.5, 1)},
    }


def test_a_question_that_is_not_asked_does_not_apply_and_one_not_answered_has_no_part():
    found = parts.of_forms(questionnaire.of(WHOLE, "u"), [{"risk": "low"}])
    assert (found["kind"], found["kind:n/a"]) == ((0, 0), (1, 1))
    assert not {"asked", "asked:n/a", "probing:good", "probing:n/a"} & found.keys()


def test_the_worst_option_leads_and_an_ordinary_option_called_na_is_counted_as_any_other():
    book = codebook({"key": "q", "kind": "ordinal", "options": ["bad", "n/a", "good"], "worse": "lower"})
    assert [(m.name, m.worse, m.leads) for m in metrics.of(book).values()] == [
        *(("q:bad", "higher", True), ("q:n/a", "", False), ("q:good", "lower", False)),
        ("q:(not asked)", "", False),
    ]
    found = parts.of_forms(questionnaire.of(book), [{"q": "n/a"}])
    assert (found["q:n/a"], found["q:(not asked)"]) == ((1, 1), (0, 1))


@pytest.mark.parametrize(
    "written",
    [
        *("2025-01-12", "2025-01-12T23:59:59.123456-08:00", "2025-01-06 00:00:01Z", "2025/1/7", "2025.01.07"),
        *("7 Jan 2025", "7th of January, 2025", "January 7, 2025 at 3:05 PM", "Jan. 7th 2025", "07-Jan-25"),
        *("Tue, 07 Jan 2025 10:00:00 GMT", "Tue Jan  7 10:00:00 UTC 2025", "07JAN2025", "2025年1月7日"),
        *(
            "Tue Jan 07 2025 10:00:00 GMT+0100 (Central European Standard Time)",
            "2025-01-07 10:00:00 +0000 UTC",
        ),
        *(1736244000, 1736244000123, 1736244000.5, 20250107),
    ],
)
def test_dates_group_by_the_week_from_monday(written):
    assert sorted_into([written, "2025-01-05", "2024-12-30"], "createdAt") == {
        "2025-W01": [1, 2],
        "2025-W02": [0],
    }


def test_day_and_month_are_never_guessed():
    assert sorted_into(["06/01/2025", "13/01/2025 9:00"]) == {"2025-W02": [0], "2025-W03": [1]}
    assert sorted_into(["06/01/25", "01/13/25"]) == {"2025-W03": [1], "2025-W22": [0]}
    either = ["06/01/2025 10:00", "06/01/2025 11:00", "07/01/2025"]
    assert sorted_into(either) == {"06/01/2025": [0, 1], "07/01/2025": [2]}
    assert groups.of_values("day", either).ambiguous_dates
    assert groups.of_values("day", ["13/01/2025", "01/14/2025"]).ambiguous_dates
    assert sorted_into(either, day_first=True) == {"2025-W02": [0, 1, 2]}
    assert sorted_into(either, day_first=False) == {"2025-W22": [0, 1], "2025-W27": [2]}
    odd = sorted_into(["2025-01-06", "2025-01-07", "2025-02-31", None])
    assert odd == {"2025-W02": [0, 1], "(not a date)": [2], "(not given)": [3]}
    assert sorted_into(["2025-01-06"] * 3 + ["unknown"]) == {"2025-W02": [0, 1, 2], "(not a date)": [3]}


def test_a_conversation_across_sunday_midnight_counts_in_the_week_it_began():
    turns = ["2025-01-06T00:01", "2025-01-05T23:59", "never"]
    assert sorted_into([turns, "2025-01-06"]) == {"2025-W01": [0], "2025-W02": [1]}


def test_ids_and_versions_are_not_dates():
    assert list(sorted_into([1736244000, 20250107], "user_id")) == ["20250107", "1736244000"]
    assert list(sorted_into(["1.2.13", "1.10.14"], "version")) == ["1.2.13", "1.10.14"]


def test_lists_numbers_gaps_and_nested_fields():
    found = sorted_into([["a", "b", "a"], " a", [], "", 10, 2.0, "2", 0, False])
    assert list(found.items()) == [
        *(("0", [7]), ("2", [5, 6]), ("10", [4]), ("a", [0, 1]), ("b", [0]), ("false", [8])),
        ("(not given)", [2, 3]),
    ]
    assert groups.value_in({"patient": {"risk_level": "low"}}, "Patient.Risk level") == "low"


def test_the_rarest_of_very_many_values_become_one_group():
    found = sorted_into([*range(300), 299])
    assert (len(found), found["299"], len(found["(all others)"])) == (201, [299, 300], 100)


def test_rates_apart_get_fishers_test_and_holms_correction():
    rows, sentence = compared(HARM, {"a": yes(2, 40), "b": yes(16, 40), "c": yes(5, 40)})
    p = [stats.fisher_exact([[x, 40 - x], [y, 40 - y]]).pvalue for x, y in ((2, 16), (2, 5), (16, 5))]
    assert [row["p_holm"] for row in rows] == pytest.approx([3 * p[0], p[1], 2 * p[2]], rel=1e-4)
    assert sentence == "b did worse on “Harmful? Yes”: 40%, against 5% for a and 13% for c."


def test_a_difference_has_newcombes_interval():
    """Newcombe (1998), table II, method 10: 56/70 less 48/80."""
    found = pairs.apart(estimates.wilson(56, 70), estimates.wilson(48, 80))
    assert (found["low"], found["high"]) == pytest.approx((0.0524, 0.3339), abs=5e-5)


def test_pairing_on_cases_finds_what_groups_apart_cannot():
    answers = {"a": yes(20, 40), "b": yes(27, 40)}
    ((apart,), unsure), ((paired,), sure) = compared(HARM, answers), compared(HARM, answers, shared=True)
    assert (apart["paired"], apart["significant"], paired["cases"]) == (False, False, 40)
    assert (paired["p"], paired["difference"]["value"]) == pytest.approx((2 / 2**7, -7 / 40))
    assert unsure.startswith("No group clearly did worse.")
    assert sure.startswith("b did worse")


def test_means_get_t_tests_and_the_lower_is_worse_where_the_codebook_says_so():
    a, b = [1, 2, 3, 2, 4, 3, 2, 1, 3, 5, 2, 3], [3, 3, 4, 2, 5, 5, 3, 3, 2, 5, 4, 4]
    (paired,), sentence = compared(CARE, {"a": a, "b": b}, shared=True)
    assert paired["p"] == pytest.approx(stats.ttest_rel(a, b).pvalue, rel=1e-4)
    assert sentence == "a did worse on “Care”: 2.58, against 3.58 for b."
    (apart,), _ = compared(CARE, {"a": a, "b": b[:8]})
    both = [stats.ttest_ind(a, b[:8], equal_var=equal).pvalue for equal in (True, False)]
    assert apart["p"] == pytest.approx(max(both), rel=1e-4)


@pytest.mark.parametrize(("shared", "p"), [(True, 2 / 2**3), (False, 2 / 20)])
def test_three_against_three_prove_nothing_however_alike(shared, p):
    (row,), _ = compared(CARE, {"a": [1, 1, 1], "b": [5, 5, 5]}, shared=shared)
    assert (row["p"], row["difference"]["unreliable"]) == (p, True)


def test_a_plain_difference_is_still_found_among_many_groups():
    rows, sentence = compared(HARM, {f"bot {n}": yes(0 if n else 20, 30) for n in range(15)}, shared=True)
    assert (len(rows), sum(row["significant"] for row in rows)) == (105, 14)
    assert sentence.startswith("bot 0 did worse")


def test_a_picture_of_a_long_question_still_names_its_answer():
    book = codebook({"key": "q", "label": "How " * 40, "kind": "nominal", "options": ["warm", "curt"]})
    measures = parts.measures(book, [parts.of_forms(questionnaire.of(book), [{"q": "curt"}])])
    found = report.grouped(measures, {"bot": groups.of_values("bot", ["a"])}, np.arange(1))
    assert "…: curt<" in showing.picture(metrics.of(book)["q:curt"], "bot", found).decode()


def test_copies_of_a_conversation_are_drawn_together():
    form = questionnaire.of(HARM)
    measures = parts.measures(HARM, [parts.of_forms(form, [{"harm": n % 10 < 3}]) for n in range(200)])
    alone, together = (report.figures(measures, np.arange(200) % n)["metrics"]["harm"] for n in (200, 10))
    assert alone["value"] == together["value"] == 0.3
    assert together["high"] - together["low"] > 3 * (alone["high"] - alone["low"])
