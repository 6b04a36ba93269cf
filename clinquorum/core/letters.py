"""The emails about someone's account. Each says whether the mail server took it."""

from collections.abc import Callable

from django.conf import settings

from clinquorum.core import mail, single_sign_on
from clinquorum.core.models import AuditEvent, User

# Each gives what someone is asked to do, such as "rate conversations in “Pilot”". Core knows no studies.
parts_of: list[Callable[[User], list[str]]] = []


def invitation(user: User) -> str:
    """Who invites them and to what, for the email and for the page behind its link."""
    issued = AuditEvent.objects.filter(action="user.link_issued", target_id=str(user.pk))
    last = issued.select_related("actor").order_by("id").last()
    inviter = last.actor if last and last.actor and not last.actor.withdrawn_at else None
    who = inviter and (f"{inviter.name} ({inviter.email})" if inviter.name else inviter.email)
    opening = f"{who} invites you" if who else "You are invited"
    if parts := [part for source in parts_of for part in source(user)]:
        return f"{opening} to {', and to '.join(parts)}, on ClinQuorum."
    return f"{opening} to ClinQuorum, where clinicians label conversations with chatbots."


def password_link(user: User, path: str, *, lasts: str) -> bool:
    if single_sign_on.required():
        opening = "" if user.has_usable_password() else f"{invitation(user)} "
        body = f"{opening}Sign in with {single_sign_on.name()}, as {user.email}:\n\n{mail.link('/')}\n"
        return mail.send(to=user.email, subject="Your invitation to ClinQuorum", body=body)
    if user.has_usable_password():
        subject = "Choose a new ClinQuorum password"
        opening = "A new password was asked for, for your ClinQuorum account."
        closing = "If you did not expect this, ignore it. Your password stays as it is."
    else:
        subject = "Your invitation to ClinQuorum"
        opening = invitation(user)
        closing = "If you did not expect this, ignore it."
    paragraphs = [
        f"{opening} Open this link to choose a password:",
        mail.link(path),
        f"It works once, for {lasts}. Do not pass it on.",
        closing,
    ]
    return mail.send(to=user.email, subject=subject, body="\n\n".join(paragraphs) + "\n")


def address_changed(user: User, old_email: str) -> None:
    """To both addresses. The old one may be a stranger's, so it is not told the new one."""
    opening = f"An admin changed the address of your account at {settings.PUBLIC_URL}."
    for to, news in (
        (user.email, "Sign in with this address from now on. Your password is the same."),
        (old_email, "This address no longer signs in. If you did not expect this, tell your admin at once."),
    ):
        mail.send(to=to, subject="Your ClinQuorum address was changed", body=f"{opening} {news}\n")


def second_factor_reset(user: User) -> bool:
    return mail.send(
        to=user.email,
        subject="Your ClinQuorum second factor was reset",
        body=f"An admin removed the second factor from your account at {settings.PUBLIC_URL}. Sign in with "
        "your password, and set it up again.\n\nIf you did not ask for this, tell your admin at once.\n",
    )
