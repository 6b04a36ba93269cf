"""A restore that is stopped late, and a data folder that cannot be written to."""

import errno
import subprocess

import pytest
from django.db import OperationalError

from clinquorum.core import outages
from clinquorum.ops.backups import writing
from tests.support.installation import ROOT, Installation

CTRL_C_AFTER_THE_ROWS = """
import os, signal
from pathlib import Path
from django.db.models.signals import pre_migrate
from annotation.models import Study
from clinquorum.core import triggers
from clinquorum.ops.backups import restoring
from tests.support import make

def press(**_):
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
pre_migrate.connect(press)
restoring.restore(Path("backup.zip"))
heard_again = signal.getsignal(signal.SIGINT) is signal.default_int_handler
print(restoring.holds_data(), triggers.missing(), heard_again)

# As a restore that was killed leaves it.
pre_migrate.disconnect(press)
triggers.remove()
make.command("study_status", Study.objects.get().slug)
print(triggers.missing())
"""


def test_a_late_ctrl_c_lets_a_restore_finish_and_a_command_finishes_a_killed_one(study, installation):
    installation.env["PYTHONPATH"] = str(ROOT)
    writing.back_up(installation.folder / "backup.zip")
    done = installation.run("shell", "-v0", "-c", CTRL_C_AFTER_THE_ROWS)
    assert done.stdout.splitlines() == ["True [] True", "[]"], done.stderr


@pytest.mark.any_database
def test_a_read_only_data_folder_is_named_without_a_traceback(tmp_path):
    installation = Installation(tmp_path)
    installation.env.pop("DATABASE_URL", None)
    installation.data.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", installation.data], capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")
    try:
        (installation.data / "secret_key").write_text("k" * 50)
        subprocess.run(["mount", "-o", "remount,ro", installation.data], check=True)
        for arguments in (["migrate"], ["serve", "--port", "0"], ["study_status", "pilot"]):
            done = installation.run(*arguments)
            assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
            assert f"cannot write to {installation.data}." in done.stderr
    finally:
        subprocess.run(["umount", "--lazy", installation.data], check=True)


def test_a_write_that_is_denied_while_serving_is_an_outage(settings):
    refused = OperationalError()
    refused.sqlite_errorname = "SQLITE_READONLY_DIRECTORY"
    denied = PermissionError(errno.EACCES, "", str(settings.DATA_DIR / "uploads"))
    assert set(map(outages.cause_of, [refused, denied, OSError(errno.EROFS, "")])) == {outages.READ_ONLY}
    assert outages.cause_of(PermissionError(errno.EACCES, "", "elsewhere")) == ""
