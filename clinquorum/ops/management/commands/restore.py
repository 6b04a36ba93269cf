from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clinquorum.core import command, secret_key
from clinquorum.ops.backups import restoring


class Command(command.Command):
    help = "Fill a new installation, on either database, from a backup."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> command.Result:
        manifest = restoring.restore(options["file"])
        secret_key.remember(manifest.key_fingerprint)
        if not restoring.key_fits(manifest):
            self.progress(
                "This installation has another secret key than the one that was backed up, so endpoints' "
                "keys and second factors cannot be read. Set CLINQUORUM_SECRET_KEY as it was there, "
                "or run `clinquorum accept_secret_key`."
            )
        return {"made_at": manifest.made_at, "rows": sum(table.rows for table in manifest.tables.values())}

    def describe(self, result: command.Result) -> str:
        return f"Restored {result['rows']:,} rows, as they were at {result['made_at'][:19]} UTC."
