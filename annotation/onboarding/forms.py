from typing import Any

from django import forms

from annotation.studies.settings_pages import SettingsForm
from clinquorum.core import shown


class ConsentGivingForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    agreed = forms.BooleanField(
        label="I have read this, and I agree to take part",
        error_messages={"required": "Tick the box if you agree."},
    )


class DeclarationForm(shown.ShownForm):
    has_conflicts = forms.ChoiceField(
        label="Have you any interest that could bear on your ratings?",
        help_text="For instance pay, shares, grants or advisory work from a maker of chatbots.",
        choices=[("no", "I have none"), ("yes", "I have some, described below")],
        widget=forms.RadioSelect,
    )
    conflicts = forms.CharField(label="Your interests", required=False, widget=forms.Textarea({"rows": 3}))

    def clean(self) -> dict[str, Any]:
        choice, text = self.cleaned_data.get("has_conflicts"), self.cleaned_data.get("conflicts")
        if choice == "yes" and text == "":
            self.add_error("conflicts", "Describe them briefly.")
        if choice == "no" and text:
            self.add_error("conflicts", "You chose “I have none”. Empty this box, or change that choice.")
        return self.cleaned_data


class OnboardingSettingsForm(SettingsForm):
    consent = forms.CharField(
        label="Consent form",
        required=False,
        widget=forms.Textarea({"rows": 8}),
        help_text="A sentence is added, saying that published releases cannot be recalled. Any change makes "
        "a new version, and everyone is asked again.",
    )
    content_warning = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="What the conversations hold. After a change, everyone is shown it again.",
    )
    asks_conflicts = forms.BooleanField(label="Ask for a conflict-of-interest declaration", required=False)
    needs_credential = forms.BooleanField(
        label="Require a credential that an admin has verified",
        required=False,
        help_text="Clinicians give it on their profile.",
    )
    asks_practice = forms.BooleanField(
        label="Require the practice items",
        required=False,
        help_text="Add them first: no one can rate until they have done them.",
    )
    pass_mark = forms.IntegerField(
        label="Pass mark, in per cent",
        required=False,
        help_text="The share of practice answers that must match the reference answers. With or without "
        "one, no one passes who skips an item, or rates an urgent one as not urgent.",
    )
    repeat_percent = forms.IntegerField(
        label="Hidden repeats in every 100 items",
        help_text="An item that a clinician rated earlier comes again, to see if they give the same answers.",
    )
    reference_percent = forms.IntegerField(
        label="Reference items in every 100 items",
        help_text="Each comes to a clinician once, unannounced, and is marked against its reference answers.",
    )
