import shutil
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import transaction

from benchmarks.exports import zips
from benchmarks.models import Release
from tests.support import make, releases


@pytest.fixture
def elsewhere(db, tmp_path):
    """The whole and the public export of a release that this installation does not have, and its hash."""
    with transaction.atomic():
        release = releases.release([{}, {"private": True}], "risk@1.0.0")
        make.command("export_release", "risk@1.0.0", tmp_path / "whole")
        make.command("export_release", "risk@1.0.0", tmp_path / "public", "--public")
        transaction.set_rollback(True)
    return tmp_path / "whole", tmp_path / "public", release.sha256


def test_another_installation_verifies_with_no_database_and_imports_under_the_same_hash(
    elsewhere, installation, tmp_path
):
    whole, _, sha256 = elsewhere
    assert installation.json("verify_release", whole)["sha256"] == sha256
    assert not list(installation.data.glob("*.sqlite3"))
    assert make.command("import_release", whole, "--sha256", sha256)["sha256"] == sha256
    assert make.command("import_release", whole)["new"] is False
    make.command("export_release", "risk@1.0.0", tmp_path / "again")
    for name in ("checksums.sha256", "checksums-private.sha256"):
        assert (tmp_path / "again" / name).read_bytes() == (whole / name).read_bytes()

    (whole / "data/public.csv").write_text("changed")
    done = installation.run("verify_release", whole, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "data/public.csv has been changed" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_public_part_imports_alone(elsewhere, admin):
    whole, public, sha256 = elsewhere
    assert make.command("import_release", public) == {
        "release": "risk@1.0.0",
        "items": 1,
        "new": True,
        "sha256": sha256,
    }
    assert "1 private (not held here)" in make.browser_for(admin).get("/releases/risk@1.0.0/").text
    with pytest.raises(CommandError, match="without its private set"):
        make.command("import_release", whole)


def test_a_changed_export_or_a_taken_version_imports_nothing(elsewhere):
    whole, public, _ = elsewhere
    content = whole / "content/public.jsonl"
    content.write_text(content.read_text().replace('"low"', '"high"'))
    with pytest.raises(CommandError, match=r"content/public\.jsonl has been changed"):
        make.command("import_release", whole)
    with pytest.raises(CommandError, match="not the one that you expected"):
        make.command("import_release", public, "--sha256", "0" * 64)
    own = releases.of_levels("high", "risk@1.0.0")
    with pytest.raises(CommandError, match="exists here with other content"):
        make.command("import_release", public)
    assert list(Release.objects.all()) == [own]


def upload(person, content, **fields):
    browser = make.browser_for(person)
    sent = browser.post("/releases/verify/", {"upload": SimpleUploadedFile("export.zip", content), **fields})
    if sent.status_code != 302:
        return sent
    assert "Checking every file" in browser.get(sent.url).text
    make.run_jobs()
    return browser.get(sent.url)


def test_in_the_browser_a_researcher_verifies_and_only_an_admin_imports(
    elsewhere, admin, tmp_path, kept_archives
):
    whole, _, sha256 = elsewhere
    zips.pack(whole, tmp_path / "export.zip", "risk")
    content, researcher = (tmp_path / "export.zip").read_bytes(), make.user("researcher")
    page = upload(researcher, content, expected_sha256=sha256.upper()).text
    assert "risk@1.0.0 verifies" in page
    assert "holds files of the private set" in page
    assert upload(researcher, content, keep="").status_code == 403
    assert "cannot be read as a zip" in upload(admin, content[:-99], keep="").text
    assert not Release.objects.exists()
    assert "has been imported" in upload(admin, content, keep="").text
    assert (Release.objects.get().sha256, kept_archives()) == (sha256, [])


def test_a_zip_as_a_mac_makes_it_verifies(elsewhere, tmp_path):
    _, public, sha256 = elsewhere
    archive = shutil.make_archive(tmp_path / "by-hand", "zip", tmp_path, public.name)
    with zipfile.ZipFile(archive, "a") as packed:
        packed.writestr("__MACOSX/public/._release.json", "")
        packed.writestr("public/.DS_Store", "")
    assert make.command("verify_release", archive)["sha256"] == sha256
