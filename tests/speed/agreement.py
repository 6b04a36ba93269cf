"""The agreement report on 50,000 items of ten questions, and a clinician's submit while it is made.

python -m tests.speed.agreement [--items N] [--raters N]
"""

import argparse
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import django

from tests.speed.served.rows import timed
from tests.support.installation import Installation

SLUG, MOST_SECONDS = "speed", 5
ATTRIBUTES = ("setting", "gender")


def fill(items, raters):
    """Five seats on every item, four of which count, with answers that are independent across questions."""
    import numpy as np
    from django.db import transaction
    from django.utils import timezone

    from annotation.auditors.actions import fill_profile
    from annotation.cases import settling
    from annotation.models import Assignment, Rating
    from tests.speed.served.filling import vacuum
    from tests.support import make

    study = make.study(SLUG, specialties={}, review_questions=[])
    panel = [
        user.auditor for user in make.panel(study, ([make.PSYCHIATRIST, make.PHYSICIAN] * raters)[:raters])
    ]
    rng = np.random.default_rng(0)
    for attribute in ATTRIBUTES:
        for auditor, group in zip(panel, rng.permutation(raters) % 2, strict=True):
            fill_profile(actor=None, auditor=auditor, attributes={attribute: str(group)})
    questions = [question for question in study.codebook.questions if question.voted]
    start = timezone.now() - timedelta(days=80)
    for n, item in enumerate(made := make.items(study, items)):
        if n % 1000 == 0:
            ratings, assignments = [], []
        when = start + timedelta(days=80 * n / items)
        ranks = rng.random(len(questions)) ** 2 + rng.normal(0, 0.08, (5, len(questions)))
        seated = zip(rng.permutation(raters).tolist(), ranks.clip(0, 0.999).tolist(), strict=False)
        for seat, (rater, row) in enumerate(seated, 1):
            answers = {
                q.stored_key: q.values[int(r * len(q.values))] for q, r in zip(questions, row, strict=True)
            }
            own = {"item": item, "auditor": panel[rater]}
            form = {"specialty": panel[rater].specialty, "answers": answers, "seat": seat, "channel": "api"}
            ratings.append(Rating(**own, **form, codebook_version=study.codebook_version, created_at=when))
            times = {"started_at": when - timedelta(minutes=2), "lease_until": when, "ended_at": when}
            assignments.append(Assignment(**own, study=study, **times, state="submitted"))
        if n % 1000 == 999 or item is made[-1]:
            with transaction.atomic():
                Rating.objects.bulk_create(ratings)
                Assignment.objects.bulk_create(assignments)
    settling.settle_all(study, study.items.all())
    vacuum()
    return study


def measure_report(installation, study):
    from annotation.agreement.queries import study_report

    started = time.process_time()
    runs = [timed(lambda: study_report(None, study, attributes=None, with_scorecards=True)) for _ in range(3)]
    print(f"Processor time of one report: {(time.process_time() - started) / len(runs):.1f} s")
    print(f"With groups and scorecards: {statistics.median(runs):.1f} s (slowest {max(runs):.1f})")
    print(f"`agreement --json`, with start-up: {timed(lambda: installation.json('agreement', SLUG)):.1f} s")
    return statistics.median(runs)


def measure_submits(installation):
    from clinquorum.core.credentials import issue_token
    from tests.support import make

    other = make.study("other", specialties={})
    make.items(other, 3000)
    people = [make.clinician(other), *(make.user("researcher") for _ in range(3))]
    clinician, *readers = (issue_token(actor=None, user=person, name="Speed") for person in people)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(token, path, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{installation.url}/api/v1/{path}", data, headers)
        try:
            with direct.open(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            print(f"{path} answered {error.code}: {error.read()}\n{installation.log.read_text()}")
            raise

    def submit():
        seat = call(clinician, "studies/other/next/", {})["assignment"]
        return timed(lambda: call(clinician, f"assignments/{seat}/rating/", {"answers": make.ANSWERS}))

    def read(token):
        while "questions" not in call(token, f"studies/{SLUG}/agreement/"):
            pass

    with installation.serving(), ThreadPoolExecutor(1) as pool:
        idle = [submit() for _ in range(110)][10:]
        reading = pool.submit(lambda: [timed(lambda token=token: read(token)) for token in readers])
        busy = [submit() for _ in itertools.takewhile(lambda _: not reading.done(), range(2800))]
        print(f"Through the API and the worker, meanwhile: {statistics.median(reading.result()):.1f} s")
    for name, times in (("with no report running", idle), ("while reports are made", busy)):
        median, slowest = 1000 * statistics.median(times), 1000 * max(times)
        print(f"A submit {name}: median {median:.0f} ms, slowest {slowest:.0f} ms, of {len(times)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--raters", type=int, default=12)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        installation.run("migrate").check_returncode()
        os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="clinquorum.settings")
        django.setup()
        print(f"{options.items:,} items, five ratings each, from {options.raters} raters", flush=True)
        seconds = measure_report(installation, fill(options.items, options.raters))
        measure_submits(installation)
    return f"The report did not take under {MOST_SECONDS} s." if seconds >= MOST_SECONDS else 0


if __name__ == "__main__":
    sys.exit(main())
