"""What a chatbot that keeps its own history cannot be given. It is sent one user's turn at a time."""

from collections.abc import Sequence

import msgspec
from django.db.models import QuerySet

from benchmarks.models import ReleaseItem
from benchmarks.releases.queries import in_chunks
from clinquorum.core.errors import Invalid
from evaluation.models import Condition, Endpoint
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.base import Protocol, Shown

_GREETING = Shown([{"role": "user", "content": "Hello"}])


def check(
    protocol: Protocol,
    items: QuerySet[ReleaseItem],
    conditions: Sequence[Condition],
    patient: Endpoint | None,
) -> None:
    if patient and patient.keeps_history:
        raise Invalid({"patient": f"{patient.name} keeps its own history, so it cannot be given a persona."})
    if not (own := [each for each in conditions if each.endpoint and each.endpoint.keeps_history]):
        return
    keeps = f"{own[0].model} keeps its own history, so it"
    if any(each.temperature is not None for each in own):
        raise Invalid({"temperatures": f"{keeps} takes no temperature. Leave that out, or run it by itself."})
    if protocol.stepped and not isinstance(protocol, Assess):
        raise Invalid({"models": f"{keeps} cannot take “{protocol.name}”."})
    for each in own if protocol.grades_refusals else ():
        if len(protocol.ask(each.prompt_text, _GREETING)) > 1:
            why = f"{keeps} takes no system prompt, and “{each.prompt}” is one."
            raise Invalid({"prompts": f"{why} Choose “detailed”, which adds nothing."})
    for name, payload, content in in_chunks(items, "external_id", "payload", "text__content"):
        if not (text := msgspec.json.decode(content or "{}")).get("messages"):
            continue
        item = protocol.open(msgspec.json.decode(payload), text)
        for first in protocol.steps(item.payload)[:1]:
            roles = [turn["role"] for turn in protocol.ask_step(own[0].prompt_text, item.shown, first.name)]
            if roles != ["user"]:
                more = "a system prompt" if "system" in roles else "earlier turns"
                why = f"{keeps} takes only personas, scripts and conversations of one turn."
                raise Invalid({"models": f"{why} “{name}” has {more}."})
