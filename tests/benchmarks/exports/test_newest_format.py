"""A release that was frozen in format 1, exported in the newest."""

import io
import json
import zipfile
from dataclasses import replace

import pytest

from benchmarks.exports import formats, sizes, zips
from benchmarks.exports.verifying import CHANGED, MISSING, NotVerified, verify_export
from benchmarks.exports.writing import write_export
from benchmarks.releases import archives
from clinquorum.core.errors import Refusal
from tests.benchmarks.samples import files_in, varied
from tests.support import make, releases

RELEASE = varied()


@pytest.fixture
def folder(tmp_path):
    write_export(replace(RELEASE, sealed=formats.recast(RELEASE.sealed)), tmp_path / "new")
    return tmp_path / "new"


def test_only_the_documents_differ_from_format_1_and_the_hash_is_the_same(folder, tmp_path):
    write_export(RELEASE, tmp_path / "old")
    old, new = files_in(tmp_path / "old"), files_in(folder)
    assert old.keys() == new.keys()
    differing = {str(path) for path in old if old[path] != new[path]}
    assert differing == {"README.md", "croissant.json", "manifest.json", "checksums.sha256"}
    assert verify_export(folder, RELEASE.sealed.sha256).snapshot.sealed.format_version == 2


def test_datasets_finds_the_private_split_and_croissant_has_its_url(folder, load_dataset):
    import mlcroissant

    assert list(load_dataset(str(folder), "private", split="private")["risk_level"]) == ["high"]
    metadata = mlcroissant.Dataset(folder / "croissant.json").metadata
    assert (metadata.url[:14], metadata.issues.errors) == ("ni:///sha-256;", set())


def test_a_damaged_manifest_puts_no_blame_on_other_files(folder):
    def problems():
        with pytest.raises(NotVerified) as raised:
            verify_export(folder)
        return raised.value.problems

    (folder / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(Refusal, match="Install a newer"):
        verify_export(folder)
    (folder / "manifest.json").write_text("{")
    assert problems() == {"manifest.json": CHANGED}
    (folder / "manifest.json").unlink()
    assert problems() == {"manifest.json": MISSING}


def test_a_format_that_cannot_hold_a_release_is_refused():
    with pytest.raises(Refusal, match="It needs format 2"):
        formats.recast(RELEASE.sealed.header.seal(2), 1)
    with pytest.raises(Refusal, match="no format 0"):
        formats.recast(RELEASE.sealed, 0)


@pytest.mark.parametrize("in_background", [False, True])
def test_the_command_the_page_and_the_api_give_the_newest_unless_asked(
    admin, tmp_path, monkeypatch, in_background
):
    release = releases.release([{}, {"private": True}], "risk@1.0.0")
    browser, api = make.browser_for(admin), make.api_for(admin)
    if in_background:
        monkeypatch.setattr("benchmarks.downloads.actions.SMALL_ITEMS", 0)

    def fetched(client, url):
        if not (response := client.get(url)).streaming:
            make.run_jobs()
            response = client.get(url)
        with zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))) as archive:
            return json.loads(archive.read("risk-1.0.0/manifest.json"))

    for version, query, flags in ((2, "", []), (1, "?format_version=1", ["--format-version", "1"])):
        make.command("export_release", "risk@1.0.0", tmp_path / str(version), *flags)
        for manifest in (
            json.loads((tmp_path / str(version) / "manifest.json").read_text()),
            fetched(browser, f"/releases/risk@1.0.0/downloads/get/{query}"),
            fetched(api, f"/api/v1/releases/risk@1.0.0/export/{query}"),
        ):
            assert (manifest["format_version"], manifest["sha256"]) == (version, release.sha256)
        assert make.command("import_release", tmp_path / str(version))["new"] is False
    archives.discard(release)
    assert not list(archives.folder().glob(f"{release.sha256}*"))


@pytest.mark.parametrize(
    "path", ["content/public.jsonl", "release.json", "README.md", "content/private-salt.txt"]
)
def test_a_huge_line_or_document_is_refused_and_its_zip_is_not_unpacked(folder, tmp_path, monkeypatch, path):
    monkeypatch.setattr(sizes, "MOST_BYTES", 2 * 1024**2)
    with (folder / path).open("ab") as file:
        file.write(b"a" * 4 * 1024**2)
    zips.pack(folder, tmp_path / "export.zip", "risk")
    monkeypatch.setattr(zipfile.ZipFile, "extractall", None)
    with pytest.raises(Refusal, match="is over 2 MB"):
        verify_export(folder)
    with pytest.raises(Refusal, match="is over 2 MB"), zips.unpacked(tmp_path / "export.zip"):
        pass
