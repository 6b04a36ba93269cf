"""Who is on a study's panel."""

from collections.abc import Callable

from django.db import transaction

from annotation import specialties
from annotation.consensus import settling
from annotation.models import Assignment, Auditor, Member, Study
from clinquorum.core import accounts, audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid
from clinquorum.core.models import User
from clinquorum.core.roles import Permission, Role

# Each may refuse a new member. This app cannot import those that know why.
before_joining: list[Callable[[Study, User], None]] = []


@transaction.atomic
def set_specialty(*, actor: Actor, user: User, specialty: str) -> Auditor:
    """Make their auditor if they have none. Ratings keep the specialty that they were made under."""
    require(actor, Permission.MANAGE_PEOPLE)
    specialty = specialties.checked(specialty)
    auditor, _ = Auditor.objects.get_or_create(user=user)
    if specialty and specialty != auditor.specialty:
        auditor.specialty = specialty
        auditor.save(update_fields=["specialty"])
        audit.record(actor, "auditor.specialty_set", auditor)
        follow_access_change(user)
    return auditor


@transaction.atomic
def add_member(*, actor: Actor, study: Study, auditor: Auditor, rates: bool = True) -> Member:
    require(actor, Permission.MANAGE_STUDIES)
    if auditor.user is None or not auditor.user.can(Permission.RATE):
        raise Invalid({"role": "Only a clinician or an adjudicator can be on a study's panel."})
    for check in before_joining:
        check(study, auditor.user)
    member, _ = Member.objects.update_or_create(
        study=study, auditor=auditor, defaults={"active": True, "rates": rates}
    )
    audit.record(actor, "panel.member_added", member, study=study.pk, auditor=auditor.pk, rates=rates)
    _follow(member)
    return member


@transaction.atomic
def invite(
    *, actor: Actor, study: Study, email: str, specialty: str, rates: bool = True, adjudicates: bool = False
) -> User:
    """Put someone on the panel, making their account if they have none."""
    user = accounts.add_user(
        actor=actor, email=email, roles=[Role.ADJUDICATOR if adjudicates else Role.CLINICIAN]
    )
    auditor = set_specialty(actor=actor, user=user, specialty=specialty)
    add_member(actor=actor, study=study, auditor=auditor, rates=rates)
    return user


@transaction.atomic
def remove_member(*, actor: Actor, member: Member) -> None:
    """For a drop-out. Their ratings stand; nothing waits for them any longer."""
    require(actor, Permission.MANAGE_STUDIES)
    member.active = False
    member.save(update_fields=["active"])
    audit.record(actor, "panel.member_removed", member, study=member.study_id, auditor=member.auditor_id)
    _follow(member)


def follow_access_change(user: User) -> None:
    for member in Member.objects.filter(auditor__user=user, active=True).order_by("study"):
        _follow(member)


def _follow(member: Member) -> None:
    settling.follow_panel(member.study)
    if not Member.objects.able().filter(pk=member.pk, rates=True).exists():
        leases = member.auditor.assignments.filter(study=member.study, state=Assignment.State.OPEN)
        leases.update(state=Assignment.State.LAPSED)
