"""Whoever played the patient in a conversation takes no part in judging it.

The record is an `Unblinding`, which already keeps a person from a seat, a hidden check and the later rounds.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.conversations.authors import ROLE_PLAYED
from annotation.models import Item, Study, Unblinding


def records() -> QuerySet[Unblinding]:
    return Unblinding.objects.filter(cause=Unblinding.Cause.AUTHOR)


def role_played() -> Q:
    """A filter for items."""
    return Q(Exists(records().filter(item=OuterRef("pk"))))


def written_by(auditor: int) -> Q:
    """A filter for items."""
    return Q(Exists(records().filter(item=OuterRef("pk"), user__auditor=auditor)))


def record(study: Study, authors: Iterable[tuple[int, int]]) -> None:
    """(item, user) pairs. Call it in the transaction that publishes the items."""
    if rows := [Unblinding(item_id=i, user_id=user, cause=Unblinding.Cause.AUTHOR) for i, user in authors]:
        Unblinding.objects.bulk_create(rows, ignore_conflicts=True)
        Study.objects.filter(pk=study.pk, role_play="").update(role_play=Study.RolePlay.CLOSED)


def follow_copies(study: Study, items: QuerySet[Item]) -> None:
    """A conversation that comes again, from a download or a release, has the author that it had."""
    known = records().filter(item__study__in=Study.objects.exclude(role_play=""))
    known = known.filter(item__digest__in=items.values("digest"))
    by_digest = defaultdict(list)
    for digest, user in known.values_list("item__digest", "user"):
        by_digest[digest].append(user)
    copies = items.values_list("id", "digest") if by_digest else ()
    record(study, ((item, user) for item, digest in copies for user in by_digest.get(digest, ())))


def among(study: Study, items: Sequence[Item]) -> set[tuple[int, int]]:
    """(item, user) for each of these that was role-played."""
    return set(records().filter(item__in=items).values_list("item", "user")) if study.role_play else set()


def is_marked(study: Study, item: Item) -> bool:
    """Whether its raters are told that it was role-played."""
    return bool(study.role_play and not item.held and item.conversation.metadata.get(ROLE_PLAYED))


def share(study: Study) -> str:
    """How many of its items were role-played: "all", "some", or "" for none."""
    items = study.items.published()
    if not (study.role_play and items.filter(role_played()).exists()):
        return ""
    return "some" if items.exclude(role_played()).exists() else "all"
