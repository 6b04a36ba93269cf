"""The clinician's page. Its template is given nothing from which to tell the chatbot."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.admission import gate
from annotation.models import Member
from annotation.panels.queries import membership_or_404
from annotation.screens.turns import turns
from clinquorum.core.access import Request, allow
from clinquorum.core.errors import Refusal
from clinquorum.core.following import follows_work
from clinquorum.core.roles import Permission
from evaluation.models import Chat, RolePlay
from evaluation.role_play import chats

ACTIONS = {"again": chats.try_again, "finish": chats.finish, "discard": chats.discard}


@allow(Permission.RATE)
@follows_work
def chat(request: Request, slug: str) -> HttpResponse:
    member = membership_or_404(request.user, slug)
    if gate.missing(member):
        return redirect("onboarding", slug)
    unsent = ""
    if request.method == "POST":
        try:
            _act(request, member)
        except Refusal as refusal:
            messages.warning(request, refusal.for_a_page)
            unsent = _keep_typed(request, member)
        else:
            if found := chats.current(member):
                return redirect(f"{reverse('role_play', args=[slug])}#turn-{max(len(found.messages) - 1, 0)}")
        if not unsent:
            return redirect("role_play", slug)
    # Before the count, or one that is finished between the two would be in neither.
    found = chats.current(member)
    play = RolePlay.objects.filter(pk=member.study_id).first()
    own = Chat.objects.filter(play=member.study_id, author=request.user)
    context = {
        "study": member.study,
        "instructions": play.instructions if play else "",
        "finished": own.filter(state=Chat.State.FINISHED).count(),
        "unsent": unsent,
    }
    return render(request, "role_play/chat.html", context | (_shown(found) if found else {}))


@allow(Permission.RATE)
@require_POST
def draft(request: Request, slug: str) -> HttpResponse:
    study, sent = membership_or_404(request.user, slug).study, request.POST
    chats.keep_draft(actor=request.user, study=study, at=sent.get("at", ""), text=sent.get("text", ""))
    return HttpResponse(status=204)


def _act(request: Request, member: Member) -> None:
    action, at = request.POST.get("do", ""), request.POST.get("at", "")
    if action == "start":
        chats.start(actor=request.user, study=member.study)
    elif action in ACTIONS:
        ACTIONS[action](actor=request.user, study=member.study, at=at)
    else:
        chats.say(actor=request.user, study=member.study, at=at, text=request.POST.get("text", ""))
    if action == "discard":
        messages.info(request, "The conversation was discarded.")


def _keep_typed(request: Request, member: Member) -> str:
    """As the draft, unless it is a message that has just been sent. Gives what has nowhere to be kept."""
    text, found = chats.tidied(request.POST.get("text", "")), chats.current(member)
    if found is None:
        return text
    if text and text not in [turn["content"] for turn in found.messages[-2:]]:
        chats.keep_draft(actor=request.user, study=member.study, at=chats.position(found), text=text)
    return ""


def _shown(chat: Chat) -> dict[str, Any]:
    failed = chat.state != Chat.State.WRITING and not chat.busy
    return {
        "at": chats.position(chat),
        "turns": turns(chat.messages),
        "draft": chat.draft,
        "job": chat.job if chat.busy else None,
        "finishing": chat.state == Chat.State.FINISHING,
        "failed": failed,
        "capped": chats.CAPPED if failed and chat.cause == chats.CAPPED else "",
        "unanswered": chat.unanswered,
        "over": chats.why_over(chat),
        "can_finish": len(chat.messages) >= 2,
        "left": (chat.play.max_turns - len(chat.messages)) // 2,
    }
