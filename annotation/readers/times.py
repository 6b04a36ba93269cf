"""The order that turns' own times and numbers give."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypeVar

from clinquorum.core.files.names import at, key, keys, quoted, words
from clinquorum.core.files.reading import Reading, Unreadable
from clinquorum.core.files.storable import cell_text, found

T = TypeVar("T")

TIME = {"time", "timestamp", "datetime", "created", "sent", "date"}
COUNTS = keys("turn turn_id turn_index turn_number order seq sequence position index idx utterance_idx")
NUMBER = re.compile(r"(-?\d{1,18}(?:\.\d+)?(?:[eE]\+?\d\d?)?)|\D*(\d{1,18})\D*")
# In seconds or milliseconds.
UNIX_TIME = re.compile(r"1[0-9]{9}([0-9]{3})?(\.[0-9]+)?")
CLOCK = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d{1,9})?))?\s?(?:([ap])\.?m\.?)?", re.IGNORECASE)
DATED = re.compile(r"(\w{1,9})[-/. ] ?(\w{1,9})[-/., ] ?(\d{1,4})(?:,? (?:at )?(.+))?")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

STARTED = "first_turn_time"
REORDERED = "Turns were put in order by {}, which is not their order in the file"
AGAINST = "Turns were kept in their order, though {} gives another"


def number_in(written: str) -> float | None:
    """The number in "3", "3.0" or "turn 3"."""
    number = NUMBER.fullmatch(written)
    return float(number[1] or number[2]) if number else None


def readings(written: Sequence[str]) -> list[list[float]]:
    """Each way in which all of these can be read as moments. 06/01/2025 is in January or in June."""
    if all(UNIX_TIME.fullmatch(each) for each in written):
        return [[float(each) for each in written]]
    try:
        moments = [datetime.fromisoformat(each if "-" in each else "") for each in written]
        return [[(moment - moments[0]).total_seconds() for moment in moments]]
    except (ValueError, TypeError):
        pass
    ways = []
    for day_first in (True, False):
        try:
            ways.append([_moment(each, day_first) for each in written])
        except ValueError:
            continue
    return ways


def agreed(written: Sequence[str]) -> list[float]:
    """The moments, where every reading puts them in the same order. Else empty."""
    ways = readings(written)
    orders = {tuple(sorted(range(len(way)), key=way.__getitem__)) for way in ways}
    return ways[0] if len(orders) == 1 else []


def go_back(written: Sequence[str]) -> bool:
    """Whether these are times, and some come before the one above however they are read."""
    return all(way != sorted(way) for way in readings(written) or [clock_times(written)])


def clock_times(written: Sequence[str]) -> list[float]:
    """Times with no date, which cannot say whether midnight has passed."""
    return [_seconds(each) for each in written] if all(CLOCK.fullmatch(each) for each in written) else []


def _moment(written: str, day_first: bool) -> float:
    if not (match := DATED.fullmatch(written)):
        raise ValueError(written)
    first, second, year, clock = match.groups()
    if len(first) == 4 and first.isdecimal():
        year, month, day = first, second, year
    elif second.isalpha() or (day_first and not first.isalpha()):
        day, month = first, second
    else:
        month, day = first, second
    number = MONTHS.index(month[:3].lower()) + 1 if month.isalpha() else int(month)
    date = datetime.fromisoformat(f"{int(year) + 2000 * (len(year) == 2):04}-{number:02}-{int(day):02}")
    return date.toordinal() * 86_400 + (_seconds(clock) if clock else 0)


def _seconds(written: str) -> float:
    if not (match := CLOCK.fullmatch(written)):
        raise ValueError(written)
    hour, minute, second, half = match.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    return hours * 3600 + int(minute) * 60 + float(second or 0)


def in_order(entries: list[Any], chosen: Sequence[str] | None, reading: Reading) -> list[Any]:
    """A list of turns by the keys that its owner chose. Else as it is, unless it plainly runs backwards."""
    if len(entries) < 2 or not all(isinstance(entry, dict) for entry in entries):
        return entries
    if chosen is not None:
        values = [[at(entry, name) for name in chosen] for entry in entries]
        return sorted_by(places_by(values, " + ".join(chosen)), entries) if chosen else entries
    for name in _telling(tuple(entries[0])):
        written = [cell_text(entry.get(name)) for entry in entries]
        counted = key(name) in COUNTS and all(each.isdecimal() and len(each) < 9 for each in written)
        moments = [float(each) for each in written] if counted else agreed(written)
        if moments != sorted(moments) and moments == sorted(moments, reverse=True):
            reading.count(REORDERED.format(quoted(name)), "conversation")
            return entries[::-1]
        if moments != sorted(moments) or (not moments and go_back(written)):
            reading.count(AGAINST.format(quoted(name)), "conversation")
            break
    return entries


def start_of(entries: list[Any]) -> dict[str, str]:
    """For the metadata: when a list of turns began, where each turn has a date of its own."""
    turns = [entry for entry in entries if isinstance(entry, dict)]
    for name in _telling(tuple(turns[-1])) if turns else ():
        written = [text for turn in turns if (text := cell_text(turn.get(name)))]
        if written and key(name) not in COUNTS and (ways := readings(written)):
            return {STARTED: written[ways[0].index(min(ways[0]))]}
    return {}


def places(written: Sequence[str], name: str) -> list[float]:
    """Where each turn comes, by a column that is known to give their order."""
    if moments := agreed(written) or clock_times(written):
        return moments
    if readings(written):
        raise Unreadable(
            f"The dates in {quoted(name)} give one order with the day first and another with the month "
            "first. Write them with the year first, as in 2025-01-06."
        )
    numbers = [number_in(each) for each in written]
    if None in numbers:
        bad = written[numbers.index(None)]
        raise Unreadable(
            f"{quoted(name)} gives the order of turns, but {quoted(bad)} is not a number.",
            found=found(flags=[("field", "order", ("",))]),
        )
    return [number for number in numbers if number is not None]


def places_by(values: Sequence[Any], name: str) -> list[tuple[float, ...]]:
    """The same, where each value may be a list, from several columns that its owner joined."""
    rows = [value if isinstance(value, list) else [value] for value in values]
    columns = [places([cell_text(each) for each in column], name) for column in zip_longest(*rows)]
    return list(zip(*columns, strict=True))


def sorted_by(where: Sequence[Any], turns: list[T]) -> list[T]:
    """A reply may share its number or time with what it answers. A backward list keeps that sense."""
    backwards = list(where) != sorted(where) and list(where) == sorted(where, reverse=True)
    placed = list(zip(where, turns, strict=True))[:: -1 if backwards else 1]
    return [turn for _, turn in sorted(placed, key=lambda each: each[0])]


@lru_cache(maxsize=256)
def _telling(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if key(name) in COUNTS or TIME.intersection(words(name))]
