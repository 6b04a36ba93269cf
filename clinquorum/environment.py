"""Reading settings from environment variables. A value is taken as written, and a bad one is refused."""

import os
from typing import Any
from urllib.parse import urlsplit

import environ

from clinquorum.core.errors import Refusal

YES, NO = ("true", "on", "ok", "y", "yes", "1"), ("false", "off", "n", "no", "0", "")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
STARTTLS_PORTS, TLS_PORT = (25, 587), 465


def text(name: str, default: str = "") -> str:
    """Not through django-environ, to which a value that starts with `$` is the name of another variable."""
    return os.environ.get(name) or default


def flag(name: str) -> bool:
    value = text(name).strip().lower()
    if value not in YES + NO:
        raise Refusal(f"{name} must be true or false.")
    return value in YES


def count(name: str, default: int) -> int:
    value = text(name, str(default)).strip()
    if not value.isdecimal():
        raise Refusal(f"{name} must be a whole number.")
    return int(value)


def database(url: str) -> dict[str, Any]:
    try:
        config: dict[str, Any] = environ.Env.db_url_config(url) if "://" in url else {}
    except ValueError:
        config = {}
    if not config.get("ENGINE"):
        raise _unreadable("DATABASE_URL", "postgres://user:password@host/name")
    return config


def mail_server(url: str) -> dict[str, Any]:
    """Django's EMAIL_ settings."""
    try:
        parts = urlsplit(url)
        port, scheme = parts.port, parts.scheme
        readable = scheme in environ.Env.EMAIL_SCHEMES and (parts.hostname or "smtp" not in scheme)
    except ValueError:
        readable = False
    if not readable:
        raise _unreadable("EMAIL_URL", "smtp+tls://user:password@mail.example.org:587")
    config: dict[str, Any] = environ.Env.email_url_config(url)
    # Mail programs take smtps for TLS from the first byte, and django-environ for STARTTLS.
    if scheme == "smtps" and port not in STARTTLS_PORTS:
        config |= {"EMAIL_USE_TLS": False, "EMAIL_USE_SSL": True, "EMAIL_PORT": port or TLS_PORT}
    return config


def single_sign_on(public_url: str) -> dict[str, Any]:
    """Empty unless it is configured."""
    needed = ("issuer", "client_id", "client_secret")
    given = {name: text(f"CLINQUORUM_OIDC_{name.upper()}") for name in needed}
    required = flag("CLINQUORUM_OIDC_REQUIRED")
    if not (required or any(given.values())):
        return {}
    missing = [f"CLINQUORUM_OIDC_{name.upper()}" for name in needed if not given[name]]
    if missing := missing + ([] if public_url else ["CLINQUORUM_URL"]):
        raise Refusal(f"Single sign-on also needs {' and '.join(missing)}.")
    # TLS is what shows that a token comes from the provider.
    issuer = urlsplit(given["issuer"])
    if issuer.scheme != "https" and not (issuer.scheme == "http" and issuer.hostname in LOOPBACK):
        raise Refusal("CLINQUORUM_OIDC_ISSUER must start with https://.")
    return given | {"required": required, "name": text("CLINQUORUM_OIDC_NAME", "your organisation")}


def _unreadable(name: str, example: str) -> Refusal:
    """It does not quote the value, which holds a password."""
    return Refusal(
        f"{name} cannot be read. Write it like {example}, with %23 for a # in the password, "
        "%2F for a / and %3F for a ?."
    )
