"""Starting a trial: an ordinary run whose conversations are copies, so that only its judges are called."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db import transaction

from benchmarks.releases import holds
from clinquorum import __version__
from clinquorum.core import audit
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid, Refusal
from evaluation.engine import policies, states
from evaluation.engine.questions import protocol_of
from evaluation.judges import costs, seating
from evaluation.models import Call, Condition, Endpoint, Exchange, Judge, Run, Trial, TriedConversation
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess.options import Options
from evaluation.results.audit import basis
from evaluation.results.audit.frame import Frame
from evaluation.results.audit.ratings import Rated
from evaluation.runs import actions as runs
from evaluation.runs.plan import Estimate, check_cap, estimate_of

CHUNK = 500
NOT_RATED = (
    "A prompt can be tried once clinicians have rated this run's sample, and by nobody who may still rate it."
)


@dataclass(frozen=True)
class Plan:
    """`judge_prompt` is as in a run's file. Without one, it is that of `run`."""

    actor: Actor
    run: Run
    judges: Sequence[Endpoint]
    judge_prompt: str = ""
    cost_cap: float | None = None

    @cached_property
    def options(self) -> dict[str, Any]:
        options = replace(Options.read(self.run.options), by=())
        if self.judge_prompt:
            name, text = prompts.resolve_judge(self.judge_prompt)
            options = replace(options, judge_prompt=name, judge_prompt_text=text)
        return options.stored()

    @cached_property
    def rated(self) -> dict[int, Rated]:
        return rated_of(self.actor, self.run)

    def check(self) -> None:
        run = self.run
        policies.require_sendable(self.actor, run.release, private=run.private)
        if not self.rated:
            raise Refusal(
                "Every rated conversation has been erased or held back, so there is none to try on."
            )
        check_cap(self.cost_cap)
        seating.check(protocol_of(run), run.release, self.judges, capped=self.cost_cap is not None)
        if self.options["judge_prompt"] == run.options["judge_prompt"] and self.has_judges_of(run):
            raise Invalid(
                {"judge_prompt": "These judges have had this prompt. Choose another, or other judges."}
            )

    def has_judges_of(self, run: Run) -> bool:
        seated = Judge.objects.filter(run=run).values_list("endpoint", flat=True)
        return set(seated) == {judge.pk for judge in self.judges}

    def estimate(self) -> Estimate:
        self.check()
        changed = copy.copy(self.run)
        changed.options = self.options
        each = costs.of_adding(changed, self.judges, among=self.rated)
        return estimate_of(len(self.rated), 1, each, [])


def rated_of(viewer: Actor, run: Run) -> dict[int, Rated]:
    """By call, the rated conversations that can still be sent to a judge."""
    if not run.options or not (found := basis.shown_to(viewer, run)):
        raise Refusal(NOT_RATED)
    frame = Frame(run)
    rated = found.ratings(frame).by_call
    gone = {*holds.since_freezing(run.release), *run.items().filter(text=None).values_list("id", flat=True)}
    return {c.call: rated[c.call] for c in frame.conversations if c.call in rated and c.item not in gone}


def start(plan: Plan) -> Run:
    plan.check()
    first = plan.run
    with transaction.atomic():
        # An erasure takes this lock too, so it either finds the copies or comes before them.
        states.locked(first)
        _refuse_a_repeat(plan)
        run = Run.objects.create(
            release_id=first.release_id,
            protocol=first.protocol,
            options=plan.options,
            split=first.split,
            repeats=first.repeats,
            concurrency=first.concurrency,
            cost_cap=plan.cost_cap,
            planned_calls=len(plan.rated),
            laid_out=len(plan.rated),
            state=Run.State.PAUSED,
            actor=plan.actor,
            code_version=__version__,
        )
        _copy(Trial.objects.create(run=run, of=first), plan.rated)
        seating.seat(run, plan.judges)
        audit.record(plan.actor, "run.judges_tried", first, trial=run.pk, conversations=len(plan.rated))
        runs.resume(actor=plan.actor, run=run)
    run.refresh_from_db()
    return run


def _refuse_a_repeat(plan: Plan) -> None:
    """As from a second tab, which would pay twice for one answer."""
    at_work = Run.objects.filter(trial__of=plan.run, state__in=[*Run.SENDING, Run.State.SCORING])
    for other in at_work:
        if other.options == plan.options and plan.has_judges_of(other):
            raise Refusal(f"These judges are trying this prompt already, in run {other.pk}.")


def _copy(trial: Trial, rated: dict[int, Rated]) -> None:
    """The copies have no endpoint, so nothing could ever be sent to a model under test."""
    conditions = {
        each.pk: Condition.objects.create(
            run=trial.run,
            model=f"{each.model[:170]} in run {each.run_id}",
            prompt=each.prompt,
            repeats=each.repeats,
        )
        for each in trial.of.conditions.all()
    }
    ids = sorted(rated)
    for start in range(0, len(ids), CHUNK):
        kept = list(Exchange.objects.filter(pk__in=ids[start : start + CHUNK]).select_related("call"))
        copies = Call.objects.bulk_create(
            Call(
                run=trial.run,
                condition=conditions[each.call.condition_id],
                to_judge=True,
                **{name: getattr(each.call, name) for name in _COPIED},
            )
            for each in kept
        )
        pairs = list(zip(kept, copies, strict=True))
        Exchange.objects.bulk_create(
            Exchange(call=call, messages_id=each.messages_id, status=each.status, body=each.body)
            for each, call in pairs
        )
        TriedConversation.objects.bulk_create(
            TriedConversation(
                copy=call,
                trial=trial,
                call=each.call,
                item_id=rated[each.pk].item,
                weight=rated[each.pk].weight,
            )
            for each, call in pairs
        )


_COPIED = ("item_id", "repeat", "step", "after", "outcome", "answer", "finished_at")
