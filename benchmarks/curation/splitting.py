"""The seeded private split. Related items stay on one side, or the public ones would give the others away."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from benchmarks.content.items import Split
from benchmarks.curation.candidates import METADATA, Candidate, lot
from benchmarks.curation.sampling import proportional_shares, stratify

_USUAL_KEYS = ("persona", "personaid", "personaname", "source", "sourceid", "sourceitem")


def usual_group_keys(candidates: Sequence[Candidate]) -> list[str]:
    """The metadata keys that name a persona or a source. One that every item shares sets none apart."""
    keys = {key for candidate in candidates for key in candidate.metadata}
    named = sorted(key for key in keys if "".join(filter(str.isalnum, key)).casefold() in _USUAL_KEYS)
    return [key for key in named if len({c.values(METADATA + key) for c in candidates}) > 1]


def groups(candidates: Sequence[Candidate], keys: Sequence[str]) -> list[list[Candidate]]:
    """Items linked, directly or through others, by their conversation or by a value of one of the keys."""
    leaders = list(range(len(candidates)))

    def leader(n: int) -> int:
        while leaders[n] != n:
            leaders[n] = leaders[leaders[n]]
            n = leaders[n]
        return n

    first_with: dict[tuple[str | None, str], int] = {}
    for n, candidate in enumerate(candidates):
        ties: list[tuple[str | None, str]] = [(None, candidate.digest)]
        ties += [(key, value) for key in keys for value in candidate.values(METADATA + key) if value]
        for tie in ties:
            leaders[leader(n)] = leader(first_with.setdefault(tie, n))
    members = defaultdict(list)
    for n, candidate in enumerate(candidates):
        members[leader(n)].append(candidate)
    return list(members.values())


def private_keys(
    candidates: Sequence[Candidate],
    fraction: float,
    keys: Sequence[str],
    seed: int,
    *,
    strata: Sequence[str] = (),
    sides: Mapping[int, Split] | None = None,
    others: Sequence[Candidate] = (),
) -> set[int]:
    """Whole groups, in a seeded order, each taken if it brings the private split nearer to its size and mix.

    An item with an entry in `sides` stays there, and the rest of its group joins it, in private if in doubt.
    `others` are not in the release, but have a side which their group joins in the same way.
    Neither split is left empty unless the groups and sides allow nothing else.
    """
    sides, chosen = sides or {}, {candidate.key for candidate in candidates}
    private: set[int] = set()
    free = []
    for group in groups([*candidates, *others], keys):
        taken = {sides[c.key] for c in group if c.key in sides}
        if Split.PRIVATE in taken:
            private.update(c.key for c in group if c.key in chosen and sides.get(c.key) != Split.PUBLIC)
        elif not taken:
            free.append(group)
    if fraction <= 0 or not free:
        return private
    free.sort(key=lambda group: lot(seed, "split", min(c.digest for c in group)))
    total, layers = len(candidates), stratify(candidates, strata, seed)
    stratum = {candidate.key: n for n, layer in enumerate(layers) for candidate in layer}
    # How many more private items each stratum should have.
    lack = [fraction * total]
    if len(layers) > 1:
        lack = [*proportional_shares([len(layer) for layer in layers], round(fraction * total))]
    target = sum(lack)
    for key in private:
        lack[stratum[key]] -= 1
    for group in free:
        grown, adds = len(private) + len(group), Counter(stratum[candidate.key] for candidate in group)
        nearer = abs(len(private) - target) - abs(grown - target)
        nearer += sum(abs(lack[n]) - abs(lack[n] - count) for n, count in adds.items())
        if grown < total and nearer > 0:
            private.update(candidate.key for candidate in group)
            for n, count in adds.items():
                lack[n] -= count
    smallest = min(free, key=len)
    return private or {candidate.key for candidate in smallest if len(smallest) < total}
