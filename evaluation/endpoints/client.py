"""One request to one endpoint, through the `openai` package. Whether to try again is the engine's affair."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, quote_plus

import httpx2
import openai

from clinquorum import __version__
from clinquorum.core.files.storable import repaired
from evaluation.endpoints import extras, keys, network
from evaluation.endpoints.addresses import is_local
from evaluation.endpoints.extras import SHORTEST_SECRET
from evaluation.endpoints.replies import Reply, ReplyKind, Response, interpret
from evaluation.models import Endpoint

LARGEST_RESPONSE = 4_000_000
CONNECT_SECONDS = 15
# So many characters in common with the prompt make an error's message a quotation of it.
QUOTATION = 24

# Where OPENAI_LOG asks for it, the SDK logs whole requests.
logging.getLogger("openai").setLevel(logging.WARNING)
# It logs each address with its query, which may hold the key.
logging.getLogger("httpx2").setLevel(logging.WARNING)


class _Sdk(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, Any]:
        """Without the organisation, project and extra headers that the SDK takes from the environment."""
        json = "application/json"
        return {
            "Accept": json,
            "Content-Type": json,
            "User-Agent": f"ClinQuorum/{__version__}",
            # A gateway that caches would give every repeat the same reply.
            "Cache-Control": "no-cache, no-store",
        }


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
        headers, query = headers or {}, query or {}
        placed = any(extras.KEY in value for value in (*headers.values(), *query.values()))
        # As the SDK spells its own, which these then replace.
        own = {name.title(): value for name, value in extras.filled(headers, key).items()}
        self._options: openai.RequestOptions = {
            "headers": {"Authorization": f"Bearer {key}" if key and not placed else openai.omit, **own},
            "params": extras.filled(query, key),
        }
        self._sdk = _Sdk(
            base_url=base_url,
            # Given none, the SDK would use the environment's.
            api_key=key or "unused",
            admin_api_key="",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(
                follow_redirects=False, trust_env=not is_local(base_url), verify=network.trusted(base_url)
            ),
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
        response = await self._exchange(request)
        if _quotes(response.reply.said, request):
            return replace(response, reply=replace(response.reply, said=""))
        return response

    async def models(self) -> Response:
        """Its reply says why there is no list, where the status is not 200."""
        return await self._exchange(None)

    async def close(self) -> None:
        await self._sdk.close()

    async def _exchange(self, request: dict[str, Any] | None) -> Response:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._raw(request)
        except TimeoutError:
            cause = f"No reply came within {self._timeout:g} seconds."
            return Response(Reply(ReplyKind.PASSING_FAULT, cause=cause), seconds=self._timeout)
        except Exception as error:
            # Three libraries lie beneath, and each lets some of the others' errors through.
            return Response(network.fault(error), seconds=time.monotonic() - started)
        status, seconds = response.status_code, time.monotonic() - started
        if len(response.content) > LARGEST_RESPONSE:
            return Response(Reply(ReplyKind.REJECTED, cause="The response is too large to keep."), status)
        body = repaired(response.content.decode("utf-8-sig", errors="replace"))
        if self._key and (len(self._key) >= SHORTEST_SECRET or status in (401, 403)):
            key = self._key
            for spelling in (key, key.replace("/", "\\/"), quote(key), quote_plus(key)):
                body = body.replace(spelling, "[key]")
        return Response(interpret(status, body), status, body, _retry_after(response.headers), seconds)

    async def _raw(self, request: dict[str, Any] | None) -> httpx2.Response:
        try:
            if request is None:
                return await self._sdk.get("/models", cast_to=httpx2.Response, options=self._options)
            # The raw response, since the SDK's own types are built without being checked.
            return await self._sdk.post(
                "/chat/completions", body=request, cast_to=httpx2.Response, options=self._options
            )
        except openai.APIStatusError as error:
            return error.response


def _quotes(said: str, request: dict[str, Any]) -> bool:
    """A cause is shown to people who may not read the item, and is kept after the item is erased."""
    if not said:
        return False
    prompt = " ".join(word for message in request["messages"] for word in message["content"].split())
    return any(said[start : start + QUOTATION] in prompt for start in range(len(said) - QUOTATION + 1))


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
