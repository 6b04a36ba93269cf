"""The form of a chatbot with an API of its own."""

import json
import re
from typing import Any

from django import forms

from clinquorum.core import shown
from evaluation import placeholders
from evaluation.endpoints import extras
from evaluation.endpoints.forms import CODE, EndpointForm, ObjectField
from evaluation.models import Endpoint

# What the address of a new one's page has in place of a preset.
OWN_API = "own"
WORDS = {
    "name": ("Name in reports", "Such as the product and its version."),
    "url": ("Address", "The whole address that a message is sent to."),
    "headers": ("Headers", "One a line, such as X-Api-Key: {key}. Write {key}, never the key itself."),
    "body": (
        "What to send",
        'The example\'s JSON, with "{message}" for the user\'s words and "{session}" for the conversation\'s '
        'id. If it wants the whole conversation each time, write "{messages}" in place of that list.',
    ),
    "reply": ("Where its reply is", "Leave this empty, and the test offers choices. Or write a JMESPath."),
    "session": (
        "Where its session is",
        "Only if the chatbot makes its own id for a conversation. The first call then sends null.",
    ),
    "stream": ("If its reply comes in parts", "The test shows what each choice gives."),
    "stream_end": (
        "What marks the last part",
        "Only if it is unusual: a JMESPath that is true there, or “close” if nothing does.",
    ),
    "input_price": (
        "Price of a million tokens sent",
        "Tokens are estimated from the text's length. A cap needs both prices. A free chatbot's are 0.",
    ),
    "max_tokens": ("Tokens to allow for a reply", "For estimates and caps only. No limit is sent."),
    "model": ("Version", "Its name, if left empty."),
}
FIRST = ("name", "url", "api_key", "forget_key", "headers", "body", "reply")
USUAL = ("approved_for_real",)
FOLDED = (
    *("session", "stream", "stream_end", "query", "input_price", "output_price", "currency", "max_tokens"),
    *("concurrency", "requests_per_minute", "timeout", "join_turns", "no_system", "model"),
)


class BodyField(ObjectField):
    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict) else value

    def clean(self, value: Any) -> Any:
        try:
            body = super().clean(value)
        except forms.ValidationError:
            body = None
        if not isinstance(body, dict):
            raise forms.ValidationError('Write JSON, with straight quotes, such as {"text": "{message}"}.')
        return body

    def without_keys(self, written: str) -> str:
        def hidden(pair: re.Match[str]) -> str:
            return f'"{pair[1]}": "{placeholders.KEY}"' if extras.exposed_in({pair[1]: pair[2]}) else pair[0]

        return re.sub(r'"([\w-]+)"\s*:\s*"([^"]*)"', hidden, written)


class ExampleForm(forms.Form):
    example = forms.CharField(
        label="The maker's example request",
        help_text="It usually begins with curl. It is only read, and a key in it is not kept.",
        max_length=extras.LONGEST,
        widget=forms.Textarea(CODE | {"rows": 5}),
    )


class BotForm(EndpointForm):
    def __init__(self, data: Any, endpoint: Endpoint | None, example: dict[str, Any] | None = None) -> None:
        super().__init__(data, endpoint)
        self.initial = {**self.initial, "url": endpoint.url if endpoint else "", **(example or {})}
        self.fields |= forms.fields_for_model(Endpoint, fields=["reply", "session", "stream", "stream_end"])
        self.fields |= {"url": forms.CharField(), "body": BodyField()}
        self.fields = {
            name: field
            for name, field in self.fields.items()
            if name in (*FIRST, *USUAL, *FOLDED, shown.FIELD)
        }
        for name, (label, hint) in WORDS.items():
            self.fields[name].label, self.fields[name].help_text = label, hint
        self.fields["body"].widget.attrs["rows"] = 7
        self.fields["name"].required, self.fields["model"].required = True, False
        if not endpoint:
            # Nothing is stored yet, so nothing can have changed.
            self.fields[shown.FIELD].initial = ""

    def parts(self) -> dict[str, Any]:
        named = {"first": FIRST, "usual": USUAL, "folded": FOLDED}
        parts = {part: [self[name] for name in names if name in self.fields] for part, names in named.items()}
        return parts | {"open": any(field.errors for field in parts["folded"])}

    def settings(self) -> dict[str, Any]:
        given = super().settings() | {"url": self.cleaned_data["url"]}
        return given | {"model": given["model"] or self.initial.get("model") or given["name"]}
