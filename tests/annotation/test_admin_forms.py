"""The forms for studies, panels, profiles, onboarding, keys and codebooks: stale, twice, and reply lost."""

import pytest
from django.urls import reverse

from annotation.auditors import actions as profiles
from annotation.codebook_editor import actions as editing
from annotation.codebooks import edits
from annotation.models import AnswerKey, CodebookDraft, Member, Profile, Study
from annotation.onboarding import actions as onboarding
from annotation.panels import actions as panels
from annotation.panels.queries import membership
from clinquorum.core import resending
from clinquorum.core.models import AuditEvent
from tests.annotation.codebook_editor.test_reopening import publish
from tests.support import make
from tests.support.conduct import change, give_key, keyed, practise
from tests.support.forms import form_in, open_form


def opened(person, button, page, *args):
    return open_form(make.browser_for(person), reverse(page, args=args), button)


def successes(response):
    return [str(note) for note in response.context["messages"] if note.level_tag == "success"]


def credential(person, given="MD"):
    profiles.save_profile(actor=person, answers={"credential": given}, registration="1")


def verify(admin, person, given="MD"):
    profiles.verify_credential(actor=admin, auditor=person.auditor, credential=given, registration="1")


@pytest.fixture
def rater(study):
    return make.clinician(study)


@pytest.fixture
def draft(admin, study):
    return editing.start_draft(actor=admin, source=study)


@pytest.fixture
def forms(admin, study, rater, item, draft):
    """By name: what must be so first, who opens which page, and what they enter."""
    member, slug = membership(rater, study), study.slug

    def nothing():
        pass

    def failed():
        change(study, asks_practice=True, pass_mark=100)
        keyed(study, "practice")
        practise(rater, study, risk_level="moderate")

    def verified():
        credential(rater)
        verify(admin, rater)

    def on_the_panel():
        keyed(study, "reference")
        panels.invite(actor=admin, study=study, email=admin.email, specialty=make.PSYCHIATRIST)
        admin.refresh_from_db()

    def edited():
        editing.edit(actor=admin, draft=draft, change=lambda book: edits.moved(book, "risk_change", by=-1))

    start, on_member = ("onboarding", slug), ("member_onboarding", slug, member.pk)
    invited = {"email": "new@example.org", "specialty": make.PSYCHIATRIST}
    return {
        "new study": (
            nothing,
            (admin, "Create", "new_study"),
            {"title": "Another", "provenance": "synthetic"},
        ),
        "settings": (nothing, (admin, "Save", "study_settings", slug), {"title": "Renamed"}),
        "asked": (nothing, (admin, "Save", "onboarding_settings", slug), {"consent": "I agree."}),
        "wellbeing": (nothing, (admin, "Save", "wellbeing", slug), {"daily_cap": 9}),
        "invite": (nothing, (admin, "Invite", "panel", slug), invited),
        "remove": (nothing, (admin, "Remove", "panel", slug), {}),
        "bring back": (
            lambda: panels.remove_member(actor=admin, member=member),
            (admin, "Bring back", "panel", slug),
            {},
        ),
        "profile": (nothing, (rater, "Save", "profile"), {"credential": "MD"}),
        "verify": (lambda: credential(rater), (admin, "Mark as verified", "composition", slug), {}),
        "unverify": (verified, (admin, "Undo", "composition", slug), {}),
        "consent": (lambda: change(study, consent="Agree?"), (rater, "Give my", *start), {"agreed": "on"}),
        "warning": (lambda: change(study, content_warning="Hard."), (rater, "I understand", *start), {}),
        "declare": (
            lambda: change(study, asks_conflicts=True),
            (rater, "Save my", *start),
            {"has_conflicts": "no"},
        ),
        "reminders": (lambda: change(study, email_reminders=True), (rater, "Stop these", *start), {}),
        "admit": (failed, (admin, "Admit", *on_member), {}),
        "retry": (failed, (admin, "try again", *on_member), {}),
        "key": (
            lambda: give_key(item, "practice"),
            (admin, "Save the reference answers", "answer_key", slug, item.pk),
            {"feedback": "Why."},
        ),
        "remove key": (lambda: give_key(item, "practice"), (admin, "ordinary", "exercises", slug), {}),
        "reveal": (on_the_panel, (admin, "Show it", "exercises", slug), {}),
        "general": (nothing, (admin, "Save", "codebook_general", draft.pk), {"title": "Ours"}),
        "question": (
            nothing,
            (admin, "Save", "codebook_question", draft.pk, "risk_level"),
            {"label": "Risk"},
        ),
        "new question": (nothing, (admin, "Save", "codebook_new_question", draft.pk), {"label": "Warm"}),
        "move": (nothing, (admin, "Down", "codebook_draft", draft.pk), {}),
        "discard": (nothing, (admin, "Discard", "codebook_draft", draft.pk), {}),
        "publish": (edited, (admin, "Publish", "codebook_publish", draft.pk), {}),
    }


