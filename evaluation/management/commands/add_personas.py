from typing import Any

from clinquorum.core import command
from evaluation.personas import actions


class Command(command.Command):
    help = "Make the release of the built-in personas, unless it is here already."

    def run(self, **options: Any) -> command.Result:
        release = actions.add_built_in(actor=None)
        return {"release": release.reference, "items": release.public_items, "sha256": release.sha256}
