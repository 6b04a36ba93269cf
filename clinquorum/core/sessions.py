"""How a sign-in ends: by idleness, or because the person's account has changed."""

import time

from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.http import HttpRequest

from clinquorum.core.models import SignInPolicy, User

ACTIVE_AT = "active_at"
# Activity is written down no oftener than this, so that reading pages seldom costs a write.
GRAIN_SECONDS = 20


def seconds_left(request: HttpRequest, policy: SignInPolicy) -> float:
    now = time.time()
    # A clock that was set back must not keep an unattended screen signed in for that much longer.
    if request.session.setdefault(ACTIVE_AT, now) > now:
        request.session[ACTIVE_AT] = now
    return policy.idle_minutes * 60 - (now - float(request.session[ACTIVE_AT]))


def note_activity(request: HttpRequest) -> None:
    if time.time() - request.session.get(ACTIVE_AT, 0) > GRAIN_SECONDS:
        request.session[ACTIVE_AT] = time.time()


def from_a_script(request: HttpRequest) -> bool:
    """Polling and autosave go on with nobody there. `static/idle.js` reports keys and clicks instead."""
    return "HX-Request" in request.headers or request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate"


def end_all(user: User, *, sparing: str | None = None) -> None:
    """Also those that have given the password and not yet the code."""
    theirs = []
    for session in Session.objects.exclude(pk=sparing or ""):
        data = session.get_decoded()
        halfway = data.get("account_login", {}).get("user_pk") == user_pk_to_url_str(user)
        if halfway or data.get(SESSION_KEY) == str(user.pk):
            theirs.append(session.pk)
    Session.objects.filter(pk__in=theirs).delete()
