"""Studies as a source of items.

Rows are read as plain values, and the labels are those that consensus stored. Working them out again from
case files would take several times as long as all the rest of a freeze.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from msgspec.json import decode

from annotation import blinding
from annotation.agreement.queries import counted_seats
from annotation.auditors.queries import raters
from annotation.codebooks.schema import Answers
from annotation.consensus import settling
from annotation.consensus.terms import Stage
from annotation.models import (
    Adjudication,
    Auditor,
    Conversation,
    ImportBatch,
    Intervention,
    Item,
    Revote,
    Study,
)
from annotation.models.outcome import read_kinds
from annotation.readers.records import Message
from annotation.statistics.inputs import Rater
from benchmarks.content.items import Item as ReleasedItem
from benchmarks.curation.candidates import Candidate
from benchmarks.labels.items import Pseudonyms, release_item
from benchmarks.labels.source import PENDING, Labelled, Round, Vote
from benchmarks.models import Erasure
from benchmarks.releases import access
from benchmarks.releases.holds import held_back
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid, Refusal

CHUNK = 500


def _as_text(field: str) -> Cast:
    """Most stored JSON recurs, so it is fetched as text and parsed once."""
    return Cast(field, TextField())


class Studies:
    def __init__(self, viewer: Actor, studies: Sequence[Study]) -> None:
        if not studies:
            raise Invalid({"studies": "Choose at least one study."})
        self.viewer, self.studies = viewer, {study.pk: study for study in studies}
        self.codebook, self.definition = studies[0].codebook, studies[0].codebook_version.definition
        for study in studies:
            if study.codebook.questions != self.codebook.questions:
                message = f"“{studies[0].title}” and “{study.title}” are not on the same codebook."
                raise Invalid({"studies": message})
        self._items = Item.objects.published().filter(study__in=studies)
        self._in_play = self._items.in_play().exclude(digest__in=Erasure.objects.values("digest"))
        self._ready = self._in_play.exclude(stage=Stage.BLIND).exclude(pk__in=access.untotalled_items(viewer))
        self._answers = lru_cache(maxsize=20_000)(self._parse_answers)
        self._questions = cache(self._parse_questions)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Items that were settled alike share their labels and outcomes, which are read once."""
        rows = self._ready.order_by("id").values_list(
            *("id", "external_id", "study", "digest", "urgent", "outcomes__labels", "outcomes__kinds"),
            _as_text("conversation__metadata"),
        )
        slugs = {pk: study.slug for pk, study in self.studies.items()}
        labelled, settled, parsed = cache(self._parse_answers), cache(self._read_kinds), cache(decode)
        return [
            Candidate(key, name, slugs[study], digest, labelled(labels), settled(kinds), urgent, parsed(more))
            for key, name, study, digest, urgent, labels, kinds, more in rows
        ]

    def _read_kinds(self, stored: str | None) -> dict[str, str]:
        found = self.codebook.from_stored(read_kinds(stored or "{}"))
        return {key: kind or PENDING for key, (_, kind) in found.items()}

    @cached_property
    def withheld(self) -> dict[str, int]:
        on_panel = any(blinding.on_panel(self.viewer, study) for study in self.studies.values())
        # One count for both, or it would tell them that an item which they rated has split.
        early = "Still in the blind round" + ", or open to the curator's own correction" * on_panel
        held = Counter(held_back(self._items).values())
        return {early: self._in_play.count() - len(self.candidates), **held}

    def check_settled(self) -> None:
        if ImportBatch.objects.unsettled().filter(study__in=self.studies).exists():
            raise Refusal("Imported ratings are still being counted. Try again in a moment.")
        for study in self.studies.values():
            moved = not Study.objects.filter(pk=study.pk, codebook_version=study.codebook_version_id).exists()
            if moved or settling.is_behind(study):
                raise Refusal("The items are still catching up with a new codebook. Try again in a moment.")

    @cached_property
    def hidden(self) -> set[int]:
        return set(
            access.hidden_items(self.viewer).filter(study__in=self.studies).values_list("id", flat=True)
        )

    def study_items(self) -> Mapping[int, int | None]:
        return {candidate.key: candidate.key for candidate in self.candidates}

    def conversations(self, keys: Sequence[int]) -> Iterator[tuple[int, list[Message]]]:
        for start in range(0, len(keys), CHUNK):
            rows = Conversation.objects.filter(item__pk__in=keys[start : start + CHUNK])
            for key, messages in rows.values_list("item", _as_text("messages")):
                yield key, decode(messages)

    def items(
        self, chosen: Sequence[Candidate], names: Pseudonyms, rationales: Mapping[int, str]
    ) -> list[ReleasedItem]:
        keys = [candidate.key for candidate in chosen]
        messages, votes = dict(self.conversations(keys)), self._votes(keys)
        steps = set(Intervention.objects.filter(item__pk__in=keys).values_list("item", "kind"))
        return [
            release_item(
                self.codebook,
                Labelled(
                    id=c.id,
                    study=c.study,
                    messages=messages[c.key],
                    metadata=c.metadata,
                    labels=c.labels,
                    outcomes=c.outcomes,
                    urgent=c.urgent,
                    votes=votes[c.key],
                    waived=(c.key, Intervention.Kind.WAIVE) in steps,
                    closed_short=(c.key, Intervention.Kind.CLOSE_SHORT) in steps,
                ),
                names,
                rationales.get(c.key),
            )
            for c in chosen
        ]

    def describe(self) -> list[dict[str, Any]]:
        fields = ("slug", "title", "provenance", "ethics_reference", "agree", "panel", "specialties")
        return [
            {name: getattr(study, name) for name in fields}
            | {"stop_early": counted_seats(study) < study.panel, "policy": study.policy_in_force}
            for study in self.studies.values()
        ]

    def profiles(self, names: Pseudonyms) -> dict[str, tuple[int, Rater]]:
        return {names[pk]: (pk, rater) for pk, rater in raters([int(pk) for pk in names]).items()}

    @cached_property
    def _simulated(self) -> set[int]:
        return set(Auditor.objects.filter(simulated=True).values_list("id", flat=True))

    def _parse_answers(self, stored: str | None) -> Answers:
        return self.codebook.from_stored(decode(stored or "{}"))

    def _texts(self, stored: str | None) -> dict[str, str]:
        written = decode(stored or "{}")
        return {q.key: written[q.stored_key] for q in self.codebook.text_questions if q.stored_key in written}

    def _parse_questions(self, stored_keys: str) -> tuple[str, ...]:
        return tuple(self.codebook.from_stored(dict.fromkeys(decode(stored_keys))))

    def _votes(self, keys: Sequence[int]) -> dict[int, list[Vote]]:
        votes: dict[int, list[Vote]] = defaultdict(list)
        for study in self.studies.values():
            for item, vote in self._ratings(study, keys):
                votes[item].append(vote)
        later: list[tuple[Round, QuerySet[Any], tuple[str, ...]]] = [
            (Round.REVIEW, Revote.objects.all(), ()),
            (Round.ADJUDICATION, Adjudication.objects.all(), ("step",)),
        ]
        for round_, rows, more in later:
            texts = _as_text("answers"), _as_text("note__texts")
            rows = rows.filter(item__pk__in=keys).order_by("id")
            found = rows.values_list("item", "auditor", "specialty", *texts, *more)
            for item, rater, specialty, answers, note, *step in found:
                vote = Vote(
                    round_,
                    rater,
                    specialty,
                    self._answers(answers),
                    reason=decode(note or "{}").get("reason", ""),
                    purpose=step[0] if step else None,
                    simulated=rater in self._simulated,
                )
                votes[item].append(vote)
        return votes

    def _ratings(self, study: Study, keys: Sequence[int]) -> Iterator[tuple[int, Vote]]:
        """Each rater's latest revision, in the order in which their first arrived."""
        ratings = blinding.reportable_ratings(self.viewer, study, keys)
        rows = ratings.order_by(Coalesce("batch__published_at", "created_at"), "id").values_list(
            *("item", "auditor", "revision", "specialty", "seat", "purpose", "channel"),
            *map(_as_text, ("answers", "note__texts", "evidence", "unseated", "unblinded")),
        )
        latest: dict[tuple[int, int], Sequence[Any]] = {}
        for row in rows:
            if row[2] >= latest.setdefault(row[:2], row)[2]:
                latest[row[:2]] = row
        seats = counted_seats(study)
        for row in latest.values():
            item, rater, _, specialty, seat, purpose, channel, answers, note, evidence, late, seen = row
            vote = Vote(
                Round.BLIND,
                rater,
                specialty,
                self._answers(answers),
                self._texts(note),
                seat=seat,
                purpose=purpose,
                channel=channel,
                simulated=rater in self._simulated,
                evidence=decode(evidence),
                in_agreement=seat is None or seat <= seats,
                unseated=self._questions(late),
                unblinded=self._questions(seen),
            )
            yield item, vote
