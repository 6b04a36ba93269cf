"""Moving a study between its states."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from annotation.models import Assignment, Study
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Refusal
from clinquorum.core.roles import Permission

State = Study.State
# From each state, where it can go, and the words on that button.
MOVES: dict[str, dict[State, str]] = {
    State.OPEN: {State.PAUSED: "Pause", State.CLOSED: "Close"},
    State.PAUSED: {State.OPEN: "Resume", State.CLOSED: "Close"},
    State.CLOSED: {State.OPEN: "Reopen", State.PAUSED: "Reopen, paused", State.ARCHIVED: "Archive"},
    State.ARCHIVED: {State.CLOSED: "Take out of the archive"},
    State.DELETING: {},
}


def open_ratings(study: Study) -> QuerySet[Assignment]:
    """Those that a clinician has on their screen, as far as can be told."""
    # Their index begins with the rater.
    own = Assignment.objects.filter(auditor__in=study.members.values("auditor"), study=study)
    return own.filter(state=Assignment.State.OPEN, lease_until__gt=timezone.now())


def facts(study: Study) -> shown.Facts:
    return {"The study": study.get_state_display()}


@transaction.atomic
def change(*, actor: Actor, study: Study, to: str, stamp: str | None = None) -> bool:
    """False if it was in that state already."""
    require(actor, Permission.MANAGE_STUDIES)
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    if (was := study.state) == to:
        return False
    shown.require(stamp, facts(study))
    if to not in MOVES[was]:
        offered = ", ".join(f"“{label}”" for label in MOVES[was].values()) or "nothing"
        raise Refusal(f"This study is {study.get_state_display().lower()}. From there you can: {offered}.")
    now = timezone.now()
    if to == State.OPEN:
        # Review rounds get back the time in which no one could answer, up to a whole round.
        later = F("review_due") + (now - (study.stopped_at or now))
        whole = now + timedelta(days=study.review_days)
        study.items.filter(review_due__lt=whole).update(review_due=Least(later, whole))
    study.state, study.stopped_at = to, None if to == State.OPEN else study.stopped_at or now
    study.save(update_fields=["state", "stopped_at"])
    audit.record(actor, f"study.{to}", study, was=str(was))
    return True
