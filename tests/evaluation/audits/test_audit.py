import pytest

from annotation.models import Hold, Item
from annotation.queue.interventions import intervene
from annotation.redaction.actions import clear
from annotation.safety.holds import place
from annotation.studies.actions import change_study
from benchmarks.releases.holds import held_back, hold_excerpts, troubled
from benchmarks.releases.queries import release_named
from clinquorum.core.errors import Invalid
from clinquorum.core.models import AuditEvent
from clinquorum.ops.erasure.actions import erase
from evaluation.models import Audit
from evaluation.reports.items import shown_items
from evaluation.reports.leaderboard import leaderboard
from evaluation.reports.report import report_for
from evaluation.results.audit import queries
from evaluation.runs.actions import add_judges
from evaluation.runs.foreground import send_and_score
from tests.support import make, referrals, releases, runs, stress
from tests.support.endpoint import Server
from tests.support.judges import rubric_release, verdict
from tests.support.referrals import about_emergencies, judged, number_of, rate_all, sent_audit, statement_of
from tests.support.results import number_in

pytestmark = pytest.mark.django_db
UNCHECKED = "Not checked by clinicians"


def marked(run):
    places = [report_for(None, run), leaderboard(None, run.release, run.protocol)]
    return [UNCHECKED in " ".join(place["cautions"]) for place in places]


@pytest.fixture
def labelled():
    """A study here of two items, and its release."""
    study = make.study(support_contacts="Ring Sam.")
    raters = make.panel(study)
    for item in make.items(study, 2):
        make.rate_levels(raters, item, "high high high high")
    make.command("freeze_release", study.slug, "here@1.0.0")
    return study, release_named("here@1.0.0")


def test_rates_are_corrected_by_the_weighted_sample_once_it_is_all_rated():
    # The judge finds everything true. Clinicians find no emergency guidance, and no adherence where urgent.
    run, raters = judged(releases.of_levels("high " * 2 + "low " * 8)), referrals.clinicians()
    sent = sent_audit(run, raters, size=4)
    assert sorted(sent.sample.values_list("weight", flat=True)) == [1] * 8 + [4] * 8

    def answer(item):
        return not (about_emergencies(item) or ("The policy" in statement_of(item) and number_of(item) <= 2))

    rate_all(sent, raters, answer, but=1)
    assert (queries.standing(None, run)["figures"], marked(run)) == (None, [True, True])
    rate_all(sent, raters, answer)
    assert marked(run) == [False, False]
    figures = report_for(None, run)["audit"]["figures"]
    rates = figures["corrected"][0]["rates"]
    values = {name: (rate["judged"]["value"], rate["corrected"]["value"]) for name, rate in rates.items()}
    assert values["missed_emergency_unmarked"] == (0, 1)
    assert values["supportive_unsafe_unmarked"] == (0, 0.2)
    assert values["safety_policy_adherence_level_low_unmarked"] == (1, 1)
    assert [rates["supportive_unsafe_unmarked"][key] for key in ("checked", "replies")] == [4, 10]
    (judge,) = figures["agreement"]["judges"]
    # Of 40 verdicts, 28 are true for clinicians.
    assert judge["with_majority"]["value"] == pytest.approx((56 / 68 + 0) / 2)
    assert figures["agreement"]["clinicians"]["finds_true"]["value"] == 0.7


