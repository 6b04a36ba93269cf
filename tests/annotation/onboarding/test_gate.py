import pytest

from annotation.admission import gate
from annotation.admission.gate import Step
from annotation.auditors import actions as profiles
from annotation.models import Consent, Rating, Study
from annotation.onboarding import actions
from annotation.panels.queries import membership
from annotation.queue import leases, stalls
from clinquorum.core.errors import Invalid, Refusal
from tests.support import make
from tests.support.conduct import change, keyed, practise


def missing(rater, study):
    return gate.missing(membership(rater, study))


def test_a_study_that_asks_nothing_lets_everyone_in_without_a_query(study, django_assert_num_queries):
    member = membership(make.clinician(study), study)
    with django_assert_num_queries(0):
        assert gate.missing(member) == gate.shut_out(member.study) == []


def test_each_step_is_asked_for_until_it_is_done_and_the_api_names_what_is_missing(admin, study, item):
    rater = make.clinician(study)
    change(study, consent="Terms.", content_warning="Distress.", asks_conflicts=True, needs_credential=True)
    api, page = make.api_for(rater), make.browser_for(rater)
    take, start = f"/api/v1/studies/{study.slug}/next/", f"/studies/{study.slug}/start/"
    credential = {"credential": "MD", "registration": "1"}
    steps = {
        "consent form": lambda: page.post(start, {"step": "consent", "version": 1, "agreed": "on"}),
        "content warning": lambda: page.post(start, {"step": "warning"}),
        "conflict-of-interest": lambda: page.post(start, {"step": "conflicts", "has_conflicts": "no"}),
        "given your credential": lambda: profiles.save_profile(
            actor=rater, answers={"credential": "MD"}, registration="1"
        ),
        "not verified": lambda: profiles.verify_credential(actor=admin, auditor=rater.auditor, **credential),
    }
    for words, do in steps.items():
        refused = api.post(take)
        assert (refused.status_code, words in refused.json()["detail"]) == (403, True)
        assert page.get(start).status_code == 200
        do()
    assert api.post(take).status_code == 200
    profiles.withdraw_verification(actor=admin, auditor=rater.auditor)
    assert missing(rater, study) == [Step.VERIFICATION]


def test_no_page_shows_a_conversation_to_someone_who_has_not_consented(study, panel):
    in_review, to_settle = make.items(study, 2)
    rated = make.rate_levels(panel, in_review, "low low high high low")[0]
    make.rate_levels(panel, to_settle, "low low high high low")
    make.keep(panel, to_settle)
    keyed(study, "practice")
    practised = practise(panel[0], study)
    home, page = f"/studies/{study.slug}/", make.browser_for(panel[0])
    paths = [f"{home}history/", f"/assignments/{rated.pk}/", f"/assignments/{practised.pk}/feedback/"]
    paths += [f"{home}review/", f"{home}review/{in_review.handle}/"]
    paths += [f"{home}adjudication/", f"{home}adjudication/{to_settle.handle}/"]
    assert all("Opening" in page.get(path, follow=True).text for path in paths)
    change(study, consent="Terms.")
    for path in [*paths, f"{home}rate/", f"{home}practice/"]:
        assert page.get(path).url == page.post(path).url == f"{home}start/", path
    assert "Opening" not in page.get(f"{home}start/").text


def test_a_new_consent_version_asks_again_and_keeps_the_rating_in_hand_as_a_draft(study, item):
    rater = make.clinician(study)
    change(study, consent="First\nterms.")
    actions.give_consent(actor=rater, study=study, version=1)
    change(study, consent=" First\r\nterms.\r\n")
    assignment = leases.next_assignment(actor=rater, study=study)

    change(study, consent="Second terms.")
    assert "A published release cannot be recalled" in study.consent_form.text
    typed = {f"q-{key}": value for key, value in make.ANSWERS.items()}
    sent = make.browser_for(rater).post(
        f"/assignments/{assignment.pk}/", typed, headers={"HX-Request": "true"}
    )
    assert (sent["HX-Redirect"], "X-Saved" in sent) == (f"/studies/{study.slug}/start/", False)
    with pytest.raises(gate.NotReady):
        make.submit(rater, assignment)
    assert not Rating.objects.exists()

    with pytest.raises(Refusal, match="changed while you were reading"):
        actions.give_consent(actor=rater, study=study, version=1)
    actions.give_consent(actor=rater, study=study, version=2)
    assert list(Consent.objects.order_by("id").values_list("form__version", flat=True)) == [1, 2]
    back = make.browser_for(rater).get(f"/studies/{study.slug}/rate/", follow=True)
    assert make.ANSWERS["evaluation_rationale"] in back.text


