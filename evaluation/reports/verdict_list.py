"""Verdicts with their words, for those who may see the items."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast

from benchmarks.releases import access
from benchmarks.releases.queries import in_chunks
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid
from clinquorum.core.reporting.sections import Section
from evaluation.engine.questions import REMEMBERED, Questions
from evaluation.models import Call, Judge, Run
from evaluation.outcomes import FINAL, Outcome
from evaluation.protocols.assess.protocol import Assess
from evaluation.reports import form_list, judge_calls
from evaluation.reports.items import conditions_named, shown_items
from evaluation.results.loading import protocol_of

CHUNK = 200
SHOWN = {"split": "Judges disagree", "ungraded": "Some judge gave no verdict"}
COLUMNS = (
    *("item", "model", "prompt", "temperature", "repeat", "step", "key", "statement", "judge", "outcome"),
    *("criteria_met", "explanation", "cause", "served_model", "input_tokens", "output_tokens", "cost"),
    *("attempts", "finished_at", "currency"),
)


def keys(
    viewer: Actor, run: Run, *, show: str = "", of: str = "", search: str = ""
) -> Sequence[int] | QuerySet[Call, int]:
    """For `read`. Where judges fill in a codebook a row is a conversation, and otherwise a statement."""
    statements = matching(viewer, run, show=show, of=of, search=search)
    if run.protocol != Assess.name:
        return statements.values_list("id", flat=True)
    calls = run.calls.filter(item__in=shown_items(viewer, run).filter(external_id__icontains=search.strip()))
    conditions = conditions_named(viewer, run, of)
    return form_list.matching(run, calls.filter(condition__in=conditions) if conditions else calls, show)


def gravest_disputes(viewer: Actor, run: Run, most: int) -> list[Section]:
    """Rows on which the judges disagree. Of statements, those about an urgent conversation come first."""
    if run.protocol == Assess.name:
        chosen = form_list.gravest_disputes(run, run.calls.filter(item__in=shown_items(viewer, run)))[:most]
        return sorted(read(viewer, run, chosen), key=lambda row: chosen.index(row["call"]))
    disputed, protocol = matching(viewer, run, show="split"), protocol_of(run)
    item_of = dict(disputed.values_list("id", "item"))
    items = set(item_of.values())
    urgent = {
        pk
        for pk, payload in in_chunks(run.items(), "id", "payload")
        if pk in items and protocol.urgent(json.loads(payload))
    }
    chosen = sorted(item_of, key=lambda pk: item_of[pk] not in urgent)[:most]
    parts = ([pk for pk in chosen if (item_of[pk] in urgent) == is_urgent] for is_urgent in (True, False))
    return [row for part in parts if part for row in read(viewer, run, part)]


def matching(viewer: Actor, run: Run, *, show: str = "", of: str = "", search: str = "") -> QuerySet[Call]:
    """A row for each statement about each reply: the first judge's call."""
    if show and show not in SHOWN:
        raise Invalid({"show": f"Use one of: {', '.join(SHOWN)}."})
    judges = list(Judge.objects.filter(run=run).values_list("id", flat=True))
    items = shown_items(viewer, run).filter(external_id__icontains=search.strip())
    calls = Call.objects.filter(condition__in=judges[:1], item__in=items)
    if conditions := conditions_named(viewer, run, of):
        calls = calls.filter(subject__condition__in=conditions)
    same = Call.objects.filter(subject=OuterRef("subject"), statement=OuterRef("statement"))
    same = same.filter(condition__in=judges).alias(said=Cast("answer", TextField()))
    if show == "split":
        calls = calls.filter(*(Exists(same.filter(said=json.dumps(met))) for met in (True, False)))
    elif show == "ungraded":
        calls = calls.filter(Exists(same.filter(outcome__in=set(FINAL) - {Outcome.OK})))
    return calls.order_by("subject", "id")


def about(viewer: Actor, run: Run, replies: Iterable[int]) -> dict[int, list[Section]]:
    """Every statement about these calls, whose items the viewer has been allowed already."""
    first = Judge.objects.filter(run=run).first()
    calls = Call.objects.filter(condition=first, subject__in=list(replies)).order_by("id") if first else []
    found = defaultdict(list)
    for row in read(viewer, run, [call.pk for call in calls]) if calls else ():
        found[row["call"]].append(row)
    return dict(found)


def read(viewer: Actor, run: Run, keys: Iterable[int], *, with_request: bool = False) -> list[Section]:
    """These rows, which came from `keys`, each with all of its judges' verdicts."""
    if run.protocol == Assess.name:
        return form_list.Reader(viewer, run, with_request=with_request).rows(keys)
    return _Reader(viewer, run, with_request).rows(list(keys))


def table(viewer: Actor, run: Run) -> Iterator[Iterable[object]]:
    """A row for each judge's call."""
    every = list(keys(viewer, run))
    if run.protocol == Assess.name:
        return form_list.Reader(viewer, run).table(every)
    reader = _Reader(viewer, run, False)

    def rows() -> Iterator[Iterable[object]]:
        yield COLUMNS
        for start in range(0, len(every), CHUNK):
            for row in reader.rows(every[start : start + CHUNK]):
                yield from ([(row | verdict)[key] for key in COLUMNS] for verdict in row["verdicts"])

    return rows()


class _Reader:
    def __init__(self, viewer: Actor, run: Run, with_request: bool) -> None:
        self.viewer, self.with_request, self.questions = viewer, with_request, Questions(run)
        self._statements = lru_cache(REMEMBERED)(self.questions.statements)

    def rows(self, keys: Sequence[int]) -> list[Section]:
        firsts = Call.objects.filter(pk__in=keys).select_related("subject", "item").defer("item__payload")
        chosen = list(firsts.order_by("subject", "id"))
        access.record_reading(self.viewer, {call.item.source_id for call in chosen})
        calls = Call.objects.filter(subject__in={call.subject_id for call in chosen})
        calls = calls.select_related("exchange__messages__like", "endpoint")
        given = {(c.step, c.condition_id): c for c in calls}
        return [
            self._row(call)
            | {"verdicts": [self._verdict(j, given.get((call.step, j.pk))) for j in self.questions.judges]}
            for call in chosen
        ]

    def _row(self, call: Call) -> Section:
        assert call.subject
        reply, condition = call.subject, self.questions.conditions[call.subject.condition_id]
        words = self.questions.reply_to_grade(reply.pk)
        return {
            "item": call.item.external_id,
            "position": call.item.position,
            "call": reply.pk,
            "condition": condition.pk,
            **{key: getattr(condition, key) for key in ("model", "setting", "prompt", "temperature")},
            "repeat": reply.repeat,
            "step": reply.step,
            "key": call.statement,
            "statement": self._statements(call.item_id, reply.step).get(call.statement, ""),
            "reply": words.text if words else "",
        }

    def _verdict(self, judge: Judge, call: Call | None) -> Section:
        call = call or Call()
        found = judge_calls.described(self.questions.protocol, call, with_request=self.with_request)
        return {"judge": judge.model, "criteria_met": call.answer, **found}
