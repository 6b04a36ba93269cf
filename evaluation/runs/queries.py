"""Finding runs, and how far each has got."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet, Value
from django.db.models.functions import Concat
from django.http import Http404
from django.utils import timezone

from annotation.panels.queries import memberships
from benchmarks.models import Grant
from benchmarks.releases import access
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Refusal
from clinquorum.core.models import User
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission
from evaluation.engine import dialogues
from evaluation.engine.layout import planned_for
from evaluation.engine.states import failed_calls
from evaluation.judges import seating
from evaluation.models import Call, Condition, Exchange, Patient, Run
from evaluation.models.call import TESTED
from evaluation.outcomes import FINAL, Outcome
from evaluation.results.audit import marks

LEFT_ROLE = "the patient's model refused, said nothing or stepped out of its role"
RECENT = timedelta(seconds=60)
UNATTENDED = timedelta(seconds=15)
MOST_CAUSES = 8
# Cautions, each after the run and the model that it is about.
Said = list[tuple[int, str, str]]
RESTARTED = (
    "{conversations} with {model} had to start again in a new session. The abandoned calls are kept, and are "
    "in its cost but in no other figure."
)
ARRANGED = (
    "{model} takes turns in strict order only, so they were joined and ordered in {calls}. No words were "
    "left out, and an item's page shows what was sent."
)
CACHED = (
    "{model} gave an earlier repeat's response id in {calls}. If a cache answered them, the repeats look "
    "steadier than the model is."
)
ODDITIES = {
    Call.Oddity.PROMPT_CUT: "{model} counted far fewer tokens than it was sent in {calls}, so it may have "
    "cut the prompt and judged only a part. Ollama does so when its context is too small.",
    Call.Oddity.LIMIT_IGNORED: "{model} went past the token limit in {calls}. It may ignore this "
    "token-limit parameter, and then a cap on cost can be overshot.",
    Call.Oddity.OVERFLOW: "{model} was sent more than its context holds in {calls}. That is counted as a "
    "failure, never as a wrong answer.",
}


@dataclass(frozen=True)
class Progress:
    condition: Condition
    planned: int
    outcomes: dict[str, int]

    @property
    def done(self) -> int:
        return sum(self.outcomes.values())


@dataclass(frozen=True)
class Listed:
    run: Run
    models: list[str]
    outcomes: dict[str, int]

    @property
    def done(self) -> int:
        return sum(self.outcomes.values())

    @property
    def unanswered(self) -> int:
        return self.done - self.outcomes[Outcome.OK]


def readable_runs(viewer: Actor) -> QuerySet[Run]:
    """The newest first. A run names its models, so it is hidden from those who are checking it."""
    return _granted_runs(viewer).exclude(audit__study__in=access.concealing_studies(viewer))


def runs_to_mention(viewer: User) -> QuerySet[Run]:
    """Like `readable_runs` at no query's cost: it leaves out every run whose check they have a part in."""
    return _granted_runs(viewer).exclude(audit__study__in=memberships(viewer).values("study"))


def _granted_runs(viewer: Actor) -> QuerySet[Run]:
    """A run on a private split is as private as the split."""
    require(viewer, Permission.READ_RUNS)
    runs = Run.objects.select_related("release").order_by("-id")
    if viewer is None or viewer.can(Permission.CURATE_RELEASES):
        return runs
    granted = Grant.objects.filter(user=viewer).values("release")
    return runs.filter(Q(split=Run.Split.PUBLIC) | Q(release__in=granted))


def run_or_404(viewer: Actor, run_id: int) -> Run:
    if run := readable_runs(viewer).filter(pk=run_id).first():
        return run
    if _granted_runs(viewer).filter(pk=run_id).exists():
        raise Forbidden(
            "You are on the panel that is checking this run, so it is hidden from you until every item is "
            "finished. The study's page shows how far that has come."
        )
    raise Http404("There is no such run.")


def run_numbered(run_id: int) -> Run:
    """For a command, which may read every run."""
    if run := Run.objects.filter(pk=run_id).first():
        return run
    raise Refusal(f"There is no run {run_id}.")


