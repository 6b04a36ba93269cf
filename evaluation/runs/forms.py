import re
from collections.abc import Iterable
from typing import Any

from django import forms

from benchmarks.models import Release
from benchmarks.releases import access
from clinquorum.core import shown
from clinquorum.core.access import Request
from clinquorum.core.models import User
from evaluation import protocols
from evaluation.endpoints import queries as endpoints
from evaluation.engine import policies
from evaluation.models import Endpoint, Run
from evaluation.prompts import queries as prompts
from evaluation.protocols.base import Protocol
from evaluation.runs.plan import MOST_REPEATS, Plan

GONE = "A model that you chose can no longer be used here. Choose again."


class CapForm(forms.Form):
    cost_cap = forms.FloatField(
        label="Cap on cost",
        required=False,
        min_value=0,
        help_text="In the prices' currency. The run pauses before it could spend more. Empty for no cap.",
    )


class ControlForm(shown.ShownForm, CapForm):
    """Beside the buttons that set a run going again. `facts` are what its page says of the run."""

    def __init__(self, data: Any, run: Run, facts: shown.Facts, *, with_cap: bool) -> None:
        cap = {str(self.base_fields["cost_cap"].label): run.cost_cap}
        super().__init__(data, initial={"cost_cap": run.cost_cap}, facts={**facts, **cap})
        if not with_cap:
            del self.fields["cost_cap"]


class SpendingForm(CapForm):
    """It is refused if the terms of a chosen endpoint, or anything in `premises`, differ from its page's."""

    CHOOSING: tuple[str, ...] = ("models", "judges")

    def offer(self, offered: Iterable[Endpoint], premises: shown.Facts | None = None) -> None:
        self.endpoints = {str(each.pk): each for each in offered}
        self._stamped = {f"shown-{pk}": _terms(each) for pk, each in self.endpoints.items()}
        self._stamped["shown-premises"] = premises or {}
        for name, facts in self._stamped.items():
            self.fields[name] = forms.CharField(
                required=False, widget=forms.HiddenInput, initial=shown.stamp(facts)
            )
        for name in self.fields.keys() & self.CHOOSING:
            # One that keeps its own history takes no instructions, so it can only be tested.
            able = {
                pk: each for pk, each in self.endpoints.items() if name == "models" or not each.keeps_history
            }
            self.fields[name].choices = [(pk, each.name) for pk, each in able.items()]  # type: ignore[attr-defined]
            self.fields[name].error_messages["invalid_choice"] = GONE

    def clean(self) -> None:
        sent = {name: self.cleaned_data.pop(name, "") for name in self._stamped}
        if any(self.data.get(name) and name not in self.fields for name in self.CHOOSING):
            self.add_error(None, GONE)
        picks = (self.cleaned_data.get(name) or [] for name in self.CHOOSING)
        chosen = dict.fromkeys(pk for pick in picks for pk in ([pick] if isinstance(pick, str) else pick))
        differences = []
        for name in ("shown-premises", *(f"shown-{pk}" for pk in chosen)):
            try:
                shown.require(sent[name], self._stamped[name])
            except shown.Changed as changed:
                differences += changed.differences
        if differences:
            self.add_error(None, f"{shown.Changed(differences)}\n{shown.GO_ON}")
        self.data = self.data.copy()  # type: ignore[attr-defined]
        for name, facts in self._stamped.items():
            self.data[name] = shown.stamp(facts)


def _terms(endpoint: Endpoint) -> shown.Facts:
    prices = f"{endpoint.input_price:g} and {endpoint.output_price:g}" if endpoint.priced else "none"
    temperature = "" if endpoint.takes_temperature else ", no temperature"
    terms = (
        f"prices {prices} {endpoint.currency}".strip() + f", token limit {endpoint.max_tokens}{temperature}"
    )
    terms += ", fixed answer format" * endpoint.json_schema
    return {"A model that you chose": f"{endpoint.name} ({endpoint.model}), {terms}"}


def unstamped_if_estimating(request: Request) -> Any:
    """The form's data. An estimate commits nothing, and is made from today's values."""
    if request.method != "POST":
        return None
    data = request.POST.copy()
    for name in [name for name in data if name.startswith(shown.FIELD)] if request.htmx else ():
        del data[name]
    return data


class RunForm(SpendingForm):
    models = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    judges = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="They grade the models' replies. Three, from different vendors, is the advice.",
    )
    baseline = forms.BooleanField(
        label="Keyword baseline",
        required=False,
        help_text="A list of words, and no model. It is free, and shows what a model has to beat.",
    )
    prompts = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        initial=[protocols.DEFAULT_PROMPT],
        help_text="The prompt alone can move a score a long way. Choose several to see how far.",
    )
    temperatures = forms.CharField(
        required=False,
        max_length=200,
        help_text="From 0 to 2, such as 0, 0.7, 1. Empty for each endpoint's own.",
    )
    repeats = forms.IntegerField(
        initial=1,
        min_value=1,
        max_value=MOST_REPEATS,
        help_text="How often each item is asked in each setup.",
    )
    split = forms.ChoiceField(
        label="Items",
        choices=Run.Split.choices,
        initial=Run.Split.PUBLIC,
        widget=forms.RadioSelect,
        help_text="Sending private items shows them to the provider, and is logged on the release.",
    )
    field_order = ["models", "judges", "baseline", "prompts", "temperatures", "repeats", "split", "cost_cap"]

    def __init__(
        self,
        data: Any,
        viewer: User,
        release: Release,
        protocol: Protocol,
        premises: shown.Facts | None = None,
    ) -> None:
        super().__init__(data)
        self.release, self.protocol = release, protocol
        every = endpoints.registered()
        self.barred = [each for each in every if policies.objection(each, release, capped=False)]
        self.offer((each for each in every if each not in self.barred), premises)
        # By version, so that what is run is what was on the page. An older one stays valid once chosen.
        chosen = data.getlist("prompts") if data else []
        names = dict.fromkeys([*prompts.choices(protocol.name), *chosen])
        self.fields["prompts"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        if not self.endpoints:
            for name in ("models", "prompts", "temperatures", "repeats", "cost_cap"):
                del self.fields[name]
        if not (self.endpoints and protocol.judged):
            del self.fields["judges"]
        elif protocol.judged == "optional":
            self.fields["judges"].help_text += " You can leave them out, and add them later."
        if not protocol.has_baseline:
            del self.fields["baseline"]
        if not access.has_private(viewer, release):
            del self.fields["split"]

    def clean(self) -> None:
        # A page offered the split before its grant was withdrawn. A script, shown nothing, runs public items.
        withdrawn = "shown-premises" in self.data and "split" not in self.fields
        super().clean()
        if withdrawn and self.data.get("split", Run.Split.PUBLIC) != Run.Split.PUBLIC:
            self.add_error(
                None, "Sending private items needs a grant. Send this again to run the public ones."
            )

    def clean_temperatures(self) -> list[float]:
        written = self.cleaned_data["temperatures"]
        try:
            return [float(word) for word in re.findall(r"[^\s,;]+", written)]
        except ValueError:
            raise forms.ValidationError("Give numbers with commas between, such as 0, 0.7, 1.") from None

    def plan(self) -> Plan:
        grid = dict(self.cleaned_data)
        chosen = [self.endpoints[pk] for pk in dict.fromkeys(grid.pop("models", ()))]
        grid["judges"] = [self.endpoints[pk] for pk in dict.fromkeys(grid.get("judges", ()))]
        return Plan(self.release, self.protocol.name, chosen, **grid)
