"""The base of every product command: one JSON value or plain lines out, and refusals without a traceback."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from clinquorum.core import data_folder, outages, secret_key, triggers
from clinquorum.core.errors import Refusal

Result = dict[str, Any]


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    needs_database = True
    # Whether it first finishes a `restore` or a `migrate` that was stopped before the triggers were back.
    mends_triggers = True
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def run(self, **options: Any) -> Result | None:
        """Do the work. A command that writes its own output returns None."""
        raise NotImplementedError

    def describe(self, result: Result) -> str:
        """The result, for someone who did not ask for JSON."""
        return "\n".join(f"{key}: {value}" for key, value in result.items())

    def progress(self, message: str) -> None:
        self.stderr.write(message, style_func=str)

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)
        parser.add_argument("--json", action="store_true", help="print one JSON value")
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        with in_words():
            if self.needs_database and unapplied_migrations():
                raise Refusal("The database is not prepared. Run `clinquorum migrate` first.")
            if self.needs_database and self.mends_triggers and triggers.missing():
                self.progress("Putting back the database's triggers, which a restore or an upgrade left off.")
                # This waits for a restore that is still under way.
                with data_folder.in_use(settings.DATA_DIR):
                    call_command("migrate", verbosity=0, skip_checks=True)
            if self.needs_database:
                secret_key.check()
            result = self.run(**options)
        if result is not None:
            self.stdout.write(
                json.dumps(result, allow_nan=False) if options["json"] else self.describe(result)
            )

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except BrokenPipeError:
            # The reader, such as `head`, has what it wanted.
            raise SystemExit(1) from None


@contextmanager
def in_words() -> Iterator[None]:
    """Ends the command without a traceback, where it was refused or the machine is at fault."""
    try:
        yield
    except Refusal as refusal:
        raise CommandError(str(refusal)) from refusal
    except (OSError, DatabaseError) as error:
        cause = outages.cause_of(error)
        if not (cause or isinstance(error, OperationalError)):
            raise
        # SQLite may say only that it cannot open its file.
        if cause == outages.READ_ONLY or connection.vendor == "sqlite":
            with in_words():
                data_folder.require_writable(settings.DATA_DIR)
        what = cause if isinstance(error, OSError) else "The database cannot be used:"
        raise CommandError(f"{what} {error}") from error


def unapplied_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
