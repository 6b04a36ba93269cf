"""A release as a source of items, for a subset."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from annotation.readers.records import Message
from annotation.statistics.inputs import Rater
from benchmarks.content.items import Item, SealedItem, Split
from benchmarks.curation.candidates import Candidate
from benchmarks.freezing.source import Trace
from benchmarks.labels.items import Pseudonyms, for_subset
from benchmarks.labels.scanning import writing
from benchmarks.labels.source import KIND
from benchmarks.models import Release
from benchmarks.releases import access, queries
from benchmarks.releases.holds import since_freezing
from clinquorum.core.access import Actor
from clinquorum.core.errors import Refusal


class Parent:
    def __init__(self, viewer: Actor, release: Release) -> None:
        access.require_standing(release)
        codebook = queries.codebook_of(release)
        if codebook is None or release.kind != KIND:
            raise Refusal(f"{release.reference} holds no panel's labels, so it cannot be curated here.")
        self.viewer, self.release = viewer, release
        self.codebook, self.definition = codebook, release.header.codebook or {}
        if not access.may_see_totals(viewer, release):
            raise Refusal("You may still rate some of this release's items, so another admin must curate it.")

    @cached_property
    def candidates(self) -> list[Candidate]:
        found = queries.candidates(self.release.items.all(), with_metadata=True, codebook=self.codebook)
        return [candidate for candidate in found if candidate.key not in self._held]

    @cached_property
    def _held(self) -> dict[int, str]:
        return since_freezing(self.release)

    @cached_property
    def withheld(self) -> dict[str, int]:
        absent = 0 if self.release.private_salt else self.release.private_items
        missing = {"In the parent's private split, which is not here": absent} if absent else {}
        return missing | dict(Counter(self._held.values()))

    @cached_property
    def private(self) -> set[int]:
        return set(self.release.items.filter(split=Split.PRIVATE).values_list("id", flat=True))

    @cached_property
    def hidden(self) -> set[int]:
        hidden = self.release.items.filter(source__in=access.hidden_items(self.viewer))
        return set(hidden.values_list("id", flat=True))

    def check_settled(self) -> None:
        """A frozen release always is."""

    def study_items(self) -> Mapping[int, int | None]:
        return dict(self.release.items.values_list("id", "source"))

    def conversations(self, keys: Sequence[int]) -> Iterator[tuple[int, list[Message]]]:
        for start in range(0, len(keys), queries.CHUNK):
            yield from queries.conversations(
                self.release.items.filter(pk__in=keys[start : start + queries.CHUNK])
            )

    def traces(self, keys: Sequence[int]) -> Iterator[Trace]:
        for start in range(0, len(keys), queries.CHUNK):
            for row in queries.rows(keys[start : start + queries.CHUNK]):
                item = queries.sealed_item(row).open()
                yield Trace(row.pk, "", "", writing(item))
                for vote in item.payload["votes"]:
                    yield Trace(row.pk, vote["rater"], vote["specialty"] or "", ())

    def read(self, chosen: Sequence[Candidate]) -> list[SealedItem]:
        rows = {row.pk: queries.sealed_item(row) for row in queries.rows(c.key for c in chosen)}
        return [rows[candidate.key] for candidate in chosen]

    def item(
        self, candidate: Candidate, stored: SealedItem, names: Pseudonyms, rationale: str | None
    ) -> Item:
        return for_subset(self.codebook, stored.open(), names, rationale)

    def describe(self) -> list[dict[str, Any]]:
        now = {
            study.slug: {"provenance": study.provenance, "ethics_reference": study.ethics_reference}
            for study in self.release.real_studies()
        }
        return [study | now.get(study["slug"], {}) for study in self.release.header.facts["studies"]]

    def profiles(self, names: Pseudonyms) -> dict[str, tuple[int, Rater]]:
        """Nothing leads from the parent's pseudonyms back to anyone's profile."""
        return {name: (number, Rater()) for number, name in enumerate(names.values())}
