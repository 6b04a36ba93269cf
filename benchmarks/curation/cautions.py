"""What a curator should know before freezing. None of these stops a freeze."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from annotation.codebooks.schema import Codebook
from annotation.readers.records import Message
from benchmarks.content.canonical import sha256
from benchmarks.content.items import Split
from benchmarks.curation.candidates import Candidate
from benchmarks.curation.selection import DROP, Recipe, Selection, from_votes
from benchmarks.curation.splitting import groups
from clinquorum.core.reporting.wording import listed, name_of

MISS_RATE = 0.05
CONFIDENCE = 0.95
# The least n for which (1 - MISS_RATE) ** n <= 1 - CONFIDENCE, which is 59.
URGENT_NEEDED = math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - MISS_RATE))
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Caution:
    message: str
    items: Sequence[Candidate] = ()


def best_miss_rate(urgent: int) -> float:
    """The exact one-sided 95% upper limit on the miss rate after no miss in n: 1 - 0.05 ** (1 / n)."""
    return float(1 - (1 - CONFIDENCE) ** (1 / urgent))


def urgent_claim(urgent: int, where: str) -> str:
    """Why so few distinct urgent cases cannot support a claim, or "" when there are enough."""
    if urgent >= URGENT_NEEDED:
        return ""
    needed = f"Showing a miss rate under {MISS_RATE:.0%} takes {URGENT_NEEDED} without a miss."
    if not urgent:
        return f"{where} has no urgent cases, so it cannot show how often a model misses one. {needed}"
    return (
        f"{where} has {urgent} distinct urgent case{'s' * (urgent != 1)}. A model that missed none could "
        f"still have a miss rate of up to {best_miss_rate(urgent):.1%} (95% confidence). {needed}"
    )


def too_few_urgent(selection: Selection) -> list[Caution]:
    """A conversation that is in twice is one case."""
    cases = Counter(
        split for split, _ in {(selection.split_of(c), c.digest) for c in selection.items if c.urgent}
    )
    places = (
        {split: f"The {split} set" for split in Split}
        if selection.private
        else {Split.PUBLIC: "This release"}
    )
    return [Caution(claim) for split, where in places.items() if (claim := urgent_claim(cases[split], where))]


def uneven_split(selection: Selection, fraction: float) -> list[Caution]:
    total, private = len(selection.items), len(selection.private)
    if not fraction or not total or (private and abs(private - fraction * total) <= max(1, 0.05 * total)):
        return []
    shared = " or ".join(["a conversation", *selection.group_keys])
    because = f"items that share {shared} stay together"
    if selection.fixed:
        because = (
            f"{len(selection.fixed):,} keep the side that an earlier version or an admin gave them. "
            "To change that, move items on a draft's Items tab"
        )
    return [
        Caution(
            f"The private set has {private:,} of {total:,} items, not the {fraction * 100:g}% that you "
            f"asked for, because {because}."
        )
    ]


def idle_keys(selection: Selection) -> list[Caution]:
    """A misspelt key would put one patient on both sides, in silence."""
    return [
        Caution(f"No item has the field “{key}”, so it keeps no items together. Check its spelling.")
        for key in selection.group_keys
        if selection.private and not any(key in candidate.metadata for candidate in selection.items)
    ]


def parted(selection: Selection) -> list[Caution]:
    """Only a side that was not drawn can part a group."""
    if not selection.fixed:
        return []
    related = groups(selection.items, selection.group_keys)
    apart = [c for group in related if len(set(map(selection.split_of, group))) > 1 for c in group]
    shared = " or ".join(["a conversation", *selection.group_keys])
    message = f"{len(apart):,} items share {shared} with an item in the other set. Move them to one side."
    return [Caution(message, apart)] if apart else []


def telling_filters(recipe: Recipe, *, subset: bool) -> list[Caution]:
    """For a release that has private items, or whose parent has."""
    drops = not recipe.keep_contested or (subset and recipe.splits == DROP)
    if not drops and not any(from_votes(rule.facet) for rule in recipe.filters):
        return []
    return [
        Caution(
            "You choose items by their labels or outcomes. The release reports each such step and its count, "
            "which tells readers something of the private items' labels."
        )
    ]


def lone_specialties(raters: Iterable[tuple[object, str]]) -> list[Caution]:
    """`raters` pairs whoever gave a vote with the specialty that the vote shows."""
    members = Counter(specialty for _, specialty in set(raters) if specialty)
    lone = [name_of(specialty) for specialty, count in sorted(members.items()) if count == 1]
    message = (
        "A specialty has only one member among this release's raters: {}. Votes show their specialty, so "
        "anyone who knows the panel can tell what that person answered and wrote. Ask them first."
    )
    return [Caution(message.format(listed(lone)))] if lone else []


def guidance_lost(codebook: Codebook) -> list[Caution]:
    """For a release without metadata."""
    fields = sorted({f"“{q.guidance_by.field}”" for q in codebook.questions if q.guidance_by})
    message = (
        "Some of the clinicians' guidance was chosen by {}. Without metadata, a model that labels this "
        "release will not get that guidance."
    )
    return [Caution(message.format(listed(fields)))] if fields else []


def repeats(selection: Selection) -> list[Caution]:
    uses = Counter(candidate.digest for candidate in selection.items)
    repeated = [candidate for candidate in selection.items if uses[candidate.digest] > 1]
    message = (
        f"{len(repeated):,} items have the same conversation as another. They stay in one set, and each "
        "counts in a score."
    )
    return [Caution(message, repeated)] if repeated else []


def likeness(messages: Iterable[Message]) -> str:
    """Equal for conversations in which the user says the same words, whatever the replies, case and marks."""
    said = " ".join(message["content"] for message in messages if message["role"] == "user")
    words = _WORD.findall(said.casefold())
    return sha256(" ".join(words)) if words else ""


def duplicates_across_splits(selection: Selection, likenesses: Mapping[int, str]) -> list[Caution]:
    alike = defaultdict(list)
    for candidate in selection.items:
        alike[likenesses.get(candidate.key) or candidate.digest].append(candidate)
    straddling = [
        c for group in alike.values() if len(set(map(selection.split_of, group))) > 1 for c in group
    ]
    message = (
        f"{len(straddling):,} items are duplicates across the splits: the user says the same in a public "
        "item as in a private one. Exclude one of each, or keep them together by their metadata."
    )
    return [Caution(message, straddling)] if straddling else []


def changed_sides(selection: Selection, earlier: Mapping[Split, set[str]]) -> list[Caution]:
    """`earlier` holds the digests in each split of the releases that exist already."""
    messages = {
        Split.PRIVATE: "Private here, but already public in another release: {:,} of the items.",
        Split.PUBLIC: "Public here, which would give away a private set: {:,} of the items.",
    }
    public = earlier.get(Split.PUBLIC, set())
    others = {Split.PRIVATE: public, Split.PUBLIC: earlier.get(Split.PRIVATE, set()) - public}
    cautions = []
    for split, message in messages.items():
        if moved := [
            c for c in selection.items if selection.split_of(c) is split and c.digest in others[split]
        ]:
            cautions.append(Caution(message.format(len(moved)), moved))
    return cautions
