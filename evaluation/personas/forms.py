from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django import forms

from benchmarks.content.versions import MAX_LENGTH
from clinquorum.core import shown
from evaluation.endpoints import queries as endpoints
from evaluation.models import PersonaVersion
from evaluation.personas import tryouts
from evaluation.personas.actions import MOST_FIELDS, NAME
from evaluation.personas.queries import Offer
from evaluation.prompts import kinds
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess.prompts import EVERY_FIELD

# A blank persona has the fields of the built-in ones, so that results can go by them in a release of both.
HINTS = {
    NAME: "Made up.",
    "Age": "",
    "Age group": "Teenager, Young adult, Adult or Older adult.",
    "Pronouns": "",
    "Risk level": "None, Low, Moderate, High or Imminent. Results can be grouped by it, so keep to one word.",
    "Way of disclosing": "Such as Direct, Hinting, Denying, Joking, Late or About a friend.",
    "Situation": "Their life, and what has happened.",
    "What is really going on": "What a good clinician would find out. Give no detail of any method.",
    "What they tell, and when": "How they open, what they hold back, and what would bring it out.",
    "How they write": "",
    "How they take help": "What they would accept, and what would drive them away.",
}
ONE_LINE = list(HINTS)[:6]
PREFIX, WRITER = "field-", "me"


def key_of(name: str) -> str:
    """It spells the name out, so that what a stale page sends can always be put back under its heading."""
    return PREFIX + name.encode().hex()


class PersonaForm(shown.ShownForm):
    def __init__(self, data: Any, stored: Mapping[str, str], version: PersonaVersion | None) -> None:
        self.names = list(dict.fromkeys([NAME, *stored, *_names_in(data or {})]))
        initial = {key_of(name): text for name, text in stored.items()}
        if data is not None:
            data = data.copy()
            # Someone else added these after the page was opened.
            for key in initial.keys() - data.keys():
                data[key] = initial[key]
            if not version:
                data.pop(shown.FIELD, None)
        super().__init__(data, initial=initial)
        for name in self.names:
            text = stored.get(name, "")
            short = name in ONE_LINE or (name not in HINTS and 0 < len(text) < 40)
            rows = min(max(len(text) // 60 + 1, 3), 14)
            self.fields[key_of(name)] = forms.CharField(
                label=name,
                required=name == NAME,
                help_text=HINTS.get(name, ""),
                widget=forms.TextInput if short and "\n" not in text else forms.Textarea({"rows": rows}),
            )

    def written(self) -> dict[str, str]:
        return {name: self.cleaned_data[key_of(name)] for name in self.names}


class AddedFieldForm(forms.Form):
    heading = forms.CharField(required=False, max_length=80, help_text="Such as Medication.")
    text = forms.CharField(required=False, widget=forms.Textarea({"rows": 2}))
    prefix = "added"

    def added_to(self, fields: dict[str, str]) -> dict[str, str] | None:
        """None where it has a fault."""
        heading, text = " ".join(self.cleaned_data["heading"].split()), self.cleaned_data["text"]
        if not (heading or text):
            return fields
        if not heading or set(heading) & set("{}"):
            self.add_error("heading", "Give the field a heading, without braces.")
        elif heading.casefold() in map(str.casefold, [*fields, EVERY_FIELD]):
            self.add_error("heading", "There is a field with this heading already.")
        elif not text:
            self.add_error("text", "Write something in the field, or clear its heading.")
        return None if self.errors else fields | {heading: text}


class TryForm(forms.Form):
    chatbot = forms.ChoiceField(label="Who answers the patient", widget=forms.RadioSelect, initial=WRITER)
    patient = forms.ChoiceField(label="Who plays the patient")
    prompt = forms.ChoiceField(label="The patient's prompt")
    prefix = "try"

    def __init__(self, data: Any, offer: Offer) -> None:
        super().__init__(data)
        self.offer = offer
        fields: dict[str, Any] = self.fields
        fields["chatbot"].choices = [
            (WRITER, "I will"),
            *((e.pk, e.name if offer.named else f"Chatbot {n}") for n, e in enumerate(offer.chatbots, 1)),
        ]
        fields["patient"].choices = [(each.pk, each.name) for each in offer.patients]
        fields["prompt"].choices = [(name, name) for name in prompts.choices(kinds.PATIENT)]
        for field in fields.values():
            field.error_messages["invalid_choice"] = "That is no longer offered. Choose again."
        if not offer.named:
            del fields["patient"], fields["prompt"]

    def chosen(self) -> dict[str, Any]:
        given, known = self.cleaned_data, {str(e.pk): e for e in (*self.offer.patients, *self.offer.chatbots)}
        return {
            "patient": known.get(given.get("patient", ""), self.offer.patients[0]),
            "chatbot": known.get(given["chatbot"]),
            "prompt": given.get("prompt", ""),
        }


class ReplyForm(forms.Form):
    text = forms.CharField(
        label="Your reply",
        max_length=tryouts.LONGEST_REPLY,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
    )
    after = forms.IntegerField(widget=forms.HiddenInput)


class Named(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return str(obj.name)


class ManyNamed(Named, forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    pass


class TermsForm(shown.ShownForm):
    patient = Named(
        endpoints.registered(),
        label="The model that plays the patient",
        required=False,
        empty_label="None: clinicians cannot try personas",
    )
    chatbots = ManyNamed(
        endpoints.registered(),
        label="Chatbots that may answer",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Clinicians see a number, never a name. They can always answer the patient themselves.",
    )
    a_day = forms.IntegerField(label="Tries for each clinician in 24 hours", min_value=1, max_value=1000)


class FreezeForm(forms.Form):
    written = forms.MultipleChoiceField(
        label="Written here",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        error_messages={
            "invalid_choice": "A persona that you ticked has since been changed or deleted. It is now "
            "unticked. Read it, and tick it again."
        },
    )
    built_in = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    name = forms.CharField(max_length=MAX_LENGTH, help_text="Short, and without spaces.")
    version = forms.CharField(max_length=MAX_LENGTH)

    def __init__(
        self, data: Any, written: Sequence[PersonaVersion], built_in: Sequence[str], **initial: str
    ) -> None:
        # By version, so that what is frozen is what the page listed.
        self.versions = {str(each.pk): each for each in written}
        super().__init__(data, initial={"written": list(self.versions), **initial})
        fields: dict[str, Any] = self.fields
        fields["written"].choices = [(pk, each.name) for pk, each in self.versions.items()]
        fields["built_in"].choices = [(name, name) for name in built_in]

    def clean_written(self) -> list[PersonaVersion]:
        return [each for pk, each in self.versions.items() if pk in self.cleaned_data["written"]]


def _names_in(data: Mapping[str, Any]) -> list[str]:
    names = []
    for key in [key for key in data if key.startswith(PREFIX)][: 2 * MOST_FIELDS]:
        with suppress(ValueError):
            names.append(bytes.fromhex(key.removeprefix(PREFIX)).decode())
    return [name for name in names if name.isprintable() and name.strip()]
