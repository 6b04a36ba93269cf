import json
from pathlib import Path

import pytest

from tests.stored import READ, SECRET_KEY
from tests.support.installation import ROOT

STRAY_ASSIGNMENTS = """
from django.db.models import F
from annotation.models import Assignment
print(Assignment.objects.exists(), Assignment.objects.exclude(study=F("item__study")).count())
"""


@pytest.mark.parametrize("name", ["0.1.0"])
def test_what_a_released_version_stored_on_sqlite_opens_whole_on_this_database(installation, name):
    backup = Path(__file__).with_name(f"{name}.zip")
    installation.env.update(CLINQUORUM_SECRET_KEY=SECRET_KEY, PYTHONPATH=str(ROOT))
    installation.json("restore", backup)
    read = installation.run("shell", "-v0", "-c", READ)
    assert read.returncode == 0, read.stderr
    assert json.loads(read.stdout) == json.loads(backup.with_suffix(".json").read_text())
    strays = installation.run("shell", "-v0", "-c", STRAY_ASSIGNMENTS)
    assert strays.stdout.split() == ["True", "0"], strays.stderr
