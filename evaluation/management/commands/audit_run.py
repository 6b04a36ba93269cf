from typing import Any

from django.core.management.base import CommandParser

from clinquorum.core import command, jobs
from clinquorum.core.errors import Refusal
from evaluation.audits import actions, wording
from evaluation.clinician_checks import progress, studies
from evaluation.models import Audit, Run
from evaluation.results.audit import queries

SETUP = ("seed", "ethics_reference", "safety_contact", "panel", "agree")


class Command(command.Command):
    help = "Send a sample of what a run's judges rated to clinicians, enlarge it, or see where it stands."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("run", type=int, metavar="ID")
        parser.add_argument(
            "--size", type=int, help="conversations for each model, or verdicts for each model and question"
        )
        parser.add_argument("--clinician", action="append", metavar="EMAIL", help="can be repeated")
        parser.add_argument("--panel", type=int, help="the most clinicians who rate an item")
        parser.add_argument("--agree", type=int, help="how many of them must agree")
        parser.add_argument("--seed", type=int)
        parser.add_argument("--ethics-reference")
        parser.add_argument("--safety-contact", metavar="EMAIL")
        parser.add_argument("--dry-run", action="store_true", help="say what to expect, and send nothing")
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--enlarge", action="store_true", help="raise the sample that was sent to --size")
        which.add_argument("--retry", action="store_true", help="try again to put its items into the study")
        which.add_argument("--status", action="store_true", help="show the audit, and change nothing")

    def run(self, **options: Any) -> command.Result:
        if (run := Run.objects.filter(pk=options["run"]).first()) is None:
            raise Refusal(f"There is no run {options['run']}.")
        given = {name: options[name] for name in SETUP if options[name] is not None}
        if options["clinician"]:
            given["clinicians"] = studies.raters_named(options["clinician"])
        setup, size = studies.Setup(**given), options["size"]
        if (options["status"] or options["retry"]) and (given or size is not None or options["dry_run"]):
            raise Refusal("--status and --retry take no other option.")
        if options["enlarge"] and (given or size is None):
            raise Refusal("--enlarge takes --size, the new size in all. The panel and the seed stay.")
        if options["dry_run"]:
            (actions.enlargeable if options["enlarge"] else actions.check_sendable)(None, run)
            return actions.estimate(actor=None, run=run, setup=setup, size=size)
        if options["retry"]:
            if not studies.fill_again(actor=None, sent=actions.sent_of(run)):
                raise Refusal(studies.NOT_FAILED)
        elif options["enlarge"]:
            actions.enlarge(actor=None, run=run, size=size)
        elif not options["status"]:
            actions.send(actor=None, run=run, setup=setup, size=size)
        if not options["status"] and (job := Audit.objects.get(run=run).job_id):
            # There may be no worker. If there is one, whichever claims the job first does it.
            jobs.run(job)
        if (found := queries.standing(None, run)) is None:
            raise Refusal(actions.NOT_SENT)
        if found["state"] == progress.FAILED and not options["status"]:
            raise Refusal(_failure(found))
        return found

    def describe(self, result: command.Result) -> str:
        if "to_rate" in result:
            said = wording.expectation(result)
            margins = [f"Expect about {margin} on “{label}”." for label, margin in said["margins"]]
            return "\n".join([said["headline"], *margins, *said["notes"], said["caution"]]).strip()
        if result["state"] == progress.FAILED:
            return _failure(result)
        if result["state"] == progress.PREPARING:
            return f"A worker is putting the items into the study {result['study']}."
        lines = [result.get("lacking"), result["simulated"] and progress.SIMULATED]
        if result["study"]:
            lines.insert(
                0, "Study {study}: {done:,} of {items:,} finished. The seed is {seed}.".format(**result)
            )
        if result["figures"]:
            lines.append(f"For the corrected figures: clinquorum run_evaluation --status {result['run']}")
        return "\n".join(filter(None, lines))


def _failure(found: command.Result) -> str:
    return (
        f"The items did not reach the study. {found['error']}\n"
        f"To try again: clinquorum audit_run {found['run']} --retry"
    )
