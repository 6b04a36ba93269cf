"""The address and settings that each well-known provider or server needs."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from clinquorum.core.errors import Invalid
from evaluation.placeholders import KEY

# Where an address differs from one customer to the next.
YOURS = "YOUR-RESOURCE"


@dataclass(frozen=True)
class Preset:
    label: str
    settings: dict[str, Any]
    advice: str = ""
    # In place of the endpoint's headers and query, where its list of models is not OpenAI-compatible.
    for_listing: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "openai": Preset(
        "OpenAI",
        {
            "base_url": "https://api.openai.com/v1",
            "token_parameter": "max_completion_tokens",
            # A project that logs by default would otherwise keep each conversation.
            "extra_body": {"store": False},
        },
    ),
    "azure": Preset(
        "Azure",
        {
            "base_url": f"https://{YOURS}.openai.azure.com/openai/v1",
            "token_parameter": "max_completion_tokens",
            "headers": {"api-key": KEY},
            "schema_limits": False,
        },
        f"Put your resource's name in place of {YOURS}, and your deployment's name as the model. "
        "Azure's filter blocks text about self-harm unless you have it changed.",
    ),
    "anthropic": Preset(
        "Anthropic",
        {
            "base_url": "https://api.anthropic.com/v1",
            # It turns a higher one into 1, and says nothing.
            "max_temperature": 1,
        },
        for_listing={
            "headers": {"x-api-key": KEY, "anthropic-version": "2023-06-01"},
            "query": {"limit": "1000"},
        },
    ),
    "gemini": Preset(
        "Gemini",
        {"base_url": "https://generativelanguage.googleapis.com/v1beta/openai", "max_tokens": 8192},
        "Its models think before they answer, so the token limit is higher than usual.",
    ),
    "openrouter": Preset(
        "OpenRouter",
        {
            "base_url": "https://openrouter.ai/api/v1",
            "extra_body": {"provider": {"data_collection": "deny", "require_parameters": True}},
        },
        "It is told to use only providers that do not collect conversations, and that take every setting.",
    ),
    "ollama": Preset(
        "Ollama",
        {"base_url": "http://127.0.0.1:11434/v1", "concurrency": 1},
        "Ollama cuts a long conversation without a word. Start it with a large OLLAMA_CONTEXT_LENGTH.",
    ),
    "vllm": Preset("vLLM", {"base_url": "http://127.0.0.1:8000/v1", "concurrency": 32}),
    "llama.cpp": Preset("llama.cpp", {"base_url": "http://127.0.0.1:8080/v1", "concurrency": 4}),
}


def applied(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """What is given wins, key by key within a table, so that adding a setting never drops `store`."""
    if not name:
        return given
    if name.lower() not in PRESETS:
        raise Invalid({"preset": f"Use one of: {', '.join(PRESETS)}."})
    return dict(_merged(deepcopy(PRESETS[name.lower()].settings), given))


def for_listing(address: str) -> dict[str, Any]:
    return next((each.for_listing for each in PRESETS.values() if each.settings["base_url"] == address), {})


def _merged(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return under | {name: _merged(under.get(name), value) for name, value in over.items()}
