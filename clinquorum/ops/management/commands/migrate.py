from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.core.management.commands import migrate
from django.db import connection
from filelock import FileLock

from clinquorum.core import secret_key
from clinquorum.core.command import in_words, unapplied_migrations
from clinquorum.core.errors import Refusal
from clinquorum.ops import sealed
from clinquorum.ops.backups import automatic, restoring

ADVISORY_LOCK = 0x436C696E


class Command(migrate.Command):
    help = "Prepare the database, or bring it up to date. The embedded default is backed up first."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-backup", dest="backup", action="store_false", help="make no backup first")

    def execute(self, *args: Any, **options: Any) -> None:
        # Here, since Django's checks open the database before `handle` is called.
        with in_words():
            super().execute(*args, **options)

    def handle(self, *args: Any, **options: Any) -> None:
        """One at a time, since several processes may start together."""
        if connection.vendor == "sqlite":
            with FileLock(settings.DATA_DIR / "locks" / "migrate"):
                self.migrate(*args, **options)
            return
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
            try:
                self.migrate(*args, **options)
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])

    def migrate(self, *args: Any, **options: Any) -> None:
        secret_key.check()
        if connection.vendor == "sqlite":
            self.back_up(options)
        super().handle(*args, **options)
        if secret_key.remembered() is None and not unapplied_migrations():
            sealed.note_key()

    def back_up(self, options: dict[str, Any]) -> None:
        wanted = options["backup"] and not (options["plan"] or options["check_unapplied"])
        if wanted and (options["migration_name"] or unapplied_migrations()) and restoring.holds_data():
            try:
                path = automatic.make()
            except Refusal as refusal:
                raise CommandError(f"{refusal} Nothing was migrated.") from refusal
            self.stderr.write(f"Backed up to {path} before migrating.", style_func=str)
