"""Which result stands for each model and condition, on leaderboards and safety cards."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import ScoredCondition, Section
from evaluation import protocols
from evaluation.models import Condition, Judge, KeptScores, Run, Scores
from evaluation.protocols.assess.options import Source
from evaluation.reports import corrected
from evaluation.results import keeping, scores
from evaluation.results.audit import queries as audits
from evaluation.runs import queries as runs

# Of a condition: what its model is called today, and when its result was reached.
NAME = Coalesce("endpoint__name", "model")
FINISHED_AT = Coalesce("kept__finished_at", "run__finished_at")
PASSED_OVER = (
    "Run {later} tested {model} again, but more of its calls failed or were left ungraded, so run {run} "
    "stands. Read run {later}'s report too. It takes over once its calls are made good."
)
KEPT = (
    "Run {run} has been set going again, and has no result as whole yet. These are its figures as they stood "
    "before, and its own report may differ."
)
RENAMED = "{model} was called {then} in run {run}."


@dataclass
class Result:
    run: Run
    # Under the name that its model has today.
    report: ScoredCondition
    named_then: str
    kept: KeptScores | None
    # Later runs of the same condition, which were spoiled.
    passed_over: list[int] = field(default_factory=list)
    # Its run's `audits.corrected_figures`.
    corrections: Section | None = None
    # Its model's earlier results in the same setting. Failing those, the last run's, if that had only one.
    earlier: list["Result"] = field(default_factory=list, repr=False, compare=False)
    # What `load` fetched.
    stored: str | None = field(default=None, repr=False, compare=False)

    @property
    def finished_at(self) -> str | None:
        moment = self.kept.finished_at if self.kept else self.run.finished_at
        return moment.isoformat(timespec="seconds") if moment else None

    @cached_property
    def spoiled(self) -> float:
        return self.kept.spoiled if self.kept else keeping.spoiled(self.run, self.report)

    def by_item(self) -> str:
        if self.stored is None:
            load([self])
        return self.stored or ""


def load(results: Sequence[Result]) -> None:
    """Fetch each one's `by_item`, in the same few queries for any number of them."""
    wanted = [each for each in results if each.stored is None]
    scores.bring_up_to_date({each.run for each in wanted if not (each.kept or each.run.active)})
    for table, kept in ((Scores, False), (KeptScores, True)):
        own = [each for each in wanted if (each.kept is not None) == kept]
        stored = dict(table.objects.filter(pk__in={e.report["id"] for e in own}).values_list("pk", "by_item"))
        for each in own:
            # A kept result is let go when its run finishes, which may be at this moment.
            each.stored = stored.get(each.report["id"]) or Scores.objects.get(pk=each.report["id"]).by_item


def finished_runs(viewer: Actor) -> QuerySet[Run]:
    """With those that had finished, and are being rescored, retried or graded by another judge."""
    rescoring = Q(state=Run.State.SCORING, finished_at__isnull=False)
    reopened = Q(pk__in=KeptScores.objects.values("condition__run"))
    stored = Run.objects.filter(options__source=Source.STORED.value)
    # Neither stored conversations nor the trial of a judges' prompt tests a model.
    tests = runs.readable_runs(viewer).filter(protocol__in=protocols.TESTS, trial=None).exclude(pk__in=stored)
    return tests.filter(Q(state=Run.State.FINISHED) | rescoring | reopened)


def tested(among: QuerySet[Run]) -> QuerySet[Any]:
    """Their conditions that could be run, each with its model's `name`. Judges are not among them."""
    return Condition.objects.filter(run__in=among, unsupported="").annotate(name=NAME)


def every_result(finished: QuerySet[Run], model: str | None = None) -> list[Result]:
    """The oldest first."""
    conditions = tested(finished) if model is None else tested(finished).filter(name=model)
    by_pk = finished.defer("summary").in_bulk()
    kept = KeptScores.objects.filter(condition__run__in=finished).defer("by_item").in_bulk()
    rows = conditions.filter(scores__isnull=False).order_by("id").values_list("id", "name", "scores__report")
    found, by_model = [], defaultdict[str, list[Result]](list)
    for pk, name, stored in rows:
        report = json.loads(kept[pk].report if pk in kept else stored)
        corrections = report.pop(keeping.CORRECTIONS, None)
        result = Result(by_pk[report["run"]], report | {"model": name}, report["model"], kept.get(pk))
        result.corrections = corrections
        own = [each for each in by_model[name] if each.run.pk != result.run.pk]
        last = [each for each in own if each.run.pk == own[-1].run.pk]
        same = [each for each in own if each.report["setting"] == report["setting"]]
        result.earlier = same or last * (len(last) == 1)
        by_model[name].append(result)
        found.append(result)
    return found


def results(finished: QuerySet[Run], model: str | None = None, viewer: Actor = None) -> list[Result]:
    return that_stand(every_result(finished, model), viewer)


def that_stand(every: Sequence[Result], viewer: Actor) -> list[Result]:
    """A condition's last run stands, never its best, unless it is more spoiled than the one before."""
    found: dict[tuple[str, str], Result] = {}
    times = Counter((each.report["model"], each.report["setting"]) for each in every)
    again = [each for each in every if times[each.report["model"], each.report["setting"]] > 1]
    shares = keeping.all_spoiled([(each.run, each.report) for each in again if not each.kept])
    for each in again:
        each.spoiled = each.kept.spoiled if each.kept else shares[each.report["id"]]
    for result in every:
        before = found.get(key := (result.report["model"], result.report["setting"]))
        if before and result.spoiled and result.spoiled > before.spoiled:
            before.passed_over.append(result.run.pk)
        else:
            found[key] = result
    judged = {each.run for each in found.values() if not each.kept and each.report["judges"]}
    corrections = audits.corrected_by_run(viewer, judged)
    for each in found.values():
        if not each.kept and each.report["judges"]:
            each.corrections = corrections.get(each.run.pk)
        each.report = corrected.added(each.report, each.corrections)
    return list(found.values())


def panels(run_ids: Sequence[int]) -> dict[int, list[tuple[str, str]]]:
    """Each run's judges: what each is called today, and what its provider calls it."""
    found: dict[int, list[tuple[str, str]]] = {pk: [] for pk in run_ids}
    for run, name, model in sorted(
        Judge.objects.filter(run__in=run_ids).values_list("run", NAME, "endpoint__model")
    ):
        found[run].append((name, model))
    return found


def step(old: Result, new: Result) -> Section:
    """What a link to their comparison needs."""
    return {
        "old": old.run.pk,
        "new": new.run.pk,
        "old_condition": old.report["id"],
        "new_condition": new.report["id"],
    }


def cautions(shown: Sequence[Result]) -> list[str]:
    found = []
    for each in shown:
        words = {"run": each.run.pk, "model": each.report["model"], "then": each.named_then}
        found += [PASSED_OVER.format(later=later, **words) for later in each.passed_over]
        found += [KEPT.format(**words)] * (each.kept is not None)
        found += [RENAMED.format(**words)] * (each.named_then != each.report["model"])
        found += corrected.cautions(each.corrections, each.run.pk)
    found += runs.all_cautions(list(dict.fromkeys((each.run, each.named_then) for each in shown)))
    return list(dict.fromkeys(found))
