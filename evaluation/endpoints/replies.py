"""What an endpoint's response means. Nothing in it is trusted to have the documented shape."""

import json
import re
from dataclasses import asdict, dataclass, replace
from enum import StrEnum, auto
from typing import Any

from clinquorum.core.files.storable import repaired
from evaluation.endpoints import streams
from evaluation.endpoints.thinking import without_thinking

LONGEST_CAUSE = 300
MOST_TOKENS = 2_000_000_000
TOO_LONG = "The prompt is too long for this model"
# Begins a stored body whose first line says how it was read.
READ_AS = "clinquorum-reply-1 "
PROXY_PASSWORD = "The network's proxy wants a user name and password, or did not accept them"


class ReplyKind(StrEnum):
    TEXT = auto()
    REFUSED = auto()
    TRUNCATED = auto()
    # This request will never work, though others may.
    REJECTED = auto()
    PASSING_FAULT = auto()
    RATE_LIMITED = auto()
    UNREACHABLE = auto()
    # No request will work until someone acts.
    HALTED = auto()
    NO_TEMPERATURE = auto()
    OTHER_TOKEN_PARAMETER = auto()
    # The chat template wants the turns to alternate, or has no place for a system message.
    TURN_ORDER = auto()
    NO_SYSTEM = auto()


@dataclass(frozen=True)
class Reply:
    kind: ReplyKind
    # The model's own words, less its thinking. An error's message is never put here.
    text: str = ""
    thinking: str = ""
    cause: str = ""
    # What the endpoint wrote about an error.
    said: str = ""
    served_model: str = ""
    response_id: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    # The session that a described endpoint has made.
    session: str | int | None = None

    @property
    def overflowed(self) -> bool:
        return self.cause.startswith(TOO_LONG)

    @property
    def explanation(self) -> str:
        return self.cause + (f" It said: {self.said}" if self.said else "")


@dataclass(frozen=True)
class Response:
    reply: Reply
    status: int | None = None
    body: str = ""
    retry_after: float | None = None
    seconds: float = 0


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_FILTERED = _any_of(
    r"content[_ ]?(filter|policy|management)|moderation|flagged|prohibited|responsibleai|"
    r"\bsafety\b|blocklist|content exists risk|data_?inspection_?failed|inappropriate content|"
    r"considered high risk|^(refusal|recitation|sensitive|spii|guardrail_intervened)$"
)
_NO_CREDIT = _any_of(
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|"
    r"billing_(hard_limit|not_active)|out of credit|"
    r"api usage limits|spend(ing)? (limit|cap)|key limit exceeded"
)
# Gemini words its rate limit in the same way, and gives it this status.
_QUOTA, _GEMINI_RATE = _any_of(r"exceeded your current quota"), "RESOURCE_EXHAUSTED"
_BAD_KEY = _any_of(r"api[_ ]key (is )?(not valid|invalid|expired)|(invalid|incorrect|valid)[_ ]api[_ ]key")
_NO_MODEL = _any_of(r"model_not_found|not a valid model|invalid model|unknown model")
_TOO_LONG = _any_of(
    r"context[_ ](length|size|window|limit)|too long|too many tokens|maximum prompt length|"
    r"exceeds the maximum number of tokens|`inputs` (tokens|must have)"
)
_LIMIT_REACHED = _any_of(r"output limit was reached")
_LIMIT_TOO_HIGH = _any_of(r"too large|at most|maximum|less than|valid range")
_TURN_ORDER = _any_of(
    r"roles must alternate|(should|must) alternate|successive user or assistant|"
    r"first (non-system )?message must (be|use)|must start with a user|role 'system' after|"
    r"system message must be at the beginning"
)
_NO_SYSTEM = _any_of(
    r"system (role|messages?) (is |are )?not supported|developer instruction is not enabled|"
    r"does not support 'system'|only user and assistant roles"
)
# How servers say that a reply is whole. Some say nothing.
_WHOLE = _any_of(
    r"|stop(_sequence)?|eos(_token)?|end(_turn)?|complete(d)?|finish(ed)?|normal|tool_(calls?|use)|function_call"
)
_CUT = _any_of(r"length|max_(output_)?tokens|model_length|model_context_window_exceeded")
_TOO_LARGE = _any_of(r"request too large")
_TOKEN_PARAMETER = _any_of(r"\bmax_(completion_)?tokens\b")
_TEMPERATURE = _any_of(r"\btemperature\b")
_UNSUPPORTED = _any_of(r"unsupported|not supported|unrecogni[sz]ed|unknown|not permitted|instead")


