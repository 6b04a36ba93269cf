"""Asking an address which models it has."""

import asyncio
import json
from typing import Any

from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.files.storable import repaired
from clinquorum.core.roles import Permission
from evaluation.endpoints import actions, addresses, keys, presets
from evaluation.endpoints.replies import Response
from evaluation.models import Endpoint

SETTINGS = ("base_url", "headers", "query")
LONGEST_WAIT, MOST_MODELS, LONGEST_ID = 20, 2000, 200


def models_at(
    *, actor: Actor, base_url: str, api_key: str | None = None, was: Endpoint | None = None, **added: Any
) -> list[str]:
    """Nothing is saved. With no `api_key`, the key stored in `was` is used, at its own host alone."""
    require(actor, Permission.MANAGE_ENDPOINTS)
    base_url = addresses.clean_address(base_url)
    key, added = (
        keys.unseal(actions.sealed_key_for(base_url, api_key, was)),
        added | presets.for_listing(base_url),
    )
    response = asyncio.run(_ask(actions.described(base_url=base_url, api_key=key, model="any", **added)))
    if response.status != 200:
        raise Refusal(response.reply.explanation)
    if not (found := _ids(response.body)):
        raise Refusal("Its response names none. Check the address, or type the model's id.")
    return found


async def _ask(endpoint: Endpoint) -> Response:
    # The SDK takes a second to import, which only those who send should spend.
    from evaluation.endpoints.client import Client

    async with Client.of(endpoint, LONGEST_WAIT) as client:
        return await client.models()


def _ids(body: str) -> list[str]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return []
    listed = data.get("data") if isinstance(data, dict) else data
    ids = [each.get("id") for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    sound = {repaired(each) for each in ids if isinstance(each, str) and 0 < len(each) <= LONGEST_ID}
    return sorted(sound, key=str.casefold)[:MOST_MODELS]
