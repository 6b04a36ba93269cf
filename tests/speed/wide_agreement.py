"""The agreement report of a long codebook and a large, noisy panel, in processor time.

python -m tests.speed.wide_agreement [--items N] [--raters N]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import django

from tests.support.installation import Installation

QUESTIONS = (15, 30, 60)
# Of the time for one question, between the longest codebook and the shortest.
MOST_GROWTH = 1.3


def fill(questions, items, raters):
    """Five ratings on each item. Half of the items split, on about a third of their questions."""
    import numpy as np

    from annotation.cases import settling
    from annotation.models import Auditor, Rating
    from tests.support import make

    levels = {"kind": "ordinal", "options": [{"value": level, "label": level} for level in "abcd"]}
    asked = [
        {"key": f"q{n}", "label": f"Question {n}", **({"kind": "boolean"} if n % 3 else levels)}
        for n in range(questions)
    ]
    codebook = {"name": f"wide-{questions}", "title": "Wide", "questions": asked}
    study = make.study(f"wide-{questions}", specialties={}, review_questions=[], codebook=codebook)
    panel = Auditor.objects.bulk_create(Auditor(name=f"Rater {n}", simulated=True) for n in range(raters))
    rng, ratings = np.random.default_rng(0), []
    for n, item in enumerate(make.items(study, items)):
        ranks = np.tile(rng.random(questions), (5, 1))
        noisy = rng.random(questions) < n % 2 / 2
        ranks[:, noisy] = rng.random((5, noisy.sum()))
        for seat, (rater, row) in enumerate(zip(rng.permutation(raters), ranks, strict=False), 1):
            pairs = zip(study.codebook.questions, row, strict=True)
            ratings.append(
                Rating(
                    item=item,
                    auditor=panel[rater],
                    specialty=(make.PSYCHIATRIST, make.PHYSICIAN)[rater % 2],
                    answers={q.stored_key: q.values[int(rank * len(q.values))] for q, rank in pairs},
                    codebook_version=study.codebook_version,
                    seat=seat,
                    channel="api",
                )
            )
    Rating.objects.bulk_create(ratings)
    settling.settle_all(study, study.items.all())
    return study


def processor(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def measure(study, admin):
    """The worker's time for the report, and whether the web process left the report to it."""
    from tests.support import make

    browser, path = make.browser_for(admin), f"/studies/{study.slug}/agreement/"
    asking, first = processor(lambda: browser.get(path))
    worker, _ = processor(make.run_jobs)
    overview, page = processor(lambda: browser.get(path))
    question, _ = processor(lambda: browser.get(f"{path}questions/q0/"))
    assert page.status_code == 200
    split = study.items.exclude(outcome="unanimous").count() / study.items.count()
    print(
        f"{len(study.codebook.questions)} questions, {split:.0%} of items split: worker {worker:.2f} s; web "
        f"{asking:.2f} s to ask, {overview:.2f} s for the page, {question:.2f} s for a question's",
        flush=True,
    )
    return worker, first.status_code == 202


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--raters", type=int, default=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        installation.run("migrate").check_returncode()
        os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="clinquorum.settings")
        django.setup()
        from django.test.utils import setup_test_environment

        from tests.support import make

        setup_test_environment()
        admin = make.user("admin")
        print(f"{options.items:,} items, five ratings each, from {options.raters} raters. To warm up:")
        measure(fill(3, 100, options.raters), admin)
        print("Measured:")
        times, queued = zip(
            *(measure(fill(questions, options.items, options.raters), admin) for questions in QUESTIONS),
            strict=True,
        )
    if not all(queued):
        return "The web process worked out a report itself."
    growth = times[-1] / QUESTIONS[-1] / (times[0] / QUESTIONS[0])
    return (
        f"A question costs {growth:.1f} times as much in the longest codebook." if growth > MOST_GROWTH else 0
    )


if __name__ == "__main__":
    sys.exit(main())
