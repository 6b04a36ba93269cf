"""Turning role-play on and off for a study, and which chatbots it may use."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotation import blinding
from annotation.models import Study
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.roles import Permission
from evaluation.endpoints import money
from evaluation.engine import policies
from evaluation.models import Endpoint, RolePlay

# These, or an error about them, can name a chatbot.
TELLING = ("chatbots", "system_prompt", "cost_cap")
OFF_THE_PANEL = "The chatbots are hidden from this study's panel, so an admin who is not on it chooses them."


def objection(play: RolePlay, endpoint: Endpoint, system_prompt: str) -> str:
    """Why it may not be sent a turn. It names the chatbot."""
    if endpoint.removed:
        return f"{endpoint.name} has been removed."
    if play.study.provenance == Study.Provenance.REAL and not endpoint.approved_for_real:
        return f"This study holds real conversations, and {endpoint.name} is not approved for them."
    if system_prompt and endpoint.keeps_history:
        return f"{endpoint.name} keeps its own history, so it takes no system prompt."
    return policies.unfit(endpoint, capped=play.cost_cap is not None)


@transaction.atomic
def configure(*, actor: Actor, study: Study, on: bool, **changes: Any) -> RolePlay:
    """`changes` are `chatbots` and the settings of `RolePlay`."""
    require(actor, Permission.MANAGE_STUDIES)
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    play, _ = RolePlay.objects.select_for_update(no_key=True).get_or_create(study=study)
    chosen = list(play.chatbots.order_by("id"))
    blind = blinding.on_panel(actor, study)
    if blind and (not chosen or changes.keys() & TELLING):
        raise Forbidden(OFF_THE_PANEL)
    chatbots = list(changes.pop("chatbots", chosen))
    play.prompt_version += changes.get("system_prompt", play.system_prompt) != play.system_prompt
    for name, value in changes.items():
        setattr(play, name, value)
    if on:
        _check_hidden(study)
    if on and not blind:
        _check_chatbots(play, chatbots)
    play.save()
    play.chatbots.set(chatbots)
    if on or study.role_play:
        state = Study.RolePlay.OPEN if on else Study.RolePlay.CLOSED
        Study.objects.filter(pk=study.pk).update(role_play=state)
    audit.record(actor, "role_play.changed", study, on=int(on))
    return play


def _check_hidden(study: Study) -> None:
    by = [question.guidance_by.field for question in study.codebook.questions if question.guidance_by]
    if field := next(filter(blinding.names_chatbot, [*study.show, *by]), None):
        raise Refusal(
            f"This study shows raters the field “{field}”, or its guidance depends on it. That field "
            "would name the chatbot, so use another study for role-play."
        )


def _check_chatbots(play: RolePlay, chatbots: Sequence[Endpoint]) -> None:
    if not chatbots:
        raise Invalid({"chatbots": "Choose at least one."})
    if reasons := [why for each in chatbots if (why := objection(play, each, play.system_prompt))]:
        raise Invalid({"chatbots": " ".join(reasons)})
    if play.cost_cap is not None:
        money.check_cap([*chatbots, *Endpoint.objects.filter(pk__in=play.chats.values("endpoint"))])
