"""The Role-play tab of a study."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation import blinding
from annotation.models import Study
from annotation.panels.queries import shortfall
from clinquorum.core import shown
from clinquorum.core.access import Request, allow
from clinquorum.core.forms import refusals_on
from clinquorum.core.roles import Permission
from evaluation.endpoints.queries import registered
from evaluation.models import Chat, Endpoint, RolePlay
from evaluation.models.role_play import UNDER_WAY
from evaluation.role_play import records
from evaluation.role_play.settings import OFF_THE_PANEL, TELLING, configure, objection


def _text(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 4, "dir": "auto"})
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=20_000, widget=widget)


class Chatbots(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Endpoint) -> str:
        return obj.name


class RolePlayForm(shown.ShownForm):
    on = forms.BooleanField(label="Clinicians on the panel can play the patient", required=False)
    chatbots = Chatbots(
        registered(),
        label="Chatbots",
        help_text="Each new conversation gets the one that has had fewest.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    system_prompt = _text("System prompt", "Optional. Every chatbot is sent it, and no clinician sees it.")
    instructions = _text("Instructions for the clinician", "Optional. Whom to play, or what to try.")
    max_turns = forms.IntegerField(
        label="Most turns", help_text="Of the clinician and the chatbot together.", min_value=2, max_value=200
    )
    cost_cap = forms.FloatField(
        label="Cost cap",
        help_text="Optional. For all of this study's role-play, in the currency of the chatbots' prices.",
        required=False,
        min_value=0,
    )

    def clean_system_prompt(self) -> str:
        return str(self.cleaned_data["system_prompt"]).replace("\r\n", "\n")


@allow(Permission.MANAGE_STUDIES)
def settings(request: Request, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    play = RolePlay.objects.filter(study=study).first() or RolePlay(study=study)
    blind, chatbots = blinding.on_panel(request.user, study), list(play.chatbots.order_by("name"))
    if "discard" in request.POST:
        records.discard_unfinished(actor=request.user, study=study, stamp=request.POST.get(shown.FIELD))
        messages.success(request, "The unfinished conversations were discarded.")
        return redirect("role_play_settings", slug)
    initial = vars(play) | {"on": study.role_play == Study.RolePlay.OPEN}
    form = RolePlayForm(
        request.POST or None, initial=initial | {"chatbots": [each for each in chatbots if each.registered]}
    )
    for name in TELLING if blind else ():
        del form.fields[name]
    if form.is_valid():
        with refusals_on(form):
            configure(actor=request.user, study=study, **form.cleaned_data)
            messages.success(request, "Settings saved.")
            return redirect("role_play_settings", slug)
    context = {
        "study": study,
        "form": form if chatbots or not blind else None,
        "shortfall": shortfall(study) if study.role_play else "",
        "unfinished": play.chats.filter(UNDER_WAY).count(),
        "shown": shown.stamp(records.unfinished_facts(study)),
    }
    more = {"hidden": OFF_THE_PANEL} if blind else _standing(play, chatbots)
    return render(request, "role_play/settings.html", context | more)


def _standing(play: RolePlay, chatbots: list[Endpoint]) -> dict[str, Any]:
    rows = play.chats.values("model", "endpoint__currency").annotate(
        begun=Count("id"),
        finished=Count("id", Q(state=Chat.State.FINISHED)),
        discarded=Count("id", Q(state=Chat.State.DISCARDED)),
        spent=Sum("cost", filter=Q(endpoint__output_price__isnull=False)),
    )
    failed = play.chats.exclude(cause="").order_by("model").values_list("model", "cause").distinct()
    troubles = [objection(play, each, play.system_prompt) for each in chatbots]
    troubles += [f"A reply from {model} failed. {cause}" for model, cause in failed[:10]]
    return {
        "rows": rows.order_by("model"),
        "troubles": list(filter(None, troubles)),
        "has_endpoints": registered().exists(),
    }
