import json
from pathlib import Path

from tests.stored import exports, later_exports


def test_format_1_is_written_as_the_released_version_wrote_it(tmp_path):
    assert exports.everything(tmp_path) == json.loads(Path(__file__).with_name("format-1.json").read_text())


def test_format_2_is_written_as_it_first_was(tmp_path):
    backup = Path(__file__).with_name("assess.zip")
    expected = json.loads(backup.with_suffix(".exports.json").read_text())
    assert later_exports.of_backup(backup, tmp_path, 2) == expected
