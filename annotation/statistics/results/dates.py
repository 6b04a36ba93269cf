"""The days in a metadata field, as people and their tools write them. A time of day is taken as written."""

import calendar
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import NamedTuple

MONTHS = [name.lower() for name in calendar.month_name]
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
CLOCK = re.compile(
    r"(?:(?<=\d)t|,?\s+(?:at\s+)?|_)\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?:\s?[ap]\.?m\.?)?"
    r"(?:\s?[a-z]{1,5}\b)?(?:\s?[+-]\d\d?(?::?\d\d)?)?(?:\s?(?:utc|\(.*\)|\[.*\]))?"
)
YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?|[a-z]{3,9})[-/.月] ?(\d\d?)[日.]?")
NAMED = (
    re.compile(r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?(?: of)?[-/ ]?(?P<m>[a-z]{3,9})\.?,?[-/ ]?(?P<y>\d{4}|\d\d)"),
    re.compile(r"(?P<m>[a-z]{3,9})\.?[-/ ](?P<d>\d\d?)(?:st|nd|rd|th)?(?:, ?|[-/ ])(?P<y>\d{4}|\d\d)"),
)
EITHER_WAY = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
# These could be an id or a version, so they are dates only in a field whose name says so.
UNIX_TIME = re.compile(r"([12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?")
RUN_TOGETHER = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?\d{6}z?)?")
OF_TIME = re.compile(
    r"(?:^|[^a-z])(?:date|day|time|timestamp|datetime|created|updated|started|sent|at|ts|when)(?:$|[^a-z])"
)


class Days(NamedTuple):
    # By text. One that is no date is missing.
    found: dict[str, date]
    # Whether they are dates, but nothing says if the day or the month comes first. Then none is found.
    ambiguous: bool = False


def read(field: str, written: Mapping[str, int], day_first: bool | None = None) -> Days:
    """`written` counts each text. Unless most are dates, none is. One such as 13/01/2025 settles the rest."""
    timely = bool(OF_TIME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field).lower()))
    both = {text: ways for text in written if any(ways := _both_ways(text, timely))}
    if 2 * sum(written[text] for text in both) <= sum(written.values()):
        return Days({})
    if day_first is None:
        fits = [way for way in (0, 1) if all(ways[way] for ways in both.values())]
        if len(fits) != 1 and any(first != second for first, second in both.values()):
            return Days({}, ambiguous=True)
        day_first = fits[0] == 0
    return Days({text: day for text, ways in both.items() if (day := ways[0 if day_first else 1])})


def without_time(text: str) -> str:
    return CLOCK.sub("", WEEKDAY.sub("", " ".join(text.lower().split())), count=1)


def _both_ways(text: str, timely: bool) -> tuple[date | None, date | None]:
    """With the day first, and with the month first."""
    text, day = without_time(text) if len(text) < 100 else "", None
    if match := EITHER_WAY.fullmatch(text):
        first, mark, second, year = match.groups()
        if timely or mark == "/" or len(year) == 4:
            return _day(year, second, first), _day(year, first, second)
    elif match := YEAR_FIRST.fullmatch(text) or (RUN_TOGETHER.fullmatch(text) if timely else None):
        day = _day(*match.groups())
    elif match := NAMED[0].fullmatch(text) or NAMED[1].fullmatch(text):
        day = _day(match["y"], match["m"], match["d"])
    elif timely and (match := UNIX_TIME.fullmatch(text)):
        day = datetime.fromtimestamp(int(match[1]), UTC).date()
    return day, day


def _day(year: str, month: str, day: str) -> date | None:
    named = (number for number, name in enumerate(MONTHS) if name.startswith(month))
    with suppress(ValueError):
        number = int(month) if month.isdecimal() else next(named, 0)
        return date(int(year) + 2000 * (len(year) == 2), number, int(day))
    return None
