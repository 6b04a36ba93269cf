"""A study in full swing, with four ratings for each item.

Its raters are noisy, and half of its items split. Past `rated` items, the database copies their rows, which
takes minutes where rating half a million would take an hour.
"""

import random
from datetime import timedelta

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from annotation.cases import settling
from annotation.importers.transcripts import add_transcripts
from annotation.models import Assignment, Conversation, Item, Note, Outcomes, Rating
from annotation.readers.records import Transcript
from clinquorum.core.models import AuditEvent
from tests.speed.served import material

BLOCK = 1000
# Of each thousand items, how many have so many ratings.
SHARES = {5: 500, 4: 120, 3: 320, 0: 60}


def fill(study, count, rated, ahead, panel):
    """`ahead` is a psychiatrist who has rated every item that anyone has. `panel` alternates specialties."""
    records = (Transcript("fill", None, *talk, {"site": "north"}) for talk in material.conversations(rated))
    add_transcripts(actor=None, study=study, records=records)
    for start in range(0, rated, BLOCK):
        with transaction.atomic():
            _rate(study, start, rated, ahead.auditor, [user.auditor for user in panel])
    settling.settle_all(study, study.items.all())
    if count > rated:
        with transaction.atomic():
            _copy(rated, count // rated - 1)
    vacuum()


def vacuum():
    """What PostgreSQL's autovacuum would do within a minute or so, if it is on."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")


def _rate(study, start, total, ahead, panel):
    chance, now, ratings = random.Random(start), timezone.now(), []
    counts = [count for count, share in SHARES.items() for _ in range(share)]
    chance.shuffle(counts)
    items = study.items.order_by("id")[start : start + BLOCK]
    for item, count in zip(items, counts[: len(items)], strict=True):
        psychiatrist, fifth = chance.sample(panel[0::2], 2)
        others = [psychiatrist, *chance.sample(panel[1::2], 2)]
        chance.shuffle(others)
        forms = material.panel_answers(chance, study.codebook, count, split=count != 4)
        for seat, (rater, given) in enumerate(zip([ahead, *others, fifth], forms, strict=False), 1):
            note = Note(texts=study.codebook.to_stored({material.RATIONALE: given.pop(material.RATIONALE)}))
            form = {"answers": study.codebook.to_stored(given), "note": note, "channel": "browser"}
            who = {"auditor": rater, "specialty": rater.specialty, "seat": seat}
            when = now - timedelta(days=1 + 80 * (1 - item.pk / total), minutes=-seat)
            ratings.append(
                Rating(item=item, codebook_version=study.codebook_version, created_at=when, **who, **form)
            )
    Note.objects.bulk_create(rating.note for rating in ratings)
    Rating.objects.bulk_create(ratings)
    asked = [question.stored_key for question in study.codebook.questions if question.voted]
    Assignment.objects.bulk_create(
        Assignment(
            item=r.item,
            study=study,
            auditor=r.auditor,
            state="submitted",
            questions=asked,
            started_at=r.created_at - timedelta(minutes=2),
            lease_until=r.created_at,
            ended_at=r.created_at,
        )
        for r in ratings
    )
    AuditEvent.objects.bulk_create(
        AuditEvent(actor=r.auditor.user, action="rating.made", target_kind="rating", target_id=r.pk)
        for r in ratings
    )


def _copy(rated, times):
    sqlite = connection.vendor == "sqlite"
    uuid = "lower(hex(randomblob(16)))" if sqlite else "gen_random_uuid()"
    shuffle = "abs(random() % 2147483647)" if sqlite else "floor(random() * 2147483647)"
    notes = Note.objects.aggregate(last=Max("id"))["last"]
    item = {"item_id": f"item_id + n * {rated}"}
    changes = {
        Item: {
            "id": f"id + n * {rated}",
            "external_id": "external_id || '-' || n",
            "digest": "substr(digest, 1, 60) || (1000 + n)",
            "handle": uuid,
            "shuffle": shuffle,
        },
        Conversation: item,
        Note: {"id": f"id + n * {notes}"},
        Rating: item | {"id": None, "note_id": f"note_id + n * {notes}"},
        Assignment: item | {"id": uuid},
        Outcomes: item,
        AuditEvent: {"id": None},
    }
    copies = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times})"
    with connection.cursor() as cursor:
        for model, changed in changes.items():
            table, columns = model._meta.db_table, [field.column for field in model._meta.concrete_fields]
            values = {f'"{c}"': value for c in columns if (value := changed.get(c, f'"{c}"'))}
            cursor.execute(
                f"{copies} INSERT INTO {table} ({', '.join(values)}) "
                f"SELECT {', '.join(values.values())} FROM copies CROSS JOIN {table}"
            )
        for statement in connection.ops.sequence_reset_sql(no_style(), [Item, Note]):
            cursor.execute(statement)
