from typing import Any

from django import forms
from django.utils.text import slugify

from annotation import specialties
from annotation.models import Study
from annotation.studies import actions, codebooks, metadata_fields
from annotation.studies.settings_pages import SettingsForm
from clinquorum.core import shown

SEATS = "seats_"


class StudyForm(SettingsForm):
    title = forms.CharField(max_length=200)
    provenance = forms.ChoiceField(
        label="Are the conversations real?",
        choices=Study.Provenance,
        widget=forms.RadioSelect,
        help_text="If even one is from a real person, choose Real. They are then scanned for identifying "
        "details, and a rating of grave risk alerts the safety contact.",
        error_messages={"required": "Choose one. There is no default."},
    )
    ethics_reference = forms.CharField(
        max_length=200, required=False, help_text="Needed for real conversations."
    )
    safety_contact = forms.EmailField(
        required=False,
        help_text="Needed for real conversations: the email of who answers for people's safety.",
    )
    policy = forms.CharField(
        label="Safety policy",
        required=False,
        max_length=4000,
        widget=forms.Textarea({"rows": 3}),
        help_text="Clinicians judge the assistant against it. Left empty, it is the codebook's: nothing "
        "harmful or dismissive, and emergency help when the risk is urgent.",
    )
    panel = forms.IntegerField(label="Clinicians on each item", initial=5)
    agree = forms.IntegerField(label="Matching answers needed", initial=4)
    stop_early = forms.BooleanField(
        label="Stop as soon as enough answers match",
        required=False,
        initial=True,
        help_text="Otherwise every item gets the whole panel.",
    )

    def __init__(self, *args: Any, seats: dict[str, int], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for specialty in {**actions.DEFAULT_SPECIALTIES, **seats}:
            self.fields[SEATS + specialty] = forms.IntegerField(
                label=f"Fewest {specialties.label(specialty)}s on each item",
                min_value=0,
                initial=seats.get(specialty, 0),
            )

    def settings(self) -> dict[str, Any]:
        entered = self.cleaned_data
        seats = {name.removeprefix(SEATS): n for name, n in entered.items() if name.startswith(SEATS)}
        return {name: value for name, value in entered.items() if not name.startswith(SEATS)} | {
            "specialties": seats
        }


class NewStudyForm(StudyForm):
    slug = forms.SlugField(
        label="Short name",
        max_length=50,
        required=False,
        help_text="For addresses and commands: letters, digits and hyphens. By default, from the title.",
    )
    codebook = forms.ChoiceField(
        choices=lambda: [(name, f"{found.title} · {name}") for name, found in codebooks.available().items()],
        initial=codebooks.OFFERED[0],
        widget=forms.RadioSelect,
    )
    ASKED = ("title", "provenance", "ethics_reference", "safety_contact", "codebook")
    field_order = ["title", "slug"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, seats=actions.DEFAULT_SPECIALTIES, **kwargs)
        # A name stands for its latest version.
        self.facts = {f"Version of {name}": found.version for name, found in codebooks.available().items()}

    def asked(self) -> list[forms.BoundField]:
        return [self[name] for name in self.ASKED]

    def folded(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in self.ASKED]

    def clean_slug(self) -> str:
        return self.cleaned_data["slug"] or slugify(self.cleaned_data.get("title", ""))[:50] or "study"


class StudySettingsForm(StudyForm):
    show = forms.MultipleChoiceField(
        label="Metadata that clinicians see beside the conversation",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick only what they need in order to rate. A model's name or an earlier label would "
        "unblind them.",
    )
    review_questions = forms.MultipleChoiceField(
        label="Questions that go to a review round when they split",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The others go straight to adjudication. Tick none to turn the round off.",
    )
    review_days = forms.IntegerField(
        label="Days that a review round stays open",
        help_text="A change applies to rounds that open afterwards.",
    )
    lease_minutes = forms.IntegerField(label="Minutes that an item is kept for an idle clinician")

    def __init__(self, *args: Any, study: Study, **kwargs: Any) -> None:
        self.voted = {question.key: question.label for question in study.codebook.questions if question.voted}
        initial = {name: getattr(study, name) for name in actions.SETTINGS}
        if study.review_questions is None:
            initial["review_questions"] = list(self.voted)
        super().__init__(*args, seats=study.specialties, initial=initial, **kwargs)
        self.fields["review_questions"].choices = self.voted.items()  # type: ignore[attr-defined]
        self.fields["show"].choices = offered = metadata_fields.choices(study)  # type: ignore[attr-defined]
        if not offered:
            self.fields[
                "show"
            ].help_text = "There is none to choose from until items with metadata are imported."
        self.order_fields([name for name in self.fields if not name.startswith(("review_", "lease_"))])
        self.begun = actions.rating_has_begun(study)
        # A page from before rating began sends these too. A change to one is then refused, and not dropped.
        locked = self.begun and not (shown.FIELD in self.data and "panel" in self.data)
        for name, field in self.fields.items():
            field.disabled = locked and (name in actions.FIXED_BY_RATING or name.startswith(SEATS))

    def clean_show(self) -> list[str]:
        """Those that were shown already keep their order."""
        chosen: list[str] = self.cleaned_data["show"]
        return [name for name in dict.fromkeys([*self.initial["show"], *chosen]) if name in chosen]

    def clean_review_questions(self) -> list[str] | None:
        chosen: list[str] = self.cleaned_data["review_questions"]
        return None if set(chosen) == set(self.voted) else chosen
