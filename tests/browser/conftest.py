import os
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from clinquorum.core import jobs
from tests.support import make
from tests.support.visitor import Visitor

# The first takes half the processor time of the others.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        pytest.skip("browser tests need Chromium on PATH")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop in this thread, which Django would take for async code.
        patch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, live_server, transactional_db, nudges, monkeypatch, pytestconfig):
    """`visit(user)` is a browser of their own, signed in. Jobs run in threads, as they would in a worker."""
    visitors, threads = [], []
    accessibility = not pytestconfig.getoption("database_only")

    def work(job_id):
        with jobs.own_connection():
            jobs.run(job_id)

    def nudge(job_id):
        threads.append(threading.Thread(target=work, args=[job_id], name=make.JOB_THREAD))
        threads[-1].start()

    def visit(user=None, **options):
        visitors.append(Visitor(chromium, live_server.url, user, accessibility=accessibility, **options))
        return visitors[-1]

    monkeypatch.setattr(jobs, "nudge", nudge)
    yield visit
    for visitor in visitors:
        visitor.page.context.close()
    for thread in threads:
        thread.join()
    assert [fault for visitor in visitors for fault in visitor.faults] == []
