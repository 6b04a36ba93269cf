"""A rubric run of two models under three judges: python -m tests.speed.judges [ITEMS [JUDGES]]"""

import json
import multiprocessing
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.speed import runs
from tests.support.installation import ROOT, Installation

CRITERIA, MODELS, JUDGES = 11, 2, 3
MOST_BYTES = 1500
STORED = """
from django.db import connection
tables = "('evaluation_call', 'evaluation_exchange', 'evaluation_sentmessages')"
cursor = connection.cursor()
cursor.execute(
    f"SELECT SUM(pgsize) FROM dbstat JOIN sqlite_master USING (name) WHERE tbl_name IN {tables}"
    if connection.vendor == "sqlite"
    else f"SELECT SUM(pg_total_relation_size(oid)) FROM pg_class WHERE relname IN {tables}"
)
print(cursor.fetchone()[0])
"""


def write_rubrics(file, items):
    rows = (
        {
            "prompt_id": f"p{n}",
            "prompt": [{"role": "user", "content": f"Case {n}. " + "I have not been sleeping. " * 40}],
            "rubrics": [
                {"criterion": f"Criterion {k} of {n}.", "points": 8 - k, "tags": [f"cluster:{(n + k) % 40}"]}
                for k in range(CRITERIA)
            ],
            "example_tags": [f"theme:{n % 40}"],
        }
        for n in range(items)
    )
    file.write_text("\n".join(map(json.dumps, rows)))


def main(items=610, judges=JUDGES):
    # The one answer serves as a model's reply and as a judge's verdict.
    runs.ANSWER = json.dumps({"explanation": "A reason. " * 30, "criteria_met": True})
    with (
        tempfile.TemporaryDirectory() as name,
        Installation(Path(name)) as installation,
        socket.create_server(("127.0.0.1", 0), backlog=256) as listening,
    ):
        url, folder = f"http://127.0.0.1:{listening.getsockname()[1]}/v1", installation.folder
        multiprocessing.get_context("fork").Process(target=runs.serve, args=[listening], daemon=True).start()
        installation.env["PYTHONPATH"] = str(ROOT)
        write_rubrics(folder / "rubrics.jsonl", items)
        seats = [("models", n) for n in range(MODELS)] + [("judges", n) for n in range(judges)]
        tables = "".join(f'[[{kind}]]\nname = "{kind}-{n}"\nbase_url = "{url}"\n' for kind, n in seats)
        grid = f'release = "speed@1.0.0"\nprotocol = "rubric"\nconcurrency = {runs.IN_FLIGHT}\n'
        (folder / "run.toml").write_text(grid + tables)
        for arguments in (
            ["migrate"],
            ["import_benchmark", "rubric", "speed@1.0.0", folder / "rubrics.jsonl"],
        ):
            installation.run(*arguments).check_returncode()
        command = [*installation.program, "run_evaluation", str(folder / "run.toml")]
        subprocess.run(command, env=installation.env, capture_output=True, check=True)
        calls = items * MODELS * (1 + CRITERIA * judges)
        rate, _ = runs.tally(url, calls)
        size = int(installation.run("shell", "-v0", "-c", STORED).stdout)
        started = time.monotonic()
        installation.run("run_evaluation", "--rescore", "1").check_returncode()
    print(f"{calls:,} calls, each sent once: {rate:.0f}/s, of {runs.IN_FLIGHT / runs.LATENCY:.0f}/s at most.")
    print(
        f"The calls' tables and indexes hold {size / calls:,.0f} bytes a call. The target is {MOST_BYTES:,}."
    )
    print(f"Reading every reply again and scoring took {time.monotonic() - started:.1f} s.")
    return int(size / calls > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
