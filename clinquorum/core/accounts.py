"""Actions on people's accounts."""

import secrets
from collections.abc import Callable, Collection

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction
from django.utils import timezone

from clinquorum.core import audit, sessions
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import ApiToken, User
from clinquorum.core.roles import Permission, Role

MAX_EMAIL_LENGTH = 254
ONLY_ADMIN = "This is the only admin who can sign in. Make someone else an admin first."

# Run after someone's roles or standing change. Core cannot import the apps that need to know.
after_access_change: list[Callable[[User], None]] = []
# Run with the actor, the person and their old address, for whatever knows someone by their address.
after_email_change: list[Callable[[Actor, User, str], None]] = []


def admin_exists() -> bool:
    return User.objects.filter(role_admin=True).exists()


@transaction.atomic
def is_only_admin(user: User) -> bool:
    """It locks the admins until the caller's transaction ends, so that two cannot remove each other."""
    admins = User.objects.select_for_update().filter(role_admin=True, is_active=True).order_by("id")
    return [admin for admin in admins if admin.has_usable_password()] == [user]


def add_user(*, actor: Actor, email: str, roles: Collection[Role], name: str = "") -> User:
    """Make an account that has no password yet, or add these roles to the one that has this address."""
    require(actor, Permission.MANAGE_PEOPLE)
    email = _address(email)
    user = User.objects.filter(email=email).first()
    if user is not None:
        if not user.is_active:
            raise Invalid({"email": "This person's account is deactivated. Reactivate it under People."})
        return change_access(actor=actor, user=user, roles={*user.roles, *roles}, is_active=True)
    user = User(email=email, name=name)
    user.roles = roles
    user.set_unusable_password()
    with transaction.atomic():
        user.save()
        audit.record(actor, "user.created", user, roles=user.roles)
    return user


def correct(*, actor: Actor, user: User, name: str, email: str) -> list[str]:
    """Gives which of the two changed. Their password, second factor and tokens stay as they are."""
    require(actor, Permission.MANAGE_PEOPLE)
    given = {"name": " ".join(name.split()), "email": _address(email)}
    try:
        with transaction.atomic():
            user.refresh_from_db(from_queryset=User.objects.select_for_update())
            if user.withdrawn_at:
                raise Refusal("This person has withdrawn, so nothing more is stored about them.")
            old_email = user.email
            changed = [field for field, value in given.items() if getattr(user, field) != value]
            if not changed:
                return []
            User.objects.filter(pk=user.pk).update(**given)
            user.refresh_from_db()
            audit.record(actor, "user.corrected", user, fields=changed)
            if "email" in changed:
                # Links went to the old address, and allauth would let its own copy of that sign in.
                user.links.all().delete()
                EmailAddress.objects.filter(user=user).delete()
                for listener in after_email_change:
                    listener(actor, user, old_email)
    except IntegrityError:
        if not User.objects.filter(email__iexact=given["email"]).exclude(pk=user.pk).exists():
            raise
        raise Invalid({"email": "Another account has this address. Two accounts cannot be merged."}) from None
    return changed


def change_access(*, actor: Actor, user: User, roles: Collection[Role], is_active: bool) -> User:
    require(actor, Permission.MANAGE_PEOPLE)
    if (set(user.roles), user.is_active) == (set(roles), is_active):
        return user
    with transaction.atomic():
        if is_only_admin(user) and not (is_active and Role.ADMIN in roles):
            raise Refusal(ONLY_ADMIN)
        if User.objects.select_for_update(no_key=True).get(pk=user.pk).withdrawn_at:
            raise Refusal(
                "This person has withdrawn, and their account cannot come back. Invite them afresh."
            )
        user.roles = roles
        user.is_active = is_active
        user.save(update_fields=["is_active", *(f"role_{role}" for role in Role)])
        audit.record(actor, "user.access_changed", user, roles=user.roles, active=is_active)
        if not is_active:
            # For good: reactivating the account brings none of these back.
            user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
            user.links.all().delete()
            sessions.end_all(user)
        for listener in after_access_change:
            listener(user)
    return user


@transaction.atomic
def erase_identity(user: User) -> None:
    """The login's part of a withdrawal. The caller checks who may ask for one, and records it."""
    change_access(actor=None, user=user, roles=[], is_active=False)
    for rows in (ApiToken, Authenticator, EmailAddress):
        rows.objects.filter(user=user).delete()
    # Random, so that no one can have been invited under it.
    user.email = f"{secrets.token_hex(6)}@withdrawn.invalid"
    user.name = f"Withdrawn person {user.pk}"
    user.set_unusable_password()
    user.last_login = None
    user.withdrawn_at = timezone.now()
    user.save()


def _address(typed: str) -> str:
    email = typed.strip().lower()
    try:
        validate_email(email if len(email) <= MAX_EMAIL_LENGTH else "")
    except ValidationError:
        raise Invalid({"email": f"“{email}” is not an email address."}) from None
    return email
