"""The form that plans a run in which judges fill in a codebook."""

from dataclasses import replace
from functools import cache
from typing import Any

from django import forms

from annotation.models import Study
from annotation.studies import codebooks
from benchmarks.content.header import PERSONAS
from benchmarks.models import Release
from clinquorum.core import shown
from clinquorum.core.models import User
from evaluation.models import Run
from evaluation.prompts import kinds
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess.options import DEFAULT_TURNS, MOST_TURNS, Ask, Source
from evaluation.protocols.assess.protocol import SCRIPTS
from evaluation.protocols.base import Protocol
from evaluation.runs import assessing
from evaluation.runs.forms import RunForm
from evaluation.runs.plan import Plan

# What only chatbots under test go by.
FOR_CHATBOTS = ("models", "prompts", "temperatures", "repeats")
FOR_PERSONAS = ("patient", "patient_prompt", "max_turns")
FOLDED = ("ask", "temperatures", "repeats")
STAMP = "shown-codebooks"


class Fields(forms.MultipleChoiceField):
    def valid_value(self, value: str) -> bool:
        """Listing the choices reads every item, which is too slow for each estimate. The plan checks them."""
        return True


class AssessForm(RunForm):
    CHOOSING = (*RunForm.CHOOSING, "patient")

    codebook = forms.ChoiceField(required=False, help_text="The questions that the judges answer.")
    source = forms.ChoiceField(
        label="What to score",
        required=False,
        initial=Source.STORED.value,
        widget=forms.RadioSelect,
        choices=[
            (Source.STORED.value, "The conversations as they are"),
            (Source.REPLIES.value, "Chatbots' fresh replies to the user's last turn"),
        ],
    )
    patient = forms.ChoiceField(
        label="Who plays the patient",
        required=False,
        widget=forms.RadioSelect,
        help_text="A model that is told who it is, and writes to each chatbot.",
    )
    patient_prompt = forms.ChoiceField(label="The patient's prompt", required=False)
    max_turns = forms.IntegerField(
        label="Longest conversation, in turns",
        required=False,
        initial=DEFAULT_TURNS,
        min_value=2,
        max_value=MOST_TURNS,
        help_text="Both sides count, so 20 is 10 each. Patients may stop early.",
    )
    judge_prompt = forms.ChoiceField(label="The judges' prompt", required=False)
    by = Fields(
        label="Group the results by",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A field of dates groups by week.",
    )
    ask = forms.ChoiceField(
        label="How to ask the judges",
        required=False,
        initial=Ask.ALL.value,
        widget=forms.RadioSelect,
        choices=[
            (Ask.ALL.value, "All the questions at once"),
            (Ask.EACH.value, "One question at a time, which takes more calls"),
        ],
    )
    template_name = "runs/assess_form.html"
    field_order = [
        "codebook",
        "source",
        "models",
        "prompts",
        *FOR_PERSONAS,
        "judges",
        "judge_prompt",
        "by",
        "split",
        "cost_cap",
        *FOLDED,
    ]

    def __init__(
        self, data: Any, viewer: User, release: Release, protocol: Protocol, codebook: str = ""
    ) -> None:
        super().__init__(data, viewer, release, protocol)
        fields: dict[str, Any] = self.fields
        self._offer_codebooks(codebook)
        for name, kind in (("judge_prompt", kinds.JUDGE), ("patient_prompt", kinds.PATIENT)):
            chosen = [data[name]] if data and data.get(name) else []
            fields[name].choices = [(n, n) for n in dict.fromkeys([*prompts.choices(kind), *chosen])]
        items = Run(release=release, split=Run.Split.ALL if "split" in fields else Run.Split.PUBLIC).items()
        fields["by"].choices = cache(lambda: [(name, name) for name in assessing.fields_in(items)])
        if release.kind in (SCRIPTS, PERSONAS):
            del fields["source"]
        if release.kind == PERSONAS:
            fields["by"].help_text = "Fields with a few values suit best, such as the level of risk."
        else:
            for name in FOR_PERSONAS:
                del fields[name]
        if self.endpoints:
            fields["models"].label = "Chatbots to test"
            fields["prompts"].label = "The chatbots' prompt"
            fields["prompts"].help_text = "“detailed” adds nothing, so a chatbot answers as it would a user."
            fields[
                "judges"
            ].help_text = "Models that fill in the codebook. Take three, from different makers."
            fields["repeats"].help_text = "How often each chatbot " + (
                "meets each patient." if release.kind == PERSONAS else "answers each item."
            )
            fields["repeats"].required = False

    def _offer_codebooks(self, initial: str) -> None:
        named = codebooks.available()
        studies = (
            Study.objects.listed()
            .filter(origin=None)
            .select_related("codebook_version")
            .order_by("title", "pk")
        )
        of_studies = {f"{assessing.STUDY}{study.slug}": study for study in studies}
        own = self.release.header.codebook
        field: Any = self.fields["codebook"]
        field.initial = initial
        field.choices = [
            ("", f"This release's own: {own['title']}" if own else "Choose one"),
            *((name, f"{each.title} ({name})") for name, each in named.items()),
            *([("As a study has it", [(k, s.title) for k, s in of_studies.items()])] if of_studies else []),
        ]
        self._codebooks = {_fact(name): f"version {each.version}" for name, each in named.items()} | {
            _fact(name): shown.digest(f"{study.codebook_version_id} {study.policy}")
            for name, study in of_studies.items()
        }
        self.fields[STAMP] = forms.CharField(
            required=False, widget=forms.HiddenInput, initial=shown.stamp(self._codebooks)
        )

    def parts(self) -> dict[str, list[forms.BoundField]]:
        every = self.visible_fields()
        return {
            "plain": [f for f in every if f.name not in FOLDED and (f.name != "by" or list(f.field.choices))],  # type: ignore[attr-defined]
            "folded": [field for field in every if field.name in FOLDED],
        }

    def clean(self) -> None:
        given = self.cleaned_data
        sent, chosen = given.pop(STAMP, ""), _fact(given.get("codebook", ""))
        source = given.pop("source", "")
        if source == Source.STORED:
            # The page hides these, and may still send what was ticked before.
            for name in FOR_CHATBOTS:
                given.pop(name, None)
                self.errors.pop(name, None)
        elif source and not given.get("models") and "models" not in self.errors:
            self.add_error("models" if self.endpoints else None, "Choose at least one chatbot.")
        if "repeats" in given and not given["repeats"]:
            del given["repeats"]
        super().clean()
        try:
            shown.require(shown.part(sent, [chosen]), {chosen: self._codebooks.get(chosen)})
        except shown.Changed as changed:
            self.add_error(None, f"{changed}\n{shown.GO_ON}")
        self.data[STAMP] = shown.stamp(self._codebooks)  # type: ignore[index]

    def plan(self) -> Plan:
        plan = super().plan()
        return replace(plan, patient=self.endpoints.get(self.cleaned_data.get("patient", "")))


def _fact(codebook: str) -> str:
    return f"The codebook {codebook}"
