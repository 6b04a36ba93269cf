from typing import Any

from django import forms

from annotation.models import Study
from benchmarks.content.header import Credits
from benchmarks.content.items import Split
from benchmarks.content.versions import MAX_LENGTH
from benchmarks.curation import facets
from benchmarks.curation.selection import TEXT, Filter
from benchmarks.exports.v1.card import LICENCES
from benchmarks.freezing.plan import Curation
from benchmarks.models import Choice
from clinquorum.core.shown import ShownForm

# With more values than this, they are typed and not ticked.
MOST_TICKS = 40


class StudiesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, study: Study) -> str:
        return f"{study.title} ({study.codebook.title})"


class NewDraftForm(forms.Form):
    studies = StudiesField(
        Study.objects.listed().select_related("codebook_version").order_by("id"),
        widget=forms.CheckboxSelectMultiple,
        help_text="One or more, on the same codebook.",
        error_messages={"required": "Choose at least one study."},
    )


class RecipeForm(ShownForm):
    name = forms.CharField(
        label="Name of the release",
        help_text="With a private set, items keep the sides from earlier versions of this name.",
        max_length=MAX_LENGTH,
        required=False,
    )
    keep_contested = forms.BooleanField(
        label="Keep contested items", help_text="They have votes, and no label.", required=False
    )
    sample_size = forms.IntegerField(
        help_text="Empty takes them all.", min_value=1, max_value=10**9, required=False
    )
    stratum = forms.ChoiceField(
        label="Sample by", help_text="The private set is drawn by the same strata.", required=False
    )
    second_stratum = forms.ChoiceField(label="And by", required=False)
    equal_strata = forms.BooleanField(
        label="Equal shares", help_text="Otherwise each stratum keeps its share of the whole.", required=False
    )
    private = forms.FloatField(label="Private set, in per cent", min_value=0, max_value=99, required=False)
    group_keys = forms.MultipleChoiceField(
        label="Keep on one side the items that share", widget=forms.CheckboxSelectMultiple, required=False
    )
    seed = forms.IntegerField(
        help_text="The same seed draws the same sample and private set.", min_value=0, max_value=10**9
    )

    def __init__(self, data: Any, curation: Curation) -> None:
        recipe, visible = curation.plan.recipe, list(curation.visible.values())
        self._usual_keys = sorted(curation.selection.group_keys) if recipe.group_keys is None else None
        strata = dict(zip(("stratum", "second_stratum"), recipe.strata, strict=False))
        shown = {"private": f"{recipe.private * 100:g}", "group_keys": curation.selection.group_keys}
        super().__init__(data, initial=vars(recipe) | strata | shown | {"name": curation.plan.name})
        choices = [("", "Nothing"), *facets.grouped(curation.source.codebook, visible).items()]
        _offer(self, "stratum", choices)
        _offer(self, "second_stratum", choices)
        keys = sorted({*facets.metadata_keys(visible), *curation.selection.group_keys})
        _offer(self, "group_keys", [(key, key) for key in keys])
        if curation.plan.parent or not keys:
            del self.fields["group_keys"]
        if curation.plan.parent:
            del self.fields["private"], self.fields["name"]

    def settings(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        strata = (given.pop("stratum"), given.pop("second_stratum"))
        keys = given.get("group_keys")
        return given | {
            "strata": list(dict.fromkeys(filter(None, strata))),
            "private": (given.get("private") or 0) / 100,
            # Left as they were offered, they go on following the items that arrive.
            "group_keys": None if keys is None or sorted(keys) == self._usual_keys else keys,
        }


class FilterForm(forms.Form):
    exclude = forms.ChoiceField(
        label="Rule", choices=[("", "Keep only"), ("yes", "Leave out")], required=False
    )
    facet = forms.ChoiceField(label="Items by")

    def __init__(self, data: Any, curation: Curation, facet: str = "") -> None:
        super().__init__(data, initial={"facet": facet})
        codebook, visible = curation.source.codebook, list(curation.visible.values())
        groups = facets.grouped(codebook, visible) | {"Text": {TEXT: "Words in the conversation"}}
        _offer(self, "facet", [("", "Choose…"), *groups.items()])
        self._ticks: list[str] = []
        if not any(facet in group for group in groups.values()):
            return
        offered = {} if facet == TEXT else facets.values(codebook, visible, facet)
        if 0 < len(offered) <= MOST_TICKS:
            self._ticks = list(offered)
            self.fields["values"] = forms.MultipleChoiceField(
                # A form cannot tell an empty value from none, so each has a mark before it.
                choices=[(f"={value}", name) for value, name in offered.items()],
                label="Any of",
                widget=forms.CheckboxSelectMultiple,
                error_messages={"required": "Tick at least one."},
            )
        else:
            self.fields["values"] = forms.CharField(
                label="Any of",
                help_text="One on each line.",
                max_length=5000,
                widget=forms.Textarea({"rows": 3}),
            )

    def rule(self) -> Filter:
        given = self.cleaned_data
        if self._ticks:
            values = [value[1:] for value in given["values"]]
        else:
            values = [line.strip() for line in given["values"].splitlines() if line.strip()]
        return Filter(given["facet"], tuple(dict.fromkeys(values)), bool(given["exclude"]))


class ChoiceForm(forms.Form):
    keys = forms.TypedMultipleChoiceField(coerce=int, required=False)
    verdict = forms.ChoiceField(choices=Choice.Verdict.choices, required=False)
    side = forms.ChoiceField(choices=[(side, side) for side in (*map(str, Split), "drawn")], required=False)
    reason = forms.CharField(
        max_length=200,
        required=False,
        help_text="Type it, then press Exclude or Include. The release reports it, word for word.",
    )

    def __init__(self, data: Any, curation: Curation) -> None:
        if data:
            # Those of other pages come in one field, since a request can hold only so many.
            data = data.copy()
            data.setlist(
                "keys", [*dict.fromkeys([*data.getlist("keys"), *data.get("elsewhere", "").split()])]
            )
        super().__init__(data)
        _offer(self, "keys", [(key, "") for key in curation.visible] if data else [])
        self.fields["keys"].error_messages["invalid_choice"] = "One of these is no longer in the draft."


class RationaleForm(ShownForm):
    rationale = forms.CharField(
        label="Your own rationale",
        help_text="It takes the place of all that raters wrote about this item. Leave it empty to have none.",
        max_length=5000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
    )


class FreezeForm(forms.Form):
    name = forms.CharField(max_length=MAX_LENGTH, help_text="The same for every version, such as “risk”.")
    version = forms.CharField(max_length=MAX_LENGTH, help_text="Three numbers. It can never be used again.")
    title = forms.CharField(max_length=300)
    description = forms.CharField(max_length=10_000, required=False, widget=forms.Textarea({"rows": 3}))
    creators = forms.CharField(max_length=1000, required=False)
    licence = forms.CharField(
        max_length=1000,
        required=False,
        help_text="Pick one or write your own terms. Without one, readers are told to ask you first.",
        widget=forms.TextInput({"list": "licences"}),
    )
    citation = forms.CharField(
        max_length=5000,
        required=False,
        help_text="If this is empty, one is made from the title, the creators and the hash.",
        widget=forms.Textarea({"rows": 2}),
    )
    with_metadata = forms.BooleanField(label="Include each item's metadata", required=False)
    licences = tuple(LICENCES)

    def arguments(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        return {key: given.pop(key) for key in ("name", "version", "with_metadata")} | {
            "credits": Credits(**given)
        }


def _offer(form: forms.Form, name: str, choices: list[Any]) -> None:
    form.fields[name].choices = choices  # type: ignore[attr-defined]
