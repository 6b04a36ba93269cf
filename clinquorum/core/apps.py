from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate

from clinquorum.core import triggers


class CoreConfig(AppConfig):
    name = "clinquorum.core"

    def ready(self) -> None:
        pre_migrate.connect(triggers.before_migrating, sender=self)
        post_migrate.connect(triggers.after_migrating, sender=self)
        post_migrate.connect(forget_statistics, sender=self)
        connection_created.connect(_without_jit)


def forget_statistics(using: str, **_: object) -> None:
    """SQLite never refreshes what someone's `ANALYZE` found, and it does well here with nothing to go by.

    Statistics from when there was one study make it read every item for each study that comes later.
    """
    if (connection := connections[using]).vendor == "sqlite":
        with connection.cursor() as cursor:
            for table in ("sqlite_stat1", "sqlite_stat4"):
                cursor.execute(f"DROP TABLE IF EXISTS {table}")


def _without_jit(connection: Any, **_: object) -> None:
    """PostgreSQL would spend half a second compiling a dashboard's query, to save a few milliseconds."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
