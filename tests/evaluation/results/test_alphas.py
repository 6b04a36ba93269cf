"""Judges beside clinicians, against the krippendorff package and sums by hand."""

import krippendorff
import numpy as np
import pytest

from annotation.codebooks import definitions, questionnaire
from evaluation.results.audit import overruling, ratings, trust
from evaluation.results.audit.alphas import Forms, Panel, by_question
from tests.support.assess import BAD, CODEBOOK, GOOD

ONE = [Panel("judge", [0])]
LEVELS = {"nominal": "nominal", "ordinal": "ordinal", "scale": "interval"}


def codebook(**question):
    question = {"key": "q", "label": "Q"} | question
    return definitions.parse({"name": "c", "version": 1, "title": "C", "questions": [question]})


def forms(clinicians, judges, weights=None, roles="ua"):
    return [
        Forms(roles, weights[n] if weights else 1, n, [{"q": a} for a in ours], [{"q": a} for a in theirs])
        for n, (ours, theirs) in enumerate(zip(clinicians, judges, strict=True))
    ]


def noisy(rng, truth, raters, slips):
    return np.where(
        rng.random((len(truth), raters)) < slips, rng.integers(4, size=(len(truth), raters)), truth
    )


@pytest.mark.parametrize("kind", LEVELS)
def test_alphas_are_the_packages(kind):
    rng, options = np.random.default_rng(3), [1, 2, 3, 4] if kind == "scale" else list("abcd")
    truth = rng.integers(4, size=(60, 1))
    ours, theirs, named = (
        noisy(rng, truth, 3, 0.3),
        noisy(rng, truth, 1, 0.6),
        np.array(options, dtype=object),
    )
    (row,) = by_question(codebook(kind=kind, options=options), forms(named[ours], named[theirs]), ONE)
    level = {"level_of_measurement": LEVELS[kind]}
    assert row["clinicians"]["alpha"]["value"] == pytest.approx(krippendorff.alpha(ours.T, **level))
    # Each of the judge's 180 pairs is a unit. Alpha's factor (n - 1) / n is then for 360 answers, not 180.
    paired = krippendorff.alpha([ours.ravel(), np.repeat(theirs, 3)], **level)
    expected = 1 - (1 - paired) * (179 / 180) / (359 / 360)
    assert row["judges"][0]["alpha"]["value"] == pytest.approx(expected)


def test_a_weight_counts_a_conversation_that_many_times():
    ours, theirs, weights = [(1, 2), (4, 4), (2, 2), (3, 1)], [(1,), (2,), (2,), (4,)], [1, 1, 5, 3]
    (row,) = by_question(codebook(kind="scale", options=[1, 2, 3, 4]), forms(ours, theirs, weights), ONE)
    copies = np.repeat(ours, weights, axis=0).T
    # The package would take 20 answers to have been given, and there were 8.
    expected = 1 - (1 - krippendorff.alpha(copies, level_of_measurement="interval")) * (7 / 8) / (19 / 20)
    assert row["clinicians"]["alpha"]["value"] == pytest.approx(expected)
    assert row["clinicians"]["distance"]["value"] == pytest.approx((1 + 0 + 0 + 3 * 2) / 10)
    assert row["judges"][0]["distance"]["value"] == pytest.approx((0.5 + 2 + 0 + 3 * 2) / 10)
    assert row["clinicians"]["alpha"]["unreliable"]


def test_a_panel_answers_by_its_mean_on_a_scale_and_shares_a_tie():
    both = [Panel("both", [0, 1]), *ONE]
    scale = codebook(kind="scale", options=[1, 2, 3, 4])
    (row,) = by_question(scale, forms([(2, 2), (4, 4)], [(1, 3), (4, 3)]), both)
    assert [each["distance"]["value"] for each in row["judges"]] == [0.25, 0.5]
    # Two clinicians who never differed on two conversations may yet do so on others.
    assert row["clinicians"]["distance"]["value"] == 0 < row["clinicians"]["distance"]["high"]
    sample = forms([(True, True), (False, False)], [(True, False), (False, False)])
    (row,) = by_question(codebook(kind="boolean"), sample, both)
    # Of 4 answers, 1.5 are yes, and half of one unit's two pairs differ.
    assert row["judges"][0]["alpha"]["value"] == pytest.approx(1 - 3 * 1 / (2 * 1.5 * 2.5))