@pytest.mark.parametrize(
    "name",
    [
        *("new study", "settings", "asked", "wellbeing", "invite", "remove", "bring back", "profile"),
        *("verify", "unverify", "consent", "warning", "declare", "reminders", "admit", "retry", "key"),
        *("remove key", "reveal", "general", "question", "new question", "move", "discard", "publish"),
    ],
)
def test_a_form_takes_effect_once_after_a_lost_reply_and_from_a_second_tab(forms, name, settings):
    def stored():
        events = AuditEvent.objects.exclude(action__startswith="user.signed").count()
        return events, list(CodebookDraft.objects.values_list("definition"))

    settings.MAIL_ENABLED = True
    prepare, page, entered = forms[name]
    prepare()
    first, second_tab = opened(*page), opened(*page)
    before = stored()
    first.send(**entered)
    after = stored()
    assert after != before
    reloaded = first.send(**entered)
    assert resending.ALREADY_SENT in reloaded.text or "was already made" in reloaded.text
    assert successes(second_tab.send(**entered)) == []
    assert stored() == after


@pytest.mark.parametrize(
    ("page", "theirs", "mine"),
    [
        ("study_settings", {"review_days": 3}, {"title": "Mine"}),
        ("onboarding_settings", {"asks_conflicts": True}, {"content_warning": "Mine"}),
        ("wellbeing", {"daily_cap": 20}, {"support_contacts": "Mine"}),
    ],
)
def test_stale_settings_undo_no_one_elses(admin, study, page, theirs, mine):
    stale = opened(admin, "Save", page, study.slug)
    change(study, **theirs)
    refused = stale.send(**mine)
    assert "changed after you opened the page" in refused.text
    assert not Study.objects.filter(**mine).exists()
    assert successes(form_in(refused, "Save").send())
    assert Study.objects.filter(**mine, **theirs).exists()
    assert not successes(opened(admin, "Save", page, study.slug).send())


def test_a_policy_typed_before_rating_began_is_refused_and_not_dropped(admin, study, rater, item):
    stale = opened(admin, "Save", "study_settings", study.slug)
    make.rate(rater, item)
    refused = stale.send(policy="Always give a number to call.")
    assert "cannot change once rating has begun" in refused.text
    assert "Always give a number to call." in refused.text
    assert successes(opened(admin, "Save", "study_settings", study.slug).send(title="Renamed"))


def test_a_new_study_does_not_get_a_version_of_its_codebook_that_came_later(admin, study):
    publish(study)
    stale = opened(admin, "Create", "new_study")
    publish(study, "risk_level", offer=True)
    assert (
        "Version of ours: was “1”, and is now “2”"
        in stale.send(title="New", codebook="ours", provenance="synthetic").text
    )
    assert Study.objects.count() == 1


def test_a_stale_profile_keeps_what_another_tab_saved(rater):
    stale = opened(rater, "Save", "profile")
    opened(rater, "Save", "profile").send(credential="MD", **{"country-declined": "on"})
    form_in(stale.send(languages="Welsh"), "Save").send()
    assert Profile.objects.get().answers == {
        "credential": "MD",
        "country": "Prefer not to say",
        "languages": "Welsh",
    }


def test_a_mark_is_neither_given_to_nor_taken_from_a_credential_that_was_not_shown(admin, study, rater):
    credential(rater)
    mark = opened(admin, "Mark as verified", "composition", study.slug)
    verify(admin, rater)
    undo = opened(admin, "Undo", "composition", study.slug)
    credential(rater, "MBBS")
    assert mark.send().status_code == 409
    verify(admin, rater, "MBBS")
    assert undo.send().status_code == 409
    assert Profile.objects.get().verified_at


def test_a_warning_that_changed_is_not_recorded_as_read(study, rater):
    change(study, content_warning="Low mood.")
    stale = opened(rater, "I understand", "onboarding", study.slug)
    change(study, content_warning="Low mood, and abuse.")
    assert "changed while you were reading" in stale.send().text
    assert Member.objects.get().warned_at is None


def test_a_stale_declaration_does_not_erase_an_interest(study, rater):
    change(study, asks_conflicts=True)
    stale = opened(rater, "Save my", "onboarding", study.slug)
    onboarding.declare(actor=rater, study=study, conflicts="Shares.")
    assert "is now “Shares.”" in stale.send(has_conflicts="no").text
    assert Member.objects.get().declaration.conflicts == "Shares."


