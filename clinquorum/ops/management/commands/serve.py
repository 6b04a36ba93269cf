import http.client
import ipaddress
import socket
import time
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser
from django.db import connection

from clinquorum.core import accounts, command, credentials, data_folder, secret_key
from clinquorum.core.address import remember
from clinquorum.core.errors import Refusal
from clinquorum.ops.processes import Child, in_service, keep_running, supervising

WORKER_START_SECONDS = 15
ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Command(command.Command):
    help = "Prepare the data folder, then run the web server and a worker until Ctrl-C."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="use separate data, with a sample study")
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: loopback)"
        )
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--processes", type=int, default=1, help="how many web processes (default: 1)")
        parser.add_argument(
            "--no-worker", dest="worker", action="store_false", help="leave that to `clinquorum worker`"
        )

    def run(self, **options: Any) -> None:
        if options["demo"] and not settings.DEMO:
            raise Refusal("Start the demo with `clinquorum serve --demo`, which keeps its data apart.")
        address, port = free_address(options["host"], options["port"])
        reachable = ANY_ADDRESS.get(address, address)
        host = reachable if address in ANY_ADDRESS else options["host"]
        host = f"[{host}]" if ":" in host else host

        if options["processes"] < 1:
            raise Refusal("--processes must be 1 or more.")
        hosts = [*settings.ALLOWED_HOSTS, host, *([socket.gethostname()] if address in ANY_ADDRESS else [])]
        environment = {"CLINQUORUM_ALLOWED_HOSTS": ",".join(hosts)}

        data_folder.require_writable(settings.DATA_DIR)
        self.progress(f"Preparing the data in {settings.DATA_DIR}")
        call_command("migrate", verbosity=0, skip_checks=True)
        secret_key.check()
        if connection.vendor == "postgresql" and in_the_clear(connection.connection.pgconn):
            self.progress(
                "Warning: the connection to PostgreSQL is not encrypted. Add ?sslmode=verify-full to "
                "DATABASE_URL, or ?sslmode=disable if its network is private."
            )
        url = settings.PUBLIC_URL or f"http://{host}:{port}"
        remember(url)
        welcome = self.welcome(url)
        connection.close()

        with in_service() as stop:
            web = Child("web", address, str(port), str(options["processes"]), environment=environment)
            children = [web, *([Child("worker", environment=environment)] if options["worker"] else [])]
            with supervising(*children):
                # Printed at once, so that whoever waits for /healthz finds the sign-ins already there.
                self.stdout.write(welcome)
                self.stdout.flush()
                while not stop.wait(0.1) and not answers(reachable, port, "/healthz?only=database"):
                    if not web.alive:
                        raise Refusal("The web server did not start. The lines above say why.")
                # A broker that is down must not keep the rest from being served, or supervised.
                patience = time.monotonic() + (WORKER_START_SECONDS if options["worker"] else 0)
                while (
                    time.monotonic() < patience
                    and not answers(reachable, port, "/healthz")
                    and not stop.wait(0.2)
                ):
                    pass
                if not stop.is_set():
                    self.progress("Ready. Press Ctrl-C to stop.")
                keep_running(children, stop, self.progress)
        self.progress("Stopped.")

    def welcome(self, url: str) -> str:
        lines = ["", f"ClinQuorum is at {url}/", ""]
        if settings.DEMO:
            # It loads most of the product, which the supervisor would otherwise never need.
            from clinquorum.demo import seed

            lines.append(
                "This is the demo: its conversations are synthetic and its raters simulated. Sign in as"
            )
            lines += [
                f"  {who:<30}{email:<33}password: {password}" for who, email, password in seed.prepare()
            ]
        elif not accounts.admin_exists():
            lines.append("Open this one-time link to create the first admin:")
            lines.append(f"  {url}{credentials.issue_link(actor=None, user=None)}")
        return "\n".join([*lines, "", ""])


def in_the_clear(session: Any) -> bool:
    """By default libpq goes on without TLS, and without a word, when TLS fails for any reason."""
    address = session.hostaddr.decode()
    remote = bool(address) and not ipaddress.ip_address(address).is_loopback
    chosen = any(option.keyword == b"sslmode" and option.val == b"disable" for option in session.info)
    return remote and not (session.ssl_in_use or chosen)


def free_address(host: str, port: int) -> tuple[str, int]:
    """Granian shares a port with another Granian without a word, so find out first whether it is taken."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            address, port = probe.getsockname()[:2]
            return address, port
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error


def answers(address: str, port: int, path: str) -> bool:
    client = http.client.HTTPConnection(address, port, timeout=2)
    try:
        client.request("GET", path, headers={"Host": "localhost"})
        return client.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        client.close()
