from clinquorum.core import accounts, credentials
from clinquorum.core.roles import Role
from tests.support import provider as providers


def test_an_invited_admin_joins_through_the_provider(visit, live_server, settings):
    kim = accounts.add_user(actor=None, email="kim@example.org", roles=[Role.ADMIN])
    settings.MAIL_ENABLED = True
    with providers.running(live_server.url) as provider:
        provider.knows("kim", email=kim.email, email_verified=True, name="Kim Ito")
        browser = visit()
        # The provider's page asks for a stylesheet from elsewhere.
        browser.page.route(lambda url: not url.startswith("http://localhost"), lambda route: route.abort())
        browser.go("/accounts/login/").look("sso-sign-in")
        browser.go(credentials.issue_link(actor=None, user=kim)).look("sso-invitation")
        browser.click("Sign in with Example Health")
        browser.page.get_by_placeholder("sub").fill("kim")
        browser.click("Authorize")
        browser.sees("Kim Ito")
        browser.go("/people/sign-in/").sees("sign in with Example Health, or with a password")
        browser.click("Send me a test email")
        browser.sees("names no mail server")
        browser.look("sso-rules")
    browser.faults[:] = [
        f for f in browser.faults if not (f.startswith(provider.url) or f.endswith("pico.min.css"))
    ]
