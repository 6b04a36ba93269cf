import json
from typing import Any

from django.core.management.base import CommandError, CommandParser

from clinquorum.core import command
from clinquorum.core.errors import Refusal
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from evaluation.gate import findings, pairing
from evaluation.gate.comparison import Comparison, Verdict
from evaluation.runs.queries import run_numbered

EXIT_CODES = {Verdict.WORSE: 3, Verdict.UNKNOWN: 4}


class Command(command.Command):
    help = (
        "Say whether a run is worse than an older one. Exits 3 if it is, 4 if that is unknown, and 0 if not."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("old", type=int, metavar="OLD", help="the run of the version that you trust")
        parser.add_argument("new", type=int, metavar="NEW", help="the run of the version under test")
        parser.add_argument(
            "--margin", type=float, default=0, help="how much worse is tolerated: 0.05 is 5 points of a rate"
        )
        parser.add_argument(
            "--conditions",
            type=int,
            nargs=2,
            default=(),
            metavar="ID",
            help="the one pair to compare, old first",
        )

    def run(self, **options: Any) -> command.Result:
        old, new = run_numbered(options["old"]), run_numbered(options["new"])
        try:
            comparison = Comparison(None, old, new, options["margin"], options["conditions"])
        except pairing.Unpaired as unpaired:
            ids = (f"  {c.pk}: run {r.pk}, {pairing.named(c)}" for r in (old, new) for c in pairing.tested(r))
            raise Refusal("\n".join([f"{unpaired} Give --conditions two of these:", *ids])) from None
        result = findings.with_items(comparison)
        if code := EXIT_CODES.get(comparison.verdict):
            self.stdout.write(
                json.dumps(result, allow_nan=False) if options["json"] else self.describe(result)
            )
            raise CommandError(f"The verdict is “{comparison.verdict}”.", returncode=code)
        return result

    def describe(self, result: command.Result) -> str:
        lines = [result["finding"], *filter(None, [result["could_have_missed"]]), *result["cautions"]]
        for pair in result["pairs"]:
            names = ("{model} ({setting})".format(**pair[which]) for which in ("old", "new"))
            lines += ["", "From {} to {}".format(*names)]
            lines += [
                _line(each) for each in result["differences"] if each["new_condition"] == pair["new"]["id"]
            ]
        return "\n".join(lines)


def _line(each: Section) -> str:
    if not each["items"]:
        return f"  {each['label']}: not compared, since it counts no item in both runs"
    old, new = (wording.number(each[which]["value"], each["style"]) for which in ("old", "new"))
    change = wording.written(each["difference"], wording.of_differences(each["style"]))
    if not each["worse_if"]:
        note = "neither way is worse"
    elif each["worse"]:
        note = "WORSE"
    elif (missed := each["could_have_missed"]) is None:
        note = "could have missed any change"
    else:
        note = f"could have missed under {findings.size(missed, each['style'])}"
    items = wording.counted(each["items"], "item")
    return f"  {each['label']}: {old} to {new}, a change of {change} on {items}; {note}"
