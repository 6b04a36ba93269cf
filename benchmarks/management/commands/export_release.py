from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from benchmarks.downloads.actions import export_to
from benchmarks.releases import access, queries
from clinquorum.core import command


class Command(command.Command):
    help = "Write a release to a new or empty folder, in every format."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("release", metavar="NAME@VERSION")
        parser.add_argument("folder", type=Path, metavar="DIR")
        parser.add_argument("--public", action="store_true", help="leave the private split out")
        parser.add_argument(
            "--format-version", type=int, metavar="N", help="1 for an older ClinQuorum (default: the newest)"
        )

    def run(self, **options: Any) -> command.Result:
        release = queries.release_named(options["release"])
        private = not options["public"] and access.has_private(None, release)
        total = release.public_items + private * release.private_items
        self.progress(f"Writing {total:,} items.")
        export_to(
            actor=None,
            release=release,
            folder=options["folder"],
            private=private,
            format_version=options["format_version"],
        )
        if release.retraction_notice:
            self.progress(release.retraction_notice)
        if private:
            self.progress("This folder holds the private split. For one that you can publish, use --public.")
        return {"release": release.reference, "items": total, "private": private, "sha256": release.sha256}

    def describe(self, result: command.Result) -> str:
        return f"Exported {result['release']}.\nSHA-256: {result['sha256']}"
