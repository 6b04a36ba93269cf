"""Inserts and updates whose SQL is made once. Through the ORM, making it costs more than running it.

Like `compiled`, it is for the writes behind every rating and every call to a model, and for a freeze.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

OnConflict = Literal["fail", "ignore", "replace"]
Fields = tuple["models.Field[Any, Any]", ...]


def create(row: models.Model) -> None:
    """Insert a row that has no id yet, and give it the database's."""
    database, (sql, fields) = connections[DEFAULT_DB_ALIAS], _insert(type(row), False, "fail")
    returning = database.vendor == "postgresql"
    with transaction.mark_for_rollback_on_error(), database.cursor() as cursor:
        cursor.execute(f"{sql} RETURNING id" if returning else sql, _stored([row], fields)[0])
        row.pk = cursor.fetchone()[0] if returning else cursor.lastrowid


def insert(rows: Sequence[models.Model], *, on_conflict: OnConflict = "fail") -> None:
    """Insert rows of one model. Those without an id are not told theirs. "replace" goes by the id."""
    if rows:
        _write(rows, *_insert(type(rows[0]), rows[0].pk is not None, on_conflict))


def update(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """Store these fields of rows of one model."""
    if rows:
        _write(rows, *_update(type(rows[0]), tuple(names)))


def load(model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Insert plain values in bulk, within a transaction. COPY fires triggers and checks as an insert does."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    quoted = ", ".join(f'"{column}"' for column in columns)
    target = f'"{model._meta.db_table}" ({quoted})'
    with database.cursor() as cursor:
        if database.vendor != "postgresql":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)
            return
        with database.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _write(rows: Sequence[models.Model], sql: str, fields: Fields) -> None:
    values = _stored(rows, fields)
    # Alone, many rows are still written all or not at all, and with one commit.
    whole = transaction.atomic(savepoint=False) if len(rows) > 1 else transaction.mark_for_rollback_on_error()
    with whole, connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        if len(rows) > 1:
            cursor.executemany(sql, values)
        else:
            cursor.execute(sql, values[0])


def _stored(rows: Sequence[Any], fields: Fields) -> list[list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]
    for row in rows:
        # A related row may have been given its id since it was assigned.
        if row._state.fields_cache:
            row._prepare_related_fields_for_save(operation_name="save")
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return [
        [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields] for row in rows
    ]


@cache
def _insert(model: type[models.Model], with_id: bool, on_conflict: OnConflict) -> tuple[str, Fields]:
    key = model._meta.pk
    fields = tuple(field for field in model._meta.concrete_fields if with_id or field is not key)
    columns, marks = ", ".join(f'"{f.column}"' for f in fields), ", ".join(["%s"] * len(fields))
    replaced = ", ".join(f'"{f.column}" = excluded."{f.column}"' for f in fields if f is not key)
    ending = {
        "fail": "",
        "ignore": " ON CONFLICT DO NOTHING",
        "replace": f' ON CONFLICT ("{key.column}") DO UPDATE SET {replaced}',
    }[on_conflict]
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({marks}){ending}', fields


@cache
def _update(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, Fields]:
    key, by_name = model._meta.pk, {field.name: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{model._meta.db_table}" SET {changes} WHERE "{key.column}" = %s', (*fields, key)
