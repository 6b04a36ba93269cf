"""One-time links and API tokens. Each secret is shown once, and stored as a hash."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.urls import reverse
from django.utils import timezone

from clinquorum.core import accounts, audit, jobs, letters, sessions
from clinquorum.core.access import Actor, require
from clinquorum.core.compiled import compiled
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import ApiToken, Job, OneTimeLink, User
from clinquorum.core.roles import Permission, Role

LINK_DAYS = 14
RESET_MINUTES = 60
# No address of a link for a password can hold this, so neither kind opens the other's page.
WAY_BACK_IN = "way back in/"
RESET_JOB = "password_reset"
TOKEN_DAYS = 90

# Each gives the titles, by slug, of studies that someone can work in. Core cannot import the app that knows.
study_finders: list[Callable[[User], dict[str, str]]] = []


@transaction.atomic
def issue_link(*, actor: Actor, user: User | None, keep_earlier: bool = False) -> str:
    """The path at which this user, or else the first admin, chooses a password.

    It ends earlier links, which may be in the wrong hands. A second invitation keeps them.
    """
    require(actor, Permission.MANAGE_PEOPLE)
    if not keep_earlier:
        OneTimeLink.objects.filter(user=user).delete()
    if user:
        audit.record(actor, "user.link_issued", user)
    return _new_link(user, timedelta(days=LINK_DAYS))


def invited_until(user: User) -> datetime | None:
    """When their last link that still works will end."""
    until: datetime | None = user.links.aggregate(until=Max("expires_at"))["until"]
    return until if until and until > timezone.now() else None


def mail_link(user: User, path: str) -> bool:
    """Send what `issue_link` gave, where there is mail."""
    return letters.password_link(user, path, lasts=f"{LINK_DAYS} days")


def ask_for_reset(email: str) -> None:
    """The worker sends it, so that a wait for the mail server does not tell who has an account."""
    if user := User.objects.filter(email=email, is_active=True).first():
        jobs.enqueue(RESET_JOB, actor=None, user=user.pk)


def mail_reset_link(job: Job) -> None:
    """Anyone can ask for this, so it ends no earlier link and changes nothing until it is used."""
    user = User.objects.filter(pk=job.arguments["user"], is_active=True).first()
    if user is None:
        return
    with transaction.atomic():
        path = _new_link(user, timedelta(minutes=RESET_MINUTES))
        audit.record(None, "user.reset_asked_for", user)
    if not letters.password_link(user, path, lasts=f"{RESET_MINUTES} minutes"):
        raise Refusal("The mail server did not take the message.")


@transaction.atomic
def issue_way_back_in(user: User) -> str:
    """The path of a link that signs them in without the provider. Only the command line gives one."""
    secret, until = secrets.token_urlsafe(32), timezone.now() + timedelta(minutes=RESET_MINUTES)
    OneTimeLink.objects.create(user=user, digest=_digest(WAY_BACK_IN + secret), expires_at=until)
    audit.record(None, "user.way_back_in_issued", user)
    return reverse("way_back_in", args=[secret])


def find_way_back_in(secret: str) -> OneTimeLink | None:
    return find_link(WAY_BACK_IN + secret)


def find_link(secret: str) -> OneTimeLink | None:
    link = OneTimeLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now()).first()
    if link is None:
        return None
    usable = link.user.is_active if link.user else not accounts.admin_exists()
    return link if usable else None


def spend(link: OneTimeLink) -> None:
    if not OneTimeLink.objects.filter(pk=link.pk).delete()[0]:
        raise Refusal("This link has just been used.")


@transaction.atomic
def use_link(*, link: OneTimeLink, name: str, password: str, email: str = "") -> User:
    spend(link)
    user = link.user or accounts.add_user(actor=None, email=email, roles=[Role.ADMIN])
    user.name = name
    user.set_password(password)
    user.save(update_fields=["name", "password"])
    user.links.all().delete()
    sessions.end_all(user)
    audit.record(user, "user.password_set", user)
    return user


def studies_of(user: User) -> dict[str, str]:
    return {slug: title for find in study_finders for slug, title in find(user).items()}


@transaction.atomic
def issue_token(
    *, actor: Actor, user: User, name: str, days: int = TOKEN_DAYS, read_only: bool = False, study: str = ""
) -> str:
    """`study` is the slug of the only study that it is to reach."""
    if actor not in (None, user):
        raise Refusal("A token is made by its owner.")
    if study and study not in studies_of(user):
        raise Invalid({"study": f"This account has no part in a study “{study}”."})
    secret, until = f"cq_{secrets.token_urlsafe(32)}", timezone.now() + timedelta(days=days)
    token = ApiToken.objects.create(
        user=user, name=name, digest=_digest(secret), expires_at=until, read_only=read_only, study=study
    )
    audit.record(actor, "token.issued", token, user=user.pk)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token: ApiToken) -> None:
    if actor.tokens.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(actor, "token.revoked", token)


def revoke_tokens_for(study: str) -> None:
    ApiToken.objects.filter(study=study, revoked_at=None).update(revoked_at=timezone.now())


def working_token(secret: str) -> ApiToken | None:
    token = next(iter(_tokens(_digest(secret))), None)
    return token if token and token.works and token.user.is_active else None


def token_owner(secret: str) -> User | None:
    token = working_token(secret)
    return token.user if token else None


@compiled
def _tokens(digest: str) -> QuerySet[ApiToken]:
    return ApiToken.objects.select_related("user").filter(digest=digest)


def _new_link(user: User | None, lasts: timedelta) -> str:
    secret = secrets.token_urlsafe(32)
    OneTimeLink.objects.create(user=user, digest=_digest(secret), expires_at=timezone.now() + lasts)
    return reverse("join" if user else "setup", args=[secret])


def _digest(secret: str) -> str:
    # The secrets are long and random, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