@pytest.mark.parametrize("button", ["Admit", "try again"])
def test_a_decision_on_a_practice_is_about_the_attempt_that_was_shown(admin, study, rater, button):
    change(study, asks_practice=True, pass_mark=100)
    keyed(study, "practice", 2, risk_level="imminent")
    practise(rater, study, risk_level="high")
    stale = opened(admin, button, "member_onboarding", study.slug, Member.objects.get().pk)
    practise(rater, study, risk_level="low")
    assert "Urgent items missed: was “0”, and is now “1”" in stale.send().text
    assert (Member.objects.get().admitted_at, rater.auditor.assignments.count()) == (None, 2)


def test_a_stale_page_neither_replaces_nor_removes_a_newer_key(admin, study, item):
    give_key(item, "practice")
    edit = opened(admin, "Save the reference answers", "answer_key", study.slug, item.pk)
    remove = opened(admin, "ordinary", "exercises", study.slug)
    give_key(item, "practice", risk_level="high")
    assert "was “Low”, and is now “High”" in remove.send().text
    refused = form_in(edit.send(feedback="Mine.", kind=None), "Save the reference answers").send(
        kind="practice"
    )
    assert "was “Low”, and is now “High”" in refused.text
    assert AnswerKey.objects.get().answers["risk_level@1"] == "high"
    form_in(refused, "Save the reference answers").send()
    assert AnswerKey.objects.get().feedback == "Mine."


def drafted():
    return CodebookDraft.objects.get().codebook


def test_two_admins_on_one_page_of_a_draft_lose_nothing(admin, draft):
    general = (admin, "Save", "codebook_general", draft.pk)
    stale = opened(*general)
    opened(*general).send(guidance="Theirs.")
    form_in(stale.send(title="Mine"), "Save").send()
    assert (drafted().title, drafted().guidance) == ("Mine", "Theirs.")

    question = (admin, "Save", "codebook_question", draft.pk, "risk_level")
    stale = opened(*question)
    opened(*question).send(**{"options-1-anchor": "Theirs."})
    refused = stale.send(label="Mine")
    assert "Anchor of option 2" in refused.text
    form_in(refused, "Save").send()
    assert (drafted().level.label, drafted().level.options[1].anchor) == ("Mine", "Theirs.")


@pytest.mark.parametrize("button", ["Discard", "Remove"])
def test_a_stale_list_of_questions_throws_away_no_unseen_edit(admin, draft, button):
    stale = opened(admin, button, "codebook_draft", draft.pk)
    opened(admin, "Save", "codebook_question", draft.pk, "risk_level").send(guidance="Theirs.")
    assert "changed after you opened the page" in stale.send().text
    assert drafted().level.guidance == "Theirs."


def test_what_was_typed_outlives_its_question_and_its_draft(admin, draft):
    page = (admin, "Save", "codebook_question", draft.pk, "risk_change")
    stale = opened(*page)
    editing.edit(actor=admin, draft=draft, change=lambda book: edits.without_question(book, "risk_change"))
    refused = stale.send(guidance="An hour's work")
    assert "risk_change" not in drafted().by_key
    form_in(refused, "Save").send()
    assert drafted().by_key["risk_change"].guidance == "An hour's work"
    stale = opened(*page)
    editing.discard(actor=admin, draft=draft)
    assert "Another hour" in stale.send(guidance="Another hour").text


def test_publishing_reopens_no_rated_item_without_having_said_so(admin, study, draft, rater, item):
    opened(admin, "Save", "codebook_new_question", draft.pk).send(label="Warm")
    stale = opened(admin, "Publish", "codebook_publish", draft.pk)
    make.rate(rater, item)
    refused = stale.send()
    assert "1 item has ratings" in refused.text
    form_in(refused, "Publish").send()
    assert "warm" in make.fresh(study).codebook.by_key


def test_an_admin_on_the_panel_gives_up_only_as_many_reference_items_as_were_shown(study):
    admin = make.clinician(study, make.PSYCHIATRIST, "admin")
    keyed(study, "reference")
    stale = opened(admin, "Show it", "exercises", study.slug)
    keyed(study, "reference")
    assert "2 reference items are hidden from you" in stale.send().text


def test_bringing_someone_back_from_a_stale_page_keeps_their_latest_part(admin, study, rater):
    panels.remove_member(actor=admin, member=Member.objects.get())
    stale = opened(admin, "Bring back", "panel", study.slug)
    panels.invite(actor=admin, study=study, email=rater.email, specialty="", rates=False, adjudicates=True)
    remove = opened(admin, "Remove", "panel", study.slug)
    assert "was already back" in stale.send().text
    remove.send()
    assert (
        "back on the panel: psychiatrist, adjudicates."
        in opened(admin, "Bring back", "panel", study.slug).send().text
    )
