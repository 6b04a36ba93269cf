import textwrap
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from annotation.results import queries
from annotation.statistics.results.showing import basis
from annotation.studies.queries import study_named
from clinquorum.core import command
from clinquorum.core.reporting.drawing import short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted, written


class Command(command.Command):
    help = "Report every question and score of a study, with 95% intervals, overall and by group."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--by", metavar="FIELD", action="append", default=[], help="a metadata field; can be repeated"
        )
        parser.add_argument(
            "--dates", choices=["day-first", "month-first"], help="how to read a date such as 06/01/2025"
        )

    def run(self, **options: Any) -> command.Result:
        study = study_named(options["slug"])
        return queries.study_results(None, study, options["by"], options["dates"] or "")

    def describe(self, result: command.Result) -> str:
        return "\n".join(_lines(result))


def _lines(result: Section) -> Iterator[str]:
    for field, about in result["fields"].items():
        hint = ["Add --dates day-first or --dates month-first."] * about["ambiguous_dates"]
        yield textwrap.fill(
            short(" ".join([f"By {field}:", about["finding"], *about["notes"], *hint]), 2000), 100
        )
    left_out = result["left_out"]
    yield (
        f"From {counted(result['items'], 'item')}. Left out: {left_out['blind']:,} in the blind round"
        + (f", {left_out['erased']:,} erased." if left_out["erased"] else ".")
        + " Some or all of the raters are simulated." * result["simulated"]
    )
    yield from textwrap.wrap(result["note"], 100)
    if result["available_fields"] and not result["by"]:
        yield short(f"--by takes: {', '.join(result['available_fields'])}", 2000)
    for name in result["metric_order"] if result["items"] else ():
        if name.endswith(":n/a") and not result["metrics"][name]["value"]:
            continue
        yield f"\n{result['measures'][name]['label']} [{name}]: {_figure(result, name)}"
        for field, about in result["fields"].items():
            for group in (result["groups"][field][each] for each in about["order"]):
                small = ", small group" * group["small"]
                yield f"  {field} = {short(group['label'], 60)}: {_figure(group, name)}{small}"


def _figure(group: Section, name: str) -> str:
    figure, facts = group["metrics"][name], group["measures"][name]
    caution = "unreliable" if figure.get("unreliable") else ""
    return ", ".join(filter(None, [written(figure, facts["style"]), basis(facts), caution]))
