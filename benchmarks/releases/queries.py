"""Finding releases and reading their items."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from django.db.models import QuerySet
from django.http import Http404

from annotation.codebooks import definitions
from annotation.codebooks.schema import Codebook
from annotation.readers.records import Message
from benchmarks.content import comparison, details, versions
from benchmarks.content.items import SealedItem, Split
from benchmarks.content.snapshot import Snapshot
from benchmarks.curation.candidates import METADATA, Candidate, says
from benchmarks.curation.selection import Filter, Recipe, select
from benchmarks.labels import forms
from benchmarks.labels.source import WITH_CODEBOOK
from benchmarks.models import Release, ReleaseItem
from clinquorum.core.errors import Refusal

CHUNK = 500


class Summary(msgspec.Struct):
    """The parts of a payload that lists show. Decoding into it skips the votes, which are most of it."""

    study: str = ""
    labels: dict[str, Any] = {}
    outcomes: dict[str, str] = {}
    urgent: bool | None = None


class Text(msgspec.Struct):
    messages: list[Message] = []
    metadata: dict[str, Any] = {}


read_summary = msgspec.json.Decoder(Summary).decode
read_text = msgspec.json.Decoder(Text).decode


def releases() -> QuerySet[Release]:
    return Release.objects.published().select_related("retraction").defer("content").order_by("-id")


def find(name: str, version: str) -> Release | None:
    return releases().filter(name__iexact=name, version=version).first()


def release_named(reference: str) -> Release:
    release = find(*versions.parse_reference(reference))
    if release is None:
        known = ", ".join(release.reference for release in releases()[:20]) or "none yet"
        raise Refusal(f"There is no release “{reference}”. The latest releases are: {known}.")
    return release


def release_or_404(reference: str) -> Release:
    name, _, version = reference.partition("@")
    if release := find(name, version):
        return release
    raise Http404("There is no such release.")


def versions_of(name: str) -> list[Release]:
    """The newest first."""
    found = releases().filter(name__iexact=name)
    return sorted(found, key=lambda release: versions.precedence(release.version), reverse=True)


def before(release: Release) -> Release | None:
    """What it is most likely to be compared with: the version before it, or else its parent."""
    own = versions.precedence(release.version)
    earlier = (other for other in versions_of(release.name) if versions.precedence(other.version) < own)
    parent = release.header.parent
    return next(earlier, None) or (releases().filter(sha256=parent.sha256).first() if parent else None)


def standing_subsets(release: Release) -> list[Release]:
    """Its subsets, and theirs, that have not been retracted."""
    found = []
    for subset in releases().filter(content__contains=release.sha256).order_by("id"):
        if subset.header.parent and subset.header.parent.sha256 == release.sha256:
            found += ([] if subset.retracted else [subset]) + standing_subsets(subset)
    return found


def safety_contact(release: Release) -> str:
    """The one named when it was imported as real, or when the release that it is a subset of was."""
    if hasattr(release, "safety_contact"):
        return release.safety_contact.email
    parent = release.header.parent and releases().filter(sha256=release.header.parent.sha256).first()
    return safety_contact(parent) if parent else ""


def codebook_of(release: Release) -> Codebook | None:
    definition = release.header.codebook
    return definitions.parse(definition) if release.kind in WITH_CODEBOOK and definition else None


def snapshot(release: Release, *, private: bool) -> Snapshot:
    def read(split: Split) -> Iterator[SealedItem]:
        fields = ("external_id", "payload", "text__content", "text_sha256")
        return (SealedItem(*row) for row in in_chunks(release.items.filter(split=split), *fields))

    return Snapshot(release.sealed, read, release.private_salt or None if private else None)


def sealed_item(item: ReleaseItem) -> SealedItem:
    text = item.text.content if hasattr(item, "text") else None
    return SealedItem(item.external_id, item.payload, text, item.text_sha256)


def in_chunks(items: QuerySet[ReleaseItem], *fields: str) -> Iterator[Sequence[Any]]:
    """One release's rows in order, with no cursor left open while the caller writes."""
    last = 0
    while rows := list(
        items.filter(position__gt=last).order_by("position").values_list("position", *fields)[:CHUNK]
    ):
        last = rows[-1][0]
        yield from (row[1:] for row in rows)


def candidates(
    items: QuerySet[ReleaseItem], *, with_metadata: bool, codebook: Codebook | None = None
) -> list[Candidate]:
    fields = ["id", "external_id", "text__digest", "payload", *(["text__content"] if with_metadata else [])]
    found, questions = [], forms.labelled(codebook) if codebook else {}
    for key, name, digest, payload, *text in in_chunks(items, *fields):
        it = read_summary(payload)
        metadata = read_text(text[0] or "{}").metadata if text else {}
        found.append(
            Candidate(
                key, name, it.study, digest or "", it.labels, it.outcomes, it.urgent, metadata, questions
            )
        )
    return found


def conversations(items: QuerySet[ReleaseItem]) -> Iterator[tuple[int, list[Message]]]:
    for key, text in in_chunks(items, "id", "text__content"):
        yield key, read_text(text or "{}").messages


def matching(
    items: QuerySet[ReleaseItem], filters: Iterable[Filter], codebook: Codebook | None = None
) -> list[int]:
    """The rows that pass every filter. Words are looked for in the id, the conversation or the persona."""
    filters = tuple(filters)
    if not filters:
        return list(items.order_by("position").values_list("id", flat=True))
    by_metadata = any(rule.facet.startswith(METADATA) for rule in filters)
    pool = candidates(items, with_metadata=by_metadata, codebook=codebook)

    def containing(words: str) -> set[int]:
        named = {candidate.key for candidate in pool if words.casefold() in candidate.id.casefold()}
        texts = ((key, read_text(text or "{}")) for key, text in in_chunks(items, "id", "text__content"))
        return named | {key for key, text in texts if says(text.messages or _as_turns(text.metadata), words)}

    recipe = Recipe(filters=filters, group_keys=())
    return [candidate.key for candidate in select(pool, recipe, containing=containing).items]


def _as_turns(persona: dict[str, Any]) -> list[Message]:
    return [{"role": "user", "content": str(value)} for value in persona.values()]


def rows(keys: Iterable[int]) -> QuerySet[ReleaseItem]:
    return ReleaseItem.objects.filter(pk__in=list(keys)).select_related("text").order_by("position")


def entries(release: Release, items: QuerySet[ReleaseItem]) -> Iterator[comparison.Entry]:
    fields = ("external_id", "split", "text__digest", "payload", "text__content")
    for name, split, digest, payload, text in in_chunks(items, *fields):
        if release.kind in WITH_CODEBOOK:
            summary = read_summary(payload)
            labels = {**summary.labels, **({} if summary.urgent is None else {"urgent": summary.urgent})}
            rest = details.of_labelled(payload, text)
        else:
            labels, rest = msgspec.json.decode(payload), details.of_outside(text)
        yield comparison.Entry(name, Split(split), digest or "", labels, rest)
