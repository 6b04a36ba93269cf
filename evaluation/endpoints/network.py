"""What can go wrong on the way to an endpoint: proxies, certificates and connections."""

import ssl

import aiohttp
import httpx2

from clinquorum.core.errors import Refusal
from evaluation.endpoints.addresses import is_local
from evaluation.endpoints.replies import PROXY_PASSWORD, Reply, ReplyKind

# OpenSSL's codes for a chain that leads to no trusted authority.
UNKNOWN_AUTHORITY = (2, 18, 19, 20, 21)
NAME_IT = " If your organisation has its own certificate authority, name its file in SSL_CERT_FILE."


def trusted(address: str) -> ssl.SSLContext:
    """By SSL_CERT_FILE or SSL_CERT_DIR, even on loopback, where the proxy variables are ignored."""
    if is_local(address) and address.lower().startswith("http:"):
        # It is never used, and a client that is given none takes long to make its own.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise Refusal("The file that SSL_CERT_FILE names is missing, or holds no PEM certificate.") from None


def fault(error: BaseException | None) -> Reply:
    """In our own words, since a library's message can quote the headers or the proxy's password."""
    while error is not None:
        match error:
            case aiohttp.ClientHttpProxyError(status=407):
                return Reply(ReplyKind.HALTED, cause=f"{PROXY_PASSWORD} (HTTP 407).")
            case aiohttp.ClientHttpProxyError(status=status) if status >= 500:
                return _unreachable(f"The network's proxy cannot reach the endpoint (HTTP {status}).")
            case aiohttp.ClientHttpProxyError(status=status):
                cause = f"The network's proxy does not allow this address (HTTP {status})."
                return Reply(ReplyKind.HALTED, cause=cause)
            case aiohttp.ClientProxyConnectionError():
                return _unreachable(
                    "The network's proxy cannot be reached. Check HTTPS_PROXY and HTTP_PROXY."
                )
            case aiohttp.ClientConnectorCertificateError(certificate_error=refused):
                why = str(getattr(refused, "verify_message", "it could not be checked")).rstrip(".")
                advice = NAME_IT * (getattr(refused, "verify_code", 0) in UNKNOWN_AUTHORITY)
                return Reply(ReplyKind.HALTED, cause=f"Its certificate was not accepted: {why}.{advice}")
            case aiohttp.ClientSSLError():
                cause = "No secure connection could be made. Check that the address speaks https."
                return Reply(ReplyKind.HALTED, cause=cause)
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                return _unreachable("The endpoint cannot be reached. Check its address.")
        error = error.__cause__
    return Reply(ReplyKind.PASSING_FAULT, cause="The connection broke before a whole reply came.")


def _unreachable(cause: str) -> Reply:
    return Reply(ReplyKind.UNREACHABLE, cause=cause)
