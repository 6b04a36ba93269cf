"""Writing several rows of one model at once: through the ORM, or by COPY for a freeze."""

from collections.abc import Sequence
from typing import Any, Literal

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction

OnConflict = Literal["fail", "ignore", "replace"]


def create(row: models.Model) -> None:
    row.save(force_insert=True)


def insert(
    rows: Sequence[models.Model], *, on_conflict: OnConflict = "fail", only: Sequence[str] = ()
) -> None:
    """All or none. "replace" goes by the id, and changes every field unless `only` names some."""
    if rows:
        meta, replace = rows[0]._meta, on_conflict == "replace"
        fields = only or [field.name for field in meta.concrete_fields if not field.primary_key]
        models.QuerySet[models.Model](type(rows[0])).bulk_create(
            rows,
            ignore_conflicts=on_conflict == "ignore",
            update_conflicts=replace,
            unique_fields=["pk"] if replace else None,
            update_fields=fields if replace else None,
        )


@transaction.atomic(savepoint=False)
def update(rows: Sequence[models.Model], names: Sequence[str]) -> None:
    """Store these fields, a row at a time. `bulk_update` takes ten times as long to build its SQL."""
    for row in rows:
        models.QuerySet(type(row)).filter(pk=row.pk).update(**{n: row.serializable_value(n) for n in names})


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
