"""A study's items that are past their blind round, each with its parts in the codebook's metrics."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Count, Max, QuerySet
from msgspec.json import decode

from annotation import blinding
from annotation.cases import casefile
from annotation.cases.settling import CHUNK
from annotation.codebooks.questionnaire import Questionnaire
from annotation.consensus.terms import Stage
from annotation.conversations.authors import SOURCE_ITEM
from annotation.models import Conversation, Item, Rating, Revote, Study
from annotation.statistics.results import groups, parts
from annotation.statistics.results.parts import Parts
from clinquorum.core.access import Actor

SAMPLE = 2000
# Of the last study that this process read: by an item's standing and rows, its parts. It holds no text.
_last_read: dict[tuple[Any, ...], Parts] = {}


class Scored(NamedTuple):
    id: int
    digest: str
    held: bool
    finished: bool
    # Whether a question has no label, and so counts by its votes.
    by_votes: bool
    parts: Parts


@dataclass(frozen=True)
class Described:
    """In the order of the items. A hold covers an item's metadata, so a held item has none."""

    # By field.
    values: dict[str, list[Any]]
    # Equal where they began as one item of a release, or else where the user said the same.
    cases: list[int | str]


def countable(viewer: Actor, study: Study) -> QuerySet[Item]:
    """For someone on the panel only finished items, since a small group would give one away."""
    return blinding.visible_items(viewer, study).exclude(stage=Stage.BLIND)


def scored(study: Study, items: QuerySet[Item]) -> list[Scored]:
    """Stored labels serve where none is missing. Only the other items' ratings are read."""

    @cache
    def of_labels(form: Questionnaire, stored: str | None) -> Parts | None:
        labels = study.codebook.from_stored(decode(stored or "{}"))
        known = form.path(labels)
        return parts.of_forms(form, [labels]) if all(cell.key in known for cell in form.compared) else None

    @cache
    def form_of(roles: str, users: int, assistants: int) -> Questionnaire:
        return Item(roles=roles, user_turns=users, assistant_turns=assistants).questionnaire(study)

    found, unlabelled = [], {}
    rows = items.values_list(
        *("id", "digest", "held", "stage", "handle", "outcomes__labels"),
        *("roles", "user_turns", "assistant_turns"),
    )
    for pk, digest, held, stage, handle, labels, *shape in rows.iterator(chunk_size=10_000):
        own = of_labels(form_of(*shape), labels)
        found.append(Scored(pk, digest, held, stage == Stage.DONE, own is None, own or {}))
        if own is None:
            unlabelled[pk] = (handle, study.codebook_version_id, stage, labels)
    voted = _by_votes(study, unlabelled)
    return sorted(
        item._replace(parts=voted[item.id]) if item.by_votes else item
        for item in found
        if item.id in voted or not item.by_votes
    )


def forget() -> None:
    _last_read.clear()


def _by_votes(study: Study, standing: dict[int, tuple[Any, ...]]) -> dict[int, Parts]:
    """Counting an item's votes is most of the work, so it is not done again while its rows are the same."""
    found, fresh = {}, {}
    alike: dict[Any, Any] = {}
    for ids in _chunks(list(standing)):
        keys = {pk: [standing[pk]] for pk in ids}
        for rows in (Rating.objects.counted(), Revote.objects.all()):
            for row in rows.filter(item__in=ids).values_list("item").annotate(Count("id"), Max("id")):
                keys[row[0]].append(row)
        known = {pk: _last_read.get(tuple(key)) for pk, key in keys.items()}
        if unread := [pk for pk in ids if known[pk] is None]:
            for case in casefile.load(study, list(Item.objects.filter(pk__in=unread))):
                # A change to the codebook may have reopened it, ahead of its stored stage.
                if case.consensus.stage is not Stage.BLIND:
                    own = parts.of_findings(case.form, case.consensus.cells)
                    known[case.item.pk] = {name: alike.setdefault(part, part) for name, part in own.items()}
        for pk, kept in known.items():
            if kept is not None:
                found[pk] = fresh[tuple(keys[pk])] = kept
    forget()
    _last_read.update(fresh)
    return found


def sample_of_metadata(items: Sequence[Scored]) -> list[Mapping[str, Any]]:
    """Chosen by digest, which owes nothing to the order of a file."""
    ids = [item.id for item in sorted(items, key=lambda item: item.digest) if not item.held][:SAMPLE]
    rows = (Conversation.objects.filter(item__in=chunk) for chunk in _chunks(ids))
    return [metadata for found in rows for metadata in found.values_list("metadata", flat=True)]


def described(items: Sequence[Scored], fields: Sequence[str]) -> Described:
    found = Described({name: [None] * len(items) for name in fields}, [item.digest for item in items])
    places = {item.id: place for place, item in enumerate(items) if not item.held}
    for ids in _chunks(list(places) if fields else []):
        rows = Conversation.objects.filter(item__in=ids).values_list("item", "metadata", "messages")
        for pk, metadata, messages in rows:
            for name, values in found.values.items():
                values[places[pk]] = groups.value_in(metadata, name)
            if said := tuple(message["content"] for message in messages if message["role"] == "user"):
                found.cases[places[pk]] = hash(str(metadata.get(SOURCE_ITEM, said)))
    return found


def _chunks(ids: list[int]) -> Iterator[list[int]]:
    rest = iter(ids)
    while chunk := list(islice(rest, CHUNK)):
        yield chunk
