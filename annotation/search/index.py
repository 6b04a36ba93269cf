"""The full-text index: FTS5 on SQLite, and a tsvector under a GIN index on PostgreSQL.

It is a cache, so it is in no migration and no backup. Triggers take a conversation out of it in the very
statement that changes or deletes the text, and list new text as due. Indexing comes later, and so an import
does not wait for it.
"""

import time
from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from annotation.models import Conversation, Item, Study
from annotation.search import words

# FTS5 adds tables whose names begin with its own.
TABLE, DUE = "annotation_search", "annotation_search_due"
CONVERSATIONS = "annotation_conversation"
CHUNK = 100
# Of a sweep, and of a search that finds some of its study's conversations due.
SWEEP_SECONDS, SEARCH_SECONDS = 3.0, 0.5
# A tsvector holds a megabyte: here, some 100,000 different words in one conversation.
VECTOR_BYTES = 1_000_000

FORGET = f"DELETE FROM {TABLE} WHERE rowid = OLD.item_id; DELETE FROM {DUE} WHERE item = OLD.item_id;"
NOTE = f"INSERT INTO {DUE} VALUES (NEW.item_id) ON CONFLICT DO NOTHING;"
TRIGGERS = {
    "search_insert": ("INSERT", NOTE),
    "search_update": ("UPDATE OF messages", FORGET + NOTE),
    "search_delete": ("DELETE", FORGET),
}


def matching(terms: Sequence[words.Term]) -> Q:
    """A filter for the items that hold every term. The index finds the words, and the text their order."""
    asked = dict.fromkeys(
        (word, not term.whole and place == len(term.words))
        for term in terms
        for place, word in enumerate(term.words, 1)
    )
    # A word is letters and digits, so it can neither end its quotes nor be an operator.
    if connection.vendor == "sqlite":
        test, within = f"{TABLE} MATCH %s", "instr"
        query = " AND ".join(f'"{word}"' + "*" * start for word, start in asked)
    else:
        test, within = "vector @@ %s::tsquery", "strpos"
        query = " & ".join(f"'{word}'" + ":*" * start for word, start in asked)
    phrases = [term.text for term in terms if len(term.words) > 1]
    sql = f"SELECT rowid FROM {TABLE} WHERE {test}" + f" AND {within}(words, %s) > 0" * len(phrases)
    return Q(pk__in=RawSQL(sql, [query, *phrases]))


def due(study: Study | None = None) -> QuerySet[Item]:
    """Those that a search cannot find yet."""
    items = study.items if study else Item.objects
    return items.imported().filter(pk__in=RawSQL(f"SELECT item FROM {DUE}", []))


def catch_up(study: Study | None = None, seconds: float = SWEEP_SECONDS) -> None:
    stop = time.monotonic() + seconds
    ids = list(due(study).values_list("id", flat=True)[: 200 * CHUNK])
    for start in range(0, len(ids), CHUNK):
        began = time.monotonic()
        _index(ids[start : start + CHUNK])
        if (now := time.monotonic()) > stop:
            return
        # SQLite keeps no queue for its one write lock, so a clinician gets it only in a gap.
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep((now - began) / 4)


def install(**_: object) -> None:
    """After every `migrate`, and so after an upgrade and a restore: whatever is not indexed becomes due."""
    if CONVERSATIONS not in connection.introspection.table_names():
        return
    if connection.vendor == "sqlite":
        statements = [
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {TABLE} USING fts5(words, tokenize=ascii, detail=none)"
        ]
    else:
        statements = [
            f"CREATE TABLE IF NOT EXISTS {TABLE} (rowid bigint PRIMARY KEY, words text, vector tsvector)",
            f"CREATE INDEX IF NOT EXISTS {TABLE}_vector ON {TABLE} USING gin (vector)",
        ]
    statements.append(f"CREATE TABLE IF NOT EXISTS {DUE} (item bigint PRIMARY KEY)")
    for name, (event, body) in TRIGGERS.items():
        trigger = f"{name} AFTER {event} ON {CONVERSATIONS} FOR EACH ROW"
        if connection.vendor == "sqlite":
            statements += [f"DROP TRIGGER IF EXISTS {name}", f"CREATE TRIGGER {trigger} BEGIN {body} END"]
        else:
            function = f"{name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$"
            statements += [
                f"CREATE OR REPLACE FUNCTION {function}",
                f"CREATE OR REPLACE TRIGGER {trigger} EXECUTE FUNCTION {name}()",
            ]
    statements += [f"DELETE FROM {TABLE} WHERE rowid IN ({_strays()})", f"INSERT INTO {DUE} {_overlooked()}"]
    with transaction.atomic():
        for statement in statements:
            _run(statement)


def faults() -> list[str]:
    if not {TABLE, DUE} <= set(connection.introspection.table_names()):
        return ["The search index is missing."]
    on_sqlite = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    on_postgresql = "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D'"
    present = {name for (name,) in _run(on_sqlite if connection.vendor == "sqlite" else on_postgresql)}
    found = [f"The trigger {name} is missing." for name in TRIGGERS if name not in present]
    if _run(f"{_overlooked()} LIMIT 1"):
        found.append("The search index lacks some conversations.")
    erased = "SELECT item_id FROM annotation_hold WHERE cause = 'erased'"
    kept = f"SELECT 1 FROM {TABLE} WHERE rowid IN ({erased}) AND words <> '' LIMIT 1"
    if _run(f"{_strays()} LIMIT 1") or _run(kept):
        found.append("The search index holds words of a conversation that is gone.")
    return found


def repair() -> None:
    """A missing trigger may have left any row out of date, so the index starts afresh."""
    if faults():
        _run(f"DROP TABLE IF EXISTS {TABLE}")
        install()


def purge() -> None:
    """Before SQLite's file is rewritten: FTS5 only marks words as deleted, until its parts are merged."""
    _run(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('optimize')")


@transaction.atomic
def _index(ids: Sequence[int]) -> None:
    # Locked, or a redaction could pass between the reading and the writing, and its words come back.
    rows = Conversation.objects.select_for_update(skip_locked=True).filter(pk__in=ids).order_by("pk")
    texts = {pk: words.of_conversation(messages) for pk, messages in rows.values_list("pk", "messages")}
    if not texts:
        return
    these = ", ".join(map(str, texts))
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {TABLE} WHERE rowid IN ({these})")
        cursor.execute(f"DELETE FROM {DUE} WHERE item IN ({these})")
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {TABLE} (rowid, words) VALUES (%s, %s)", list(texts.items()))
        else:
            insert = f"INSERT INTO {TABLE} VALUES (%s, %s, array_to_tsvector(string_to_array(%s, ' ')))"
            cursor.executemany(insert, [(pk, text, _distinct(text)) for pk, text in texts.items()])


def _distinct(text: str) -> str:
    joined = " ".join(dict.fromkeys(text.split())).encode()
    return joined[:VECTOR_BYTES].decode(errors="ignore").strip()


def _indexed() -> str:
    # FTS5's table of sizes lists the rows without reading their text.
    if connection.vendor == "sqlite":
        return f"(SELECT id FROM {TABLE}_docsize)"
    return f"(SELECT rowid AS id FROM {TABLE})"


def _strays() -> str:
    return f"SELECT id FROM {_indexed()} s EXCEPT SELECT item_id FROM {CONVERSATIONS}"


def _overlooked() -> str:
    indexed = f"SELECT id FROM {_indexed()} s"
    return f"SELECT item_id FROM {CONVERSATIONS} EXCEPT {indexed} EXCEPT SELECT item FROM {DUE}"


def _run(statement: str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []
