"""An installation that is filled and served, and the people who use it."""

import http.client
import json
import random
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import cached_property
from urllib.parse import urlencode

from tests.speed.served import material
from tests.speed.served.inside import SLUG
from tests.support.installation import ROOT, Installation

# Any secret will do, so long as the cookie and the header hold the same.
CSRF = "s" * 32
RELEASE = f"{SLUG}@1.0.0"


class Site(Installation):
    def __init__(self, folder, items, database_url, rated=None):
        folder.mkdir()
        super().__init__(folder)
        self.items, self.server_url, self.people = items, database_url, {}
        self.rated = rated or items
        self.env.update(DJANGO_SETTINGS_MODULE="tests.speed.served.settings", PYTHONPATH=str(ROOT))
        # No broker is in any path that is measured, and two installations cannot share one.
        self.env.pop("CELERY_BROKER_URL", None)

    @contextmanager
    def opened(self):
        with self, ExitStack() as stack:
            self.people = self.inside("fill", self.items, self.rated)
            self.process = stack.enter_context(self.serving())
            yield self

    def inside(self, step, *arguments):
        command = [sys.executable, "-m", "tests.speed.served.inside", step, *map(str, arguments)]
        return json.loads(subprocess.run(command, env=self.env, stdout=subprocess.PIPE, check=True).stdout)

    @cached_property
    def release(self):
        self.json("freeze_release", SLUG, RELEASE, "--splits", "keep")
        return RELEASE

    def person(self, name):
        """A clinician by number, from 0, or "ahead", "admin" or "seated admin"."""
        return Person(self.port, **self.people[str(name)])


class Person:
    """With one connection, which is kept open as a browser's is."""

    def __init__(self, port, session, token):
        self.port, self.connection, self.used = port, None, 0.0
        self.browser = {"Cookie": f"sessionid={session}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        self.program = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.chance, self.screen, self.seat = random.Random(token), None, None

    def send(self, method, path, headers, body=None, expect=200):
        # The server closes a connection that is idle.
        if time.monotonic() - self.used > 10:
            self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        response.body, self.used = response.read(), time.monotonic()
        assert response.status == expect, f"{method} {path} answered {response.status}"
        return response

    def get(self, path, expect=200, **headers):
        return self.send("GET", path, self.browser | headers, expect=expect)

    def floor(self):
        assert len(self.send("POST", "/floor/", self.browser).body) > 5000

    def open_screen(self):
        self.screen = self.get(f"/studies/{SLUG}/rate/", expect=302).headers["Location"]
        return self

    def submit_in_browser(self, **headers):
        """One request, which stores the rating and answers with the next item's screen."""
        form = urlencode({f"q-{key}": value for key, value in material.answers(self.chance).items()})
        headers |= {"HX-Request": "true", "Content-Type": "application/x-www-form-urlencoded"}
        response = self.send("POST", self.screen, self.browser | headers, form.encode())
        self.screen = response.headers["HX-Push-Url"]
        assert b"Last rating saved" in response.body, "the rating was not stored"
        assert self.screen.startswith("/assignments/"), "the queue ran dry"
        return response

    def take_seat(self):
        self.seat = json.loads(self.send("POST", f"/api/v1/studies/{SLUG}/next/", self.program).body)
        return self

    def submit_by_api(self):
        """Two requests."""
        body = json.dumps({"answers": material.answers(self.chance)}).encode()
        self.send("POST", f"/api/v1/assignments/{self.seat['assignment']}/rating/", self.program, body, 201)
        self.take_seat()