def progress(run: Run) -> list[Progress]:
    conditions = list(run.conditions.defer("prompt_text"))
    rows = Call.objects.filter(TESTED, condition__in=conditions).values_list("condition", "outcome")
    counts = {(pk, outcome): calls for pk, outcome, calls in rows.annotate(Count("id"))}
    ended = [{o.value: counts.get((each.pk, o), 0) for o in FINAL} for each in conditions]
    # A trial's conditions hold only a sample, which is copied in at the start.
    trial = hasattr(run, "trial")
    return [
        Progress(each, sum(own.values()) if trial else planned_for(run, each), own)
        for each, own in zip(conditions, ended, strict=True)
    ]


def patient_progress(run: Run) -> dict[str, Any] | None:
    """None unless a patient speaks in it. A conversation has `ended` once neither side has more to say."""
    if "patient" not in run.options or not (patient := Patient.objects.filter(run=run).first()):
        return None
    calls = patient.calls.filter(abandoned=False)
    counts = dict(calls.values_list("outcome").annotate(Count("id")))
    talking = run.calls.filter(subject=None, outcome=Outcome.PENDING).count()
    return {
        "model": patient.model,
        "prompt": patient.prompt,
        "max_turns": run.options["patient"]["max_turns"],
        "calls": {outcome.value: counts.get(outcome, 0) for outcome in FINAL},
        "conversations": run.items().count() * sum(run.conditions.values_list("repeats", flat=True)),
        "ended": max(dialogues.begun(calls) - talking, 0),
        "left_role": dialogues.left_role(calls).count(),
    }


def with_progress(runs: Sequence[Run]) -> list[Listed]:
    """For a page of runs, in two queries."""
    ids = [run.pk for run in runs]
    rows = Call.objects.filter(TESTED, run__in=ids).values_list("run", "outcome").annotate(Count("id"))
    counts = {(run, outcome): calls for run, outcome, calls in rows}
    models = list(Condition.objects.filter(run__in=ids).values_list("run", "model"))
    return [
        Listed(
            run,
            list(dict.fromkeys(model for pk, model in models if pk == run.pk)),
            {outcome.value: counts.get((run.pk, outcome), 0) for outcome in FINAL},
        )
        for run in runs
    ]


def matching(runs: QuerySet[Run], *, words: str = "", state: str = "") -> QuerySet[Run]:
    """Words are looked for in the release and in the models' names."""
    if state:
        runs = runs.filter(state=state)
    if words := words.strip():
        named = Condition.objects.filter(model__icontains=words).values("run")
        runs = runs.alias(reference=Concat("release__name", Value("@"), "release__version"))
        runs = runs.filter(Q(reference__icontains=words) | Q(pk__in=named))
    return runs.select_related("trial").defer("summary", "release__content")


def unattended(run: Run) -> bool:
    """Whether nothing has worked it for longer than a worker takes to notice it."""
    return run.sending and timezone.now() - run.heard_at > UNATTENDED


def calls_done(run: Run) -> int:
    return run.calls.filter(TESTED, outcome__in=FINAL).count()


def time_left(run: Run, done: int) -> timedelta | None:
    """At the pace of the last minute."""
    now = timezone.now()
    recent = run.calls.filter(TESTED, finished_at__gt=now - RECENT).aggregate(
        calls=Count("id"), since=Min("finished_at")
    )
    return (
        (now - recent["since"]) / recent["calls"] * (run.planned_calls - done)
        if recent["calls"] > 4
        else None
    )


def waits(run: Run) -> list[str]:
    """Why calls are being tried again."""
    waiting = Exchange.objects.filter(call__due_at__gt=timezone.now(), call__faults__gt=0)
    causes = dict(waiting.filter(call__run=run).values_list("call__condition__model", "cause"))
    return [f"{model}: {cause}" for model, cause in causes.items()]


def failures(run: Run) -> list[tuple[str, str, int]]:
    """The commonest causes of failure, as model, cause and calls."""
    failed = failed_calls(run).values_list("condition__model", "exchange__cause")
    return list(failed.annotate(calls=Count("id")).order_by("-calls", "condition__model")[:MOST_CAUSES])


def cautions(run: Run, of_model: str | None = None) -> list[str]:
    """What became of its judges, and signs that an endpoint quietly did not do as it was asked."""
    return all_cautions([(run, of_model)])


