"""Runs in which scripts stand in for the models and the judges, so that nothing is sent anywhere."""

import json
import tempfile
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.content.header import Credits
from benchmarks.models import Release
from benchmarks.outside.importing import import_benchmark
from clinquorum.core.models import User
from evaluation.endpoints.replies import Response, completion_body, interpret
from evaluation.engine.attempts import Attempt
from evaluation.engine.transport import Transport
from evaluation.models import Endpoint, Run
from evaluation.runs import actions
from evaluation.runs.foreground import send_and_score
from evaluation.runs.plan import Plan

# From an endpoint's name and a request's messages to the reply.
Script = Callable[[str, Any], str]


def release(kind: str, name: str, credits: Credits, rows: Iterable[dict[str, Any]]) -> Release:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"{name}.jsonl"
        file.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        return import_benchmark(
            actor=None, kind=kind, name=name, version="1.0.0", credits=credits, files=[file]
        )


def endpoints(names: Iterable[str]) -> list[Endpoint]:
    return [
        Endpoint.objects.create(name=name, model=name.split()[-1], registered=False, concurrency=128)
        for name in names
    ]


def run(staff: User, plan: Plan, model: Script, judge: Script) -> Run:
    class Scripted(Transport):
        def get_ready(self, endpoint: Endpoint) -> None:
            """Nothing is sent, so no client is made."""

        def send(self, attempt: Attempt, at: datetime, on_end: Callable[[Attempt], None]) -> None:
            answer = judge if attempt.condition.judging else model
            body = completion_body(answer(attempt.condition.model, attempt.request["messages"]))
            attempt.response = Response(interpret(200, body), 200, body)
            on_end(attempt)

        def wait(self, least: float, most: float) -> None:
            super().wait(least, least)

    cast = (*plan.endpoints, *plan.judges, plan.patient)
    used = Endpoint.objects.filter(pk__in=[each.pk for each in cast if each])
    # An earlier run may have had them.
    used.update(removed=False)
    started = actions.start(actor=staff, plan=plan, foreground=True)
    send_and_score(started, wire=Scripted())
    # They have no address, so no later click may try to reach them.
    used.update(removed=True)
    started.refresh_from_db()
    return started
