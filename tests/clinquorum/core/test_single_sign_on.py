import json
import socket
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth import get_user
from django.core.management.base import CommandError
from django.test import Client
from django.urls import reverse

from clinquorum.core import accounts, credentials, signin, single_sign_on
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent, SignInPolicy, User
from clinquorum.core.roles import Role
from tests.support import make, phone
from tests.support import provider as providers

pytestmark = pytest.mark.django_db
PASSWORD = "a long password of theirs"


@pytest.fixture(scope="module")
def provider(django_db_setup):
    # After the database is made, so that it lacks allauth's tables as a real one does.
    with providers.running("http://testserver") as provider:
        yield provider


@pytest.fixture
def required(provider, settings):
    settings.SINGLE_SIGN_ON = provider.settings | {"required": True}


@pytest.fixture
def invited():
    return accounts.add_user(actor=None, email="kim@example.org", roles=[Role.RESEARCHER])


@pytest.fixture
def member(invited):
    invited.set_password(PASSWORD)
    invited.save()
    return invited


def who(browser):
    return get_user(browser).pk


def grow_stale(browser):
    session = browser.session
    session[signin.SIGNED_IN_AT] = time.time() - 301
    session.save()


def test_an_invited_person_joins_by_signing_in_and_their_link_ends(provider, invited, client):
    link = credentials.issue_link(actor=None, user=invited)
    assert "Sign in with Example Health" in client.get(link).text
    page = provider.sign_in(client, "Kim@Example.org", name="Kim Ito", then="/account/")
    invited.refresh_from_db()
    assert (who(client), invited.name, page.wsgi_request.path) == (invited.pk, "Kim Ito", "/account/")
    assert "Change your password" not in page.text
    assert Client().get(link).status_code == 404
    assert AuditEvent.objects.filter(actor=invited, action="user.signed_in").count() == 1
    assert "Joined" in make.browser_for(make.user("admin")).get(reverse("person", args=[invited.pk])).text


def test_a_members_password_stays_and_no_other_site_is_led_to(provider, member, client):
    page = provider.sign_in(client, member.email, then="http://127.0.0.1:1/")
    member.refresh_from_db()
    assert (who(client), page.wsgi_request.path, member.check_password(PASSWORD)) == (member.pk, "/", True)


def test_the_provider_is_told_to_ask_afresh_whatever_the_link_says(provider, client):
    there = client.get(reverse("sso_start"), {"auth_params": "prompt=none", "scope": "phone"}).url
    asked = {name: value for name, [value] in parse_qs(urlsplit(there).query).items()}
    assert (asked["prompt"], asked["max_age"], asked["code_challenge_method"]) == ("login", "0", "S256")
    assert sorted(asked["scope"].split()) == ["email", "openid", "profile"]


@pytest.mark.parametrize(
    ("email", "claims", "reason"),
    [
        ("kim@example.org", {"email_verified": False}, "not marked as verified"),
        ("kim@example.org", {"email_verified": "false"}, "not marked as verified"),
        ("kim@example.org", {"email_verified": None}, "not marked as verified"),
        ("stranger@example.org", {}, "has no account here"),
        ("\N{KELVIN SIGN}im@example.org", {}, "has no account here"),
        ("", {}, "has no email address"),
    ],
)
def test_only_a_verified_address_with_an_account_gets_in(provider, invited, client, email, claims, reason):
    assert reason in provider.sign_in(client, email, **claims).text
    assert who(client) is None
    assert [user.has_usable_password() for user in User.objects.all()] == [False]


def test_the_claim_that_vouches_must_stand_beside_the_address(invited):
    assert single_sign_on.account_for([{"email": invited.email, "xms_edov": True}, {}]) == invited
    with pytest.raises(Refusal, match="not marked as verified"):
        single_sign_on.account_for([{"email": invited.email}, {"email_verified": True}])


def test_a_deactivated_account_and_a_former_address_stay_out(provider, member, client):
    accounts.correct(actor=None, user=member, name="", email="new@example.org")
    assert "has no account here" in provider.sign_in(client, "kim@example.org").text
    accounts.change_access(actor=None, user=member, roles=member.roles, is_active=False)
    assert "can no longer sign in" in provider.sign_in(client, "new@example.org").text
    assert who(client) is None


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, member, client):
    provider.knows("kim", email=member.email, email_verified=True)
    answer, other = provider.answer(client, sub="kim"), Client()
    assert "began in another browser" in other.get(answer, follow=True).text
    client.get(answer)
    assert (who(other), who(client)) == (None, member.pk)
    client.post(reverse("account_logout"))
    client.get(answer)
    assert who(client) is None


