"""A backup is a zip: `manifest.json`, and for each table a JSON array a line. Either database can take it.

It names the migrations that had been applied, and its tables are as those left them. So a later version
restores it by migrating that far, filling the tables, and migrating the rest of the way.
"""

import base64
from collections.abc import Callable, Collection
from typing import Any

import msgspec
from django.db import models
from django.db.migrations.loader import MigrationLoader

from clinquorum.core.secret_key import fingerprint as fingerprint

FORMAT, FORMAT_VERSION = "clinquorum-backup", 1
MANIFEST = "manifest.json"
# Sign-ins under way and counters, which a restored installation starts without.
PASSING = frozenset({"django_session", "core_cacheentry"})

Migration = tuple[str, str]


class Format(msgspec.Struct):
    format: str
    format_version: int


class SavedRows(msgspec.Struct):
    columns: list[str]
    rows: int


class Manifest(Format):
    software: str
    made_at: str
    migrations: list[Migration]
    tables: dict[str, SavedRows]
    # Empty where it came from the environment, whose secrets are the operator's to keep.
    secret_key: str
    key_fingerprint: str


def member(table: str) -> str:
    return f"tables/{table}.jsonl"


def models_after(loader: MigrationLoader, migrations: Collection[Migration]) -> dict[str, type[models.Model]]:
    """By table, the models as these migrations leave them."""
    apps = loader.project_state(list(migrations)).apps
    found = [
        m for m in apps.get_models(include_auto_created=True) if m._meta.app_label in loader.migrated_apps
    ]
    return {m._meta.db_table: m for m in found if m._meta.managed and not m._meta.proxy}


def columns_of(model: type[models.Model]) -> dict[str, "models.Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.concrete_fields}


def reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    """From a value in a backup to the field's own. JSON stays the text that the database held."""
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return str if isinstance(field, models.JSONField) else field.to_python
