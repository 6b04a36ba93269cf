"""The forms that send a sample to clinicians and enlarge it."""

from typing import Any

from django import forms

from annotation.studies.actions import MAX_PANEL
from clinquorum.core.shown import ShownForm
from evaluation.audits import actions, populations
from evaluation.clinician_checks import studies
from evaluation.clinician_checks.forms import SetupForm
from evaluation.judges import seating
from evaluation.models import Audit, Run
from evaluation.scoring import sampling


def _size(drawable: populations.Population) -> forms.IntegerField:
    return forms.IntegerField(
        label=drawable.size_label,
        min_value=sampling.LEAST_SIZE,
        max_value=actions.MOST_SIZE,
        help_text=f"The run has up to {drawable.largest:,}. Four times as many about halve an interval.",
    )


def _last_audit(drawable: populations.Population) -> Audit | None:
    """For a release that no study here labelled, such as each week's logs."""
    return Audit.objects.filter(study__codebook_version__name=drawable.codebook.name).order_by("id").last()


class AuditForm(SetupForm):
    panel = forms.IntegerField(
        label="Clinicians for each item, at most",
        required=False,
        initial=studies.PANEL,
        min_value=1,
        max_value=MAX_PANEL,
        help_text="With only one, nothing shows how far clinicians agree with each other.",
    )
    agree = forms.IntegerField(
        label="How many must agree",
        required=False,
        min_value=1,
        help_text="Empty for a bare majority. The rest are asked if these differ, or if there is a scale.",
    )
    FOLDED = ("panel", "agree", "seed")

    def __init__(self, data: Any, run: Run) -> None:
        super().__init__(data, run)
        drawable = self.drawable = populations.of(run)
        self.fields["size"] = _size(drawable)
        self.initial["size"] = actions.checked_size(drawable, None, None)
        self.facts = {**seating.facts(run), f"{drawable.noun.capitalize()}s in the run": drawable.count}
        if "clinicians" in self.fields:
            proposed = ""
            if studies.earlier_study(run) is None and (last := _last_audit(drawable)):
                panel = studies.panel_of(last.study)
                self.initial["clinicians"] = [each.pk for each in panel if str(each.pk) in self.people]
                proposed = "Those ticked rated the last sample under this codebook. "
            advice = "Choose at least as many as rate each item, or invite them to the study afterwards."
            self.fields["clinicians"].help_text = proposed + advice

    def further_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in ("size", *self.FOLDED)]

    def folded_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.FOLDED]

    @property
    def unfolded(self) -> bool:
        return self.is_bound and any(name in self.errors or name in self.changed_data for name in self.FOLDED)


class PlanForm(forms.Form):
    """What the expectation follows, while either of the other two is being filled in."""

    size = forms.IntegerField()
    panel = forms.IntegerField(required=False)
    agree = forms.IntegerField(required=False)
    seed = forms.IntegerField(required=False, min_value=0, max_value=studies.MOST_SEED)


class EnlargeForm(ShownForm):
    def __init__(self, data: Any, sent: Audit) -> None:
        super().__init__(data)
        drawable = self.drawable = populations.of(sent.run)
        self.fields["size"] = _size(drawable)
        self.fields[
            "size"
        ].help_text = f"In all. It is now {sent.size:,}, and the run has up to {drawable.largest:,}."
        self.initial["size"] = actions.checked_size(drawable, None, sent)
        self.facts = {
            "The sample's size": sent.size,
            f"{drawable.noun.capitalize()}s in the run": drawable.count,
        }
