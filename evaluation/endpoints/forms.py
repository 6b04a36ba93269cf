import json
from typing import Any

from django import forms

from clinquorum.core.shown import ShownForm
from evaluation import placeholders
from evaluation.endpoints import extras, money, presets
from evaluation.endpoints.actions import SETTINGS
from evaluation.models import Endpoint
from evaluation.models.endpoint import HOTTEST

CODE = {"rows": 3, "spellcheck": "false", "autocapitalize": "none"}
WORDS = {
    "base_url": ("Address", "Of an OpenAI-compatible API, up to /chat/completions. It usually ends in /v1."),
    "model": ("Model", "The id that the endpoint knows it by."),
    "name": (
        "Name in reports",
        "The model's id, if left empty. Leaderboards gather runs by this name, and results follow a new one.",
    ),
    "approved_for_real": (
        "Approved for real conversations",
        "Tick it only if your ethics approval and data agreements cover this provider. "
        "Otherwise it is sent synthetic conversations alone.",
    ),
    "json_schema": (
        "Fix the format of its answers",
        "When it labels or judges, it can then give only the codebook's answers (json_schema). Small models "
        "need this. Reports say when it was used.",
    ),
    "input_price": (
        "Price of a million tokens sent",
        "Estimates and caps need both prices. A free model's are 0.",
    ),
    "output_price": ("Price of a million tokens written", ""),
    "currency": ("Currency of the prices", "Such as USD, EUR or GBP. Two currencies are never added."),
    "max_tokens": ("Token limit of a reply", "Reasoning counts towards it, so reasoning models need more."),
    "token_parameter": (
        "Token-limit parameter",
        "OpenAI's reasoning models need max_completion_tokens, which Ollama ignores. The test checks it.",
    ),
    "takes_temperature": (
        "Takes a temperature",
        "Untick it if the provider ignores or overrides the temperature.",
    ),
    "max_temperature": ("Highest temperature", "A run reports a higher one as unsupported."),
    "join_turns": (
        "Join and order turns",
        "For a model that takes only turns that alternate. The test ticks it where needed.",
    ),
    "concurrency": ("Calls at once", "Over all runs together."),
    "requests_per_minute": ("Calls a minute", "Empty for no limit."),
    "timeout": ("Seconds to wait for a reply", ""),
    "headers": ("Headers", "One a line, such as api-key: {key}. Write {key}, never the key itself."),
    "query": ("Query", "One a line, such as api-version=2024-10-21."),
    "extra_body": ("More for each request", 'As JSON, such as {"reasoning_effort": "low"}.'),
}
FIRST = ("base_url", "api_key", "forget_key", "model")
FOLDED = (
    *("token_parameter", "takes_temperature", "max_temperature", "join_turns", "no_system"),
    *("requests_per_minute", "timeout", "headers", "query", "extra_body"),
)


class PairsField(forms.CharField):
    """A name and its value on each line."""

    def __init__(self, between: str, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea(CODE), required=False, **kwargs)
        self.between, self.sign = between, between.strip()

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(f"{name}{self.between}{text}" for name, text in value.items())

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line.partition(self.sign) for line in super().clean(value).splitlines() if line.strip()]
        pairs = {name.strip(): text.strip() for name, sign, text in lines if sign}
        if len(pairs) < len(lines):
            raise forms.ValidationError(f"Write each once, on a line of its own, as name{self.between}value.")
        return pairs

    def without_keys(self, written: str) -> str:
        lines = (line.partition(self.sign) for line in written.splitlines())
        return "\n".join(
            name + sign + ("" if extras.exposes_a_key(name, text) else text) for name, sign, text in lines
        )


class ObjectField(forms.CharField):
    """A JSON object."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea(CODE), required=False, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return (json.dumps(value, ensure_ascii=False) if value else "") if isinstance(value, dict) else value

    def clean(self, value: Any) -> Any:
        try:
            return json.loads(super().clean(value) or "{}")
        except (ValueError, RecursionError):
            raise forms.ValidationError('This is not JSON. Write it as {"name": "value"}.') from None


class EndpointForm(ShownForm):
    """The key is no part of `initial`, and a password field is never filled in again."""

    api_key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
        help_text="Stored encrypted, and never shown again. A local server may need none.",
    )
    forget_key = forms.BooleanField(label="Remove the stored key", required=False)
    # Worded so that a script which knows nothing of it, and so leaves it unticked, changes nothing.
    no_system = forms.BooleanField(
        label="Takes no system message",
        required=False,
        help_text="Its words are then put before the user's first turn. The test ticks it where needed.",
    )

    def __init__(self, data: Any, endpoint: Endpoint | None, preset: str = "") -> None:
        if endpoint:
            initial = {name: getattr(endpoint, name) for name in SETTINGS}
            initial["no_system"] = not endpoint.takes_system
        else:
            initial = presets.applied(preset, {"currency": money.usual_currency()})
        super().__init__(data, initial=initial)
        self.fields |= forms.fields_for_model(Endpoint, fields=[*WORDS])
        self.fields |= {"extra_body": ObjectField(), "headers": PairsField(": "), "query": PairsField("=")}
        for name, (label, hint) in WORDS.items():
            self.fields[name].label, self.fields[name].help_text = label, hint
        self.fields["name"].required = self.fields["max_temperature"].required = False
        if endpoint and endpoint.sealed_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            del self.fields["forget_key"]
        if not (endpoint and (endpoint.obeys_schema or endpoint.json_schema)):
            del self.fields["json_schema"]

    def parts(self) -> dict[str, Any]:
        """The fields in the page's three parts. The last is folded, unless it holds a fault."""
        first, folded = [self[name] for name in FIRST if name in self.fields], [self[name] for name in FOLDED]
        usual = [self[name] for name in WORDS if name in self.fields and name not in (*FIRST, *FOLDED)]
        return {"first": first, "usual": usual, "folded": folded, "open": any(f.errors for f in folded)}

    def typed_key(self) -> str | None:
        """None to keep the stored one."""
        typed = self.cleaned_data.get("api_key", "")
        return typed if typed or self.cleaned_data.get("forget_key") else None

    def settings(self) -> dict[str, Any]:
        given = self.cleaned_data | {"takes_system": not self.cleaned_data["no_system"]}
        if given.get("max_temperature") is None:
            given["max_temperature"] = HOTTEST
        unsent = {name for name in (*extras.FIELDS, "currency", "max_temperature") if name not in self.data}
        settings = {name: given[name] for name in SETTINGS if name in given and name not in unsent}
        return settings if (key := self.typed_key()) is None else settings | {"api_key": key}

    def hide_keys(self, stored: str) -> None:
        """Before a refused form is shown again, since a key may have been pasted where it does not belong."""
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in data.keys() & self.fields.keys() & {*extras.FIELDS, "body", "url"}:
            for key in (data.get("api_key", "").strip(), stored):
                if len(key) >= extras.SHORTEST_SECRET:
                    data[name] = data[name].replace(key, placeholders.KEY)
            if without_keys := getattr(self.fields[name], "without_keys", None):
                data[name] = without_keys(data[name])
        self.data = data
