import json
from pathlib import Path

import pytest

from tests.stored import PRINT, READ, READ_KINDS, SECRET_KEY, shell

STRAY_ASSIGNMENTS = """
from django.db.models import F
from annotation.models import Assignment
assert Assignment.objects.exists() and not Assignment.objects.exclude(study=F("item__study")).exists()
"""


@pytest.mark.parametrize(("name", "more"), [("0.1.0", ""), ("assess", READ_KINDS)], ids=["0.1.0", "assess"])
def test_what_a_released_version_stored_on_sqlite_opens_whole_on_this_database(installation, name, more):
    backup = Path(__file__).with_name(f"{name}.zip")
    installation.env["CLINQUORUM_SECRET_KEY"] = SECRET_KEY
    installation.json("restore", backup)
    read = shell(installation, STRAY_ASSIGNMENTS + READ + more + PRINT)
    assert json.loads(read) == json.loads(backup.with_suffix(".json").read_text())
