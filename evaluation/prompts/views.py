import re

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotation.studies import codebooks
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Invalid
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from clinquorum.core.shown import ShownForm
from evaluation.prompts import actions, patients, preview, queries
from evaluation.prompts.kinds import JUDGE, KINDS, PATIENT


class PromptForm(ShownForm):
    name = forms.CharField(help_text="Small letters, digits and hyphens, such as brief-triage.")
    text = forms.CharField(widget=forms.Textarea(attrs={"rows": 16}))


@allow(Permission.START_RUNS)
def prompts(request: Request) -> HttpResponse:
    groups = [vars(kind) | {"own": queries.latest(name)} for name, kind in KINDS.items()]
    return render(request, "prompts/list.html", {"groups": groups})


@allow(Permission.START_RUNS)
def prompt(request: Request, protocol: str, name: str = "") -> HttpResponse:
    """Without a name it is a new prompt, which `?from=` starts as a copy of another."""
    versions = queries.versions(protocol, name)
    if protocol not in KINDS or (name and not versions):
        raise Http404("There is no such prompt.")
    if request.htmx and protocol == JUDGE:
        return render(request, "prompts/preview.html", _preview(request))
    kind, persona = KINDS[protocol], request.POST.get("persona", "")
    offered = patients.groups(request.user) if protocol == PATIENT else []
    if request.htmx and offered:
        return render(request, "prompts/preview.html", patients.preview(_text(request), offered, persona))
    usual = next(iter(kind.built_in)) if protocol in (JUDGE, PATIENT) else ""
    source = name or request.GET.get("from") or usual
    initial = {"text": queries.text_of(protocol, source)} if source else {}
    facts = {"Newest version": max(versions, key=lambda each: each.version).reference} if name else {}
    form = PromptForm(request.POST if request.method == "POST" else None, initial=initial, facts=facts)
    if name:
        del form.fields["name"]
    if form.is_valid() and offered and (why := patients.objection(_text(request), offered, persona)):
        form.add_error("text", why)
    if form.is_valid():
        with refusals_on(form):
            written = {"name": name, **form.cleaned_data}
            saved = actions.save_prompt(actor=request.user, protocol=protocol, revising=bool(name), **written)
            if saved in versions:
                messages.info(request, "Nothing has changed.")
            else:
                messages.success(request, f"Saved as {saved.reference}.")
            if re.fullmatch("[0-9]+", run := request.GET.get("trial_of", "")):
                return redirect("new_trial", run)
            return redirect("prompt", protocol, saved.name)
    context = {
        "form": form,
        "name": name,
        "versions": versions,
        "kind": kind,
        "placeholders": {f"{{{key}}}": meaning for key, meaning in kind.placeholders.items()},
        "codebooks": codebooks.available() if protocol == JUDGE else {},
        "personas": offered,
        "persona": persona,
    }
    return render(request, "prompts/form.html", context)


def _text(request: Request) -> str:
    return request.POST.get("text", "").replace("\r\n", "\n").strip()


def _preview(request: Request) -> dict[str, object]:
    text = _text(request)
    try:
        actions.check_text(KINDS[JUDGE], text)
    except Invalid as invalid:
        return {"fault": invalid.errors["text"]}
    if not (codebook := codebooks.available().get(request.POST.get("codebook", ""))):
        return {"fault": "Choose a codebook."}
    return {"sent": preview.for_a_judge(text, codebook), "without_codebook": "{codebook}" not in text}
