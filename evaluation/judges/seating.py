"""Who may sit on a run's panel."""

from collections.abc import Collection, Sequence

from django.db.models import QuerySet
from django.utils import timezone

from benchmarks.models import Release
from clinquorum.core import shown
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.reporting.wording import listed
from evaluation import protocols
from evaluation.endpoints import money
from evaluation.engine import policies
from evaluation.engine.questions import protocol_of
from evaluation.models import Condition, Endpoint, Judge, Run
from evaluation.outcomes import Outcome
from evaluation.protocols.base import Protocol

MOST_JUDGES = 9
WITHDRAWN = "It was taken off the panel."
ONCE = "Each judge needs a name of its own, and sits on a panel once."


def check(
    protocol: Protocol,
    release: Release,
    judges: Sequence[Endpoint],
    *,
    capped: bool,
    seated: Sequence[str] = (),
) -> None:
    """`seated` names those that are on the panel already."""
    names = [*seated, *(judge.name for judge in judges)]
    faults = [
        (names and not protocol.judged, f"“{protocol.name}” uses no judges."),
        (protocol.judged == "required" and not names, "Choose at least one judge. Three is the advice."),
        (len(names) > MOST_JUDGES, f"A panel has up to {MOST_JUDGES} judges."),
        (len(set(names)) < len(names), ONCE),
        *((each.keeps_history, f"{each.name} keeps its own history, so it cannot judge.") for each in judges),
        *((why, why) for why in (policies.objection(judge, release, capped=capped) for judge in judges)),
    ]
    for wrong, message in faults:
        if wrong:
            raise Invalid({"judges": message})
    if capped:
        money.check_cap(judges)


def check_added(run: Run, judges: Sequence[Endpoint], *, capped: bool) -> None:
    if run.active:
        raise Refusal("A judge can be added once the run has finished, or has been stopped.")
    if run.calls.filter(due_at__gt=timezone.now(), faults=0).exists():
        raise Refusal("Some of this run's calls are still in flight. Try again in a minute.")
    if not judges:
        raise Invalid({"judges": "Choose a judge that is not on the panel yet."})
    protocol = protocol_of(run)
    seated = list(Judge.objects.filter(run=run).values_list("model", flat=True))
    if Judge.objects.filter(run=run, endpoint__in=[judge.pk for judge in judges if judge.pk]).exists():
        raise Invalid({"judges": ONCE})
    check(protocol, run.release, judges, capped=capped, seated=seated)
    if capped:
        money.check_cap([*money.endpoints_of(run), *judges])


def facts(run: Run) -> shown.Facts:
    """For the forms that depend on who sits on the panel."""
    return {"The panel": listed(list(Judge.objects.filter(run=run).values_list("model", flat=True)))}


def cautions(run: Run, *, named: bool) -> list[str]:
    """A panel could be trimmed until it gave the wanted figure, so every report says if one was."""
    return cautions_by_run([run], named=named).get(run.pk, [])


def cautions_by_run(runs: Collection[Run], *, named: bool) -> dict[int, list[str]]:
    gone = QuerySet[Condition](Condition).filter(run__in=runs, judging=True).exclude(unsupported="")
    names: dict[int, list[str]] = {}
    for pk, name in gone.order_by("id").values_list("run", "model"):
        names.setdefault(pk, []).append(name)
    return {
        pk: [f"Taken off the panel{f' of run {pk}' * named}, and in none of these figures: {listed(own)}."]
        for pk, own in names.items()
    }


def unseat(run: Run, name: str) -> Judge:
    """Its verdicts stay stored, and count no longer. Call it with the run locked."""
    judges = {judge.model: judge for judge in Judge.objects.filter(run=run)}
    if name not in judges:
        raise Invalid({"judge": "No judge of this name is on the panel."})
    # A run whose only judge cannot be reached has to lose it before it can go on with another.
    if len(judges) == 1 and protocols.named(run.protocol).judged == "required" and _has_graded(judges[name]):
        raise Refusal("The only judge cannot be taken off. Add another first.")
    judge = judges.pop(name)
    unsent = judge.calls.filter(outcome=Outcome.PENDING)
    unsent.update(outcome=Outcome.FAILED, due_at=None, reserved=0, finished_at=timezone.now())
    Judge.objects.filter(pk=judge.pk).update(unsupported=WITHDRAWN)
    if not judges:
        run.calls.filter(to_judge=True).update(to_judge=False)
    return judge


def _has_graded(judge: Judge) -> bool:
    return judge.calls.filter(outcome=Outcome.OK).exists() and judge.run.state == Run.State.FINISHED


def seat(run: Run, endpoints: Sequence[Endpoint]) -> None:
    prompt, text = protocol_of(run).judges_prompt
    Judge.objects.bulk_create(
        Judge(
            run=run,
            judging=True,
            endpoint=endpoint,
            model=endpoint.name,
            prompt=prompt,
            prompt_text=text,
            temperature=0 if endpoint.takes_temperature else None,
            max_tokens=endpoint.max_tokens,
            json_schema=endpoint.json_schema,
            repeats=1,
        )
        for endpoint in endpoints
    )
