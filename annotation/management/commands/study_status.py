from typing import Any

from django.core.management.base import CommandParser

from annotation.queue import stalls
from annotation.studies import queries
from clinquorum.core import command

COLUMNS = ("open", "agreed", "unanimous", "split")


class Command(command.Command):
    help = "Show how far a study has come."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")

    def run(self, **options: Any) -> command.Result:
        study = queries.study_named(options["slug"])
        return {
            "state": study.state,
            **queries.item_counts(study),
            "questions": queries.question_counts(study),
            "stalled": {stall.reason: len(ids) for stall, ids in stalls.find(study).items()},
        }

    def describe(self, result: command.Result) -> str:
        width = max(len("Blind round"), *map(len, result["questions"]))
        return "\n".join(
            [
                f"Items: {result['items']}. Ratings: {result['ratings']}.",
                *(f"{label}: {result['stages'][stage]}" for stage, label in queries.STAGE_LABELS.items()),
                *(
                    f"  {kind.replace('_', '-')}: {count}"
                    for kind, count in result["outcomes"].items()
                    if count
                ),
                *(f"Erased unfinished, and not counted: {n}" for n in [result["erased_unfinished"]] if n),
                *(f"Taken out, and not counted: {n}" for n in [result["taken_out"]] if n),
                *(f"After the sample: {n}" for n in [result["after_sample"]] if n),
                *(f"The study is {state}." for state in [result["state"]] if state != "open"),
                *(f"Stalled, {reason}: {count}" for reason, count in result["stalled"].items()),
                "",
                "Blind round".ljust(width) + "".join(f"{column:>11}" for column in COLUMNS),
                *(
                    key.ljust(width) + "".join(f"{counts[column]:>11}" for column in COLUMNS)
                    for key, counts in result["questions"].items()
                ),
                "“agreed” includes “unanimous”.",
            ]
        )
