from typing import Any

from django import forms

from clinquorum.core.shown import ShownForm
from evaluation.endpoints import queries as endpoints
from evaluation.engine import policies
from evaluation.judges import seating
from evaluation.models import Endpoint, Judge, Run
from evaluation.runs.forms import SpendingForm


class AddJudgesForm(ShownForm, SpendingForm):
    judges = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one judge."},
        help_text="They grade the stored replies. No reply is asked for again, but a stopped run resumes.",
    )
    field_order = ["judges", "cost_cap"]

    def __init__(self, data: Any, run: Run) -> None:
        facts = {**seating.facts(run), "State": run.get_state_display()}
        super().__init__(data, initial={"cost_cap": run.cost_cap}, facts=facts)
        seated = Judge.objects.filter(run=run)
        others = endpoints.registered().exclude(name__in=seated.values("model"))
        others = others.exclude(pk__in=seated.values("endpoint"))
        self.barred = [each for each in others if policies.objection(each, run.release, capped=False)]
        self.offer(each for each in others if each not in self.barred)
        self.fields[
            "cost_cap"
        ].help_text = "For the whole run, with what it has cost so far. Empty for no cap."

    def chosen(self) -> list[Endpoint]:
        return [self.endpoints[pk] for pk in dict.fromkeys(self.cleaned_data["judges"])]
