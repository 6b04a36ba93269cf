"""The admin's test email, against a real SMTP server (aiosmtpd) with TLS."""

import socket
import ssl
from contextlib import ExitStack

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.urls import reverse

from clinquorum import environment
from clinquorum.core import mail
from tests.support import make

pytestmark = pytest.mark.any_database
SIGN_IN = "clin:p%40ss+$word"


class Inbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):
        if not address.endswith("@example.org"):
            return "550 No relaying"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.append((envelope.rcpt_tos, encrypted, session.authenticated))
        return "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    return AuthResult(success=(given.login, given.password) == (b"clin", b"p@ss+$word"), handled=False)


@pytest.fixture(scope="module")
def servers():
    authority, inbox, ports = trustme.CA(), Inbox(), {}
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    kinds = {
        "implicit": {"ssl_context": tls, "auth_require_tls": False},
        "starttls": {"tls_context": tls, "require_starttls": True},
        "plain": {},
    }
    with ExitStack() as stack:
        for kind, options in kinds.items():
            with socket.create_server(("127.0.0.1", 0)) as probe:
                ports[kind] = probe.getsockname()[1]
            server = Controller(inbox, "127.0.0.1", ports[kind], authenticator=authenticate, **options)
            server.start()
            stack.callback(server.stop)
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        ports["closed"] = closed.getsockname()[1]
        yield ports, inbox, stack.enter_context(authority.cert_pem.tempfile())


@pytest.fixture
def use(servers, settings, monkeypatch):
    ports, inbox, authority = servers
    monkeypatch.setenv("SSL_CERT_FILE", authority)

    def use(scheme, kind, sign_in=SIGN_IN):
        settings.MAIL_ENABLED, settings.DEFAULT_FROM_EMAIL = True, "quorum@example.org"
        for name, value in environment.mail_server(f"{scheme}://{sign_in}@127.0.0.1:{ports[kind]}").items():
            setattr(settings, name, value)
        inbox.clear()
        return inbox

    return use


@pytest.mark.parametrize(
    ("scheme", "kind"), [("smtps", "implicit"), ("smtp+ssl", "implicit"), ("smtp+tls", "starttls")]
)
def test_mail_arrives_encrypted_and_signed_in(use, scheme, kind):
    inbox = use(scheme, kind)
    assert mail.send(to="kim@example.org", subject="Hello", body="Hello")
    assert inbox == [(["kim@example.org"], True, True)]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        (("smtps", "starttls"), "start EMAIL_URL with smtp+tls://"),
        (("smtp+tls", "plain"), "does not offer STARTTLS"),
        (("smtp", "starttls"), "takes no password on this connection"),
        (("smtp", "starttls", ""), "It said: 530 Must issue a STARTTLS command first"),
        (("smtp+tls", "starttls", "clin:wrong"), "refused the user name or password. It said: 535"),
        (("smtp+tls", "starttls", "clin:pässword"), "has a character that mail cannot carry"),
        (("smtp+tls", "closed"), "refused the connection"),
    ],
)
def test_a_failure_is_given_its_cause(use, address, cause):
    inbox = use(*address)
    assert cause in mail.send_test("kim@example.org")
    assert inbox == []


def test_silence_a_refused_address_and_an_unknown_authority_are_told_apart(use, settings, monkeypatch):
    use("smtps", "implicit")
    assert "for your address. It said: 550 No relaying" in mail.send_test("kim@example.com")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "not trusted: unable to get local issuer certificate" in mail.send_test("kim@example.org")
    use("smtp+tls", "implicit")
    settings.EMAIL_USE_SSL, settings.EMAIL_TIMEOUT = False, 0.2
    assert "expects TLS at once" in mail.send_test("kim@example.org")


def test_the_button_writes_to_the_admin_and_says_how_it_went(use, admin):
    browser, inbox = make.browser_for(admin), use("smtps", "implicit")
    assert f"took a test for {admin.email}" in browser.post(reverse("try_mail"), follow=True).text
    assert inbox == [([admin.email], True, True)]
    use("smtps", "implicit", "clin:mistyped")
    page = browser.post(reverse("try_mail"), follow=True).text
    assert "refused the user name or password" in page
    assert "mistyped" not in page
