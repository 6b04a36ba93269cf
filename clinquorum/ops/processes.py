"""The processes that `serve` and `worker` run, and their supervision."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from django.conf import settings

from clinquorum.core import data_folder

STOP_SECONDS = 8
RESTART_PAUSE_SECONDS = 2
WEB_THREADS = 8
WORKER_THREADS = 4


class Child:
    """A process that lives no longer than we do: it watches a pipe that closes even if we are killed."""

    def __init__(self, name: str, *arguments: str, environment: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.command = [sys.executable, "-m", __name__, name, *arguments]
        self.environment = {**os.environ, **(environment or {})}
        self.start()

    def start(self) -> None:
        # In a session of its own, so that Ctrl-C reaches the supervisor alone, which stops it in good order.
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def kill(self) -> None:
        """End it, and whatever it started."""
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            return
        finally:
            self.process.wait()
            if self.process.stdin:
                self.process.stdin.close()


@contextmanager
def supervising(*children: Child) -> Iterator[None]:
    try:
        yield
    finally:
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while any(child.alive for child in children) and time.monotonic() < deadline:
            time.sleep(0.05)
        for child in children:
            child.kill()


@contextmanager
def in_service() -> Iterator[threading.Event]:
    """Gives the event that a signal to stop sets."""
    stop = threading.Event()
    with data_folder.in_use(settings.DATA_DIR):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stop.set())
        yield stop


def keep_running(children: Sequence[Child], stop: threading.Event, say: Callable[[str], None]) -> None:
    while not stop.wait(RESTART_PAUSE_SECONDS):
        for child in children:
            if not child.alive:
                say(f"The {child.name} process stopped. Starting it again.")
                child.kill()
                child.start()


def _end_with_supervisor() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.killpg(0, signal.SIGKILL)


def _web(host: str, port: str, processes: str) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    # Forking is unsafe once the thread that watches the supervisor runs.
    multiprocessing.set_start_method("spawn")
    Granian(
        "clinquorum.wsgi:application",
        address=host,
        port=int(port),
        interface=Interfaces.WSGI,
        workers=int(processes),
        blocking_threads=WEB_THREADS,
        websockets=False,
        log_level=LogLevels.error,
        workers_kill_timeout=STOP_SECONDS // 2,
    ).serve()


def _worker() -> None:
    # Django's checks would load every page's code, and a worker serves no page.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    from celery.exceptions import SecurityWarning
    from kombu.transport.sqlalchemy import Transport

    from clinquorum.celery import app

    # Its warning about running as root is about pickled messages, which are not accepted here.
    warnings.simplefilter("ignore", SecurityWarning)
    # This transport passes its options on to SQLAlchemy, so the class is the only place for this one.
    Transport.polling_interval = 0.2
    options = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={WORKER_THREADS}", *options])


if __name__ == "__main__":
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    if sys.argv[1] == "web":
        _web(*sys.argv[2:])
    else:
        _worker()
