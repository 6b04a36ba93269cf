"""Email that says that work is waiting. It names the study, and holds nothing from any item."""

from datetime import timedelta

from django.core.cache import cache
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from annotation.models import ActiveMinute, Member, Study
from annotation.panels.queries import membership
from annotation.queue import overview
from clinquorum.core import audit, mail
from clinquorum.core.access import require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import User
from clinquorum.core.roles import Permission

DAY = timedelta(days=1)
# Finding out who has work takes several queries for each member, so not at every sweep.
LOOK_EVERY_SECONDS = 15 * 60
BODY = "Work is waiting for you in the study “{title}”.\n\n{home}\n"
HOW_TO_STOP = "\nYou get this at most once a day. To stop it, open {choices}\n"


@transaction.atomic
def choose(*, actor: User, study: Study, wanted: bool) -> bool:
    member = membership(actor, study)
    if not Member.objects.filter(pk=member.pk).exclude(wants_reminders=wanted).update(wants_reminders=wanted):
        return False
    audit.record(actor, "reminders.wanted" if wanted else "reminders.declined", member, study=study.pk)
    return True


def send_reminders() -> None:
    """To those who have work and have not been at it for a day."""
    if not mail.enabled() or not cache.add("reminders-looked-for", True, LOOK_EVERY_SECONDS):
        return
    yesterday = timezone.now() - DAY
    worked = ActiveMinute.objects.filter(
        auditor=OuterRef("auditor"), study=OuterRef("study"), minute__gt=yesterday
    )
    due = Member.objects.able().filter(~Exists(worked), study__email_reminders=True, wants_reminders=True)
    due = due.exclude(reminded_at__gt=yesterday)
    for member in due.select_related("auditor__user", "study__codebook_version").order_by("id"):
        user = member.auditor.user
        # Someone who has not used their invitation could not sign in.
        if user is None or not user.has_usable_password() or not can_work(overview.work_in(member)):
            continue
        if _claim(member) and not _send(member.study, user):
            # Other chores, alerts among them, must not wait while a dead server times out for everyone.
            return


def remind(*, actor: User, member: Member, by_email: bool) -> None:
    """Without `by_email`, it records that the admin has passed the message on themselves."""
    require(actor, Permission.MANAGE_STUDIES)
    who, user = member.auditor, member.auditor.user
    able = member.study.members.able().filter(pk=member.pk).exists()
    if user is None or not able or not can_work(overview.work_in(member)):
        raise Refusal(f"Nothing waits that {who} could do now, so they were not reminded.")
    if not user.has_usable_password():
        raise Refusal(f"{who} has not joined. Give them a new link from their page under People.")
    if by_email and not can_email(member):
        raise Refusal(f"{who} gets no reminders by email. Copy the message, and send it yourself.")
    if reminded_lately(member) or not _claim(member):
        raise Refusal(f"{who} has already been reminded in the last 24 hours.")
    if by_email and not _send(member.study, user):
        Member.objects.filter(pk=member.pk).update(reminded_at=member.reminded_at)
        raise Refusal(f"The mail server did not take the reminder for {who}. Try again, or copy the message.")
    audit.record(actor, "member.reminded", member, study=member.study_id, by="email" if by_email else "hand")


def can_work(work: overview.Work) -> bool:
    return work.waits and not (work.waits_for_admin or work.capped)


def can_email(member: Member) -> bool:
    return mail.enabled() and member.wants_reminders


def reminded_lately(member: Member) -> bool:
    return member.reminded_at is not None and member.reminded_at > timezone.now() - DAY


def _claim(member: Member) -> bool:
    """Before it is sent, so that no two admins or workers both send it."""
    unchanged = Member.objects.filter(pk=member.pk, reminded_at=member.reminded_at)
    return bool(unchanged.update(reminded_at=timezone.now()))


def _send(study: Study, user: User) -> bool:
    body = BODY.format(title=study.title, home=mail.link(reverse("home")))
    body += HOW_TO_STOP.format(choices=mail.link(reverse("onboarding", args=[study.slug])))
    return mail.send(to=user.email, subject=f"Work is waiting: {study.title}", body=body)
