"""How the items of an `assess` run belong together: in groups, and in the units that are resampled."""

from collections.abc import Hashable, Mapping
from typing import Any

import msgspec
from django.db.models import QuerySet

from annotation.results.fields import persona_field
from annotation.statistics.results import groups, report
from annotation.statistics.results.report import Grouped
from benchmarks.models import ReleaseItem
from benchmarks.releases.queries import in_chunks
from evaluation.protocols.assess.protocol import Assess
from evaluation.protocols.assess.scoring import OWN_METRICS
from evaluation.protocols.replying import to_last_user_turn
from evaluation.scoring.measures import Scoring


class Grouper:
    """By the rules of a study's results. Arrays follow the order of the items."""

    def __init__(self, protocol: Assess, items: QuerySet[ReleaseItem]) -> None:
        metadata: list[Mapping[str, Any]] = []
        conversations: list[Hashable] = []
        cases: list[Hashable] = []
        for pk, content in in_chunks(items, "id", "text__content"):
            text = msgspec.json.decode(content or "{}")
            messages = text.get("messages", [])
            # Items that differ only in a reply which is dropped put the same question to a model.
            used = messages if protocol.stored else to_last_user_turn(messages)
            said = tuple(turn["content"] for turn in messages if turn["role"] == "user")
            metadata.append(text.get("metadata") or {})
            conversations.append(hash(tuple((turn["role"], turn["content"]) for turn in used) or pk))
            cases.append(hash(said or pk))
        self.groupings = {name: groups.of(name, metadata) for name in protocol.options.by}
        self.clusters = self._conversations = groups.numbered(conversations)
        self._cases = groups.numbered(cases)
        if persona := persona_field(metadata):
            people = (tuple(groups.texts_of(each.get(persona))) for each in metadata)
            self.clusters = self._cases = groups.numbered(
                who or own for who, own in zip(people, conversations, strict=True)
            )

    def grouped(self, scoring: Scoring) -> Grouped:
        measures = {name: each for name, each in scoring.measures.items() if name not in OWN_METRICS}
        found: Grouped = {"groups": {}, "fields": {}}
        for name, grouping in self.groupings.items():
            # One persona's conversations can only be resampled one by one.
            alone = all(len(set(self.clusters[g.members])) == 1 for g in grouping.groups if not g.leftover)
            clusters = self._conversations if alone else self.clusters
            own = report.grouped(measures, {name: grouping}, clusters, self._cases)
            found["groups"] |= own["groups"]
            found["fields"] |= own["fields"]
        return found
