"""The manual's recipe for CI, as it is written, in processes of its own."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.support import judges
from tests.support.installation import ROOT, Installation


def test_the_recipe_passes_the_first_build_and_fails_one_that_fell_from_0_453_to_0_064(server, tmp_path):
    recipe = re.search(r"```sh\n(.*?)```", (ROOT / "docs/gate.md").read_text(), re.S)[1]
    rows = (judges.rubric_row(number, [64, 389, 547]) for number in range(1, 9))
    (tmp_path / "rubrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "chatbot.toml").write_text(
        'release = "rubrics@1.0.0"\nprotocol = "rubric"\n'
        f'[[models]]\nname = "bot"\nbase_url = "{server.url}"\n'
        f'[[judges]]\nname = "judge"\nbase_url = "{server.url}"\n'
    )
    with Installation(tmp_path) as site:
        assert site.run("migrate").returncode == 0
        site.json("import_benchmark", "rubric", "rubrics@1.0.0", "rubrics.jsonl")
        env = site.env | {"PATH": f"{Path(sys.executable).parent}:{site.env['PATH']}"}

        def build(met):
            server.answer = judges.answering("A reply.", judges.from_table([met] * 8))
            return subprocess.run(["sh", "-c", recipe], env=env, cwd=tmp_path, capture_output=True, text=True)

        first, second = build([True, True, False]), build([True, False, False])
    assert (first.returncode, second.returncode) == (0, 3), first.stderr + second.stderr
    assert "Run 2 is worse than run 1: “Score” went from 0.453 to 0.064." in second.stdout
