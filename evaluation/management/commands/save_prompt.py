from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from clinquorum.core import command
from clinquorum.core.errors import Refusal, without_field_names
from clinquorum.core.files.decoding import decode
from clinquorum.core.files.reading import Unreadable
from evaluation.prompts import actions, kinds


class Command(command.Command):
    help = "Save a text file as a prompt, or as that prompt's next version."

    def add_arguments(self, parser: CommandParser) -> None:
        whose = f"the protocol whose models get it, or {kinds.JUDGE} for a codebook's judges"
        parser.add_argument("protocol", metavar="PROTOCOL", help=whose)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("file", type=Path, metavar="FILE")

    @without_field_names()
    def run(self, **options: Any) -> command.Result:
        path = options["file"]
        try:
            text, _ = decode(path.read_bytes())
        except OSError as error:
            raise Refusal(f"{path} cannot be read: {error.strerror}.") from None
        except Unreadable as error:
            raise Refusal(f"{path.name}: {error}") from None
        saved = actions.save_prompt(
            actor=None, protocol=options["protocol"], name=options["name"], text=text, revising=True
        )
        return {"protocol": saved.protocol, "name": saved.reference, "text": saved.text}

    def describe(self, result: command.Result) -> str:
        judges = result["protocol"] == kinds.JUDGE
        line = f'judge_prompt = "{result["name"]}"' if judges else f'prompts = ["{result["name"]}"]'
        return f"Saved as {result['name']}. In a run's file, write: {line}"
