"""A study's results by chatbot and by week, on the 50,000 items of the agreement benchmark.

python -m tests.speed.study_results [--items N]
"""

import argparse
import os
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import django

from tests.speed.agreement import fill
from tests.support.installation import Installation

CHATBOTS = 10


def describe(study):
    """Every chatbot answers every opening, over half a year."""
    from django.db import transaction

    from annotation.models import Conversation
    from tests.support import make

    with transaction.atomic():
        for n, pk in enumerate(study.items.order_by("id").values_list("id", flat=True)):
            metadata = {"chatbot": f"bot {n % CHATBOTS}", "day": str(date(2025, 1, 1) + timedelta(n % 181))}
            messages = make.conversation(f"Opening {n // CHATBOTS}")
            Conversation.objects.filter(item=pk).update(metadata=metadata, messages=messages)


def measure(study):
    from annotation.results.queries import study_results

    for field in ("chatbot", "day"):
        started = time.process_time()
        found = study_results(None, study, [field])
        print(
            f"By {field}, {found['by_votes']:,} split: {time.process_time() - started:.1f} s on the processor"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        installation.run("migrate").check_returncode()
        os.environ.update(installation.env, DJANGO_SETTINGS_MODULE="clinquorum.settings")
        django.setup()
        describe(study := fill(options.items, 12))
        measure(study)


if __name__ == "__main__":
    main()
