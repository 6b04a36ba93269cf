"""The metadata fields by which a reader may see a study's results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from annotation.conversations import authors
from annotation.models import Origin, Study
from annotation.statistics.results import dates, groups
from annotation.statistics.results.measures import FEW_ITEMS
from clinquorum.core.access import Actor
from clinquorum.core.files.names import key, keys
from clinquorum.core.roles import Permission

OFFERED, DEEPEST = 200, 3
PERSONA = keys("persona persona_id persona_name")
CHATBOT = re.compile("(chatbot|bot|model|llm|provider|system)(name|id|version)?")


def sees_items(viewer: Actor) -> bool:
    return viewer is None or viewer.can(Permission.MANAGE_STUDIES)


def allowed(viewer: Actor, study: Study, names: Iterable[str]) -> list[str]:
    """A study that was drawn from a release may hold its private items, whose metadata needs a grant."""
    if sees_items(viewer) or not Origin.objects.filter(study=study).exists():
        return list(names)
    return [name for name in names if name in (authors.MODEL, authors.PROMPT)]


def offered(sample: Sequence[Mapping[str, Any]]) -> list[str]:
    """Those that set items apart. The chatbot's comes first, and one that is as good as an id last."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    seen: Counter[str] = Counter()
    for metadata in sample:
        for name, value in _flat(metadata.items()):
            if texts := groups.texts_of(value):
                values[name].update(texts)
                seen[name] += 1

    def place(name: str) -> tuple[bool, bool, str]:
        many = 2 * len(values[name]) > seen[name] and not any(dates.read(name, values[name]))
        return not CHATBOT.fullmatch(key(name)), many, name.casefold()

    names = [n for n, count in seen.most_common(OFFERED) if len(values[n]) > 1 or count < len(sample)]
    return sorted(names, key=place)


def persona_field(sample: Sequence[Mapping[str, Any]]) -> str:
    """The field that says who the patient is, if there are enough patients to resample."""
    names = sorted({name for metadata in sample for name in metadata if key(name) in PERSONA})
    enough = (n for n in names if len({str(each[n]) for each in sample if n in each}) >= FEW_ITEMS)
    return next(enough, "")


def _flat(pairs: Iterable[tuple[str, Any]], depth: int = 1) -> Iterator[tuple[str, Any]]:
    for name, value in pairs:
        if isinstance(value, dict) and depth < DEEPEST:
            yield from _flat(((f"{name}.{inner}", part) for inner, part in value.items()), depth + 1)
        elif name.strip() and name.isprintable():
            yield name, value
