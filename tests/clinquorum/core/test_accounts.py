from datetime import timedelta

import pytest
from django.http import HttpResponse
from django.test import Client
from django.urls import path
from django.utils import timezone
from rest_framework.response import Response
from rest_framework.views import APIView

from clinquorum import urls
from clinquorum.core import accounts, credentials
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent, OneTimeLink, User
from clinquorum.core.roles import Role
from tests.support import make

pytestmark = pytest.mark.django_db
FORM = {
    "name": "First",
    "email": "First@example.org",
    "password": make.PASSWORD,
    "password_again": make.PASSWORD,
}


class Undeclared(APIView):
    def get(self, request):
        return Response()


urlpatterns = [
    path("page/", lambda request: HttpResponse()),
    path("route/", Undeclared.as_view()),
    *urls.urlpatterns,
]


def test_the_first_admin_is_made_by_the_one_time_link_alone(client):
    link = credentials.issue_link(actor=None, user=None)
    assert link.split("/")[2] not in client.get("/").text + OneTimeLink.objects.get().digest
    assert client.post("/setup/a-guess/", FORM).status_code == 404
    assert "New study" in client.post(link, FORM, follow=True).text
    assert (User.objects.get().email, User.objects.get().roles) == ("first@example.org", ["admin"])
    assert Client().post(link, FORM | {"email": "second@example.org"}).status_code == 404


def test_the_setup_link_ends_when_an_admin_is_made_another_way(client):
    link = credentials.issue_link(actor=None, user=None)
    make.user("admin")
    assert client.get(link).status_code == 404


@pytest.mark.parametrize(
    "passwords", [("short", "short"), ("password123", "password123"), (make.PASSWORD, "other")]
)
def test_a_weak_or_mistyped_password_leaves_the_link_working(client, passwords):
    link = credentials.issue_link(actor=None, user=None)
    refused = client.post(link, FORM | dict(zip(("password", "password_again"), passwords, strict=True)))
    assert 'value="First"' in refused.text
    assert client.post(link, FORM).status_code == 302


def test_an_invitation_sets_only_its_own_accounts_password_and_ends_in_time(client):
    invited = accounts.add_user(actor=None, email="invited@example.org", roles=[Role.RESEARCHER])
    replaced, link = (credentials.issue_link(actor=None, user=invited) for _ in range(2))
    assert client.get(replaced).status_code == 404
    client.post(link, FORM)
    assert list(User.objects.values_list("email", "role_admin")) == [("invited@example.org", False)]
    signed_in = Client().post("/accounts/login/", {"login": "Invited@example.org", "password": make.PASSWORD})
    assert signed_in.url == "/"
    link = credentials.issue_link(actor=None, user=invited)
    OneTimeLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 404


def test_the_last_admin_who_can_sign_in_cannot_be_removed(admin):
    accounts.add_user(actor=admin, email="invited@example.org", roles=[Role.ADMIN])
    with pytest.raises(Refusal, match="only admin"):
        accounts.change_access(actor=admin, user=admin, roles=[Role.STAFF], is_active=True)
    make.user("admin")
    assert accounts.change_access(actor=admin, user=admin, roles=[Role.STAFF], is_active=True).roles == [
        "staff"
    ]


def test_a_deactivated_person_is_signed_out_and_cannot_sign_in(admin):
    person = make.user("researcher")
    browser = make.browser_for(person)
    make.browser_for(admin).post(f"/people/{person.pk}/", {"roles": "researcher"})
    browser.post("/accounts/login/", {"login": person.email, "password": make.PASSWORD})
    assert browser.get("/account/").status_code == 302


@pytest.mark.urls(__name__)
def test_a_view_that_declares_no_permission_is_closed_to_everyone():
    everything = make.user(*Role.values)
    assert make.browser_for(everything).get("/page/").status_code == 403
    assert make.api_for(everything).get("/route/").status_code == 403


def test_pages_are_not_cached_and_load_nothing_from_elsewhere(admin):
    response = make.browser_for(admin).get("/people/")
    assert response["Cache-Control"] == "no-store"
    assert response["Content-Security-Policy"].startswith("default-src 'self';")
    assert make.browser_for(admin).get("/people/?q=%00").status_code == 400


def test_the_audit_log_can_be_filtered_and_holds_no_text(admin, panel, item):
    make.rate(panel[0], item, evaluation_rationale="Words of their own.")
    page = make.browser_for(admin).get("/audit/", {"action": "rating.made"}).text
    assert panel[0].email in page
    assert "made an account" not in page
    everything = str(list(AuditEvent.objects.values()))
    assert not any(text in everything for text in ("Words of", "@example.org", "low"))
