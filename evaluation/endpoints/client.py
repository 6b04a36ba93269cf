"""One request to one endpoint, through the `openai` package. Whether to try again is the engine's affair."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import httpx2
import openai

from annotation.readers.records import Message
from clinquorum import __version__
from clinquorum.core.files.storable import repaired
from evaluation import placeholders
from evaluation.endpoints import extras, keys, network, readings, replies, streams
from evaluation.endpoints.addresses import is_local
from evaluation.endpoints.extras import SHORTEST_SECRET
from evaluation.endpoints.replies import Reply, ReplyKind, Response
from evaluation.models import Endpoint

LARGEST_RESPONSE = 4_000_000
CONNECT_SECONDS = 15
# So many characters in common with the prompt make an error's message a quotation of it.
QUOTATION = 24
HELD_THE_KEY = "(The response is not kept, because it spelt out the API key.)"
HEADERS = {
    "Accept": "application/json",
    "Content-Type": "application/json",
    "User-Agent": f"ClinQuorum/{__version__}",
    # A gateway that caches would give every repeat the same reply.
    "Cache-Control": "no-cache, no-store",
}
_WAIT = httpx2.Timeout(None, connect=CONNECT_SECONDS)
_LAST_EVENT = re.compile(rb"\ndata: ?\[DONE\]\r?\n\r?\n\Z")
_Came = tuple[httpx2.Response, bytes]

# Where OPENAI_LOG asks for it, the SDK logs whole requests.
logging.getLogger("openai").setLevel(logging.WARNING)
# It logs each address with its query, which may hold the key.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Without the organisation, project and extra headers that the SDK takes from the environment."""
        return dict(HEADERS)


class Client:
    def __init__(
        self,
        base_url: str,
        key: str,
        timeout: float,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
    ) -> None:
        self._key, self._timeout = key, timeout
        self._spellings = keys.spellings(key)
        headers, query = extras.on_the_wire(headers or {}, query or {}, key)
        self._options: openai.RequestOptions = {
            "headers": {"Authorization": openai.omit, **headers},
            "params": query,
        }
        self._connect = partial(
            openai.DefaultAioHttpClient,
            follow_redirects=False,
            trust_env=not is_local(base_url),
            verify=network.trusted(base_url),
        )
        self._sdk = _Sdk(
            base_url=base_url,
            # Given none, the SDK would use the environment's.
            api_key=key or "unused",
            admin_api_key="",
            max_retries=0,
            timeout=_WAIT,
            http_client=self._connect(),
        )

    @classmethod
    def of(cls, endpoint: Endpoint, longest_wait: float = math.inf) -> "Client":
        key, timeout = keys.unseal(endpoint.sealed_key), min(endpoint.timeout, longest_wait)
        return cls(endpoint.base_url, key, timeout, endpoint.headers, endpoint.query)

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def send(self, request: dict[str, Any]) -> Response:
        response = await self._exchange(self._completion(request), replies.read_completion)
        return _unquoted(response, request["messages"])

    async def converse(self, endpoint: Endpoint, messages: Sequence[Message], session: object) -> Response:
        """A turn with a described endpoint. Its `body` says whether the earlier messages go too."""
        body = placeholders.filled(endpoint.body, placeholders.values(messages, session, self._key))
        added = extras.on_the_wire(endpoint.headers, endpoint.query, self._key, endpoint.body, session)
        read = partial(readings.read, endpoint, session=session)
        response = await self._exchange(self._post(endpoint.url, body, *added), read, described=True)
        return _unquoted(response, messages)

    async def models(self) -> Response:
        """Its reply says why there is no list, where the status is not 200."""
        return await self._exchange(self._completion(None), replies.read_completion)

    async def close(self) -> None:
        await self._sdk.close()

    async def _exchange(
        self, sending: Awaitable[_Came], read: Callable[[int, str], Reply], *, described: bool = False
    ) -> Response:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._timeout):
                response, content = await sending
        except TimeoutError:
            cause = f"No reply came within {self._timeout:g} seconds."
            return Response(Reply(ReplyKind.PASSING_FAULT, cause=cause), seconds=self._timeout)
        except Exception as error:
            # Three libraries lie beneath, and each lets some of the others' errors through.
            return Response(network.fault(error), seconds=time.monotonic() - started)
        status, seconds = response.status_code, time.monotonic() - started
        if len(content) > LARGEST_RESPONSE:
            return Response(Reply(ReplyKind.REJECTED, cause="The response is too large to keep."), status)
        body = repaired(content.decode("utf-8-sig", errors="replace"))
        mark, secret = placeholders.KEY if described else "[key]", len(self._key) >= SHORTEST_SECRET
        if secret or (self._key and status in (401, 403)):
            body = self._spellings.sub(mark, body)
        reply = read(status, body)
        if cut_up := secret and streams.is_stream(body) and streams.spells_out(body, self._key):
            text, thinking = (each.replace(self._key, mark) for each in (reply.text, reply.thinking))
            reply, body = replace(reply, text=text, thinking=thinking), HELD_THE_KEY
        elif described and self._key and not secret:
            # It may be a mere word, which a reply must keep.
            word = re.compile(rf"(?<!\w){self._spellings.pattern}(?!\w)")
            reply, body = replace(reply, said=word.sub(mark, reply.said)), word.sub(mark, body)
        if described or cut_up or body.startswith(replies.READ_AS):
            body = replies.with_reading(reply, body)
        return Response(reply, status, body, _retry_after(response.headers), seconds)

    async def _completion(self, request: dict[str, Any] | None) -> _Came:
        # The raw response, since the SDK's own types are built without being checked.
        how: dict[str, Any] = {"cast_to": httpx2.Response, "options": self._options, "stream": True}
        try:
            if request is None:
                return await _drained(await self._sdk.get("/models", **how))
            return await _drained(await self._sdk.post("/chat/completions", body=request, **how))
        except openai.APIStatusError as error:
            return error.response, error.response.content

    async def _post(self, url: str, body: Any, headers: dict[str, str], query: dict[str, str]) -> _Came:
        """On a connection of its own, or one conversation's cookies would be sent with another's turns."""
        headers = HEADERS | {"Accept": "application/json, text/event-stream"} | headers
        async with self._connect() as http:
            request = http.build_request("POST", url, json=body, headers=headers, params=query, timeout=_WAIT)
            return await _drained(await http.send(request, stream=True))


async def _drained(response: httpx2.Response) -> _Came:
    """Up to the size limit, or to a stream's last event, after which a server may never hang up."""
    content = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > LARGEST_RESPONSE or _LAST_EVENT.search(content[-30:]):
                break
    finally:
        await response.aclose()
    return response, bytes(content)


def _unquoted(response: Response, messages: Sequence[Message]) -> Response:
    """A cause is shown to people who may not read the item, and is kept after the item is erased."""
    if said := response.reply.said:
        prompt = " ".join(word for message in messages for word in message["content"].split())
        if any(said[start : start + QUOTATION] in prompt for start in range(len(said) - QUOTATION + 1)):
            return replace(response, reply=replace(response.reply, said=""))
    return response


def _retry_after(headers: httpx2.Headers) -> float | None:
    """In seconds. The header holds either those or a date."""
    written = headers.get("retry-after", "")
    try:
        seconds = float(written)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(written).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
