"""Asking an endpoint to hold its reply to a JSON schema."""

from typing import Any

_LIMITS = ("maxLength", "maxItems")


def response_format(schema: dict[str, Any], *, limits: bool) -> dict[str, Any]:
    """The part of a request that does so."""
    held = {"name": "answer", "strict": True, "schema": schema if limits else _unlimited(schema)}
    return {"response_format": {"type": "json_schema", "json_schema": held}}


def _unlimited(part: Any) -> Any:
    if isinstance(part, list):
        return [_unlimited(each) for each in part]
    if not isinstance(part, dict):
        return part
    return {key: _unlimited(each) for key, each in part.items() if not (key in _LIMITS and type(each) is int)}
