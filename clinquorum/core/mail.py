"""Email, where an installation has set it up. No message may hold a transcript's text."""

import logging
import smtplib
import socket
import ssl

from django.conf import settings
from django.core.mail import send_mail

logger = logging.getLogger(__name__)


def enabled() -> bool:
    return bool(settings.MAIL_ENABLED)


def link(path: str) -> str:
    """From the configured address, never from a request's Host header, which its sender chooses."""
    return f"{settings.PUBLIC_URL}{path}"


def send(*, to: str, subject: str, body: str) -> bool:
    """Whether the mail server took it. Call it outside a transaction, since a server can be slow."""
    if not enabled():
        return False
    try:
        send_mail(" ".join(subject.split()), body, None, [to])
    except (OSError, ValueError) as error:
        logger.error("An email could not be sent: %s", type(error).__name__)
        return False
    return True


def send_test(to: str) -> str:
    """Why it could not be sent, or nothing if the mail server took it."""
    if not enabled():
        return "Email is not set up."
    if "smtp" not in settings.EMAIL_BACKEND:
        return "EMAIL_URL names no mail server, so messages do not leave this machine."
    try:
        send_mail("A test from ClinQuorum", f"Email from {settings.PUBLIC_URL} reaches you.\n", None, [to])
    except (OSError, ValueError) as error:
        return _cause(error)
    return ""


def _cause(error: Exception) -> str:
    port = settings.EMAIL_PORT or (smtplib.SMTP_SSL_PORT if settings.EMAIL_USE_SSL else smtplib.SMTP_PORT)
    server = f"The mail server ({settings.EMAIL_HOST}, port {port})"
    # smtplib words a silence after connecting as a disconnection.
    match error.__context__ if isinstance(error.__context__, TimeoutError) else error:
        case socket.gaierror():
            return f"No machine named {settings.EMAIL_HOST} was found. Check the name in EMAIL_URL."
        case ConnectionRefusedError():
            return f"{server} refused the connection. Check the port in EMAIL_URL, and that it is running."
        case TimeoutError():
            hint = "" if settings.EMAIL_USE_SSL else ", or it expects TLS at once, which smtps:// gives"
            return f"{server} did not answer in time. A firewall may be in the way{hint}."
        case ssl.SSLCertVerificationError(verify_message=why):
            return f"{server} has a certificate that is not trusted: {why.rstrip('.')}."
        case ssl.SSLError(reason=why):
            hint = " If it uses STARTTLS, start EMAIL_URL with smtp+tls://." if settings.EMAIL_USE_SSL else ""
            return f"{server} did not agree on TLS ({why}).{hint}"
        case smtplib.SMTPNotSupportedError() if "STARTTLS" in str(error):
            return f"{server} does not offer STARTTLS, so nothing was sent in the clear."
        case smtplib.SMTPNotSupportedError() if "AUTH" in str(error):
            return f"{server} takes no password on this connection. It may need smtp+tls://, or no user name."
        case smtplib.SMTPAuthenticationError(smtp_code=code, smtp_error=words):
            return f"{server} refused the user name or password. {_said(code, words)}"
        case smtplib.SMTPSenderRefused(smtp_code=code, smtp_error=words, sender=sender):
            return f"{server} would not take mail from {sender}. {_said(code, words)}"
        case smtplib.SMTPRecipientsRefused(recipients=refused):
            return f"{server} would not take mail for your address. {_said(*next(iter(refused.values())))}"
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=words):
            return f"{server} refused it. {_said(code, words)}"
        case UnicodeError():
            return "The user name, password or an address has a character that mail cannot carry."
        case ValueError():
            return f"The sender (CLINQUORUM_EMAIL_FROM) or another setting cannot be used: {error}"
    return f"{server} could not be used: {error}"


def _said(code: int, words: bytes | str) -> str:
    return f"It said: {code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"