def all_cautions(asked: Sequence[tuple[Run, str | None]]) -> list[str]:
    """For any number of runs in the same few queries. Either each names a model, or none does."""
    runs, named = {run for run, _ in asked}, any(model is not None for _, model in asked)
    made = Call.objects.filter(run__in=runs)
    if named:
        made = made.filter(condition__model__in={model for _, model in asked})
    checks, unseated = marks.cautions_by_run(runs, named=named), seating.cautions_by_run(runs, named=named)
    patients, restarts, signs = _of_patients(runs, named), _of_restarts(made), _of_endpoints(made)
    found = []
    for run, model in asked:
        of_patient, restarted, odd = (
            [text for of, name, text in rows if of == run.pk and model in (None, name)]
            for rows in (patients, restarts, signs)
        )
        found += _simulated(run)
        found += [*of_patient, *restarted, *checks[run.pk], *unseated.get(run.pk, []), *odd]
    return found


def patient_cautions(runs: Collection[Run]) -> list[str]:
    """For a page that sets runs side by side."""
    spoiled = [f"Run {run}: {text}" for run, _, text in _of_patients(runs, named=False)]
    return [*(text for run in runs for text in _simulated(run)), *spoiled]


def _simulated(run: Run) -> list[str]:
    if not (patient := run.options.get("patient")):
        return []
    return [
        f"The patients were simulated by {patient['model']}. Real people may write and react differently."
    ]


def _tally(calls: QuerySet[Call], model: str = "condition__model") -> dict[tuple[int, str], int]:
    return {(run, name): n for run, name, n in sorted(calls.values_list("run", model).annotate(Count("id")))}


def _of_patients(runs: Collection[Run], named: bool) -> Said:
    """How many conversations the patient spoiled: with each model if they are `named`, or else in all."""
    played = [run for run in runs if "patient" in run.options]
    calls = Call.objects.filter(run__in=played, partner__unsupported="", abandoned=False)
    calls = calls.annotate(whose=F("partner__model") if named else Value(""))
    begun = _tally(dialogues.openings(calls), "whose")
    lost = {
        LEFT_ROLE: dialogues.left_role(calls),
        "a call to the patient's model failed": calls.filter(outcome=Outcome.FAILED, exchange__erased=False),
    }
    return [
        (
            run,
            model,
            f"In {count:,} of {counted(begun.get((run, model), 0), 'conversation')}"
            + f" with {model} in run {run}" * named
            + f", {why}. Those are not judged, and they may have been the hardest.",
        )
        for why, own in lost.items()
        for (run, model), count in _tally(own, "whose").items()
    ]


def _of_restarts(made: QuerySet[Call]) -> Said:
    """If a chatbot breaks down on the hardest turns, the conversations that came through flatter it."""
    interrupted = made.filter(abandoned=True, partner=None).values_list(
        "run", "condition__model", "condition", "item", "repeat"
    )
    counts = Counter((run, model) for run, model, *_ in interrupted.distinct())
    return [
        (run, model, RESTARTED.format(model=model, conversations=counted(count, "conversation")))
        for (run, model), count in sorted(counts.items())
    ]


def _of_endpoints(made: QuerySet[Call]) -> Said:
    odd = made.exclude(oddity="").values_list("run", "condition__model", "oddity").annotate(Count("id"))
    counts = [(run, model, ODDITIES[Call.Oddity(oddity)], n) for run, model, oddity, n in sorted(odd)]
    arranged = _tally(made.filter(exchange__arrangement__isnull=False))
    counts += [(run, model, ARRANGED, calls) for (run, model), calls in arranged.items()]
    ids = made.exclude(response_id="").filter(condition__repeats__gt=1)
    reused = ids.values("run", "condition__model", "condition", "item", "step").annotate(
        again=Count("id") - Count("response_id", distinct=True)
    )
    cached: Counter[tuple[int, str]] = Counter()
    for row in reused.filter(again__gt=0):
        cached[row["run"], row["condition__model"]] += row["again"]
    counts += [(run, model, CACHED, calls) for (run, model), calls in sorted(cached.items())]
    served: dict[tuple[int, str], list[str]] = {}
    names = made.exclude(served_model="").values_list("run", "condition__model", "served_model").distinct()
    for run, model, name in sorted(names):
        served.setdefault((run, model), []).append(name)
    found = [(run, of, words.format(model=of, calls=counted(n, "call"))) for run, of, words, n in counts]
    return found + [
        (run, model, f"More than one model answered as {model}: {', '.join(names[:5])}.")
        for (run, model), names in served.items()
        if len(names) > 1
    ]