def test_each_fault_of_the_provider_is_named(provider, member, client, settings):
    assert "cancelled" in client.get(provider.answer(client, action="deny"), follow=True).text
    settings.SINGLE_SIGN_ON = provider.settings | {"client_secret": "wrong"}
    assert "id or secret is wrong" in provider.sign_in(client, member.email).text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for issuer, reason in {
            f"{provider.url}/elsewhere": "does not answer as an OpenID Connect provider",
            f"http://localhost:{closed.getsockname()[1]}": "cannot be reached",
        }.items():
            settings.SINGLE_SIGN_ON = provider.settings | {"issuer": issuer}
            assert reason in client.get(reverse("sso_start"), follow=True).text
    assert who(client) is None


def test_the_second_factor_is_still_asked_for(provider, required, member, client):
    phone.give_to(member)
    page = provider.sign_in(client, member.email)
    assert (page.wsgi_request.path, who(client)) == (reverse("mfa_authenticate"), None)
    client.post(reverse("mfa_authenticate"), {"code": phone.code()})
    assert client.get(reverse("account")).status_code == 200


def test_they_confirm_who_they_are_at_the_provider(provider, invited, client):
    SignInPolicy.objects.create(needs_second_factor=True)
    turn_on = reverse("mfa_activate_totp")
    assert provider.sign_in(client, invited.email).wsgi_request.path == turn_on
    grow_stale(client)
    page = client.get(turn_on, follow=True).text
    assert f'href="{reverse("sso_start")}?next={turn_on}"' in page
    assert 'type="password"' not in page
    assert provider.sign_in(client, invited.email, then=turn_on).wsgi_request.path == turn_on


def test_withdrawing_takes_a_fresh_sign_in_in_place_of_a_password(provider, invited, client):
    provider.sign_in(client, invited.email)
    grow_stale(client)
    assert "Sign in again" in client.post(reverse("own_data"), {"sure": "on"}).text
    assert not User.objects.exclude(withdrawn_at=None).exists()
    provider.sign_in(client, invited.email)
    client.post(reverse("own_data"), {"sure": "on"})
    assert User.objects.exclude(withdrawn_at=None).get() == invited
    assert "has no account here" in provider.sign_in(client, invited.email).text


def test_once_it_is_required_no_password_link_or_earlier_session_gets_in(provider, member, client, settings):
    password = {"login": member.email, "password": PASSWORD}
    client.post(reverse("account_login"), password)
    assert who(client) == member.pk
    settings.SINGLE_SIGN_ON = provider.settings | {"required": True}
    page = client.get(reverse("account"), follow=True).text
    assert "passwords are no longer used" in page
    assert 'type="password"' not in page
    client.post(reverse("account_login"), password)
    assert who(client) is None
    link = credentials.issue_link(actor=None, user=member)
    client.post(link, {"password": "another long one", "password_again": "another long one"})
    client.post(link.replace("/join/", "/accounts/once/"))
    member.refresh_from_db()
    assert (who(client), member.check_password(PASSWORD)) == (None, True)
    assert client.get(reverse("forgotten_password")).url == reverse("account_login")


def test_an_invitation_then_speaks_of_no_password(required, invited, settings, mailoutbox):
    settings.MAIL_ENABLED = True
    credentials.mail_link(invited, credentials.issue_link(actor=None, user=invited))
    assert "Sign in with Example Health, as kim@example.org" in mailoutbox[0].body
    assert "password" not in mailoutbox[0].body


def test_the_command_line_gives_a_way_back_in_that_works_once(required, member, client):
    with pytest.raises(CommandError, match="--without-sso"):
        make.output_of("reset_sign_in", member.email, "--password")
    link = json.loads(make.output_of("reset_sign_in", member.email, "--without-sso", "--json"))[
        "sign_in_link"
    ]
    assert (client.get(link).status_code, who(client)) == (200, None)
    client.post(link)
    assert client.get(reverse("account")).status_code == 200
    spent = Client().post(link)
    assert spent.status_code == 404
    assert "password" not in spent.text


def test_the_first_admin_is_made_although_it_is_required(required, client):
    entered = {"name": "A", "email": "a@example.org", "password": PASSWORD, "password_again": PASSWORD}
    client.post(credentials.issue_link(actor=None, user=None), entered)
    assert client.get(reverse("people")).status_code == 200
