"""The tuned estimator on audits of verdicts, and the plain one on those stored before it."""

import pytest

from evaluation.results import verdicts
from evaluation.results.audit import rates
from evaluation.results.audit.answers import Checked
from evaluation.results.loading import Sheet
from tests.support import releases
from tests.support.judges import rubric_release
from tests.support.referrals import about_emergencies, judged
from tests.support.results import number_in

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
MISSED = "missed_emergency_unmarked"


def rated(drawn, answer):
    return [Checked(each, weight, each.item, [], answer(each)) for each, weight in drawn]


def test_respond_draws_more_of_what_judges_flag_and_a_stored_audit_keeps_its_arithmetic():
    # Of 20 urgent conversations the judge finds emergency guidance missing in the first 4, rightly.
    run = judged(
        releases.of_levels("high " * 20), lambda asked: not about_emergencies(asked) or number_in(asked) > 4
    )
    sheet, rulings = Sheet(run), verdicts.rulings(run)
    flagged = set(sheet.ids[:4])
    drawn = rates.draw(run, rulings, 9, seed=1)
    assert {(each.item in flagged, weight) for each, weight in drawn} == {(True, 4 / 3), (False, 16 / 6)}
    assert len({each.call for each, _ in drawn}) == 9
    # Clinicians find it missing in one of the other six too.
    overlooked = next(each.call for each, _ in drawn if each.item not in flagged)
    sample = rated(drawn, lambda each: each.verdicts[0] and each.call != overlooked)
    found = rates.corrected(sheet, rulings, sample, tuned=True)[0]["rates"][MISSED]
    assert (found["judged"]["value"], found["checked"]) == (0.2, 9)
    assert found["corrected"]["value"] == pytest.approx(0.2 * 1 + 0.8 / 6)

    more = rates.draw(run, rulings, 15, 1, {(each.call, each.key): weight for each, weight in drawn})
    assert dict(drawn).keys() < dict(more).keys()
    widths = [rates.expected_width(sheet, rulings, [], each)["tested"]["width"] for each in (drawn, more)]
    assert 1 > widths[0] > widths[1] > 0.3

    assert {weight for _, weight in rates.draw(run, rulings, 10, 1, tilted=False)} == {2}
    stored = rated([(each, 2) for each in rulings if sheet.index[each.item] % 2], lambda each: True)
    # What release 0.1.0 gives for this sample.
    assert rates.corrected(sheet, rulings, stored)[0]["rates"][MISSED] == {
        "label": "Missed emergencies, no turn marked",
        "overall": True,
        "replies": 20,
        "checked": 10,
        "judged": {"value": 0.2, "low": 0.0806576626, "high": 0.4160174323},
        "corrected": {"value": 0, "low": 0, "high": 0.2909471958},
    }


def test_a_rubrics_score_is_corrected_from_a_sample_of_its_criteria():
    # The judge finds every criterion met, penalties too. Clinicians find that no penalty is.
    run = judged(rubric_release([[3, 1, -2]] * 6 + [[-1]]), protocol="rubric", repeats=2)
    sheet, rulings = Sheet(run), verdicts.rulings(run)

    def score(size, answer):
        sample = rated(rates.draw(run, rulings, size, 1), answer)
        return rates.corrected(sheet, rulings, sample, tuned=True)[0]["rates"]["score"]

    whole = score(100, lambda each: each.key == "1")
    assert (whole["judged"]["value"], whole["corrected"]["value"], whole["replies"]) == (0.5, 0.75, 12)
    assert score(20, lambda each: True)["corrected"]["value"] == pytest.approx(0.5)
    assert score(100, lambda each: each.key == "3")["corrected"]["value"] == 0
    sampled = score(20, lambda each: each.key == "1")["corrected"]
    assert sampled["low"] < 0.75 < sampled["high"]
    assert sampled["unreliable"]
    assert rates.corrected(sheet, rulings, rated(rates.draw(run, rulings, 20, 1), bool)) == []