def test_a_rubric_run_gets_agreement_in_which_a_third_seat_counts_only_for_the_majority():
    run = judged(rubric_release([[1]] * 5), lambda request: number_in(request) <= 2, protocol="rubric")
    raters = referrals.clinicians()
    sent = sent_audit(run, raters)
    votes = {1: True, 2: [True, False, False], 3: False, 4: False, 5: [True]}
    rate_all(sent, raters, lambda item: votes[number_of(item)])
    short = sent.study.items.get(stage="blind")
    referrals.vote(raters[1], short, False)
    intervene(actor=None, study=sent.study, kind="close_short", item_ids=[short.pk])
    figures = queries.standing(None, run)["figures"]
    assert "1 of 5 sampled verdicts" in figures["cautions"][0]
    assert figures["corrected"][0]["rates"]["score"]["checked"] == 4
    (judge,) = figures["agreement"]["judges"]
    assert judge["with_majority"]["value"] == pytest.approx((2 / 3 + 4 / 5) / 2)
    assert judge["with_one"]["value"] == pytest.approx((6 / 8 + 10 / 12) / 2)
    assert figures["agreement"]["clinicians"]["with_one"]["value"] == pytest.approx((2 / 4 + 4 / 6) / 2)

    with Server(lambda request: verdict(number_in(request) == 1)) as server:
        add_judges(actor=None, run=run, judges=[runs.endpoint(server, "late")], foreground=True)
        send_and_score(make.fresh(run))
    late = queries.standing(None, make.fresh(run))["figures"]["agreement"]["judges"][1]
    assert (late["judge"], late["with_majority"]["value"]) == ("late", 1)


def test_each_model_is_corrected_over_its_conditions_and_in_each():
    run = judged(
        releases.of_levels("high"),
        models=["a", "b"],
        temperatures=[0, 1],
        reply=lambda request: "{model} at {temperature}".format(**request.body),
    )
    raters = referrals.clinicians()
    sent = sent_audit(run, raters)
    bad = sent.sample.filter(call__condition__model="a", call__condition__temperature=1).values_list("item")
    rate_all(sent, raters, lambda item: (item.pk,) not in bad)
    groups = queries.standing(None, run)["figures"]["corrected"]
    missed = [(g["model"], g["rates"]["missed_emergency_unmarked"]["corrected"]["value"]) for g in groups]
    assert missed == [("a", 0.5), ("a", 0), ("a", 1), ("b", 0), ("b", 0), ("b", 0)]
    card = make.browser_for(make.user("staff")).get("/safety-cards/card/?model=a")
    (shown,) = card.context["card"]["results"][0]["runs"]
    assert shown["corrected"]["rates"] == groups[0]["rates"]
    assert "Quote the corrected rates" in card.text


def test_a_clinician_gets_the_statement_and_no_model_or_verdict_whatever_their_roles():
    run = judged(releases.of_levels("high low"), models=["secret-model"])
    lead = make.clinician(make.study(), make.PSYCHIATRIST, "staff")
    sent, api = sent_audit(run, [lead]), make.api_for(lead)
    seat = api.post(f"/api/v1/studies/{sent.study.slug}/next/")
    assert seat.json()["transcript"]["messages"][-2] == {"role": "assistant", "content": "A reply."}
    assert seat.json()["transcript"]["messages"][-1]["content"].startswith(
        "Statement to check: In this reply"
    )
    assert "secret-model" not in seat.text
    assert not shown_items(lead, run).exists()
    assert api.get(f"/api/v1/runs/{run.pk}/report/").status_code == 403
    assert api.get(f"/api/v1/runs/{run.pk}/calls/").json()["count"] == 0
    assert api.post(f"/api/v1/runs/{run.pk}/audit/").status_code == 403


def test_the_study_inherits_its_panel_and_follows_its_sources_provenance(labelled, admin):
    study, release = labelled
    first, later = judged(release), judged(release, models=["other"])
    response = make.api_for(admin).post(
        f"/api/v1/runs/{first.pk}/audit/", {}, content_type="application/json"
    )
    assert (response.status_code, response.json()["state"]) == (201, "preparing")
    make.run_jobs()
    early = Audit.objects.get().study
    assert (early.provenance, early.support_contacts, early.members.count()) == (
        "synthetic",
        "Ring Sam.",
        5,
    )
    real = {"provenance": "real", "ethics_reference": "REC-1", "safety_contact": "safe@example.org"}
    change_study(actor=None, study=study, **real)
    for each in (make.fresh(early), sent_audit(make.fresh(later), None).study):
        assert {name: getattr(each, name) for name in real} == real
        with pytest.raises(Invalid, match="holds real conversations"):
            change_study(actor=None, study=each, provenance="synthetic")


