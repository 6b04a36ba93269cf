"""All that is stored about one person, for them to keep.

It names no item, seat or purpose and holds no conversation: those would tell a clinician which items were
hidden checks, and let transcripts leave with them. Of a role-play, it holds the words that they wrote.
"""

from collections import Counter
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotation import blinding
from annotation.models import AlertEntry, Assignment, Auditor, Consent, Declaration, Profile, Study
from clinquorum.core import audit, second_factor
from clinquorum.core.access import require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import AuditEvent, User
from clinquorum.core.roles import Permission
from clinquorum.ops.withdrawal.actions import auditors_of
from evaluation.personas import records as personas
from evaluation.role_play import records as role_play

Section = dict[str, Any]


def record_of(*, actor: User, person: User | Auditor) -> Section:
    require(actor, Permission.OWN_ACCOUNT if actor == person else Permission.MANAGE_PEOPLE)
    auditors = auditors_of(person)
    work = [(auditor, study) for auditor in auditors for study in _studies(auditor)]
    for _, study in work:
        if actor != person and blinding.on_panel(actor, study):
            raise Refusal(
                f"You are on the panel of “{study.title}”, so you may not read another's ratings there. "
                "They can download their data themselves, or another admin can."
            )
    record = {
        "made_at": timezone.now(),
        "account": _account(person) if isinstance(person, User) else {"name": person.name},
        "profiles": [_profile(auditor) for auditor in auditors],
        "studies": [_work(auditor, study) for auditor, study in work],
        **(personas.written_by(person, reader=actor) if isinstance(person, User) else {}),
    }
    audit.record(actor, "person.data_downloaded", person)
    return record


def _account(user: User) -> Section:
    events = AuditEvent.objects.filter(actor=user).order_by("id")
    entries = AlertEntry.objects.filter(author=user).select_related("note").order_by("id")
    return {
        "name": user.name,
        "email": user.email,
        "roles": user.roles,
        "created_at": user.created_at,
        "last_signed_in_at": user.last_login,
        "two_factor": second_factor.is_set_up(user),
        "api_tokens": list(
            user.tokens.order_by("id").values("name", "created_at", "expires_at", "revoked_at")
        ),
        "written_on_alerts": [{"at": entry.created_at, "text": entry.text} for entry in entries],
        "audit_log": list(events.values("at", "action")),
    }


def _profile(auditor: Auditor) -> Section:
    stored = Profile.objects.filter(auditor=auditor).values("answers", "registration", "verified_at").first()
    return {"specialty": auditor.specialty, **dict(stored or {})}


def _studies(auditor: Auditor) -> QuerySet[Study]:
    rated = auditor.ratings.published().values_list("item__study", flat=True).distinct()
    return Study.objects.filter(
        pk__in={*rated, *auditor.memberships.values_list("study", flat=True)}
    ).order_by("id")


def _work(auditor: Auditor, study: Study) -> Section:
    member = {"member__auditor": auditor, "member__study": study}
    consents = Consent.objects.filter(**member).select_related("form").order_by("id")
    assignments = auditor.assignments.filter(study=study).order_by("started_at")
    minutes = auditor.active_minutes.filter(study=study).order_by("minute").values_list("minute", flat=True)
    return {
        "study": study.title,
        "on_panel": auditor.memberships.filter(study=study, active=True).exists(),
        "consents": [
            {"version": c.form.version, "given_at": c.given_at, "text": c.form.text} for c in consents
        ],
        "conflicts_of_interest": Declaration.objects.filter(**member)
        .values("conflicts", "declared_at")
        .first(),
        "ratings": _answers(auditor.ratings.published(), study),
        "revotes": _answers(auditor.revotes.all(), study),
        "adjudications": _answers(auditor.adjudications.all(), study),
        "drafts": [draft for draft in assignments.values_list("draft", flat=True) if draft],
        "role_play": role_play.written_by(auditor, study),
        "skipped_at": list(
            assignments.filter(state=Assignment.State.SKIPPED).values_list("ended_at", flat=True)
        ),
        "active_minutes": Counter(timezone.localdate(minute).isoformat() for minute in minutes),
    }


def _answers(rows: QuerySet[Any], study: Study) -> list[Section]:
    return [
        {"at": row.created_at, "answers": row.answers | row.texts}
        for row in rows.filter(item__study=study).select_related("note").order_by("id")
    ]
