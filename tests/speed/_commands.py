"""What a command costs, from its start-up to its exit."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import namedtuple

Measured = namedtuple("Measured", "output seconds cpu_seconds peak_mb")


def measure(installation, *arguments):
    started, command = time.monotonic(), [*installation.program, *map(str, arguments), "--json"]
    where = {"env": installation.env, "cwd": installation.folder}
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, **where) as process,
    ):
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{arguments[0]} failed:\n{log.read()}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measured(json.loads(output), time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak)
