import pytest
from allauth.account.models import EmailAddress
from django.test import Client

from annotation.models import Auditor
from clinquorum.core import credentials
from clinquorum.core.models import AuditEvent
from tests.support import make


@pytest.fixture
def outbox(settings, mailoutbox):
    settings.MAIL_ENABLED, settings.PUBLIC_URL = True, "http://testserver"
    return mailoutbox


def correct(admin, person, **fields):
    return make.browser_for(admin).post(f"/people/{person.pk}/correct/", {"name": person.name, **fields})


def link_in(message):
    return next(line for line in message.body.splitlines() if "/join/" in line)


def test_an_invitation_names_its_study_and_inviter_and_follows_a_corrected_address(admin, study, outbox):
    invited = make.clinician(study)
    invited.set_unusable_password()
    invited.save()
    make.browser_for(admin).post(f"/people/{invited.pk}/link/")
    correct(admin, invited, email="Right@Example.org")
    first, second = outbox
    assert Client().get(link_in(first)).status_code == 404
    assert second.to == ["right@example.org"]
    for text in (first.body, second.body, Client().get(link_in(second)).text):
        assert admin.email in text
        assert f"invites you to join the panel of clinicians for “{study.title}”" in text


def test_a_corrected_address_alone_signs_in_and_stays_the_safety_contact(admin, outbox):
    person = make.user(email="old@example.org")
    person.set_password("a long password")
    person.save()
    EmailAddress.objects.create(user=person, email=person.email, verified=True, primary=True)
    study = make.study(provenance="real", ethics_reference="R1", safety_contact="Old@example.org")
    imported = Auditor.objects.create(name="old@example.org")
    reset = credentials.issue_link(actor=admin, user=person)
    correct(admin, person, email="new@example.org", name="Dr New")
    assert make.fresh(study).safety_contact == make.fresh(imported).name == "new@example.org"
    assert [message.to for message in outbox] == [["new@example.org"], ["old@example.org"]]
    assert Client().get(reset).status_code == 404
    for email, status in (("old@example.org", 200), ("new@example.org", 302)):
        response = Client().post("/accounts/login/", {"login": email, "password": "a long password"})
        assert response.status_code == status
    assert AuditEvent.objects.get(action="user.corrected").details == {"fields": ["name", "email"]}


def test_an_address_that_is_taken_is_refused_whole(admin):
    person = make.user("staff")
    page = correct(admin, person, email=admin.email.upper(), name="Typed").text
    assert "Another account has this address" in page
    assert 'value="Typed"' in page
    assert (make.fresh(person).name, make.fresh(person).email) == (person.name, person.email)


def test_an_admin_learns_who_is_who_only_for_the_votes_in_their_own_download(admin, study, panel, item):
    lead, path = make.clinician(study, make.PSYCHIATRIST, "admin"), f"/studies/{study.slug}/download/"
    make.rate(panel[0], item)
    browser = make.browser_for(admin)
    [(pseudonym, auditor)] = browser.get(f"{path}who/").context["people"]
    assert auditor.user == panel[0]
    assert f",{pseudonym}," in b"".join(browser.get(f"{path}votes.csv").streaming_content).decode()
    assert not make.browser_for(lead).get(f"{path}who/").context["people"]
    readers = AuditEvent.objects.filter(action="study.pseudonyms_read").order_by("id")
    assert [event.actor for event in readers] == [admin, lead]


@pytest.mark.any_database
def test_a_refusal_says_who_can_whether_or_not_the_page_exists(study):
    browser = make.browser_for(make.user("clinician"))
    for slug in (study.slug, "no-such-study"):
        assert "It is for admins and researchers." in browser.get(f"/studies/{slug}/agreement/").text
    assert "It is for admins, researchers and staff." in browser.get("/runs/").text
