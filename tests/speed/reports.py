"""Scoring a large `label` run, and opening its report's pages.

python -m tests.speed.reports [--items N] [--models N]
"""

import argparse
import os
import random
import statistics
import tempfile
from pathlib import Path

import django
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.speed.served.rows import timed
from tests.support.installation import Installation

LEVELS = ("none", "low", "moderate", "high", "imminent")


def measure(items, models):
    from evaluation.results import scores
    from tests.support import make, releases, results

    rng = random.Random(0)
    release = releases.of_levels(" ".join(rng.choices(LEVELS, k=items)), "speed@1.0.0")
    booleans = [key for key, value in make.ANSWERS.items() if isinstance(value, bool)]

    def answer(*_):
        given = {key: rng.random() < 0.5 for key in booleans}
        return given | {"risk_level": rng.choice(LEVELS), "risk_change": "stable"}

    names, prompts = [f"model-{n}" for n in range(models)], ["minimal", "detailed", "reasoning"]
    run = results.replayed(release, names, answer, prompts=prompts)
    print(f"{items:,} items, {3 * models} conditions, {run.planned_calls:,} calls")
    print(f"Scoring: {timed(lambda: scores.score_run(run)):.1f} s")
    client, report = make.browser_for(make.user("staff")), f"/runs/{run.pk}/report/"

    def visit(address):
        response = client.get(address, headers={"Host": "127.0.0.1"})
        assert response.status_code == 200
        response.getvalue()

    pages = [report + path for path in ("", "items/", "items/1/", "calls/", "files/calls.csv")]
    for address in (*pages, "/leaderboards/speed@1.0.0/label/"):
        print(f"{address}: {statistics.median(timed(lambda a=address: visit(a)) for _ in range(3)):.2f} s")

    small = releases.of_levels(" ".join(LEVELS), "many@1.0.0")
    for number in range(1, 101):
        results.replayed(small, [f"bot-{number}"], answer)
        if number in (2, 100):
            visit("/leaderboards/many@1.0.0/label/")
            with CaptureQueriesContext(connection) as queries:
                visit("/leaderboards/many@1.0.0/label/")
            print(f"A leaderboard of {number} runs: {len(queries)} queries")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--models", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        installation.run("migrate").check_returncode()
        os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="clinquorum.settings")
        django.setup()
        measure(options.items, options.models)


if __name__ == "__main__":
    main()
