import json
import os
import sqlite3
import stat
import zipfile
from contextlib import closing

import pytest
from django.conf import settings as live_settings

from benchmarks.models import ReleaseItem
from clinquorum.core import data_folder
from clinquorum.core.errors import Refusal
from clinquorum.ops.backups import automatic, layout, restoring, writing
from evaluation.models import SentMessages
from tests.support import instrument, make, releases
from tests.support.installation import Installation


def contents(path):
    """Each table's rows. The databases space and order JSON differently, so that is read."""

    def value(cell):
        is_json = isinstance(cell, str) and cell.startswith(("{", "["))
        return json.loads(cell) if is_json else cell

    with zipfile.ZipFile(path) as archive:
        tables = [name for name in archive.namelist() if name != layout.MANIFEST]
        return {
            name: sorted(
                ([value(cell) for cell in json.loads(line)] for line in archive.open(name)),
                key=lambda row: str(row[0]),
            )
            for name in tables
        }


def rewritten(path, name, change):
    copy = path.with_name("changed.zip")
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for member in source.namelist():
            target.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return copy


@pytest.fixture
def backup(tmp_path, study, panel):
    (item,) = make.items(study, 1, messages=make.conversation("Ça va?\u2028😔 \\ ' %s"), metadata={"n": None})
    make.rate_levels(panel, item, "low low low high high")
    make.revote(panel[4], item, risk_level="low")
    releases.release([{}, {"private": True}], "risk@1.0.0")
    writing.back_up(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.fixture
def every_kind_of_answer(db):
    instrument.rated_study(show=["category"])
    make.command("freeze_release", "whole", "whole@1.0.0", "--splits", "keep")
    # Judges' requests are bytes, and point at one another.
    first = SentMessages.compressed(ReleaseItem.objects.earliest("id").pk, "Is it kind?")
    SentMessages.objects.bulk_create([first, SentMessages.compressed(first.item_id, "Is it safe?", first)])


def test_a_restore_is_whole_or_nothing(every_kind_of_answer, backup, installation):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    short = rewritten(backup, layout.member("annotation_rating"), lambda rows: rows.split(b"\n", 1)[1])
    refused = installation.run("restore", short)
    assert (refused.returncode, "Nothing was restored" in refused.stderr) == (1, True)

    installation.json("restore", backup)
    assert (installation.data / "secret_key").read_text() == live_settings.SECRET_KEY
    installation.json("backup", "again.zip")
    assert contents(installation.folder / "again.zip") == contents(backup)

    found = installation.json("check_integrity")
    assert (found["ratings"], found["releases"], found["differences"]) == (25, 2, [])
    # The search index is in no backup, and is made again.
    script = (
        "from annotation.items.listing import Study, find;"
        "print(sum(find(None, study, search='ÇA VA').count() for study in Study.objects.all()))"
    )
    assert installation.run("shell", "-v0", "-c", script).stdout.strip() == "1"


def test_what_cannot_be_backed_up_or_restored_is_refused_in_words(backup, tmp_path):
    def newer(**changes):
        return rewritten(backup, layout.MANIFEST, lambda text: json.dumps(json.loads(text) | changes))

    def refusal(action, path):
        with pytest.raises(Refusal) as caught:
            action(path)
        return str(caught.value)

    assert "replaces nothing" in refusal(writing.back_up, backup)
    assert "No such file" in refusal(writing.back_up, tmp_path / "absent" / "backup.zip")
    assert "No such file" in refusal(restoring.restore, tmp_path / "absent.zip")
    assert "newer ClinQuorum" in refusal(restoring.restore, newer(format_version=99, tables=None))
    assert "newer ClinQuorum" in refusal(restoring.restore, newer(migrations=[["core", "9999_later"]]))
    assert "already holds data" in refusal(restoring.restore, backup)
    with data_folder.in_use(live_settings.DATA_DIR):
        assert "is running" in refusal(restoring.restore, backup)
    backup.write_bytes(backup.read_bytes()[:-100])
    assert "damaged" in refusal(restoring.restore, backup)


def test_a_secret_key_from_the_environment_stays_out_of_the_backup(db, tmp_path, settings):
    settings.SECRET_KEY, settings.SECRET_KEY_IS_GIVEN = "given", True
    manifest = writing.back_up(tmp_path / "backup.zip")
    assert (manifest.secret_key, restoring.key_fits(manifest)) == ("", True)
    settings.SECRET_KEY = "another"
    assert not restoring.key_fits(manifest)


def test_the_embedded_default_backs_up_before_migrating_and_that_restores_on_either_database(
    installation, tmp_path
):
    (tmp_path / "old").mkdir()
    old = Installation(tmp_path / "old")
    old.env.pop("DATABASE_URL", None)
    assert old.run("migrate", "auth").returncode == 0
    assert not (old.data / "backups").exists()
    with closing(sqlite3.connect(old.data / "clinquorum.sqlite3")) as db, db:
        db.execute("INSERT INTO auth_group (name) VALUES ('from before')")
    assert "Backed up to" in old.run("migrate").stderr
    (made,) = (old.data / "backups").iterdir()
    assert layout.member("annotation_study") not in contents(made)

    installation.json("restore", made)
    installation.json("backup", "now.zip")
    now = contents(installation.folder / "now.zip")
    assert (len(now[layout.member("auth_group")]), now[layout.member("annotation_study")]) == (1, [])


def test_automatic_backups_go_after_thirty_days(db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    recent, old = automatic.make(), automatic.folder() / f"{automatic.PREFIX}old.zip"
    old.touch()
    os.utime(old, (0, recent.stat().st_mtime - 31 * 86400))
    automatic.forget_old()
    assert list(automatic.folder().iterdir()) == [recent]