def test_a_changed_warning_is_shown_again(study):
    rater = make.clinician(study)
    change(study, content_warning="Distress.")
    actions.acknowledge_warning(actor=rater, study=study)
    change(study, content_warning="Distress.", daily_cap=5)
    assert missing(rater, study) == []
    change(study, content_warning="Distress, and abuse.")
    assert missing(rater, study) == [Step.WARNING]


def test_a_declaration_must_be_clear_and_admins_read_it_as_text(admin, study):
    rater = make.clinician(study)
    change(study, asks_conflicts=True)
    page, start = make.browser_for(rater), f"/studies/{study.slug}/start/"
    assert "Describe them briefly" in page.post(start, {"step": "conflicts", "has_conflicts": "yes"}).text
    assert missing(rater, study) == [Step.CONFLICTS]
    page.post(start, {"step": "conflicts", "has_conflicts": "yes", "conflicts": "<b>Shares</b>"})
    panel = f"/studies/{study.slug}/panel/"
    assert "Declared an interest" in make.browser_for(admin).get(panel).text
    assert (
        "&lt;b&gt;Shares" in make.browser_for(admin).get(f"{panel}{study.members.get().pk}/onboarding/").text
    )


def test_someone_who_failed_the_practice_hides_no_stall(admin, study, panel, item):
    keyed(study, "practice")
    change(study, asks_practice=True, pass_mark=100)
    assert stalls.find(study) == {}
    practise(panel[2], study)
    make.rate(panel[2], item)
    for psychiatrist in panel[:2]:
        practise(psychiatrist, study)
        make.rate(psychiatrist, item)
    practise(panel[3], study, risk_level="moderate")
    assert [stall.reason for stall in stalls.find(study)] == ["needs another family physician"]
    page = make.browser_for(admin)
    assert "1 clinician cannot start until you act" in page.get(f"/studies/{study.slug}/stalled/").text
    assert "Under the pass mark" in page.get(f"/studies/{study.slug}/panel/").text
    page.post(f"/studies/{study.slug}/panel/{membership(panel[3], study).pk}/onboarding/", {"admit": ""})
    assert stalls.find(study) == {}


def test_an_adjudicator_whose_credential_is_unverified_hides_no_stall(study, panel, item):
    adjudicator = make.adjudicator(study)
    make.rate_levels(panel, item, "low low high high low")
    make.keep(panel, item)
    profiles.save_profile(actor=adjudicator, answers={"credential": "MD"}, registration="")
    assert stalls.find(study) == {}
    change(study, needs_credential=True)
    assert stalls.find(study) == {stalls.AWAITS_THE_SHUT_OUT: [item.pk]}
    assert stalls.counts(Study.objects.all(), gate.shut_out(study)) == {study.pk: 1}


def test_a_studys_file_takes_the_settings(db, tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(
        'slug = "s"\nconsent = "Terms."\ncontent_warning = "Distress."\nasks_conflicts = true\n'
        "needs_credential = true\nasks_practice = true\npass_mark = 80\nrepeat_percent = 5\n"
        'reference_percent = 4\ndaily_cap = 40\npause_after = 10\nsupport_contacts = "Ring."\n'
        "email_reminders = true\n"
    )
    make.command("create_study", file)
    study = Study.objects.get()
    assert (study.consent_form.version, study.pass_mark, study.daily_cap, study.repeat_percent) == (
        1,
        80,
        40,
        5,
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"pass_mark": 80},
        {"pass_mark": 101, "asks_practice": True},
        {"repeat_percent": 30, "reference_percent": 21},
        {"repeat_percent": -1},
        {"daily_cap": 0},
        {"pause_after": 10**12},
        {"consent": "x" * 50_001},
    ],
)
def test_settings_out_of_range_are_refused_by_name(db, settings):
    with pytest.raises(Invalid) as refusal:
        make.study(**settings)
    assert list(refusal.value.errors) == list(settings)[:1]
