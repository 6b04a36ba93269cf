from typing import Any

from django.core.management.base import CommandError, CommandParser

from clinquorum.core import command
from clinquorum.ops import integrity


class Command(command.Command):
    help = "Rebuild every outcome from the ratings, verify every release, and report any difference."
    mends_triggers = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--repair", action="store_true", help="store the rebuilt outcomes, and put back missing triggers"
        )

    def run(self, **options: Any) -> command.Result:
        repaired = integrity.repair() if options["repair"] else 0
        self.found = found = integrity.check()
        return {**vars(found), "repaired": repaired}

    def describe(self, result: command.Result) -> str:
        checked = "Checked {items:,} items, {ratings:,} ratings and {releases:,} releases.".format(**result)
        repaired = [f"Repaired {result['repaired']:,} items."] if result["repaired"] else []
        return "\n".join([*repaired, checked, *(result["differences"] or ["No difference."])])

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        if count := len(self.found.differences):
            raise CommandError(
                f"Differences: {count}. --repair mends outcomes and triggers. For the rest, restore a backup."
            )
