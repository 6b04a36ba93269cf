import csv
import io

from annotation.admission import gate
from annotation.models import Study
from annotation.panels import actions as panels
from annotation.queue import leases, overview, stalls
from annotation.ratings import actions as ratings
from tests.support import make


def reasons(study):
    found = stalls.find(study)
    # The home page counts them in another way.
    assert stalls.counts(Study.objects.all(), gate.shut_out(study))[study.pk] == sum(map(len, found.values()))
    return {stall.reason: ids for stall, ids in found.items()}


def skip(rater, item):
    ratings.skip(actor=rater, assignment=make.seat(rater, item))


def way_out(admin, study, way, reason, **more):
    return make.browser_for(admin).post(
        f"/studies/{study.slug}/stalled/", {"way": way, "reason": reason, **more}
    )


def test_one_skip_stalls_an_item_and_an_invitation_frees_it(study, panel, item):
    skip(panel[3], item)
    make.rate_levels(panel, item, "low low")
    assert reasons(study) == {}
    make.rate(panel[2], item)
    assert reasons(study) == {"needs another family physician": [item.pk]}
    make.clinician(study, make.PHYSICIAN)
    assert reasons(study) == {}


def test_a_way_out_touches_only_the_ticked_items_that_are_stalled_for_that_reason(admin, study, panel):
    ticked, unticked, moving = make.items(study, 3)
    for item in (ticked, unticked):
        skip(panel[3], item)
        make.rate_levels(panel, item, "low low low")
    way_out(admin, study, "waive", "needs another family physician", item=[ticked.pk, moving.pk])
    assert reasons(study) == {"needs another family physician": [unticked.pk]}
    assert not moving.interventions.exists()
    make.rate(panel[4], ticked)
    assert make.outcome(ticked) == ("unanimous", "low")


def test_an_adjudication_stalls_when_only_one_specialty_remains(admin, study, panel, item):
    make.rate_levels(panel, item, "low low low high high")
    make.keep(panel, item)
    for physician in panel[2:4]:
        panels.remove_member(actor=None, member=study.members.get(auditor__user=physician))
    (reason,) = reasons(study)
    assert reason.startswith("needs an adjudicator")
    way_out(admin, study, "waive", reason)
    make.adjudicate(panel[0], item, "proposal", risk_level="low")
    make.adjudicate(panel[1], item, "confirmation", risk_level="low")
    assert make.outcome(item) == ("panel_adjudicated", "low")


def test_a_team_of_five_with_its_own_admin_finishes_despite_skips_and_a_drop_out(study):
    lead = make.clinician(study, make.PSYCHIATRIST, "admin")
    second, third, physician, leaver = make.panel(study, [make.PSYCHIATRIST] * 2 + [make.PHYSICIAN] * 2)
    team = [lead, second, physician, leaver, third]
    easy, split, mid_review, skipped_once, skipped_by_all, _, untouched_split = make.items(study, 7)
    make.rate_levels(team, easy, "low low low low")
    make.rate_levels(team, split, "low low high high moderate")
    make.keep(team, split)
    make.rate_levels(team, mid_review, "low low low high high")
    skip(physician, skipped_once)
    for rater in team:
        skip(rater, skipped_by_all)

    browser = make.browser_for(lead)
    browser.post(f"/studies/{study.slug}/panel/{study.members.get(auditor__user=leaver).pk}/")
    team.remove(leaver)

    def work():
        """Each does whatever they are offered, until no one is offered anything."""
        for rater in team * 3:
            member = study.members.get(auditor__user=rater)
            while seat := leases.next_assignment(actor=rater, study=study):
                differs = seat.item == untouched_split and rater in (physician, third)
                make.submit(rater, seat, risk_level="high" if differs else "low")
            for item in overview.awaiting(member, "review"):
                make.revote(rater, item, **({"risk_level": "low"} if item == mid_review else {}))
            for item in overview.awaiting(member, "adjudication"):
                step = "confirmation" if item.adjudications.exists() else "proposal"
                make.adjudicate(rater, item, step, **make.ANSWERS)

    work()
    assert "Needs another family physician: 3 items" in browser.get(f"/studies/{study.slug}/stalled/").text
    for reason in reasons(study):
        way_out(lead, study, "waive", reason)
    work()
    assert reasons(study) == {
        "needs another clinician": [skipped_once.pk, skipped_by_all.pk, untouched_split.pk]
    }
    way_out(lead, study, "close_short", "needs another clinician")
    work()

    assert "Every item is finished" in browser.get(f"/studies/{study.slug}/").text
    download = browser.get(f"/studies/{study.slug}/download/labels.csv").getvalue().decode("utf-8-sig")
    columns = ("risk_level", "item.outcome", "item.ratings", "item.waived", "item.closed_short")
    assert [tuple(row[c] for c in columns) for row in csv.DictReader(io.StringIO(download))] == [
        ("low", "unanimous", "4", "false", "false"),
        ("low", "panel_adjudicated", "5", "false", "false"),
        ("low", "reviewed", "5", "false", "false"),
        ("low", "panel_adjudicated", "3", "true", "true"),
        ("", "unrated", "0", "true", "true"),
        ("low", "unanimous", "4", "true", "false"),
        ("low", "panel_adjudicated", "4", "true", "true"),
    ]


def test_in_a_large_panel_an_item_stalls_only_when_the_last_clinician_has_skipped_it(study, item):
    make.rate_levels(make.panel(study, [make.PHYSICIAN] * 2), item, "low low")
    for rater in reversed(make.panel(study, [make.PSYCHIATRIST] * 6)):
        assert reasons(study) == {}
        ratings.skip(actor=rater, assignment=make.seat(rater, item))
    assert reasons(study) == {"needs another psychiatrist": [item.pk]}