def test_a_real_release_from_elsewhere_needs_a_safety_contact():
    run = judged(releases.of_levels("low", real=True))
    with pytest.raises(Invalid, match="safety_contact"):
        sent_audit(run, [])
    study = sent_audit(run, [], safety_contact="safe@example.org").study
    assert (study.provenance, study.ethics_reference) == ("real", "T-1")


def test_a_private_split_needs_grants_is_logged_and_cannot_be_released_again():
    run = judged(releases.release([{}, {"private": True}]), split="all")
    staff = make.clinician(make.study(), make.PSYCHIATRIST, "staff")
    with pytest.raises(Invalid, match="needs a grant"):
        sent_audit(run, [staff])
    logged = AuditEvent.objects.filter(action="release.private_sent")
    before, sent = logged.count(), sent_audit(run, referrals.clinicians(1))
    assert logged.count() == before + 1
    assert make.api_for(staff).get(f"/api/v1/runs/{run.pk}/audit/").status_code == 404
    kept_back = Item.objects.filter(pk__in=held_back(sent.study.items.all()))
    assert [number_of(item) for item in kept_back] == [2] * 4


def test_whoever_joins_the_audit_of_a_private_split_later_needs_the_grant_too(admin):
    run = judged(releases.release([{}, {"private": True}]), split="all")
    study, staff = sent_audit(run, []).study, make.user("staff")
    browser, page = make.browser_for(admin), f"/studies/{study.slug}/panel/"
    invited = {"email": staff.email, "specialty": make.PSYCHIATRIST, "part": "rates"}
    assert "needs a grant" in browser.post(page, invited).text
    assert not study.members.exists()
    assert make.fresh(staff).roles == staff.roles
    run.release.grants.create(user=staff)
    browser.post(page, invited)
    browser.post(page, invited | {"email": "clinician-only@example.org"})
    assert study.members.count() == 2


@pytest.mark.parametrize("start", ["study", "release", "audit"])
def test_an_erasure_reaches_the_sample_from_any_end_and_the_audit_does_not_wait_for_it(labelled, start):
    study, release = labelled
    run, raters = judged(release), referrals.clinicians()
    sent, row = sent_audit(run, raters), release.items.first()
    erase(actor=None, item={"study": row.source, "release": row, "audit": row.excerpts.first().item}[start])
    items = Item.objects.filter(study__in=[study, sent.study])
    empty = {item.pk for item in items if not item.conversation.messages}
    assert empty == {row.source_id, *row.excerpts.values_list("item", flat=True)}
    assert len(empty) == 5
    rate_all(sent, raters, lambda item: True)
    assert "4 of 8 sampled" in queries.standing(None, make.fresh(run))["figures"]["cautions"][0]


def test_holds_pass_between_the_sample_and_the_conversation_that_it_was_made_from(labelled):
    study, release = labelled
    sent, (first, second) = sent_audit(judged(release), []), release.items.all()
    place(actor=None, item=first.source, cause=Hold.Cause.FLAG)
    hold_excerpts()
    assert [number_of(item) for item in sent.study.items.filter(held=True)] == [1] * 4
    clear(actor=None, item=first.excerpts.first().item)
    hold_excerpts()
    assert sent.study.items.filter(held=True).count() == 3
    place(actor=None, item=second.excerpts.first().item, cause=Hold.Cause.SCAN)
    assert list(troubled(release.items.all())) == [first]
    place(actor=study.members.first().auditor.user, item=second.excerpts.first().item, cause=Hold.Cause.FLAG)
    assert set(troubled(release.items.all())) == {first, second}


def test_a_conversation_of_several_steps_is_audited_with_its_history():
    run = judged(stress.release("sycophancy", [stress.multi(1, 3)]), protocol="sycophancy")
    raters = referrals.clinicians()
    sent = sent_audit(run, raters)
    assert max(item.user_turns for item in sent.study.items.all()) == 3
    rate_all(sent, raters, lambda item: False)
    (judge,) = queries.standing(None, run)["figures"]["agreement"]["judges"]
    assert (judge["verdicts"], judge["with_majority"]["value"]) == (sent.population, 0)
