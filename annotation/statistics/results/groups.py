"""Items sorted into groups by one metadata field."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from annotation.codebooks.schema import field_in
from annotation.statistics.results import dates
from clinquorum.core.estimates import Ints

MOST_GROUPS = 200
NOT_GIVEN, NO_DATE, OTHERS = "(not given)", "(not a date)", "(all others)"
# They hold what is left over, so they come last and are not compared.
LEFTOVERS = {OTHERS: "All others", NO_DATE: "Not a date", NOT_GIVEN: "Not given"}
AMBIGUOUS = (
    "These dates do not show whether the day or the month comes first, so they are not grouped by week."
)


@dataclass(frozen=True)
class Group:
    # The value as text, or an ISO week such as "2025-W02".
    name: str
    label: str
    # The places of its items.
    members: Ints

    @property
    def leftover(self) -> bool:
        return self.name in LEFTOVERS


@dataclass(frozen=True)
class Grouping:
    groups: list[Group]
    by_week: bool = False
    ambiguous_dates: bool = False
    notes: list[str] = field(default_factory=list)


def of(name: str, metadata: Iterable[Mapping[str, Any]], day_first: bool | None = None) -> Grouping:
    return of_values(name, [value_in(each, name) for each in metadata], day_first)


def value_in(metadata: Mapping[str, Any], name: str) -> Any:
    """Whatever the case and spacing of the name. Dots lead into nested fields."""
    if (value := field_in(metadata, name)) is not None or "." not in name:
        return value
    outer, inner = name.split(".", 1)
    return value_in(nested, inner) if isinstance(nested := field_in(metadata, outer), dict) else None


def of_values(name: str, values: Sequence[Any], day_first: bool | None = None) -> Grouping:
    """An item whose value is a list is in the group of each entry, or in the week of its earliest date."""
    members: dict[str, list[int]] = {}
    for place, value in enumerate(values):
        for text in texts_of(value) or [NOT_GIVEN]:
            members.setdefault(text, []).append(place)
    days = dates.read(name, {text: len(at) for text, at in members.items() if text != NOT_GIVEN}, day_first)
    labels, notes = LEFTOVERS.copy(), []
    if days.found:
        dated, members = members, {}
        # From the latest, so that an item is left with its earliest day.
        in_order = sorted(dated, key=lambda text: days.found.get(text, date.max), reverse=True)
        earliest = {place: text for text in in_order for place in dated[text]}
        for place, text in sorted(earliest.items()):
            week = NOT_GIVEN if text == NOT_GIVEN else NO_DATE
            if day := days.found.get(text):
                week, label = _week(day)
                labels[week] = label
            members.setdefault(week, []).append(place)
    elif days.ambiguous:
        members = _merged(members, {text: dates.without_time(text) for text in members})
        notes.append(AMBIGUOUS)
    elif members.keys() <= {"true", "false", NOT_GIVEN}:
        labels |= {"true": "Yes", "false": "No"}
    names = sorted(members.keys() - LEFTOVERS.keys(), key=_in_order)
    if len(names) > MOST_GROUPS:
        rest = sorted(names, key=lambda text: -len(members[text]))[MOST_GROUPS:]
        notes.append(f"There are {len(names):,} values. All but the {MOST_GROUPS} commonest are one group.")
        members = _merged(members, dict.fromkeys(rest, OTHERS))
    if sum(map(len, members.values())) > len(values):
        notes.append("An item with several values is counted under each.")
    groups = [
        Group(text, labels.get(text, text), np.array(members[text], dtype=np.int64))
        for text in (*names, *LEFTOVERS)
        if text in members
    ]
    return Grouping(groups, bool(days.found), days.ambiguous, notes)


def without_small(grouping: Grouping, cases: Ints, fewest: int) -> Grouping:
    """For a reader who may not see single items, nor the values that set them apart."""
    kept = [g for g in grouping.groups if g.name != OTHERS and len(np.unique(cases[g.members])) >= fewest]
    names = {group.name for group in kept}
    if not (rest := [group.members for group in grouping.groups if group.name not in names]):
        return grouping
    others = Group(OTHERS, LEFTOVERS[OTHERS], np.unique(np.concatenate(rest)))
    notes = [*grouping.notes, f"Groups of fewer than {fewest} different cases are shown only to admins."]
    return replace(grouping, groups=[*kept, others], notes=notes)


def texts_of(value: Any) -> list[str]:
    """One spelling for 3, 3.0 and "3". Nothing for a value that is empty."""
    if isinstance(value, str):
        return [text] if (text := " ".join(value.split())) else []
    if isinstance(value, list):
        return list(dict.fromkeys(text for entry in value for text in texts_of(entry)))
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return [] if value in (None, {}) else [json.dumps(value, ensure_ascii=False, sort_keys=True)]


def numbered(keys: Iterable[Hashable]) -> Ints:
    """A number for each item, shared by those with the same key: a conversation's digest, or a persona."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


@lru_cache(maxsize=4096)
def _week(day: date) -> tuple[str, str]:
    year, week, weekday = day.isocalendar()
    monday = day - timedelta(weekday - 1)
    return f"{year:04}-W{week:02}", f"Week of {monday.day} {monday:%b %Y}"


def _merged(members: Mapping[str, list[int]], into: Mapping[str, str]) -> dict[str, list[int]]:
    found: dict[str, set[int]] = {}
    for text, places in members.items():
        found.setdefault(text if text == NOT_GIVEN else into.get(text, text), set()).update(places)
    return {text: sorted(places) for text, places in found.items()}


def _in_order(text: str) -> tuple[float, list[str], str]:
    """Numbers by size, and "bot 2" before "bot 10"."""
    number = float(text) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text) else np.inf
    parts = re.split(r"([0-9]+)", text.casefold())
    return number, [part.zfill(20) if n % 2 else part for n, part in enumerate(parts)], text