def interpret(status: int, body: str) -> Reply:
    """Of a body as it is stored."""
    if not body.startswith(READ_AS):
        return read_completion(status, body)
    fields = json.loads(body.partition("\n")[0].removeprefix(READ_AS))
    return Reply(**fields | {"kind": ReplyKind(fields["kind"])})


def with_reading(reply: Reply, body: str) -> str:
    """What is stored of a response whose reading depends on settings, which may change."""
    fields = {name: value for name, value in asdict(reply).items() if value not in ("", None)}
    return f"{READ_AS}{json.dumps(fields, ensure_ascii=False)}\n{body}"


def as_received(body: str) -> str:
    return body.partition("\n")[2] if body.startswith(READ_AS) else body


def read_completion(status: int, body: str) -> Reply:
    data = _decoded(body)
    if not 200 <= status < 300:
        return _error(status, data, body)
    if streams.is_stream(body) and (data := streams.as_completion(body)) is None:
        return Reply(ReplyKind.PASSING_FAULT, cause=streams.BROKE_OFF)
    if not isinstance(data, dict):
        what = "a web page" if body.lstrip().startswith("<") else "not the JSON of a chat completion"
        return Reply(ReplyKind.PASSING_FAULT, cause=f"The response is {what}. Check the endpoint's address.")
    usage = _object(data.get("usage"))
    return replace(
        _completion(data),
        served_model=_text(data.get("model"))[:200],
        response_id=_text(data.get("id"))[:200],
        input_tokens=_count(usage.get("prompt_tokens")),
        output_tokens=_written(usage),
    )


def completion_body(text: str) -> str:
    """A reply made here, in the form in which an endpoint's is stored."""
    return json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})


def _decoded(body: str) -> Any:
    data = streams.decoded(body)
    return data[0] if isinstance(data, list) and data else data


def _written(usage: dict[str, Any]) -> int | None:
    """With the thinking, which Gemini and xAI bill and leave out of `completion_tokens`."""
    prompt, completion, total = (
        _count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total")
    )
    if prompt is not None and total is not None and total - prompt > (completion or 0):
        return total - prompt
    thought = _count(_object(usage.get("completion_tokens_details")).get("reasoning_tokens")) or 0
    return min(thought + (completion or 0), MOST_TOKENS) if thought > (completion or 0) else completion


def _completion(data: dict[str, Any]) -> Reply:
    choices = data.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if error := data.get("error") or _object(choice).get("error"):
        code = str(_object(error).get("code"))
        return _error(int(code) if re.fullmatch("[45][0-9][0-9]", code) else 200, {"error": error}, "")
    if not isinstance(choice, dict):
        return Reply(ReplyKind.PASSING_FAULT, cause="The response holds no reply.")
    finish, message = _text(choice.get("finish_reason")), _object(choice.get("message"))
    content, refusal = _content(message.get("content"))
    thinking, text = without_thinking(content)
    thinking = _text(message.get("reasoning")) or _text(message.get("reasoning_content")) or thinking
    if refusal := _text(message.get("refusal")) or refusal:
        return Reply(ReplyKind.REFUSED, refusal, thinking, "The model refused.")
    if _CUT.fullmatch(finish):
        spent = " All of it went on reasoning." if thinking and not text else ""
        return Reply(ReplyKind.TRUNCATED, text, thinking, f"The reply reached the token limit.{spent}")
    if not (_WHOLE.fullmatch(finish) or _FILTERED.search(finish)):
        cause = "The endpoint failed part of the way through its reply."
        return Reply(ReplyKind.PASSING_FAULT, text, thinking, cause, said=finish[:LONGEST_CAUSE])
    if _FILTERED.search(finish) or not message:
        return Reply(
            ReplyKind.REFUSED, text, thinking, "The endpoint withheld the reply, as content filters do."
        )
    return Reply(ReplyKind.TEXT, text, thinking)


