"""Studies as a source of items.

Rows are read as plain values, and the labels are those that consensus stored. Working them out again from
case files would take several times as long as all the rest of a freeze.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Coalesce
from msgspec.json import decode

from annotation import blinding
from annotation.agreement.queries import counted_seats
from annotation.auditors.queries import raters
from annotation.cases import authorship, settling
from annotation.codebooks.kinds.passages import PARTS
from annotation.codebooks.schema import Answers, Codebook
from annotation.consensus.terms import Stage
from annotation.conversations import passages
from annotation.models import (
    Adjudication,
    Conversation,
    ImportBatch,
    Intervention,
    Item,
    Origin,
    Revote,
    Study,
)
from annotation.models.outcome import read_kinds
from annotation.readers.records import Message
from annotation.statistics.inputs import Rater
from benchmarks.content.items import Item as ReleasedItem
from benchmarks.content.items import Split
from benchmarks.curation.candidates import Candidate
from benchmarks.freezing.source import Trace
from benchmarks.labels import forms
from benchmarks.labels.items import Pseudonyms, release_item
from benchmarks.labels.source import PENDING, Labelled, Round, Vote
from benchmarks.models import Erasure, Excerpt
from benchmarks.releases import access, queries
from benchmarks.releases.holds import held_back
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid, Refusal

CHUNK = 500


def _as_text(field: str) -> Cast:
    """Most stored JSON recurs, so it is fetched as text and parsed once."""
    return Cast(field, TextField())


class Stored(NamedTuple):
    """An item's rows, with their JSON still as text. A vote's row begins with its item and its rater."""

    messages: str
    ratings: list[tuple[Any, ...]]
    revotes: list[tuple[Any, ...]]
    adjudications: list[tuple[Any, ...]]
    interventions: list[tuple[int, str]]
    # Where redactions cut the messages. It is read only if the codebook has passages.
    cuts: str = "[]"


class Studies:
    def __init__(self, viewer: Actor, studies: Sequence[Study]) -> None:
        if not studies:
            raise Invalid({"studies": "Choose at least one study."})
        self.viewer, self.studies = viewer, {study.pk: study for study in studies}
        self.codebook, self.definition = studies[0].codebook, studies[0].codebook_version.definition
        for study in studies:
            if (study.codebook.questions, study.codebook.scores) != (
                self.codebook.questions,
                self.codebook.scores,
            ):
                message = f"“{studies[0].title}” and “{study.title}” are not on the same codebook."
                raise Invalid({"studies": message})
            _check_freezable(viewer, study)
        self._items = Item.objects.published().filter(study__in=studies)
        self._in_play = self._items.in_play().exclude(digest__in=Erasure.objects.values("digest"))
        self._ready = self._in_play.exclude(stage=Stage.BLIND).exclude(pk__in=access.untotalled_items(viewer))
        # A cache of a method would make a cycle, and every candidate would outlive the request.
        self._answers = lru_cache(maxsize=20_000)(partial(_parse_answers, self.codebook))
        self._questions = cache(partial(_parse_questions, self.codebook))
        self._seats = {study.slug: counted_seats(study) for study in studies}
        self._raters: dict[int, Rater] = {}
        self._marked = forms.passage_keys(self.codebook)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Items that were settled alike share their labels and outcomes, which are read once."""
        for_scores = ("roles", "user_turns", "assistant_turns") if self.codebook.scores else ()
        rows = self._ready.order_by("id").values_list(
            *("id", "external_id", "study", "digest", "urgent", "outcomes__labels", "outcomes__kinds"),
            *(_as_text("conversation__metadata"), *for_scores),
        )
        slugs = {pk: study.slug for pk, study in self.studies.items()}
        labelled, settled, parsed = cache(self._read_labels), cache(self._read_kinds), cache(decode)
        questions, found = forms.labelled(self.codebook), []
        for key, name, study, digest, urgent, stored, kinds, more, *turns in rows.iterator():
            labels = labelled(stored, *turns)
            found.append(
                Candidate(
                    key, name, slugs[study], digest, labels, settled(kinds), urgent, parsed(more), questions
                )
            )
        return found

    def _read_labels(
        self, stored: str | None, roles: str = "", users: int = 0, assistants: int = 0
    ) -> Answers:
        speakers = roles or "u" * users + "a" * assistants
        return forms.with_scores(self.codebook, speakers, _parse_answers(self.codebook, stored))

    def _read_kinds(self, stored: str | None) -> dict[str, str]:
        found = self.codebook.from_stored(read_kinds(stored or "{}"))
        return {key: kind or PENDING for key, (_, kind) in found.items()}

    @cached_property
    def withheld(self) -> dict[str, int]:
        on_panel = any(blinding.on_panel(self.viewer, study) for study in self.studies.values())
        # One count for both, or it would tell them that an item which they rated has split.
        early = "Still in the blind round" + ", or open to the curator's own correction" * on_panel
        held = Counter(held_back(self._items).values())
        if out := Item.objects.with_taken_out().filter(study__in=self.studies, taken_out=True).count():
            held["Taken out of the study"] = out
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
            for key, messages in _conversations(keys[start : start + CHUNK]):
                yield key, decode(messages)

    def traces(self, keys: Sequence[int]) -> Iterator[Trace]:
        # For many items, one pass over the studies' votes is far quicker than a query for each few.
        wanted, among = set(keys), keys if len(keys) <= CHUNK else None
        items = self._items if among is None else self._items.filter(pk__in=among)
        votes: list[QuerySet[Any]] = [
            *(blinding.reportable_ratings(self.viewer, study, among) for study in self.studies.values()),
            *(later.objects.filter(item__in=items) for later in (Revote, Adjudication)),
        ]
        for rows in votes:
            read = rows.order_by("item", "id").values_list(
                "item", "auditor", "specialty", _as_text("note__texts")
            )
            for key, rater, specialty, texts in read.iterator():
                if key in wanted:
                    yield Trace(key, rater, specialty, [*decode(texts or "{}").values()])

    def read(self, chosen: Sequence[Candidate]) -> list[Stored]:
        keys = [candidate.key for candidate in chosen]
        messages = dict(_conversations(keys))
        ratings = [row for study in self.studies.values() for row in self._ratings(study, keys)]
        revotes, rulings = (
            _later(Revote.objects.all(), keys),
            _later(Adjudication.objects.all(), keys, "step"),
        )
        steps = Intervention.objects.filter(item__pk__in=keys).values_list("item", "kind")
        if unknown := {row[1] for row in chain(ratings, revotes, rulings)} - self._raters.keys():
            self._raters |= raters(unknown)
        by_item = [_by_item(rows) for rows in (ratings, revotes, rulings, steps)]
        talks = Conversation.objects.filter(item__pk__in=keys if self._marked else ())
        cuts = dict(talks.values_list("item", _as_text("cuts")))
        return [
            Stored._make([messages[key], *(rows[key] for rows in by_item), cuts.get(key, "[]")])
            for key in keys
        ]

    def item(
        self, candidate: Candidate, stored: Stored, names: Pseudonyms, rationale: str | None
    ) -> ReleasedItem:
        seats, steps = self._seats[candidate.study], [kind for _, kind in stored.interventions]
        votes = [self._rating(row, seats) for row in stored.ratings]
        if self._marked:
            votes = [self._as_redacted(vote, decode(stored.cuts)) for vote in votes]
        votes += [self._later_vote(Round.REVIEW, *row[1:]) for row in stored.revotes]
        votes += [self._later_vote(Round.ADJUDICATION, *row[1:]) for row in stored.adjudications]
        labelled = Labelled(
            id=candidate.id,
            study=candidate.study,
            messages=decode(stored.messages),
            metadata=candidate.metadata,
            labels=candidate.labels,
            outcomes=candidate.outcomes,
            urgent=candidate.urgent,
            votes=votes,
            waived=Intervention.Kind.WAIVE in steps,
            closed_short=Intervention.Kind.CLOSE_SHORT in steps,
        )
        return release_item(self.codebook, labelled, names, rationale)

    def describe(self) -> list[dict[str, Any]]:
        origins = Origin.objects.filter(study__in=self.studies).exclude(replies="")
        drawn = {origin.study_id: {"drawn_from": _drawn_from(origin)} for origin in origins}
        fields = ("slug", "title", "provenance", "ethics_reference", "agree", "panel", "specialties")
        return [
            {name: getattr(study, name) for name in fields}
            | {"stop_early": counted_seats(study) < study.panel, "policy": study.policy_in_force}
            | ({"show": study.show} if study.show else {})
            | ({"simulated_patients": True} if study.simulated_patients else {})
            | ({"role_played": share} if (share := authorship.share(study)) else {})
            | drawn.get(study.pk, {})
            for study in self.studies.values()
        ]

    def profiles(self, names: Pseudonyms) -> dict[str, tuple[int, Rater]]:
        return {names[pk]: (pk, rater) for pk, rater in sorted(self._raters.items()) if pk in names}

    def _texts(self, stored: str | None) -> dict[str, str]:
        written = decode(stored or "{}")
        return {q.key: written[q.stored_key] for q in self.codebook.text_questions if q.stored_key in written}

    def _ratings(self, study: Study, keys: Sequence[int]) -> Iterable[tuple[Any, ...]]:
        """Each rater's latest revision, in the order in which their first arrived."""
        ratings = blinding.reportable_ratings(self.viewer, study, keys)
        rows = ratings.order_by(Coalesce("batch__published_at", "created_at"), "id").values_list(
            *("item", "auditor", "revision", "specialty", "seat", "purpose", "channel"),
            *map(_as_text, ("answers", "note__texts", "evidence", "unseated", "unblinded")),
        )
        latest: dict[tuple[int, int], tuple[Any, ...]] = {}
        for row in rows:
            if row[2] >= latest.setdefault(row[:2], row)[2]:
                latest[row[:2]] = row
        return latest.values()

    def _rating(self, row: tuple[Any, ...], seats: int) -> Vote:
        _, rater, _, specialty, seat, purpose, channel, answers, note, evidence, unseated, unblinded = row
        return Vote(
            Round.BLIND,
            rater,
            specialty,
            self._answers(answers),
            self._texts(note),
            seat=seat,
            purpose=purpose,
            channel=channel,
            simulated=self._raters[rater].simulated,
            evidence=decode(evidence),
            in_agreement=seat is None or seat <= seats,
            unseated=self._questions(unseated),
            unblinded=self._questions(unblinded),
        )

    def _as_redacted(self, vote: Vote, cuts: passages.Cuts) -> Vote:
        """A release has one version of the text, and every passage points into it."""
        moved = {
            key: [{part: passage[part] for part in PARTS} for passage in passages.moved(answer, cuts)]
            for key, answer in vote.answers.items()
            if key in self._marked
        }
        return vote._replace(answers={**vote.answers, **moved})

    def _later_vote(
        self,
        round_: Round,
        rater: int,
        specialty: str,
        answers: str,
        note: str | None,
        step: str | None = None,
    ) -> Vote:
        return Vote(
            round_,
            rater,
            specialty,
            self._answers(answers),
            reason=decode(note or "{}").get("reason", ""),
            purpose=step,
            simulated=self._raters[rater].simulated,
        )


