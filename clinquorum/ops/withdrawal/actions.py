"""Withdrawing. Ratings are append-only and releases frozen, so it is the person who goes, not their votes."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.agreement import background
from annotation.models import Assignment, Auditor, Declaration, ImportBatch, Member, Profile, Rating
from annotation.privacy.mentions import Details
from annotation.redaction import traces
from annotation.safety.queries import contact_duty
from benchmarks.models import Grant
from clinquorum.core import accounts, audit, jobs
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job, User
from clinquorum.core.roles import Permission
from clinquorum.ops import remains
from evaluation.personas import records as personas
from evaluation.role_play import records as role_play

NAMELESS = "Withdrawn rater "


def imported_raters() -> QuerySet[Auditor]:
    """Those who have no login, and so need an admin to act for them."""
    rated = Rating.objects.published().values("auditor")
    return Auditor.objects.filter(user=None, pk__in=rated).exclude(name__startswith=NAMELESS)


def auditors_of(person: User | Auditor) -> list[Auditor]:
    if isinstance(person, Auditor):
        return [person]
    # An import may have named them by their address before they had an account.
    earlier = Auditor.objects.filter(user=None, name__iexact=person.email)
    return [*Auditor.objects.filter(user=person), *earlier]


def obstacle(person: User | Auditor) -> str:
    """Why they cannot withdraw yet, if they cannot."""
    if isinstance(person, Auditor):
        return ""
    if accounts.is_only_admin(person):
        return accounts.ONLY_ADMIN
    if duty := contact_duty(person):
        return f"{duty} An admin must name another first."
    return ""


def withdraw(*, actor: Actor, person: User | Auditor) -> None:
    require(actor, Permission.OWN_ACCOUNT if actor == person else Permission.MANAGE_PEOPLE)
    with transaction.atomic():
        if reason := obstacle(person):
            raise Refusal(reason)
        auditors = auditors_of(person)
        _forget_in_imports(person, auditors)
        if isinstance(person, User):
            # First, while they are still on their panels, since this is what frees their seats.
            accounts.erase_identity(person)
            Grant.objects.filter(user=person).delete()
            role_play.forget_unfinished(person)
            personas.forget_tries(person)
        _erase(auditors)
        audit.record(actor, "person.withdrew", person)
        _forget_reports()
        jobs.enqueue(remains.JOB, actor=None)
    # Again, for a report that was begun before the commit.
    _forget_reports()


def _erase(auditors: Sequence[Auditor]) -> None:
    Profile.objects.filter(auditor__in=auditors).delete()
    Declaration.objects.filter(member__auditor__in=auditors).delete()
    Member.objects.filter(auditor__in=auditors).update(active=False)
    Assignment.objects.filter(auditor__in=auditors).exclude(draft={}).update(draft={})
    for auditor in auditors:
        auditor.name = f"{NAMELESS}{auditor.pk}"
        auditor.save(update_fields=["name"])


def _forget_in_imports(person: User | Auditor, auditors: Sequence[Auditor]) -> None:
    """A file of ratings is often called after its rater, by their name or the start of their address."""
    known = [auditor.name for auditor in auditors]
    known += [person.name, person.email] if isinstance(person, User) else []
    joined = Member.objects.filter(auditor__in=auditors).values("study")
    rated = Rating.objects.filter(auditor__in=auditors).values("item__study")
    # An address is known everywhere. In another study, "rater 1" is someone else.
    for found, details in (
        (ImportBatch.objects.filter(Q(study__in=joined) | Q(study__in=rated)), known),
        (ImportBatch.objects.all(), [name for name in known if "@" in name]),
    ):
        traces.remove(found, Details(details, names=[name.partition("@")[0] for name in details]))
        traces.discard_uploads(found.filter(kind=ImportBatch.Kind.RATINGS), Details(details))


def _forget_reports() -> None:
    """Stored reports name raters and count their groups. One that is being made may have read them too."""
    Job.objects.filter(kind=background.KIND).update(
        state=Job.State.FAILED, result=None, error="Someone withdrew meanwhile. Please ask for it again."
    )