def _error(status: int, data: Any, body: str) -> Reply:
    error = _object(data).get("error") or data
    fields = _object(error)
    # OpenRouter wraps what the provider behind it said.
    if (raw := _object(fields.get("metadata")).get("raw")) and not _text(raw).lstrip().startswith("<"):
        body = raw if isinstance(raw, str) else json.dumps(raw)
        error = _object(data := _decoded(body)).get("error") or data
        fields = _object(error)
    if status == 403 and body.lstrip().startswith("<"):
        return Reply(ReplyKind.HALTED, cause="A proxy or firewall refused the request (HTTP 403).")
    message = _text(fields.get("message")) or _text(fields.get("detail")) or _text(error)
    if not message and not body.lstrip().startswith("<"):
        message = repaired(body)
    # Not the whole body, which may quote the conversation.
    signs = " ".join(
        [message[:1000], *(_text(fields.get(key)) for key in ("code", "type", "param", "status"))]
    )
    kind, meaning = _meaning(status, signs)
    said = " ".join(message[: LONGEST_CAUSE * 2].split())[:LONGEST_CAUSE]
    return Reply(kind, cause=f"{meaning} (HTTP {status}).", said=said)


def _meaning(status: int, signs: str) -> tuple[ReplyKind, str]:
    if 300 <= status < 400:
        return ReplyKind.HALTED, "The address redirects elsewhere, and a key is never sent on"
    if status == 407:
        return ReplyKind.HALTED, PROXY_PASSWORD
    if status == 402 or _NO_CREDIT.search(signs) or (_QUOTA.search(signs) and _GEMINI_RATE not in signs):
        return ReplyKind.HALTED, "The account's credit or quota is spent"
    if status == 429 and _TOO_LARGE.search(signs):
        return ReplyKind.REJECTED, "The request alone is over the account's limit of tokens a minute"
    if status == 429:
        return ReplyKind.RATE_LIMITED, "The endpoint's rate limit was reached"
    # llama.cpp gives a chat template's objection as a 500.
    if _NO_SYSTEM.search(signs):
        return ReplyKind.NO_SYSTEM, "The model takes no system message"
    if _TURN_ORDER.search(signs):
        return ReplyKind.TURN_ORDER, "The model takes only turns that alternate, with the user's first"
    if status >= 500 or status in (408, 409):
        return ReplyKind.PASSING_FAULT, "The endpoint had a fault"
    if status == 401 or _BAD_KEY.search(signs):
        return ReplyKind.HALTED, "The API key was not accepted"
    if status in (404, 405) or _NO_MODEL.search(signs):
        return ReplyKind.HALTED, "The endpoint does not know this address or model"
    if _FILTERED.search(signs):
        return ReplyKind.REFUSED, "A content filter blocked the request"
    if status == 403:
        return ReplyKind.HALTED, "The API key is not allowed to do this"
    if status == 413 or _TOO_LONG.search(signs):
        return ReplyKind.REJECTED, TOO_LONG
    if _LIMIT_REACHED.search(signs):
        return ReplyKind.TRUNCATED, "The reply reached the token limit"
    if _TOKEN_PARAMETER.search(signs) and _LIMIT_TOO_HIGH.search(signs):
        return ReplyKind.REJECTED, "The token limit is more than this model allows"
    if _TOKEN_PARAMETER.search(signs) and _UNSUPPORTED.search(signs):
        return ReplyKind.OTHER_TOKEN_PARAMETER, "The endpoint does not take this token-limit parameter"
    if _TEMPERATURE.search(signs):
        return ReplyKind.NO_TEMPERATURE, "The model does not take this temperature"
    if status == 200:
        return ReplyKind.PASSING_FAULT, "The endpoint sent an error in place of a reply"
    return ReplyKind.REJECTED, "The endpoint rejected the request"


def _content(content: object) -> tuple[str, str]:
    """The text and the refusal in a message's content, which may be a list of parts."""
    if not isinstance(content, list):
        return _text(content), ""
    parts = [{"text": part} if isinstance(part, str) else _object(part) for part in content]
    spoken = (part for part in parts if part.get("type") in (None, "text", "output_text"))
    return "".join(_text(p.get("text")) for p in spoken), "".join(_text(p.get("refusal")) for p in parts)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return repaired(value) if isinstance(value, str) else ""


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value <= MOST_TOKENS else None
