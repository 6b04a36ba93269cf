import argparse
import json
import tempfile
from pathlib import Path

from tests.stored import PRINT, READ, READ_KINDS, later_exports, shell
from tests.support.installation import Installation

parser = argparse.ArgumentParser("python -m tests.stored")
parser.add_argument("name")
parser.add_argument("--demo", action="store_true", help="add the demo's data, which makes its test slower")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    made, target = Installation(Path(folder)), Path(__file__).with_name(f"{options.name}.zip")
    # The demo's settings also keep it on SQLite, whatever the environment says.
    made.env["CLINQUORUM_DEMO"] = "true"
    shell(made, "from django.core.management import call_command; call_command('migrate')")
    shell(made, "from tests.stored import kinds; kinds.add()")
    if options.demo:
        shell(made, "from clinquorum.demo import seed; seed.prepare()")
    made.json("backup", "backup.zip")
    read = shell(made, READ + READ_KINDS + PRINT)
    listed = shell(made, "from tests.stored import names; print(*names.everything(), sep='\\n')")

    target.write_bytes(Path(folder, "backup.zip").read_bytes())
    target.with_suffix(".json").write_text(read)
    target.with_suffix(".names").write_text(listed)
    digests = later_exports.of_backup(target, Path(folder, "exports"))
    target.with_suffix(".exports.json").write_text(json.dumps(digests, indent=1) + "\n")
