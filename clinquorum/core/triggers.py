"""Triggers that make the database itself refuse to change rows that must stand.

A migration that rebuilds a SQLite table drops its triggers, and fails on triggers elsewhere that name it.
So they are in no migration: they come off before any migration runs, and go back on after every `migrate`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Model

M = TypeVar("M", bound=type[Model])
PREFIX = "guard_"
REFUSE = """
CREATE OR REPLACE FUNCTION guard_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION USING MESSAGE = TG_ARGV[0], ERRCODE = 'integrity_constraint_violation'; END $$
"""


@dataclass(frozen=True)
class Guard:
    model: type[Model]
    operation: str
    # SQL on OLD or NEW, valid in both databases. The operation is refused where it holds.
    when: str

    @property
    def table(self) -> str:
        return self.model._meta.db_table

    @property
    def name(self) -> str:
        return f"{PREFIX}{self.table}_{self.operation.lower()}"


GUARDS: list[Guard] = []


def guarded(*, update: str = "", delete: str = "", insert: str = "") -> Callable[[M], M]:
    """Refuse each operation on a model's rows where its SQL condition holds."""

    def register(model: M) -> M:
        conditions = {"UPDATE": update, "DELETE": delete, "INSERT": insert}
        GUARDS.extend(Guard(model, operation, when) for operation, when in conditions.items() if when)
        return model

    return register


def append_only(model: M) -> M:
    return guarded(update="TRUE", delete="TRUE")(model)


def install() -> None:
    tables = connection.introspection.table_names()
    with transaction.atomic(), connection.cursor() as cursor:
        remove()
        for guard in GUARDS:
            if guard.table in tables:
                for statement in _statements(guard):
                    cursor.execute(statement)


def remove() -> None:
    drop = "DROP TRIGGER {}" if connection.vendor == "sqlite" else "DROP FUNCTION {}() CASCADE"
    with connection.cursor() as cursor:
        for name in _names("SELECT proname FROM pg_proc WHERE pronamespace = current_schema()::regnamespace"):
            cursor.execute(drop.format(name))


def missing() -> list[str]:
    present = _names("SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D'")
    return [guard.name for guard in GUARDS if guard.name not in present]


def before_migrating(plan: Sequence[Any] = (), **_: object) -> None:
    if plan:
        remove()


def after_migrating(**_: object) -> None:
    install()


def _names(on_postgresql: str) -> list[str]:
    """Ours, among SQLite's triggers or among the names that this query gives."""
    on_sqlite = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
    with connection.cursor() as cursor:
        cursor.execute(on_sqlite if connection.vendor == "sqlite" else on_postgresql)
        return [name for (name,) in cursor.fetchall() if name.startswith(PREFIX)]


def _statements(guard: Guard) -> Iterator[str]:
    name, table, when = guard.name, guard.table, guard.when
    message = f"'{guard.operation} refused: these rows of {table} are frozen'"
    start = f"CREATE TRIGGER {name} BEFORE {guard.operation} ON {table} FOR EACH ROW"
    if connection.vendor == "sqlite":
        yield f"{start} WHEN {when} BEGIN SELECT RAISE(ABORT, {message}); END"
        return
    # PostgreSQL allows no subquery in a trigger's WHEN, so the condition goes in a function.
    yield f"""
        CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF {when} THEN
            RAISE EXCEPTION USING MESSAGE = {message}, ERRCODE = 'integrity_constraint_violation';
        END IF;
        RETURN {"OLD" if guard.operation == "DELETE" else "NEW"}; END $$
    """
    yield f"{start} EXECUTE FUNCTION {name}()"
    if guard.operation == "DELETE":
        yield REFUSE
        yield f"CREATE TRIGGER {name}_all BEFORE TRUNCATE ON {table} EXECUTE FUNCTION guard_refuse({message})"
