import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from clinquorum.core import command
from clinquorum.core.errors import Refusal
from clinquorum.core.reporting.wording import counted
from evaluation.engine import states
from evaluation.judges import progress
from evaluation.models import Run
from evaluation.protocols.assess.options import Source
from evaluation.reports import personas, plain_groups, plain_text
from evaluation.reports.report import conditions_for
from evaluation.results import concluding, scores
from evaluation.runs import actions, foreground, run_file, status
from evaluation.runs.plan import Plan, estimate_adding
from evaluation.runs.queries import run_numbered
from evaluation.templatetags.costs import amount, spent

VERBS = {
    "resume": "send what this run has not sent",
    "retry": "send this run's failed calls again, and resume it if it has stopped",
    "rescore": "read this run's stored replies again, sending nothing",
    "cancel": "stop this run",
    "status": "show this run, and change nothing",
}


class Command(command.Command):
    help = "Run models against a release, as a TOML file describes."

    def add_arguments(self, parser: CommandParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("file", type=Path, nargs="?")
        for verb, meaning in VERBS.items():
            which.add_argument(f"--{verb}", type=int, metavar="ID", help=meaning)
        parser.add_argument("--add-judges", type=int, metavar="ID", help="add the file's judges to this run")
        parser.add_argument(
            "--without-judge", metavar="NAME", help="with --resume or --rescore, take it off first"
        )
        parser.add_argument(
            "--without-removed",
            action="store_true",
            help="with --resume, give up endpoints that were removed",
        )
        parser.add_argument("--background", action="store_true", help="leave the work to a worker")
        parser.add_argument("--dry-run", action="store_true", help="count a file's calls and cost, and stop")
        parser.add_argument(
            "--cap", type=float, help="with --resume, --retry or --add-judges, a new cap on cost"
        )

    def run(self, **options: Any) -> command.Result:
        verb, here = next((v for v in VERBS if options[v] is not None), None), not options["background"]
        adding, without = options["add_judges"] is not None, options["without_judge"]
        if options["cap"] is not None and verb not in ("resume", "retry") and not adding:
            raise Refusal("--cap goes with --resume or --retry, or --add-judges. In a file, write cost_cap.")
        if adding and verb:
            raise Refusal("--add-judges goes with a file.")
        if without and verb not in ("resume", "rescore") and not adding:
            raise Refusal("--without-judge goes with --resume, --rescore or --add-judges.")
        if options["without_removed"] and verb != "resume":
            raise Refusal("--without-removed goes with --resume.")
        if adding:
            run = run_numbered(options["add_judges"])
            cap = run.cost_cap if options["cap"] is None else options["cap"]
            if options["dry_run"]:
                return asdict(estimate_adding(run, run_file.new_judges(options["file"], run), cap))
            run = _add_judges(run, options["file"], cap, without, here=here)
        elif verb is None:
            plan = run_file.read(options["file"])
            if options["dry_run"]:
                return _estimate(plan)
            run = actions.start(actor=None, plan=plan, foreground=here)
        elif options["dry_run"]:
            raise Refusal("--dry-run goes with a file.")
        else:
            run = _act(
                verb,
                run_numbered(options[verb]),
                options["cap"],
                without,
                here=here,
                without_removed=options["without_removed"],
            )
        works = here and run.active and verb != "status"
        if works:
            self.progress(f"Run {run.pk} has {_planned(run)}.")
            foreground.work(run, self.progress)
        result = _result(run)
        stopped = works and run.state in (Run.State.PAUSED, Run.State.CANCELLED)
        if stopped or (verb not in ("status", "cancel") and not run.active and states.all_failed(run)):
            if options["json"]:
                self.stdout.write(json.dumps(result, allow_nan=False))
            raise Refusal(_trouble(run, result))
        return result

    def describe(self, result: command.Result) -> str:
        if "run" not in result:
            cost = "Not every model has prices, or they are in several currencies."
            if result["likely_cost"] is not None:
                likely, most = (
                    amount(result[f"{end}_cost"], result["currency"]) for end in ("likely", "most")
                )
                cost = f"Likely cost {likely}, at most {most}."
            size = (counted(result[f"{noun}s"], noun) for noun in ("call", "item", "condition"))
            return "{}: {} in {}. ".format(*size) + cost
        run, done = Run.objects.get(pk=result["run"]), sum(result["calls"].values())
        lines = [f"Run {run.pk} is {run.state}: {done:,} of {_planned(run)}. {run.cause}".strip()]
        lines += filter(None, [progress.in_words(run)])
        if run.spent:
            lines.append(f"It has cost {spent(run)}.")
        if _scored(run):
            figures = [plain_text.in_words(run), plain_groups.in_words(run, result["conditions"])]
            figures.append(personas.in_words(result.get("patient")))
            lines += ["", "\n\n".join(filter(None, figures)), ""]
        return "\n".join([*lines, *_failures(result), *result["cautions"]]).strip()


def _planned(run: Run) -> str:
    """No call is made for a stored conversation, but those of its judges."""
    return counted(
        run.planned_calls, "conversation" if run.options.get("source") == Source.STORED else "call"
    )


@transaction.atomic
def _add_judges(run: Run, file: Path, cap: float | None, without: str | None, *, here: bool) -> Run:
    if without:
        actions.withdraw_judge(actor=None, run=run, name=without, then_score=False)
    actions.set_cap(actor=None, run=run, cost_cap=cap)
    actions.add_judges(actor=None, run=run, judges=run_file.new_judges(file, run), foreground=here)
    return run_numbered(run.pk)


@transaction.atomic
def _act(
    verb: str, run: Run, cap: float | None, without: str | None, *, here: bool, without_removed: bool
) -> Run:
    if verb in ("resume", "retry") and (verb == "retry" or run.state != Run.State.FINISHED):
        # Before the run is locked, since an endpoint's lock always comes first.
        run_file.renew_keys(run)
    run = states.locked(run)
    if without:
        actions.withdraw_judge(actor=None, run=run, name=without, then_score=False)
    if cap is not None:
        actions.set_cap(actor=None, run=run, cost_cap=cap)
    if verb == "resume" and run.state != Run.State.FINISHED:
        actions.resume(actor=None, run=run, foreground=here, without_removed=without_removed)
    elif verb == "retry":
        actions.retry(actor=None, run=run, foreground=here)
    elif verb == "rescore":
        actions.rescore(actor=None, run=run, foreground=here)
    elif verb == "cancel":
        actions.cancel(actor=None, run=run)
    run.refresh_from_db()
    return run


def _trouble(run: Run, result: command.Result) -> str:
    finished = run.state == Run.State.FINISHED
    lines = [f"Run {run.pk} is {run.state}. {'Every call failed.' if finished else run.cause}".strip()]
    lines += _failures(result)
    if not finished and run.cause != states.ALL_FAILED:
        lines.append(f"To go on: clinquorum run_evaluation --resume {run.pk}")
    if actions.retriable(run).exists():
        lines.append(f"To send the failed calls again: clinquorum run_evaluation --retry {run.pk}")
    return "\n".join(lines)


def _failures(result: command.Result) -> list[str]:
    return ["{model}: {calls:,} failed. {cause}".format(**each) for each in result["failures"]]


def _estimate(plan: Plan) -> command.Result:
    plan.check(None)
    return asdict(plan.estimate())


def _scored(run: Run) -> bool:
    return not run.active and run.cause != concluding.UNSCORED


def _result(run: Run) -> command.Result:
    result = status.in_full(run)
    nothing: dict[str, Any] = {"metrics": {}, "groups": {}} if run.options else {"metrics": {}}
    unscored = [condition | nothing for condition in result["conditions"]]
    if not _scored(run):
        return result | {"conditions": unscored, "panel": None}
    conditions = conditions_for(None, run)
    if patient := personas.section(None, run, conditions):
        result["patient"] = patient
    return result | {"conditions": conditions, "panel": scores.summary_of(run)["panel"]}
