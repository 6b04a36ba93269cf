import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.models import Release
from clinquorum.core import credentials
from tests.support import make

SCRIPT = Path(__file__).parents[2] / "docs" / "whole_study.py"


@pytest.mark.any_database
def test_the_manuals_script_does_the_whole_job(live_server):
    token = credentials.issue_token(actor=None, user=make.user("admin"), name="Notebook")
    env = os.environ | {"CLINQUORUM_TOKEN": token, "no_proxy": "*"}
    command = [sys.executable, SCRIPT, live_server.url]
    deadline = time.monotonic() + 120
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        while run.poll() is None and time.monotonic() < deadline:
            make.run_jobs()
            time.sleep(0.05)
        run.kill()
        said = run.stdout.read()
    assert run.returncode == 0, said
    assert said.count(f"{live_server.url}/join/") == 3
    release = Release.objects.get()
    assert said.splitlines()[3:] == [
        "Added: 4",
        "Ratings to add: 8 Faults: []",
        "Share that point to help: 0.75",
        "Rows of labels: 4",
        f"Frozen: help@1.0.0 {release.sha256}",
    ]
    assert release.public_items == 4
