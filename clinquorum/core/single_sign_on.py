"""Who may sign in through the installation's OpenID Connect provider. Nothing of the provider's is stored."""

import secrets
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest

from clinquorum.core import audit
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User

# In the session, for a sign-in that took no password: PROVIDER, or SERVER for a link that a command printed.
WAY_IN, PROVIDER, SERVER = "way_in", "provider", "server"
# The second is Microsoft Entra ID's, which never sends the first.
VERIFIED_CLAIMS = ("email_verified", "xms_edov")


def name() -> str:
    """What people call the provider. Empty where there is none."""
    return str(settings.SINGLE_SIGN_ON.get("name", ""))


def required() -> bool:
    return bool(settings.SINGLE_SIGN_ON.get("required"))


def without_password(request: HttpRequest) -> bool:
    """Whether this person proves who they are at the provider."""
    return bool(name()) and WAY_IN in request.session


def account_for(claims: list[Mapping[str, Any]]) -> User:
    """From the ID token and the user info. One of them must both name an address and vouch for it."""
    named = [each for each in claims if each.get("email") and isinstance(each["email"], str)]
    if not named:
        raise Refusal(f"Your account with {name()} has no email address that it shares. Tell your admin.")
    vouched = [each for each in named if any(_is_yes(each.get(claim)) for claim in VERIFIED_CLAIMS)]
    if not vouched:
        raise Refusal(f"{named[0]['email']} is not marked as verified by {name()}. Tell your admin.")
    email = vouched[0]["email"]
    # Lowering some other letters gives ASCII ones, and so someone else's address.
    user = User.objects.filter(email=email.lower() if email.isascii() else email).first()
    if user is None:
        raise Refusal(f"{email} has no account here. Ask your admin to invite that address.")
    if not user.is_active:
        raise Refusal("This account can no longer sign in. An admin can reactivate it.")
    return user


@transaction.atomic
def take_up_invitation(user: User, *, name: str = "") -> None:
    """Having a password is what marks an account as joined, so they get one that no one knows."""
    user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    if user.has_usable_password() or not user.is_active:
        return
    user.name = user.name or " ".join(name.replace("\0", "").split())[:150]
    user.set_password(secrets.token_urlsafe(32))
    user.save(update_fields=["name", "password"])
    user.links.all().delete()
    audit.record(user, "user.joined_without_password", user)


def _is_yes(claim: object) -> bool:
    # Some providers send it as text.
    return claim is True or claim == "true"
