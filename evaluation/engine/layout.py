"""Making the rows of a run's calls, a few at a time."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, islice

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from benchmarks.models import ReleaseItem
from benchmarks.releases.queries import in_chunks
from clinquorum.core import writes
from evaluation.engine import dialogues
from evaluation.models import Call, Condition, Run
from evaluation.protocols.base import Protocol, Step

CHUNK = 250


def steps_of(protocol: Protocol, items: QuerySet[ReleaseItem]) -> list[tuple[int, Sequence[Step]]]:
    """Each item's id and steps, in order."""
    if not protocol.stepped:
        one = (Step(),)
        return [(pk, one) for pk in items.order_by("position").values_list("id", flat=True)]
    rows = in_chunks(items, "id", "payload")
    return [(pk, protocol.steps(msgspec.json.decode(payload))) for pk, payload in rows]


def calls_a_repeat(run: Run) -> int:
    """The steps of all of its items."""
    return run.planned_calls // sum(run.conditions.values_list("repeats", flat=True))


def planned_for(run: Run, condition: Condition) -> int:
    """Its share of the run's `planned_calls`."""
    if "patient" in run.options:
        return dialogues.planned_for(run, condition)
    return calls_a_repeat(run) * condition.repeats


class Layout:
    """Item by item, so that every condition advances together and a run that stops early is still even."""

    def __init__(self, run: Run, protocol: Protocol) -> None:
        self.run, self.protocol = run, protocol
        self._cells = [
            (condition, repeat)
            for condition in run.conditions.defer("prompt_text")
            for repeat in range(1, condition.repeats + 1)
        ]

    @cached_property
    def _items(self) -> list[tuple[int, Sequence[Step]]]:
        return steps_of(self.protocol, self.run.items())

    @cached_property
    def _calls_before(self) -> list[int]:
        return list(accumulate((len(steps) * len(self._cells) for _, steps in self._items), initial=0))

    def lay_out_more(self) -> None:
        run, start = self.run, self.run.laid_out
        first = bisect_right(self._calls_before, start) - 1
        within = start - self._calls_before[first]
        planned = (
            (item, *cell, step)
            for item, steps in islice(self._items, first, None)
            for cell in self._cells
            for step in steps
        )
        calls = [
            Call(
                run_id=run.pk,
                condition_id=condition.pk,
                endpoint_id=condition.endpoint_id,
                item_id=item,
                repeat=repeat,
                step=step.name,
                after=step.after,
            )
            for item, condition, repeat, step in islice(planned, within, within + CHUNK)
        ]
        with transaction.atomic():
            if Run.objects.filter(pk=run.pk, laid_out=start).update(laid_out=start + len(calls)):
                # A script that was started again may have its rows already.
                writes.insert(calls, on_conflict="ignore" if self.protocol.stepped else "fail")
        run.refresh_from_db(fields=["laid_out"])
