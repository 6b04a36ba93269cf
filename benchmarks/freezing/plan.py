"""What a freeze is asked to do, from a draft or from the command line, and what that would give today."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import msgspec

from annotation.models import Study
from annotation.privacy import scan
from benchmarks.content.header import Credits
from benchmarks.content.items import Item, Split
from benchmarks.curation import cautions
from benchmarks.curation.candidates import Candidate, says
from benchmarks.curation.selection import Filter, Recipe, Selection, select
from benchmarks.freezing.parents import Parent
from benchmarks.freezing.source import Source
from benchmarks.freezing.studies import CHUNK, Studies
from benchmarks.labels.items import Pseudonyms
from benchmarks.labels.scanning import Flag, scan_writing
from benchmarks.models import Choice, Draft, Release, ReleaseText
from benchmarks.models.release import retraction_notice
from benchmarks.releases import queries
from clinquorum.core.access import Actor, require
from clinquorum.core.reporting.wording import listed
from clinquorum.core.roles import Permission

UNFILTERED = "Unfinished, so hidden from the filters of a curator who is on the panel"


@dataclass(frozen=True)
class Plan:
    credits: Credits
    recipe: Recipe = field(default_factory=Recipe)
    studies: Sequence[Study] = ()
    parent: Release | None = None
    with_metadata: bool = True
    # The curator's own, by key.
    rationales: Mapping[int, str] = field(default_factory=dict)
    # By key, the fingerprint of the scan's findings that the curator has cleared.
    cleared: Mapping[int, str] = field(default_factory=dict)
    # Items keep the sides that they had in the versions of this name.
    name: str = ""

    @classmethod
    def of(cls, draft: Draft) -> "Plan":
        choices = list(draft.choices.order_by("id"))
        included, excluded = ({c.key: c.reason for c in choices if c.verdict == v} for v in Choice.Verdict)
        moved = {choice.key: Split(choice.side) for choice in choices if choice.side}
        filters = tuple(
            Filter(f["facet"], tuple(f["values"]), f["exclude"]) for f in draft.recipe.get("filters", ())
        )
        return cls(
            credits=Credits(**draft.credits),
            recipe=Recipe(
                **{**draft.recipe, "filters": filters}, included=included, excluded=excluded, moved=moved
            ),
            studies=list(draft.studies.select_related("codebook_version").order_by("id")),
            parent=draft.parent,
            with_metadata=draft.with_metadata,
            rationales={choice.key: choice.rationale for choice in choices if choice.replaces_rationale},
            cleared={choice.key: choice.cleared for choice in choices if choice.cleared},
            name=draft.name,
        )


@dataclass(frozen=True)
class Votes:
    """What a curator needs to know of all the votes on the chosen items."""

    # Each with the specialty that a vote of theirs shows.
    raters: set[tuple[int | str, str]] = field(default_factory=set)
    # The keys of synthetic items on which the scan found something in what a rater wrote.
    suspect: set[int] = field(default_factory=set)
    digest: str = ""


class Curation:
    """A plan, applied to its studies or its parent as they stand."""

    def __init__(self, viewer: Actor, plan: Plan) -> None:
        require(viewer, Permission.CURATE_RELEASES)
        self.plan = plan
        self.source: Source = Parent(viewer, plan.parent) if plan.parent else Studies(viewer, plan.studies)
        self._found: dict[str, set[int]] = {}

    @cached_property
    def selection(self) -> Selection:
        return self.select(self.plan.recipe)

    @cached_property
    def visible(self) -> dict[int, Candidate]:
        """By key, the candidates that the viewer may look into."""
        return {c.key: c for c in self.source.candidates if c.key not in self.source.hidden}

    @cached_property
    def real_studies(self) -> set[str]:
        return {study["slug"] for study in self.source.describe() if study["provenance"] == "real"}

    @cached_property
    def flags(self) -> dict[int, Flag]:
        """By key, the chosen real items whose rationales may identify someone, and have not been cleared."""
        return self._flagged([c for c in self.selection.items if c.study in self.real_studies])

    @cached_property
    def synthetic_flags(self) -> dict[int, Flag]:
        """The same for the other items, whose raters are real all the same. These do not stop a freeze."""
        others = {c.key: c for c in self.selection.items if c.study not in self.real_studies}
        return self._flagged(
            [c for key, c in others.items() if key in self.votes.suspect or self.plan.rationales.get(key)]
        )

    @property
    def all_flags(self) -> dict[int, Flag]:
        return self.flags | self.synthetic_flags

    @cached_property
    def votes(self) -> Votes:
        """They are read once, and never held together."""
        chosen, finds = self.selection.items, lru_cache(CHUNK)(scan.find)
        synthetic = {c.key for c in chosen if c.study not in self.real_studies}
        traces, found, digest = self.source.traces([c.key for c in chosen]), Votes(), hashlib.sha256()
        while some := list(islice(traces, CHUNK)):
            digest.update(msgspec.json.encode(some))
            found.raters.update((t.rater, t.specialty) for t in some)
            found.suspect.update(t.key for t in some if t.key in synthetic and any(map(finds, t.texts)))
        return replace(found, digest=digest.hexdigest())

    @cached_property
    def earlier(self) -> dict[int, Split]:
        """By key, the side in the highest version of this name that holds the item, even a retracted one.

        An item is known by its row, since redaction changes its text, and otherwise by its conversation.
        """
        sides: dict[int, Split] = {}
        rows = self.source.study_items()
        for release in queries.versions_of(self.plan.name):
            held = list(release.items.order_by("-position").values_list("source", "text__digest", "split"))
            by_row: dict[int | None, str] = {row: split for row, _, split in held if row}
            by_digest = {digest: split for _, digest, split in held}
            for candidate in self.source.candidates:
                if side := by_row.get(rows[candidate.key]) or by_digest.get(candidate.digest):
                    sides.setdefault(candidate.key, Split(side))
        return sides

    def flag(self, candidate: Candidate, item: Item) -> Flag | None:
        return scan_writing(item, real=candidate.study in self.real_studies)

    def _flagged(self, candidates: Sequence[Candidate]) -> dict[int, Flag]:
        found = ((c.key, self.flag(c, item)) for c, item in self.opened(candidates))
        return {key: flag for key, flag in found if flag and self.plan.cleared.get(key) != flag.fingerprint}

    def examples(self, flags: Mapping[int, Flag]) -> str:
        """How many items these are, and the first that the viewer may know of."""
        named = [f"“{self.visible[key].id}”" for key in flags if key in self.visible][:3]
        return f"{len(flags):,}" + (f", such as {listed(named)}" if named else "")

    def opened(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Item]]:
        """Each as the release would hold it."""
        names = Pseudonyms()
        for candidate, stored in zip(candidates, self.read(candidates), strict=True):
            yield candidate, self.item(candidate, stored, names)

    def read(self, candidates: Sequence[Candidate]) -> Iterator[Any]:
        for start in range(0, len(candidates), CHUNK):
            yield from self.source.read(candidates[start : start + CHUNK])

    def item(self, candidate: Candidate, stored: Any, names: Pseudonyms) -> Item:
        return self.source.item(candidate, stored, names, self.plan.rationales.get(candidate.key))

    def select(self, recipe: Recipe) -> Selection:
        source = self.source
        candidates, withheld = source.candidates, source.withheld
        if recipe.filters and (hidden := len(candidates) - len(self.visible)):
            # Which hidden items a filter matches would give away what is hidden.
            candidates, withheld = list(self.visible.values()), withheld | {UNFILTERED: hidden}
        selection = select(
            candidates,
            recipe,
            withheld=withheld,
            containing=self.containing,
            earlier=lambda: self.earlier,
            has_private=self._parent_has_private,
        )
        if isinstance(source, Parent):
            # A new draw would publish some of the parent's private items.
            return replace(selection, private=source.private & {c.key for c in selection.items})
        return selection

    @property
    def _parent_has_private(self) -> bool:
        return bool(self.plan.parent and self.plan.parent.private_items)

    def rater_cautions(self) -> list[cautions.Caution]:
        """These read every vote, so they wait until a freeze is near."""
        found = cautions.lone_specialties(self.votes.raters)
        if flags := self.synthetic_flags:
            message = (
                f"Items whose rationales may identify someone: {self.examples(flags)}. The conversations are "
                "synthetic, but raters are real. Read what they wrote on a draft's Rationales tab."
            )
            found.append(cautions.Caution(message, [c for c in self.selection.items if c.key in flags]))
        return found

    def cautions(self) -> list[cautions.Caution]:
        selection = self.selection
        if not selection.items:
            return []
        found = cautions.too_few_urgent(selection) if self.source.codebook.level else []
        found += cautions.uneven_split(selection, self.plan.recipe.private) + cautions.repeats(selection)
        found += cautions.idle_keys(selection)
        for source in dict.fromkeys(
            s["drawn_from"]["sha256"] for s in self.source.describe() if "drawn_from" in s
        ):
            if notice := retraction_notice("", source, None):
                found.append(cautions.Caution(f"These conversations came from another release. {notice}"))
        if not self.plan.with_metadata:
            found += cautions.guidance_lost(self.source.codebook)
        if selection.private or self._parent_has_private:
            found += cautions.parted(selection)
            found += cautions.telling_filters(self.plan.recipe, subset=self._parent_has_private)
        if selection.private:
            talks = self.source.conversations([candidate.key for candidate in selection.items])
            found += cautions.duplicates_across_splits(selection, {k: cautions.likeness(m) for k, m in talks})
        if selection.private or Release.objects.published().filter(private_items__gt=0).exists():
            frozen = ReleaseText.objects.filter(item__release__published_at__isnull=False)
            earlier = {s: set(frozen.filter(item__split=s).values_list("digest", flat=True)) for s in Split}
            found += cautions.changed_sides(selection, earlier)
        return found

    def containing(self, words: str) -> set[int]:
        if words not in self._found:
            talks = self.source.conversations([candidate.key for candidate in self.source.candidates])
            self._found[words] = {key for key, messages in talks if says(messages, words)}
        return self._found[words]
