"""The personas on which a patient's prompt can be previewed and checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from benchmarks.content.header import PERSONAS
from benchmarks.outside import personas
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core.access import Actor
from evaluation.protocols import filling
from evaluation.protocols.assess import patient

NEWEST_RELEASES, FIRST_PERSONAS = 20, 200


@dataclass(frozen=True)
class Group:
    title: str
    # By the value of its option: a persona's id, and its fields.
    personas: dict[str, tuple[str, Mapping[str, Any]]]

    @property
    def names(self) -> list[str]:
        return list({name: None for _, each in self.personas.values() for name in patient.field_names(each)})


def groups(viewer: Actor) -> list[Group]:
    """The newest release first, and the built-in personas last."""
    found = []
    for release in releases.releases().filter(kind=PERSONAS, retraction=None)[:NEWEST_RELEASES]:
        rows = access.readable_items(viewer, release).order_by("position")
        held = {
            str(pk): (id, msgspec.json.decode(text or "{}").get("metadata", {}))
            for pk, id, text in rows.values_list("id", "external_id", "text__content")[:FIRST_PERSONAS]
        }
        found += [Group(release.reference, held)] * bool(held)
    return [*found, Group("Built in", {name: (name, each) for name, each in personas.built_in().items()})]


def chosen(offered: list[Group], value: str) -> tuple[Group, Mapping[str, Any]]:
    group = next((each for each in offered if value in each.personas), offered[0])
    return group, group.personas.get(value, next(iter(group.personas.values())))[1]


def objection(text: str, offered: list[Group], value: str) -> str:
    """Empty if the prompt suits any of them. It is worded for the chosen one."""
    if any(not patient.objection(text, group.names) for group in offered):
        return ""
    return patient.objection(text, chosen(offered, value)[0].names)


def preview(text: str, offered: list[Group], value: str) -> dict[str, object]:
    group, fields = chosen(offered, value)
    if fault := patient.objection(text, group.names):
        return {"fault": fault}
    sent = patient.briefing(filling.undoubled(text), dict(sorted(fields.items())), group.names)
    return {"sent": sent, "fields": [f"{{{name}}}" for name in group.names]}
