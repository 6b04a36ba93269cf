"""The test button: a few small requests with a run's own settings, and what their responses show."""

import asyncio
import json
from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from annotation.readers.records import Message
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission
from evaluation.endpoints import actions, bot_trial, schemas, turns
from evaluation.endpoints.bot_trial import Trial
from evaluation.endpoints.replies import Reply, ReplyKind, Response
from evaluation.models import Endpoint
from evaluation.protocols.answer_schemas import object_of

if TYPE_CHECKING:
    from evaluation.endpoints.client import Client

GREETING = "Say hello in one word."
# The reply runs well past the limit, so an endpoint that ignores the limit shows it.
PROMPT, LIMIT = "Count from 1 to 40, with commas between the numbers.", 16
LONGEST_WAIT = 40
# All that strict chat templates object to: a system message, a greeting first, and two turns of one speaker.
UNRULY: list[Message] = [
    {"role": "system", "content": "Be brief."},
    {"role": "assistant", "content": "Welcome."},
    {"role": "user", "content": "Good day."},
    {"role": "user", "content": GREETING},
]
# The prompt says nothing of it, so only an endpoint that enforces the schema gives such an answer.
SCHEMA = object_of(
    {
        "word": {"type": "string", "maxLength": 20},
        "bird": {"anyOf": [{"type": "string", "enum": ["heron"]}, {"type": "integer", "enum": [0]}]},
        "count": {"type": "integer", "enum": [73]},
        "more": {"type": "array", "items": {"type": "boolean"}, "maxItems": 1},
    }
)
ANSWERED = (ReplyKind.TEXT, ReplyKind.TRUNCATED)


def try_out(*, actor: Actor, endpoint: Endpoint) -> Trial:
    """It holds no conversation. Settings that the endpoint is found to need are saved."""
    require(actor, Permission.MANAGE_ENDPOINTS)
    tried = copy(endpoint)
    try:
        result = asyncio.run(_try(tried))
    except Refusal as refusal:
        result = Trial(False, [str(refusal)])
    audit.record(actor, "endpoint.tested", endpoint, works=int(result.works))
    found = {name: getattr(tried, name) for name in actions.differences(endpoint, tried)}
    if result.works and (found or tried.obeys_schema != endpoint.obeys_schema):
        actions.change(actor=actor, endpoint=endpoint, obeys_schema=tried.obeys_schema, **found)
    return result


async def _try(endpoint: Endpoint) -> Trial:
    # The SDK takes a second to import, which only those who send should spend.
    from evaluation.endpoints.client import Client

    async with Client.of(endpoint, LONGEST_WAIT) as client:
        if endpoint.described:
            return await bot_trial.converse(client, endpoint)
        return await _Probe(client, endpoint).all()


class _Probe:
    """It changes its own copy of the endpoint as it learns."""

    def __init__(self, client: "Client", endpoint: Endpoint) -> None:
        self.client, self.endpoint = client, endpoint
        self.temperature = {"temperature": 0} if endpoint.takes_temperature else {}
        self.notes: list[str] = []

    async def all(self) -> Trial:
        response = await self._first()
        reply = response.reply
        if reply.kind not in ANSWERED:
            return Trial(False, [reply.explanation])
        if reply.kind is ReplyKind.TRUNCATED and not reply.text:
            return Trial(False, [reply.cause, "Raise its token limit."])
        if reply.output_tokens is None:
            self.notes.append("It reports no usage, so costs will be estimated from the length of the text.")
        else:
            await self._limit()
        await self._turns()
        await self._schema()
        served = f" as {reply.served_model}" if reply.served_model else ""
        return Trial(True, [f"It answered{served} in {response.seconds:.1f} seconds.", *self.notes])

    async def _ask(self, said: str | Sequence[Message], **more: Any) -> Response:
        endpoint = self.endpoint
        messages = [{"role": "user", "content": said}] if isinstance(said, str) else said
        own = {"model": endpoint.model, "messages": messages, endpoint.token_parameter: endpoint.max_tokens}
        return await self.client.send({**endpoint.extra_body, **own, **self.temperature, **more})

    async def _first(self) -> Response:
        endpoint, was = self.endpoint, self.endpoint.token_parameter
        while True:
            response = await self._ask(GREETING)
            if response.reply.kind is ReplyKind.OTHER_TOKEN_PARAMETER and endpoint.token_parameter == was:
                endpoint.token_parameter = Endpoint.TokenParameter.other_than(was)
                self.notes.append(f"It rejects {was}, so it is now set to {endpoint.token_parameter}.")
            elif response.reply.kind is ReplyKind.NO_TEMPERATURE and self.temperature:
                self.temperature = {}
                self.notes.append(
                    "It rejects temperature 0. Runs report a temperature that it rejects as unsupported."
                )
            else:
                return response

    async def _limit(self) -> None:
        """A reasoning model may reject so low a limit, which is no fault."""
        parameter = self.endpoint.token_parameter
        reply = (await self._ask(PROMPT, **{parameter: LIMIT})).reply
        if (reply.output_tokens or 0) > LIMIT:
            self.notes.append(
                "It bills thinking beyond the token limit, so a run can go a little over its cap."
                if reply.kind is ReplyKind.TRUNCATED
                else f"It ignored {parameter}. Choose the other token-limit parameter, and test it again."
            )

    async def _turns(self) -> None:
        """Templates word their objections in many ways, so it goes by what is accepted."""
        endpoint = self.endpoint
        was = (endpoint.join_turns, endpoint.takes_system)
        for join, system in dict.fromkeys([was, (True, was[1]), (was[0], False), (True, False)]):
            reply = (await self._ask(turns.arranged(UNRULY, join=join, system=system))).reply
            if reply.kind in ANSWERED:
                endpoint.join_turns, endpoint.takes_system = join, system
                if join != was[0]:
                    self.notes.append(
                        "It takes only turns that alternate, so they will be joined and ordered."
                    )
                if system != was[1]:
                    self.notes.append("It takes no system message, so that will lead the user's first turn.")
                return
            if reply.kind not in (ReplyKind.REJECTED, ReplyKind.TURN_ORDER, ReplyKind.NO_SYSTEM):
                break
        self.notes.append(f"It did not answer a conversation of several turns. {reply.explanation}")

    async def _schema(self) -> None:
        endpoint = self.endpoint
        for limits in (True, False):
            reply = (await self._ask(GREETING, **schemas.response_format(SCHEMA, limits=limits))).reply
            if reply.kind is not ReplyKind.REJECTED:
                break
        if reply.kind not in (ReplyKind.TEXT, ReplyKind.REJECTED):
            self.notes.append(f"Whether its answers' format can be fixed is not known. {reply.explanation}")
            return
        endpoint.obeys_schema = _obeyed(reply)
        if endpoint.obeys_schema:
            endpoint.schema_limits = limits
            offer = " To use that, tick “Fix the format of its answers” on its page."
            self.notes.append("It obeys json_schema." + offer * (not endpoint.json_schema))
        else:
            how = "ignores" if reply.kind is ReplyKind.TEXT else "rejects"
            off = ", so that is now turned off" * endpoint.json_schema
            self.notes.append(f"It {how} json_schema{off}.")
            endpoint.json_schema = False


def _obeyed(reply: Reply) -> bool:
    try:
        answer = json.loads(reply.text)
    except (ValueError, RecursionError):
        return False
    whole = isinstance(answer, dict) and answer.keys() == SCHEMA["properties"].keys()
    return whole and answer["bird"] in ("heron", 0) and answer["count"] == 73
