"""The requests in flight.

The event loop runs only inside `wait`, in the caller's thread. Between waits the caller is ordinary Django
code, and no other thread competes with it while it holds the database's write lock.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import uuid4

from django.utils import timezone

from clinquorum.core.errors import Refusal
from evaluation.endpoints.replies import Reply, ReplyKind, Response
from evaluation.engine.attempts import Attempt
from evaluation.models import Endpoint

if TYPE_CHECKING:
    from evaluation.endpoints.client import Client

logger = logging.getLogger(__name__)


class Transport:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._arrival = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._clients: dict[tuple[object, ...], Client] = {}

    def get_ready(self, endpoint: Endpoint) -> None:
        """Call it before claiming: no lease is renewed while the SDK loads, which can take seconds."""
        # A key that cannot be read halts the first call, which then says so.
        with suppress(Refusal):
            self._client_for(endpoint)

    def _client_for(self, endpoint: Endpoint) -> "Client":
        # Only those who send should wait for the SDK to load.
        from evaluation.endpoints.client import Client

        added = (tuple(endpoint.headers.items()), tuple(endpoint.query.items()))
        settings = (endpoint.base_url, endpoint.sealed_key, endpoint.timeout, *added)
        if settings not in self._clients:
            self._clients[settings] = Client.of(endpoint)
        return self._clients[settings]

    def send(self, attempt: Attempt, at: datetime, on_end: Callable[[Attempt], None]) -> None:
        """`on_end` is called whatever goes wrong, or the call would hold its place for ever."""

        async def exchange() -> None:
            await asyncio.sleep((at - timezone.now()).total_seconds())
            attempt.response = await self._response_to(attempt)
            on_end(attempt)
            self._arrival.set()

        task = self._loop.create_task(exchange())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def wait(self, least: float, most: float) -> None:
        """For `least` seconds, and then until a response has come or `most` have passed."""
        if self._tasks:
            self._loop.run_until_complete(self._wait(least, most))
        else:
            time.sleep(max(least, most))

    def close(self) -> None:
        if self._clients:
            self._loop.run_until_complete(self._close())
        self._loop.close()

    async def _response_to(self, attempt: Attempt) -> Response:
        endpoint = attempt.endpoint
        assert endpoint
        try:
            client, session = self._client_for(endpoint), attempt.session
            if not endpoint.described:
                return await client.send(attempt.request)
            if session is None and not endpoint.makes_session:
                session = str(uuid4())
            return await client.converse(endpoint, attempt.request["messages"], session)
        except Refusal as refusal:
            return Response(Reply(ReplyKind.HALTED, cause=str(refusal)))
        except Exception:
            logger.exception("A request could not be made.")
            return Response(
                Reply(ReplyKind.HALTED, cause="Something went wrong. The server's log has the details.")
            )

    async def _wait(self, least: float, most: float) -> None:
        self._arrival.clear()
        await asyncio.sleep(least)
        with suppress(TimeoutError):
            async with asyncio.timeout(most - least):
                await self._arrival.wait()

    async def _close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for client in self._clients.values():
            await client.close()
        await self._loop.shutdown_asyncgens()
