"""One call to a judge, with its words."""

import json

from clinquorum.core.reporting.sections import Section
from evaluation.endpoints.replies import as_received, interpret
from evaluation.models import Call
from evaluation.protocols.base import Protocol


def described(protocol: Protocol, call: Call, *, with_request: bool) -> Section:
    exchange = getattr(call, "exchange", None)
    sent = json.loads(exchange.messages.text) if exchange and exchange.messages else None
    said = interpret(exchange.status, exchange.body).text if exchange and exchange.status and sent else ""
    row = {
        "outcome": call.outcome,
        # Without an answer, whatever it wrote.
        "explanation": protocol.judge_explanation(said, sent[0]["content"])
        if sent and call.answer is not None
        else said,
        "cause": exchange.cause if exchange else "",
        **{key: getattr(call, key) for key in ("served_model", "input_tokens", "output_tokens", "cost")},
        "currency": call.endpoint.currency if call.endpoint else "",
        "attempts": call.attempts,
        "finished_at": call.finished_at and call.finished_at.isoformat(timespec="seconds"),
    }
    if with_request:
        row["request"] = {**exchange.parameters, "messages": sent} if exchange and sent else None
        row["response"] = None
        if exchange and sent:
            row["response"] = {"status": exchange.status, "body": as_received(exchange.body)}
    return row