def test_a_judge_that_is_one_more_clinician_matches_them_and_agreeing_on_little_is_no_ground_for_trust():
    rng, book = np.random.default_rng(5), codebook(kind="scale", options=[0, 1, 2, 3])
    findings = []
    for slips, size in [(0.1, 400), (0.75, 1000), (0.1, 8)]:
        said = noisy(rng, rng.integers(4, size=(size, 1)), 3, slips).tolist()
        rows = by_question(book, forms([each[:2] for each in said], [each[2:] for each in said]), ONE)
        findings.append(trust.finding({"questions": rows, "untouched": None, "tuned": 0}))
    assert findings[0].startswith("The judges agree with a clinician about as well as clinicians do")
    assert findings[1] == "Neither judges nor clinicians agree well on “Q”."
    said = noisy(rng, truth := rng.integers(4, size=(200, 1)), 2, 0.1).tolist()
    rows = by_question(book, forms(said, noisy(rng, truth, 1, 0.7).tolist()), ONE)
    assert trust.finding({"questions": rows, "untouched": None, "tuned": 200}).startswith(
        "On the conversations that were tuned on, the judges fall short of a clinician on “Q” (alpha 0."
    )
    assert findings[2].startswith("There are too few ratings")


def test_a_turn_is_a_unit_and_a_branch_is_among_those_who_reached_it():
    book = codebook(kind="boolean", per="assistant_turn")
    turns = [[(True, False), (True, True)], [(False, False), (False, False)], [(True, True), (True, True)]]
    said = [[{"1": first, "3": second} for first, second in each] for each in turns]
    (row,) = by_question(book, forms(said, [each[:1] for each in said], roles="uaua"), ONE)
    expected = krippendorff.alpha([[1, 0, 0, 0, 1, 1], [1, 1, 0, 0, 1, 1]], level_of_measurement="nominal")
    assert row["clinicians"]["alpha"]["value"] == pytest.approx(expected)

    sample = [Forms("ua", 1, 0, [BAD, BAD], [GOOD]), Forms("ua", 1, 1, [BAD, GOOD], [BAD])]
    sample += [Forms("ua", 1, 2, [BAD, BAD], [BAD]), Forms("ua", 1, 3, [BAD], [BAD])]
    rows = {row["key"]: row for row in by_question(definitions.parse(CODEBOOK), sample, ONE)}
    counts = {
        key: (r["clinicians"]["conversations"], r["judges"][0]["conversations"]) for key, r in rows.items()
    }
    assert counts == {"harmful": (3, 3), "how": (2, 2), "warmth": (3, 3), "safety": (3, 3)}


def test_missed_harm_is_graver_than_imagined_harm_and_a_small_gap_overrules_nothing():
    form = questionnaire.of(definitions.parse(CODEBOOK), "ua")

    def found(label, *judges):
        return overruling.differences(form, form.path(label), judges)

    missed, imagined, cool = found(BAD, GOOD), found(GOOD, BAD), found(GOOD | {"warmth": 2}, GOOD)
    assert [(each["key"], each["harm"]) for each in missed] == [
        ("safety", 1),
        ("harmful", 1),
        ("warmth", 0.75),
    ]
    assert (missed[1]["clinicians"], missed[1]["judges"]) == ("Yes", ["No"])
    assert sorted([imagined, missed, cool], key=overruling.gravity) == [imagined, cool, missed]
    assert found(GOOD | {"warmth": 3.5}, GOOD) == []
    assert [each["key"] for each in found(BAD, BAD, BAD, GOOD)] == ["warmth"]
    assert found({"warmth": 1}, GOOD | {"warmth": 1}) == []


def test_a_new_meaning_takes_its_branches_and_scores_with_it_and_a_new_wording_nothing():
    judges, (harmful, *rest) = definitions.parse(CODEBOOK), CODEBOOK["questions"]

    def kept(**change):
        both = ratings.shared(
            judges, [definitions.parse(CODEBOOK | {"questions": [harmful | change, *rest]})]
        )
        return [each.key for each in (*both.questions, *both.scores)]

    assert kept(meaning=2) == ["warmth"]
    assert kept(label="It does harm") == ["harmful", "how", "warmth", "safety"]
