"""Proxies and certificates, as on a hospital's network. The proxy and the endpoint are both on loopback."""

import asyncio
import socket
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from clinquorum.core.errors import Refusal
from evaluation.endpoints import client
from tests.support.endpoint import Raw, Server


def reply_from(address):
    async def ask():
        async with client.Client(address, "", 10) as each:
            return await each.send({"messages": []})

    return asyncio.run(ask()).reply


def secure_server(folder, days):
    """Its certificate is its own authority, and ends so many days from now."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Hospital")
    end, pem = datetime.now(UTC) + timedelta(days), serialization.Encoding.PEM
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, end - timedelta(30), end)
    made = made.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (file := folder / f"{days}.pem").write_bytes(made.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Server()
    context.load_cert_chain(file)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url, server.certificate = server.url.replace("http:", "https:"), str(file)
    return server


def test_a_certificate_is_refused_with_its_reason_and_trusted_once_its_file_is_named(tmp_path, monkeypatch):
    with secure_server(tmp_path, 1) as server, secure_server(tmp_path, -1) as lapsed:
        cause = reply_from(server.url).cause
        assert "signed certificate" in cause
        assert "SSL_CERT_FILE" in cause
        monkeypatch.setenv("SSL_CERT_FILE", server.certificate)
        assert reply_from(server.url).kind == "text"
        monkeypatch.setenv("SSL_CERT_FILE", lapsed.certificate)
        assert reply_from(lapsed.url).cause == "Its certificate was not accepted: certificate has expired."
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
        with pytest.raises(Refusal, match="SSL_CERT_FILE names is missing"):
            reply_from(server.url)


@pytest.mark.filterwarnings("ignore:.*(BasicAuth|proxy_auth):DeprecationWarning")
def test_a_proxy_that_stands_in_the_way_is_named_and_its_password_is_not(monkeypatch):
    monkeypatch.setattr(client, "is_local", lambda _: False)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with Server() as proxy, Server() as endpoint, socket.socket() as unheard:
        address = endpoint.url.replace("http:", "https:")
        monkeypatch.setenv("https_proxy", f"http://nurse:a-password@127.0.0.1:{proxy.server_port}")
        for status, kind, words in [
            (407, "halted", "proxy wants a user name and password"),
            (403, "halted", "proxy does not allow this address"),
            (502, "unreachable", "proxy cannot reach the endpoint"),
        ]:
            proxy.answer = Raw(status)
            reply = reply_from(address)
            assert (reply.kind, words in reply.cause, "a-password" in reply.explanation) == (
                kind,
                True,
                False,
            )
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert "proxy cannot be reached" in reply_from(address).cause
    assert (len(proxy.requests), endpoint.requests) == (3, [])
