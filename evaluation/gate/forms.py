"""What to compare a run with, as the page and the API are asked it."""

from typing import Any

from django import forms

from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid
from evaluation.gate.comparison import Comparison
from evaluation.models import Run
from evaluation.runs.queries import run_or_404

LARGEST_ID = 2**63 - 1


class Choice(forms.Form):
    old = forms.IntegerField(min_value=0, max_value=LARGEST_ID)
    margin = forms.FloatField(
        required=False, error_messages={"invalid": "The margin must be a number that is 0 or more."}
    )
    old_condition = forms.IntegerField(required=False)
    new_condition = forms.IntegerField(required=False)

    def comparison(self, viewer: Actor, new: Run) -> Comparison:
        if not self.is_valid():
            raise Invalid({name: str(errors[0]) for name, errors in self.errors.items()})
        asked: dict[str, Any] = self.cleaned_data
        conditions = [asked["old_condition"], asked["new_condition"]]
        old = run_or_404(viewer, asked["old"])
        return Comparison(viewer, old, new, asked["margin"] or 0, conditions if any(conditions) else ())
