from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import Http404

from annotation.models import (
    Adjudication,
    Assignment,
    Conversation,
    ImportBatch,
    Item,
    Member,
    Purpose,
    Unblinding,
)
from annotation.panels.queries import memberships
from annotation.readers.records import Message
from clinquorum.core.compiled import compiled
from clinquorum.core.models import User


def assignment_or_404(user: User, assignment_id: UUID) -> Assignment:
    """Their own, in a study that they are still on. Any other does not exist."""
    found = _own(user.pk, assignment_id)
    if not (found and vars(found[0])["on_panel"]):
        raise Http404
    return found[0]


def messages_of(item: Item) -> list[Message]:
    return _messages(item.pk)[0]


@compiled
def _messages(item: int) -> QuerySet[Conversation, list[Message]]:
    return Conversation.objects.filter(item=item).values_list("messages", flat=True)


@compiled
def _own(user: int, assignment_id: UUID) -> QuerySet[Assignment]:
    own = Assignment.objects.filter(
        pk=assignment_id, auditor__user=user, item__batch__published_at__isnull=False
    )
    # As a filter, this would make a join of eight tables, which PostgreSQL is slow to plan.
    own = own.annotate(on_panel=Exists(memberships(user).filter(study=OuterRef("item__study"))))
    own = own.select_related("auditor", "item__study__codebook_version")
    return own.defer("item__study__codebook_version__definition")


def history(member: Member, search: str = "") -> QuerySet[Assignment, UUID]:
    """The ids of what they have rated, skipped or left as a draft, latest first. Whole rows sort slowly."""
    own = member.auditor.assignments.filter(study=member.study_id)
    withdrawn = ImportBatch.objects.filter(study=member.study_id, published_at=None)
    own = own.exclude(item__in=Item.objects.filter(batch__in=withdrawn))
    own = own.filter(~Q(state=Assignment.State.LAPSED) | ~Q(draft={})).exclude(purpose=Purpose.PRACTICE)
    own = own.filter(item__in=Conversation.opening_with(search)) if search else own
    return own.order_by(Coalesce("ended_at", "started_at").desc()).values_list("id", flat=True)


def listed(member: Member, ids: Sequence[UUID]) -> list[Assignment]:
    seen = Unblinding.objects.filter(item=OuterRef("item"), user__auditor=member.auditor)
    found = (
        Assignment.objects.select_related("item__conversation")
        .defer("item__conversation__messages", "item__conversation__metadata")
        .annotate(locked=Exists(seen) | Exists(Adjudication.objects.filter(item=OuterRef("item"))))
        .in_bulk(ids)
    )
    return [found[id] for id in ids if id in found]
