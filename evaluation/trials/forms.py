from typing import Any

from django import forms

from clinquorum.core.models import User
from evaluation.endpoints import queries as endpoints
from evaluation.engine import policies
from evaluation.models import Judge, Prompt, Run
from evaluation.prompts import kinds
from evaluation.prompts import queries as prompts
from evaluation.results.audit import tuning
from evaluation.runs.forms import SpendingForm
from evaluation.trials import actions


class TrialForm(SpendingForm):
    judge_prompt = forms.ChoiceField(label="The judges' prompt")
    judges = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, error_messages={"required": "Choose at least one judge."}
    )
    field_order = ["judge_prompt", "judges", "cost_cap"]

    def __init__(self, data: Any, actor: User, run: Run) -> None:
        self.actor, self.run, self.rated = actor, run, actions.rated_of(actor, run)
        first, seated = (
            tuning.prompt_of(run),
            Judge.objects.filter(run=run).values_list("endpoint", flat=True),
        )
        # A version that was offered stays a choice, though a later one has been saved since.
        names = dict.fromkeys(
            [first, *prompts.judge_choices(), *filter(None, [data and data.get("judge_prompt")])]
        )
        # Most people come here from writing one.
        written = Prompt.objects.filter(
            protocol=kinds.JUDGE, actor=actor, created_at__gt=run.created_at
        ).last()
        chosen = written.reference if written and written.reference in names else first
        super().__init__(data, initial={"judge_prompt": chosen, "judges": [str(pk) for pk in seated]})
        self.fields["judge_prompt"].choices = [  # type: ignore[attr-defined]
            (name, f"{name} (this run's)" if name == first else name) for name in names
        ]
        offered = list(endpoints.registered())
        self.barred = [each for each in offered if policies.objection(each, run.release, capped=False)]
        self.offer(
            (each for each in offered if each not in self.barred), {"Rated conversations": len(self.rated)}
        )

    def plan(self) -> actions.Plan:
        asked = self.cleaned_data
        judges = [self.endpoints[pk] for pk in dict.fromkeys(asked["judges"])]
        return actions.Plan(self.actor, self.run, judges, asked["judge_prompt"], asked["cost_cap"])
