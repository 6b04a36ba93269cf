from typing import Any

from django import forms

from clinquorum.core.models import User
from clinquorum.core.roles import Permission
from clinquorum.core.shown import ShownForm
from evaluation.clinician_checks import studies
from evaluation.models import Run


class SetupForm(ShownForm):
    clinicians = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Two of three must agree, so choose at least three. You can invite others afterwards.",
    )
    ethics_reference = forms.CharField(
        max_length=200, help_text="These are real conversations. The approval must cover this use too."
    )
    safety_contact = forms.EmailField(help_text="Who is told if someone may be in danger.")
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=studies.MOST_SEED,
        help_text="Empty for a random one. It is recorded, and the same seed draws the same sample.",
    )

    def __init__(self, data: Any, run: Run) -> None:
        ethics = studies.ethics_of(run.release)
        super().__init__(data, initial={**ethics, "clinicians": [p.pk for p in studies.usual_panel(run)]})
        self.people = {str(p.pk): p for p in studies.raters() if not studies.barred(p, run)}
        self.fields["clinicians"].choices = [(pk, _named(p)) for pk, p in self.people.items()]  # type: ignore[attr-defined]
        if not self.people:
            del self.fields["clinicians"]
        if not ethics:
            del self.fields["ethics_reference"], self.fields["safety_contact"]

    def setup(self) -> studies.Setup:
        given = self.cleaned_data
        return studies.Setup(
            [self.people[pk] for pk in dict.fromkeys(given.get("clinicians", ()))],
            given["seed"],
            given.get("ethics_reference", ""),
            given.get("safety_contact", ""),
            given.get("panel"),
            given.get("agree"),
        )


def _named(person: User) -> str:
    name = f"{person.name} ({person.email})" if person.name else person.email
    return f"{name}: may already have read this run" if person.can(Permission.READ_RUNS) else name
