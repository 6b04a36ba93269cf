"""The steps that need an installation's models. `Site.inside` runs each in a process of its own."""

import io
import json
import sys
import time
from pathlib import Path

import django

SLUG, CLINICIANS = "speed", 50


def fill(items, rated):
    from django.conf import settings
    from django.core.management import call_command

    from benchmarks.drafts.actions import create_draft
    from clinquorum.core.credentials import issue_token
    from tests.speed.served import filling
    from tests.support import make

    call_command("migrate", verbosity=0, stdout=io.StringIO())
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    study = make.study(SLUG)
    ahead, *panel = make.panel(
        study, [make.PSYCHIATRIST, *[make.PSYCHIATRIST, make.PHYSICIAN] * (CLINICIANS // 2)]
    )
    others = {
        "ahead": ahead,
        "admin": make.user("admin"),
        "seated admin": make.clinician(study, "nurse", "admin"),
    }
    filling.fill(study, int(items), int(rated), ahead, panel)
    create_draft(actor=None, studies=[study])
    return {
        name: {
            "session": make.browser_for(user).cookies[settings.SESSION_COOKIE_NAME].value,
            "token": issue_token(actor=None, user=user, name="Speed"),
        }
        for name, user in [*enumerate(panel), *others.items()]
    }


def come_to_rest():
    """As the sweeper and autovacuum would, given time."""
    from annotation.search import index
    from tests.speed.served import filling

    while index.due().exists():
        index.catch_up(seconds=60)
    filling.vacuum()


def crowd_home():
    """Two hundred more studies, each with an item and the same clinician."""
    from annotation.models import Member
    from annotation.panels.actions import invite
    from tests.support import make

    member = Member.objects.select_related("auditor__user").earliest("id")
    for number in range(200):
        study = make.study(f"more-{number}")
        invite(actor=None, study=study, email=member.auditor.user.email, specialty=member.specialty)
        make.items(study, 1)


def seats():
    """How many ratings there are, and on how many items they break the rules for seats."""
    from django.db.models import Count, F, Max, Q

    from annotation.models import Rating

    first = {name: Q(seat__lte=4, specialty=name) for name in ("psychiatrist", "family_physician")}
    items = Rating.objects.values("item").annotate(
        ratings=Count("id"),
        raters=Count("auditor", distinct=True),
        last=Max("seat"),
        **{name: Count("id", filter=among) for name, among in first.items()},
    )
    sound = Q(
        ratings__lte=5, raters=F("ratings"), last=F("ratings"), psychiatrist__lte=2, family_physician__lte=2
    )
    return {"ratings": Rating.objects.count(), "overfilled": items.exclude(sound).count()}


def imports(path, rounds):
    """Seconds for the command, without Python's start-up, and for a bulk insert of the rows that it made."""
    from django.db import transaction

    from annotation.models import Conversation, ImportBatch, Item
    from tests.support import make

    def insert(study, rows):
        with transaction.atomic():
            batch = ImportBatch.objects.create(study=study)
            items = Item.objects.bulk_create(Item(study=study, batch=batch, **item) for item, _ in rows)
            Conversation.objects.bulk_create(
                (Conversation(item=item, **text) for item, (_, text) in zip(items, rows, strict=True)), 500
            )

    times = {"product": [], "floor": []}
    for number in range(int(rounds)):
        study, bare = make.study(f"import-{number}"), make.study(f"insert-{number}")
        started = time.perf_counter()
        added = make.command("import_transcripts", study.slug, Path(path))["added"]
        times["product"].append(time.perf_counter() - started)
        columns = ("external_id", "digest", "user_turns", "assistant_turns", "shuffle", "open_to")
        texts = Conversation.objects.filter(item__study=study).order_by("item")
        items = study.items.order_by("id").values(*columns)
        rows = list(zip(items, texts.values("opening", "metadata", "messages"), strict=True))
        started = time.perf_counter()
        insert(bare, rows)
        times["floor"].append(time.perf_counter() - started)
        assert bare.items.count() == added > 0
    return times


def plan_run(reference):
    """A run with a call for each item of the release, none of which is sent."""
    from types import SimpleNamespace

    from benchmarks.releases.queries import release_or_404
    from tests.support import runs

    endpoint = runs.endpoint(SimpleNamespace(url="http://127.0.0.1/never-called"), "planned")
    run = runs.start(release_or_404(reference), endpoint, foreground=True)
    runs.actions.cancel(actor=None, run=run)
    return run.pk


if __name__ == "__main__":
    django.setup()
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
