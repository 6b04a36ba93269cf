from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from benchmarks.exports import zips
from benchmarks.exports.verifying import verify_export
from clinquorum.core import command


class Command(command.Command):
    help = "Check every file of an exported release. It needs no database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="the export's folder, or its zip")
        parser.add_argument("--sha256", help="the hash that its creators published")

    def run(self, **options: Any) -> command.Result:
        with zips.unpacked(options["folder"]) as folder:
            verified = verify_export(folder, options["sha256"])
        sealed = verified.snapshot.sealed
        return {
            "release": sealed.header.reference,
            "sha256": sealed.sha256,
            "private_files": list(verified.private_files),
            "absent_private_files": verified.absent_private_files,
        }

    def describe(self, result: command.Result) -> str:
        private, absent = (", ".join(result[key]) for key in ("private_files", "absent_private_files"))
        lines = [
            f"{result['release']} verifies.",
            f"Files of its private split are here too: {private}." if private else "No private file is here.",
            f"These files of it are missing: {absent}." if absent else "",
            f"SHA-256: {result['sha256']}",
        ]
        return "\n".join(filter(None, lines))
