"""Filling an unused installation from a backup: all of it, or nothing."""

import signal
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation.search import index
from clinquorum.core import data_folder, triggers
from clinquorum.core.errors import Refusal
from clinquorum.ops.backups import layout

ROWS_AT_ONCE = 500
# What `migrate` and a first `serve` write before anyone has done anything.
HOUSEKEEPING = layout.PASSING | {
    "django_migrations",
    "django_content_type",
    "auth_permission",
    "core_onetimelink",
    "core_auditevent",
}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, NotImplementedError)


def restore(path: Path) -> layout.Manifest:
    with data_folder.to_itself(settings.DATA_DIR), ExitStack() as until_finished:
        manifest = _fill_all(path, until_finished)
        call_command("migrate", verbosity=0, skip_checks=True, backup=False)
    return manifest


def _fill_all(path: Path, until_finished: ExitStack) -> layout.Manifest:
    with _opened(path) as archive:
        manifest = _manifest(archive)
        if holds_data():
            raise Refusal(
                "This installation already holds data, and a restore replaces nothing. "
                "Set CLINQUORUM_DATA_DIR to a new folder, and any DATABASE_URL to a new database."
            )
        _drop_tables()
        executor = MigrationExecutor(connection)
        executor.migrate(_latest(executor.loader, manifest.migrations))
        tables = layout.models_after(executor.loader, manifest.migrations)
        with transaction.atomic(), connection.cursor() as cursor:
            for name in tables.keys() - layout.PASSING:
                _fill(archive, tables[name], manifest.tables[name])
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                cursor.execute(statement)
            # Once the rows are committed, stopping would leave them without their triggers.
            until_finished.enter_context(_ctrl_c_ignored())
            if manifest.secret_key:
                data_folder.replace_key(settings.DATA_DIR, manifest.secret_key)
    return manifest


def key_fits(manifest: layout.Manifest) -> bool:
    """Whether this installation will run under the secret key that encrypted the backup's secrets."""
    takes_the_backups = manifest.secret_key and not settings.SECRET_KEY_IS_GIVEN
    return bool(takes_the_backups) or layout.fingerprint(settings.SECRET_KEY) == manifest.key_fingerprint


def holds_data() -> bool:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - HOUSEKEEPING:
            if table.startswith(index.TABLE):
                continue
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    with ExitStack() as stack:
        # No other thread is sent signals.
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except OSError as error:
        raise Refusal(f"{path} could not be restored: {error.strerror}.") from error
    except (*DAMAGE, msgspec.MsgspecError, ValidationError, DataError, IntegrityError) as error:
        raise Refusal(f"{path} is no ClinQuorum backup, or is damaged. Nothing was restored.") from error


def _manifest(archive: zipfile.ZipFile) -> layout.Manifest:
    text = archive.read(layout.MANIFEST)
    stated = msgspec.json.decode(text, type=layout.Format)
    if stated.format != layout.FORMAT:
        raise ValueError
    if stated.format_version <= layout.FORMAT_VERSION:
        manifest = msgspec.json.decode(text, type=layout.Manifest)
        if MigrationLoader(None).graph.nodes.keys() >= set(manifest.migrations):
            return manifest
    raise Refusal("A newer ClinQuorum made this backup. Install that version, or a later one.")


def _latest(loader: MigrationLoader, migrations: list[layout.Migration]) -> list[layout.Migration]:
    """Those on which no other depends. A target that is already applied would be an order to go back."""
    needed = {parent.key for migration in migrations for parent in loader.graph.node_map[migration].parents}
    return [migration for migration in migrations if migration not in needed]


def _drop_tables() -> None:
    """Ours alone, which hold nothing. They may be further along than the backup's."""
    loader = MigrationLoader(connection)
    applied = loader.applied_migrations.keys() & loader.graph.nodes.keys()
    ours = {"django_migrations", *layout.models_after(loader, applied)}
    triggers.remove()
    with connection.schema_editor() as editor:
        for table in ours.intersection(connection.introspection.table_names()):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _fill(archive: zipfile.ZipFile, model: type[models.Model], table: layout.SavedRows) -> None:
    name, quote = model._meta.db_table, connection.ops.quote_name
    fields = [layout.columns_of(model)[column] for column in table.columns]
    readers = [layout.reader(field) for field in fields]

    def stored(line: bytes) -> Iterator[Any]:
        for field, read, value in zip(fields, readers, msgspec.json.decode(line), strict=True):
            as_it_is = value is None or isinstance(field, models.JSONField)
            yield value if as_it_is else field.get_db_prep_save(read(value), connection)

    columns, marks = ", ".join(map(quote, table.columns)), ", ".join(["%s"] * len(fields))
    with archive.open(layout.member(name)) as file, connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {quote(name)}")
        while rows := [tuple(stored(line)) for line in islice(file, ROWS_AT_ONCE)]:
            cursor.executemany(f"INSERT INTO {quote(name)} ({columns}) VALUES ({marks})", rows)
    if model._base_manager.count() != table.rows:
        raise ValueError