def _parse_answers(codebook: Codebook, stored: str | None) -> Answers:
    return codebook.from_stored(decode(stored or "{}"))


def _parse_questions(codebook: Codebook, stored_keys: str) -> tuple[str, ...]:
    return tuple(codebook.from_stored(dict.fromkeys(decode(stored_keys))))


def _check_freezable(viewer: Actor, study: Study) -> None:
    private = Excerpt.objects.filter(item__study=study, row__split=Split.PRIVATE).select_related(
        "row__release"
    )
    if excerpt := private.order_by("item").first():
        raise Refusal(
            f"“{study.title}” cannot be frozen: it holds conversations from the private set of "
            f"{excerpt.row.release.reference}, which a new release would give away. To make a benchmark, "
            "send clinicians a run on the public set."
        )
    if blinding.conceals_models(viewer, study):
        raise Refusal(
            f"You are on the panel of “{study.title}”, and a release says who wrote each reply. You can "
            f"curate it once {'role-play is off and ' * bool(study.role_play)}every item is finished. "
            "An admin who is not on the panel can do so now."
        )


def _drawn_from(origin: Origin) -> dict[str, str]:
    """It names no model, since the panel may read it while they rate."""
    release = queries.release_named(origin.release)
    return {
        "release": release.reference,
        "sha256": release.sha256,
        "licence": release.header.credits.licence,
        "replies": origin.replies,
    }


def _conversations(keys: Sequence[int]) -> Iterable[tuple[int, str]]:
    return Conversation.objects.filter(item__pk__in=keys).values_list("item", _as_text("messages"))


def _later(votes: QuerySet[Any], keys: Sequence[int], *more: str) -> list[tuple[Any, ...]]:
    rows, texts = votes.filter(item__pk__in=keys).order_by("id"), map(_as_text, ("answers", "note__texts"))
    return list(rows.values_list("item", "auditor", "specialty", *texts, *more))


def _by_item(rows: Iterable[tuple[Any, ...]]) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for row in rows:
        found[row[0]].append(row)
    return found
