"""The page on which an admin puts a sample first."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.items import sampling
from annotation.models import ImportBatch, Study
from annotation.studies import metadata_fields
from clinquorum.core import shown
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission


class MoreForm(forms.Form):
    size = forms.IntegerField(label="How many", min_value=1, max_value=10**9)
    field = forms.ChoiceField(
        label="Balance by",
        required=False,
        help_text="Takes equally many for each value, while they last. Rates in a balanced sample are not "
        "those of the whole import.",
    )
    seed = forms.IntegerField(
        initial=1, min_value=0, max_value=10**9, help_text="The same number draws the same items again."
    )

    def __init__(self, data: Any, *, fields: list[tuple[str, str]], prefix: str | None = None) -> None:
        super().__init__(data, prefix=prefix)
        self.fields["field"].choices = [("", "Nothing: at random"), *fields]  # type: ignore[attr-defined]


class ImportField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, batch: ImportBatch) -> str:
        return f"{batch.label or 'Import'} ({batch.created_at:%d %b %Y})"


class SampleForm(MoreForm):
    field_order = ("batch", "size", "field", "follows", "seed")
    batch = ImportField(ImportBatch.objects.none(), label="From", required=False, empty_label="All imports")
    follows = forms.BooleanField(
        label="A clinician who has finished the sample goes on to the rest",
        required=False,
        help_text="Otherwise the rest waits until you let it in.",
    )


@allow(Permission.MANAGE_STUDIES)
def sample(request: Request, slug: str) -> HttpResponse:
    study, asked = get_object_or_404(Study, slug=slug), request.POST.get("do")
    fields = metadata_fields.choices(study)
    form = SampleForm(request.POST if asked == "draw" else None, fields=fields)
    imports = study.imports.filter(kind=ImportBatch.Kind.TRANSCRIPTS, state=ImportBatch.State.DONE)
    form.fields["batch"].queryset = imports.order_by("-id")  # type: ignore[attr-defined]
    form.initial["follows"] = study.rest_follows
    more = MoreForm(request.POST if asked == "more" else None, fields=fields, prefix="more")
    given: dict[str, Any] = {"actor": request.user, "study": study}
    stamp, done = request.POST.get(shown.FIELD), ""
    if form.is_valid():
        with refusals_on(form):
            follows = form.cleaned_data.pop("follows")
            rest = sampling.draw(**given, **form.cleaned_data, stamp=stamp)
            sampling.set_rest_follows(**given, follows=follows)
            done = f"Drew {counted(form.cleaned_data['size'], 'item')}, ahead of {rest:,} more."
    elif more.is_valid():
        with refusals_on(more):
            done = f"Let in {counted(sampling.let_in(**given, **more.cleaned_data, stamp=stamp), 'item')}."
    elif asked == "all":
        done = f"Let in {counted(sampling.let_in(**given, stamp=stamp), 'item')}."
    elif asked in ("follow", "wait"):
        sampling.set_rest_follows(**given, follows=asked == "follow")
        done = "Saved."
    if done:
        messages.success(request, done)
        return redirect("study_sample", slug)
    facts = sampling.facts(study)
    context = {
        "study": study,
        "form": form,
        "more": more,
        "total": facts["Items"],
        "rest": facts["After the sample"],
        "not_begun": sampling.not_begun(study).count(),
        "shown": shown.stamp(facts),
    }
    return render(request, "studies/sample.html", context)
