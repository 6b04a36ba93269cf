"""Each process of `serve` stays small by loading the heavy libraries only where they are used."""

import os
import subprocess
import sys

import pytest

from tests.support.installation import ROOT

HEAVY = {"openai", "openpyxl", "pandas", "pyarrow", "scipy"}
RATING = """
import sys, django
django.setup()
from django.core.management import call_command
from django.test.utils import setup_test_environment
import clinquorum.ops.management.commands.serve
print("numpy" in sys.modules)

from clinquorum.core import jobs
from tests.support import make
jobs.load_tasks()
setup_test_environment()
call_command("migrate", verbosity=0)
study = make.study()
make.items(study, 2)
browser = make.browser_for(make.panel(study)[0])
browser.get("/")
form = {f"q-{key}": value for key, value in make.ANSWERS.items()}
screen = browser.get(f"/studies/{study.slug}/rate/").url
assert "Last rating saved" in browser.post(screen, form, headers={"HX-Request": "true"}).text
print(*{name.partition(".")[0] for name in sys.modules})
"""


@pytest.mark.any_database
def test_rating_and_an_idle_worker_load_no_heavy_library(tmp_path):
    environment = os.environ | {"CLINQUORUM_DATA_DIR": str(tmp_path), "DATABASE_URL": ""}
    environment.pop("CELERY_BROKER_URL", None)
    ended = subprocess.run(
        [sys.executable, "-c", RATING], env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    lines = ended.stdout.splitlines()
    assert lines[0] == "False", "the supervisor loads NumPy"
    assert "annotation" in lines[-1].split()
    assert not HEAVY & set(lines[-1].split())
