"""Settings from the environment, and the secret key."""

import json
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.core.management.base import CommandError

from clinquorum import environment
from clinquorum.core import secret_key
from clinquorum.core.errors import Refusal
from clinquorum.ops.management.commands.serve import in_the_clear
from tests.support import make, phone

SSO = {
    "CLINQUORUM_URL": "https://quorum.example.org",
    "CLINQUORUM_OIDC_ISSUER": "https://login.example.org",
    "CLINQUORUM_OIDC_CLIENT_ID": "quorum",
    "CLINQUORUM_OIDC_CLIENT_SECRET": "$ecret",
}


def python(folder, code, **variables):
    variables |= {"CLINQUORUM_DATA_DIR": str(folder), "DJANGO_SETTINGS_MODULE": "clinquorum.settings"}
    return subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)


def test_a_value_that_starts_with_a_dollar_is_taken_as_written(tmp_path):
    code = "import clinquorum.settings as s; print(s.SECRET_KEY, s.SINGLE_SIGN_ON['client_secret'])"
    assert python(tmp_path, code, CLINQUORUM_SECRET_KEY="$x9", **SSO).stdout == "$x9 $ecret\n"


def test_single_sign_on_loads_nothing_unless_configured(tmp_path):
    code = "import sys, clinquorum.wsgi, clinquorum.urls; print(*sys.modules)"
    loaded = set(python(tmp_path, code).stdout.split())
    assert "clinquorum.core.views.single_sign_on" in loaded
    assert not loaded & {"allauth.socialaccount.models", "clinquorum.core.openid_connect", "jwt", "oauthlib"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"CLINQUORUM_OIDC_CLIENT_SECRET": ""}, "also needs CLINQUORUM_OIDC_CLIENT_SECRET"),
        ({"CLINQUORUM_OIDC_ISSUER": "http://login.example.org"}, "must start with https://"),
        ({"CLINQUORUM_OIDC_REQUIRED": "ture"}, "must be true or false"),
    ],
)
def test_single_sign_on_that_is_set_up_wrongly_is_refused(monkeypatch, change, reason):
    for name, value in (SSO | change).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(Refusal, match=reason):
        environment.single_sign_on(SSO["CLINQUORUM_URL"])


def test_smtps_is_tls_at_once_except_on_the_ports_for_starttls():
    def way(url):
        config = environment.mail_server(url)
        return config["EMAIL_PORT"], config.get("EMAIL_USE_SSL", False), config["EMAIL_USE_TLS"]

    # RFC 8314, section 3.3.
    assert way("smtps://mail.example.org") == (465, True, False)
    assert way("smtps://mail.example.org:587") == (587, False, True)


@pytest.mark.parametrize(
    "url", ["$OTHER", "mail.example.org", "smtp://me:hid#den@example.org", "x://example.org"]
)
def test_an_address_that_cannot_be_read_is_refused_without_its_password(url):
    with pytest.raises(Refusal, match="EMAIL_URL cannot be read") as refusal:
        environment.mail_server(url)
    assert "hid" not in str(refusal.value)


def test_a_database_address_cannot_name_another_variable():
    with pytest.raises(Refusal, match="DATABASE_URL cannot be read"):
        environment.database("$OTHER")


@pytest.mark.parametrize(
    ("address", "tls", "mode", "warns"),
    [
        (b"192.0.2.1", False, b"prefer", True),
        (b"192.0.2.1", True, b"prefer", False),
        (b"192.0.2.1", False, b"disable", False),
        (b"::1", False, b"prefer", False),
        (b"", False, b"prefer", False),
    ],
)
def test_serve_warns_of_a_remote_database_without_tls(address, tls, mode, warns):
    options = [SimpleNamespace(keyword=b"sslmode", val=mode)]
    assert in_the_clear(SimpleNamespace(hostaddr=address, ssl_in_use=tls, info=options)) == warns


def test_an_empty_key_is_refused(tmp_path):
    code = "import clinquorum.settings"
    assert "CLINQUORUM_SECRET_KEY is blank" in python(tmp_path, code, CLINQUORUM_SECRET_KEY=" ").stderr
    (tmp_path / "secret_key").write_text("\n")
    assert "secret_key is empty. Put it back" in python(tmp_path, code).stderr


@pytest.mark.any_database
def test_a_lost_key_stops_serving_and_single_sign_on_adds_nothing_to_a_backup(installation, tmp_path):
    installation.env.update(SSO)
    assert installation.run("migrate").returncode == 0
    key = installation.data / "secret_key"
    earlier = key.read_text()
    key.unlink()
    refused = installation.run("serve", "--port", 0)
    assert (refused.returncode, f"Put the earlier key back in {key}" in refused.stderr) == (1, True)
    key.write_text(earlier)
    installation.json("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert b"socialaccount" not in backup.read("manifest.json")


@pytest.mark.parametrize("fingerprint_was_kept", [True, False])
def test_another_key_is_refused_until_it_is_accepted(transactional_db, settings, fingerprint_was_kept):
    person = make.user("admin")
    phone.give_to(person)
    secret_key.remember(secret_key.fingerprint(settings.SECRET_KEY))
    settings.SECRET_KEY = "another key"
    if not fingerprint_was_kept:
        cache.clear()
        call_command("migrate", verbosity=0)
    with pytest.raises(CommandError, match="not the one that this database was used with"):
        make.output_of("check_integrity")
    accepted = json.loads(make.output_of("accept_secret_key", "--json"))
    assert accepted == {"changed": True, "second_factors": [person.email], "endpoints": []}
    assert "no longer has" in make.output_of("reset_sign_in", person.email, "--second-factor")
