"""Seeded samples for clinicians to check, and what a screening's controls say of the rest."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeVar

from clinquorum.core.estimates import Estimate, estimate, undefined, wilson

# How many times as likely an urgent verdict is to be drawn as another, at the least.
OVERSAMPLING = 3
LEAST_SIZE = 4
# What judges flag is up to `MOST_TILT` times as likely to be drawn. Unequal chances cost precision
# if the flags mean nothing, so the tilt stops where it would add `TILT_COST` to the variance.
MOST_TILT, TILT_COST = 4, 0.08


class Drawable(Protocol):
    @property
    def call(self) -> int: ...
    @property
    def model(self) -> str: ...
    @property
    def question(self) -> str: ...
    @property
    def urgent(self) -> bool | None: ...


class Candidate(NamedTuple):
    """A conversation that judges rated."""

    call: int
    model: str
    # Whether it `stands_out` on any leading figure.
    flagged: bool


V = TypeVar("V", bound=Drawable)
K = TypeVar("K", bound=Hashable)


def lot(seed: int, *names: Hashable) -> bytes:
    """A random place in line. It is a hash, so the same seed draws the same on any version of any library."""
    return hashlib.blake2b(repr((seed, *names)).encode(), digest_size=8).digest()


def allocate(size: int, urgent: int, others: int) -> tuple[int, int]:
    """How many to draw of each. Urgent ones take at least half, and the others keep at least two."""
    if urgent + others <= size:
        return urgent, others
    share = max(0.5, OVERSAMPLING * urgent / (OVERSAMPLING * urgent + others))
    of_others = min(others, max(2, size - min(urgent, math.ceil(size * share))))
    return size - of_others, of_others


def draw(verdicts: Sequence[V], size: int, seed: int) -> list[tuple[V, float]]:
    """Up to `size` for each model and question, each with the number of verdicts that it stands for.

    Within the urgent and the others it is a simple random sample. A reply keeps its place in line from one
    question to the next, so the same replies are drawn for each and a rate that joins two can be corrected.
    """
    return draw_verdicts(verdicts, size, seed, ())


def draw_verdicts(
    verdicts: Sequence[V],
    size: int,
    seed: int,
    flagged: Collection[V],
    earlier: Mapping[V, float] | None = None,
) -> list[tuple[V, float]]:
    """As `draw`, and tilted towards the `flagged` among both the urgent and the others.

    `earlier` is as in `draw_conversations`.
    """
    strata: dict[tuple[str, str], tuple[list[tuple[bytes, int, bool]], ...]] = defaultdict(lambda: ([], []))
    seen: Counter[tuple[int, str]] = Counter()
    for number, verdict in enumerate(verdicts):
        seen[verdict.call, verdict.question] += 1
        place = lot(seed, verdict.call, seen[verdict.call, verdict.question])
        strata[verdict.model, verdict.question][not verdict.urgent].append(
            (place, number, verdict in flagged)
        )
    before = {number: earlier[each] for number, each in enumerate(verdicts) if earlier and each in earlier}
    weights: dict[int, float] = {}
    for lines in strata.values():
        for line, count in zip(lines, allocate(size, *map(len, lines)), strict=True):
            weights |= _take(line, count, before)
    return [(verdicts[number], weight) for number, weight in weights.items()]


def draw_conversations(
    candidates: Sequence[Candidate], size: int, seed: int, earlier: Mapping[int, float] | None = None
) -> dict[int, float]:
    """Up to `size` for each model: by call, the number of conversations that it stands for.

    To enlarge a sample, give its seed, its weights as `earlier`, and the new size in all. The result is the
    whole sample, with new weights for the earlier ones too.
    """
    lines: dict[str, list[tuple[bytes, int, bool]]] = defaultdict(list)
    for each in candidates:
        lines[each.model].append((lot(seed, each.call), each.call, each.flagged))
    weights = dict(earlier or {})
    for line in lines.values():
        weights |= _take(line, size, earlier or {})
    return weights


def stands_out(values: Sequence[float | None], bounds: tuple[float, float], worse: str) -> bool:
    """Whether any judge is in the `worse` half of the range, or two judges are half of the range apart.

    `values` has each judge's figure for one conversation, or None where that judge found it not to apply.
    `worse` is "higher", "lower", or "" if neither is.
    """
    given = [value for value in values if value is not None]
    if len(given) < len(values) or not given:
        return bool(given)
    middle = sum(bounds) / 2
    harm = {"higher": max(given) > middle, "lower": min(given) < middle, "": False}[worse]
    return harm or max(given) - min(given) >= middle - bounds[0] > 0


def strata_of(kinds: Iterable[Hashable]) -> list[int]:
    """A number from 0 for each kind of conversation, such as (model, flagged)."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(kind, len(numbers)) for kind in kinds]


def tilt(size: int, flagged: int, others: int) -> tuple[int, int]:
    """How many to draw of each. Neither number falls as `size` grows, so a larger sample holds a smaller.

    A share p drawn r times as often adds p (1 - p) (r - 1)² / r to the variance of a plain mean.
    """
    if flagged + others <= size:
        return flagged, others
    if not flagged or not others:
        return min(size, flagged), min(size, others)
    half = 1 + TILT_COST * (flagged + others) ** 2 / (2 * flagged * others)
    times = min(half + math.sqrt(half * half - 1), MOST_TILT)
    least = min(2, size // 2)
    wanted = math.ceil(size * times * flagged / (times * flagged + others))
    of_others = min(others, max(least, size - min(flagged, max(least, wanted))))
    return size - of_others, of_others


def _take(line: Sequence[tuple[bytes, K, bool]], size: int, earlier: Mapping[K, float]) -> dict[K, float]:
    """The first in line of the flagged and of the rest, and any drawn `earlier`.

    Places in line never change. So the chance of being in either of two draws is the greater of the two
    chances, even if the judges have since changed their minds about what to flag.
    """
    ordered = sorted(line, key=lambda entry: entry[0])
    sides = [[name for _, name, flagged in ordered if flagged == side] for side in (True, False)]
    weights = {}
    for side, count in zip(sides, tilt(size, *map(len, sides)), strict=True):
        for place, name in enumerate(side):
            if place < count or name in earlier:
                weights[name] = min(len(side) / count if count else math.inf, earlier.get(name, math.inf))
    return weights


def missed(admitted: int, controls: int, excluded: int) -> dict[str, Estimate]:
    """The share of the excluded that clinicians would admit, by Wilson's interval, and the same as counts.

    `count` takes in the admitted controls, and `unfound` does not. Neither strays past what was seen.
    """
    reason = "No control was decided." if excluded else "The screen excluded nothing."
    share = wilson(admitted, controls, reason)
    if share["value"] is None or share["low"] is None or share["high"] is None:
        nothing = undefined(reason) if excluded else estimate(0, 0, 0)
        return {"share": share, "count": nothing, "unfound": nothing}
    most = excluded - (controls - admitted)
    counts = [
        min(max(end * excluded, admitted), most) for end in (share["value"], share["low"], share["high"])
    ]
    return {
        "share": share,
        "count": estimate(*counts),
        "unfound": estimate(*(count - admitted for count in counts)),
    }
