from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.importers import flags
from annotation.importers.command import ReadsFiles
from annotation.studies.codebooks import definition_named
from benchmarks.content.header import Credits
from benchmarks.content.versions import parse_reference
from benchmarks.outside import importing
from benchmarks.outside.checking import Checked
from benchmarks.outside.kinds import KINDS
from benchmarks.outside.options import DEFAULT_CODEBOOK, Options
from clinquorum.core import command
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files.names import quoted
from clinquorum.core.files.reading import Fault

CREDITS = ("description", "creators", "licence", "citation")
FLAGS = ("real", "ethics_reference", "safety_contact", "codebook")
MOST_LISTED = 50


class Command(ReadsFiles):
    help = "Freeze the files of an outside benchmark as a release."

    def add_arguments(self, parser: CommandParser) -> None:
        layouts = " ".join(f"{kind.name}: {kind.layout}" for kind in KINDS.values())
        parser.add_argument("kind", metavar="KIND", help=layouts)
        parser.add_argument("release", metavar="NAME@VERSION")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        for name in ("title", *CREDITS):
            parser.add_argument(f"--{name}", default="", help="for the dataset card")
        parser.add_argument(
            "--codebook", help=f"whose questions labelled answers (default {DEFAULT_CODEBOOK})"
        )
        flags.add_to(parser, flags.TRANSCRIPT_PARTS)
        parser.add_argument("--real", action="store_true", help="real people had these conversations")
        parser.add_argument("--ethics-reference", default="", metavar="R", help="needed with --real")
        parser.add_argument("--safety-contact", default="", metavar="EMAIL", help="needed with --real")
        for flag, how in (("clear", "as it is"), ("redact", "with the scan's finds removed")):
            help = f"let in an item that the scan holds back, {how}"
            parser.add_argument(f"--{flag}", action="append", default=[], metavar="ID", help=help)
        parser.add_argument("--redact-all", action="store_true", help="--redact for all that are not cleared")
        parser.add_argument("--dry-run", action="store_true", help="count and check, and freeze nothing")

    def run(self, **options: Any) -> command.Result:
        try:
            return self._import(options)
        except Invalid as invalid:
            named = (
                f"--{field.replace('_', '-')}: {message}" if field in FLAGS else message
                for field, message in invalid.errors.items()
            )
            raise Refusal("\n".join(named)) from None

    def describe(self, result: command.Result) -> str:
        if result.get("dry_run"):
            return f"Would import {result['release']}. Items: {result['items']:,}."
        return f"Imported {result['release']}. Items: {result['items']:,}.\nSHA-256: {result['sha256']}"

    def _import(self, options: dict[str, Any]) -> command.Result:
        name, version = parse_reference(options["release"])
        kind, files, chosen = options["kind"], options["files"], _options(options)
        held: list[dict[str, Any]] = []

        def on_checked(checked: Checked) -> None:
            for each in checked.guard.left_out() if checked.guard else ():
                held.append({part: each[part] for part in ("id", "file", "row", "found")})

        result: command.Result
        if options["dry_run"]:
            layout, chosen = importing.prepared(kind, chosen)
            on_checked(checked := importing.check(layout, files, chosen))
            result = {"release": options["release"], "items": checked.items, "sha256": None, "dry_run": True}
            result["notes"] = checked.report.notes
        else:
            release = importing.import_benchmark(
                actor=None,
                kind=kind,
                name=name,
                version=version,
                credits=Credits(options["title"] or name, *(options[part] for part in CREDITS)),
                files=files,
                options=chosen,
                on_checked=on_checked,
            )
            result = importing.describe(release)
        for note in result["notes"]:
            self.progress(f"Note: {note}")
        for each in held[:MOST_LISTED]:
            cause = f"{quoted(each['id'])} is left out: {', '.join(each['found'])}."
            self.progress(str(Fault(each["file"], each["row"], cause)))
        if held:
            self.progress(
                "To let one in, add --redact ID or, once you have read it, --clear ID. "
                "--redact-all redacts them all."
            )
        return result | ({"held": len(held), "held_items": held} if chosen.real else {})


def _options(options: dict[str, Any]) -> Options:
    given = Options(
        codebook=definition_named(options["codebook"]) if options["codebook"] else None,
        real=options["real"],
        ethics_reference=options["ethics_reference"],
        safety_contact=options["safety_contact"].strip(),
        cleared=options["clear"],
        redacted=options["redact"],
        redact_all=options["redact_all"],
    )
    _, given = importing.prepared(options["kind"], given)
    return replace(given, mapping=flags.read(options, flags.TRANSCRIPT_PARTS, given.parsed_codebook()))
