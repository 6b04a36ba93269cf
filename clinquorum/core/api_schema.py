"""What the OpenAPI schema says of every route."""

from typing import Any

OPENING = """\
**First get a token.** Sign in, open [your account](/account/), and make one under “API tokens”. It can be
read-only, or for one study. Send it as `Authorization: Bearer TOKEN`. To try a route here, press Authorize.

An error is JSON, with a `detail`. A 400 may also have `errors`, with a message for each field at fault.
"""
ERROR = {"type": "object", "properties": {"detail": {"type": "string"}, "errors": {"type": "object"}}}
ERRORS = {
    "4XX": "400: invalid input. 401: no working token. 403: your roles or your token do not allow it. "
    "404: there is no such thing. 409: it cannot be done as things stand.",
    "5XX": "500: a fault in the server. 503: an outage, with `Retry-After`.",
}


def complete(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["info"]["description"] = OPENING
    result["components"]["schemas"]["Error"] = ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operation in (each for path in result["paths"].values() for each in path.values()):
        responses = operation["responses"]
        responses.update({status: {"description": text} for status, text in ERRORS.items()})
        for status, response in responses.items():
            if status[0] in "45":
                response.setdefault("content", content)
    return result
