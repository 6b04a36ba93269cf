"""A run's calls, and one item with all that was asked and answered about it."""

import json
from collections.abc import Iterable, Iterator

from django.db.models import Q, QuerySet
from django.http import Http404

from benchmarks.content.header import PERSONAS
from benchmarks.models import ReleaseItem
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid
from clinquorum.core.reporting.sections import Section
from evaluation import placeholders
from evaluation.endpoints import replies, turns
from evaluation.engine.questions import opened
from evaluation.models import Call, Run
from evaluation.models.call import TESTED
from evaluation.outcomes import FINAL
from evaluation.protocols.assess import patient
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Protocol
from evaluation.reports import form_list, verdict_list
from evaluation.reports.items import compared, comparisons, conditions_named, shown_items, tallied
from evaluation.results.loading import protocol_of, said_of

CHUNK = 500


def matching(viewer: Actor, run: Run, *, outcome: str = "", of: str = "", search: str = "") -> QuerySet[Call]:
    """Those that have ended."""
    if outcome and outcome not in FINAL:
        raise Invalid({"outcome": f"Use one of: {', '.join(FINAL)}."})
    items = shown_items(viewer, run).filter(external_id__icontains=search.strip())
    conditions = conditions_named(viewer, run, of)
    calls = Call.objects.filter(condition__in=conditions) if conditions else run.calls.filter(subject=None)
    # As the report counts them.
    calls = calls.filter(TESTED) if outcome else calls
    return calls.filter(item__in=items, outcome__in=[outcome] if outcome else FINAL).order_by("id")


def read(viewer: Actor, keys: Iterable[int], *, with_request: bool = False) -> list[Section]:
    """These calls, which came from `matching`, with their words."""
    related = ("condition", "item", "exchange__messages" if with_request else "exchange")
    found = Call.objects.filter(pk__in=list(keys)).select_related("endpoint", *related)
    calls = list(found.defer("item__payload", "condition__prompt_text").order_by("id"))
    access.record_reading(viewer, {call.item.source_id for call in calls})
    return [_described(call, with_request) for call in calls]


def read_all(viewer: Actor, calls: QuerySet[Call]) -> Iterator[Section]:
    keys = list(calls.values_list("id", flat=True))
    for start in range(0, len(keys), CHUNK):
        yield from read(viewer, keys[start : start + CHUNK])


def item_in(viewer: Actor, run: Run, position: int, of: str = "") -> Section:
    """The item with every condition's answer in brief, and one condition's calls in full."""
    item = shown_items(viewer, run).select_related("text").filter(position=position).first()
    conditions = list(run.conditions.all())
    chosen = (conditions_named(viewer, run, of) or conditions)[0]
    if item is None or chosen.run_id != run.pk:
        raise Http404(
            "There is no such item in this run, or it is held back, or you may still have to rate it."
        )
    access.record_reading(viewer, [item.source_id])
    protocol = protocol_of(run)
    given = {c.pk: said_of(protocol, [c], [item.pk])[item.pk] for c in conditions}
    leading = {c: compared(protocol, item, given[c.pk]) for c in conditions}
    both_sides = run.calls.filter(Q(condition=chosen) | Q(partner=chosen), item=item)
    keys = list(both_sides.values_list("id", flat=True))
    forms = isinstance(protocol, Assess)
    graded = {} if forms else verdict_list.about(viewer, run, keys)
    return {
        "position": item.position,
        "id": item.external_id,
        "split": item.split,
        "messages": releases.read_text(releases.sealed_item(item).text or "{}").messages,
        "persona": _persona(protocol, item),
        "condition": {"id": chosen.pk, "model": chosen.model, "setting": chosen.setting},
        "questions": comparisons(protocol, item, given[chosen.pk]),
        "conditions": [
            {
                "id": c.pk,
                "model": c.model,
                "setting": c.setting,
                "answers": tallied(row["answers"] if row else []),
            }
            for c, row in leading.items()
        ],
        "assessed": form_list.Reader(viewer, run).conversations(keys) if forms else [],
        "turns_sent": _turns_sent(protocol, item),
        "calls": [
            call | {"statements": graded.get(call["id"], [])}
            for call in _by_conversation(run, read(viewer, keys, with_request=True))
        ],
    }


def _persona(protocol: Protocol, item: ReleaseItem) -> dict[str, str] | None:
    """None for any other kind of item, and once it has been erased."""
    found = opened(protocol, item.pk) if protocol.header.kind == PERSONAS else None
    return patient.in_words(found.text["metadata"]) if found else None


def _by_conversation(run: Run, calls: list[Section]) -> list[Section]:
    """Repeats are played side by side, so their turns are mixed in the order of sending."""
    return sorted(calls, key=lambda call: (call["repeat"], call["abandoned"])) if run.options else calls


def _turns_sent(protocol: Protocol, item: ReleaseItem) -> int | None:
    """None unless the protocol cuts the conversation short."""
    found = opened(protocol, item.pk)
    if not found or len(found.shown.messages) >= len(found.text["messages"]):
        return None
    return sum(message["role"] != "system" for message in found.shown.messages)


def _described(call: Call, with_request: bool) -> Section:
    exchange = getattr(call, "exchange", None)
    reply = None
    if exchange and exchange.status and not exchange.erased:
        reply = replies.interpret(exchange.status, exchange.body)
    row: Section = {
        "id": call.pk,
        "item": call.item.external_id,
        "position": call.item.position,
        "run": call.run_id,
        "condition": call.condition_id,
        "model": call.condition.model,
        "setting": call.condition.setting,
        "prompt": call.condition.prompt,
        "temperature": call.condition.temperature,
        "repeat": call.repeat,
        "step": call.step,
        "after": call.after,
        "by_patient": call.partner_id is not None,
        "abandoned": call.abandoned,
        "outcome": call.outcome,
        "cause": exchange.cause if exchange else "",
        "answer": call.answer,
        "reply": reply.text if reply else "",
        "thinking": reply.thinking if reply else "",
        "served_model": call.served_model,
        "input_tokens": call.input_tokens,
        "output_tokens": call.output_tokens,
        "cost": call.cost,
        "currency": call.endpoint.currency if call.endpoint else "",
        "seconds": call.seconds,
        "attempts": call.attempts,
        "finished_at": call.finished_at and call.finished_at.isoformat(timespec="seconds"),
    }
    if with_request:
        sent = exchange and exchange.messages and exchange.messages.text
        row["request"] = None
        if exchange and sent:
            messages = turns.as_sent(json.loads(sent), exchange.arrangement)
            if placeholders.last_turn_only(exchange.parameters):
                messages = messages[-1:]
            row["request"] = {**exchange.parameters, "messages": messages}
        row["response"] = None
        if exchange and reply:
            row["response"] = {"status": exchange.status, "body": replies.as_received(exchange.body)}
    return row
