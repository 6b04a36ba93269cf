"""Everything on record for an item, and what the rules make of it.

A case file holds every rater's answers. Pages, the API and exports get theirs from `annotation.blinding`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from annotation.cases import rows
from annotation.codebooks import questionnaire, scores
from annotation.codebooks.questionnaire import Questionnaire
from annotation.codebooks.schema import Codebook, Question
from annotation.consensus import rules
from annotation.consensus.seats import Seating, who_settles
from annotation.consensus.terms import Ballot, Consensus, Decision, Record, Stage
from annotation.models import (
    Adjudication,
    CodebookVersion,
    Intervention,
    Item,
    Purpose,
    Rating,
    Revote,
    Study,
)
from clinquorum.core.errors import Refusal

Row = Rating | Revote | Adjudication | Intervention


class QuestionsChanged(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "The study's questions have just changed, so this was not stored. Please look again."
        )


class Panelist(NamedTuple):
    specialty: str
    rates: bool
    adjudicates: bool


@dataclass
class CaseFile:
    study: Study
    item: Item
    # In order of arrival, with corrections and extra ratings.
    ratings: list[Rating] = field(default_factory=list)
    revotes: list[Revote] = field(default_factory=list)
    adjudications: list[Adjudication] = field(default_factory=list)
    steps: list[Intervention] = field(default_factory=list)
    # By auditor: the study's members who are able to take part, less those who skipped or stepped aside.
    available: dict[int, Panelist] = field(default_factory=dict)
    # By id: the earlier versions of the study's codebook that some of these rows were made under.
    earlier_codebooks: dict[int, Codebook] = field(default_factory=dict)
    _decided: dict[int, Consensus] = field(default_factory=dict)

    def with_rating(self, rating: Rating) -> "CaseFile":
        """As `load` would find it, now that this seated rating has been stored under its lock."""
        return replace(self, ratings=_in_order([*self.ratings, rating]), _decided={})

    @cached_property
    def form(self) -> Questionnaire:
        return self.item.questionnaire(self.study)

    @property
    def asked(self) -> tuple[Question, ...]:
        return self.form.questions

    @property
    def rows(self) -> list[Row]:
        return [*self.ratings, *self.revotes, *self.adjudications, *self.steps]

    @property
    def interventions(self) -> set[str]:
        return {step.kind for step in self.steps}

    @property
    def waived(self) -> bool:
        return Intervention.Kind.WAIVE in self.interventions

    @property
    def closed_short(self) -> bool:
        return Intervention.Kind.CLOSE_SHORT in self.interventions

    @property
    def takes_ratings(self) -> bool:
        """False once a new vote could upset what a later round has built on."""
        closed = [step for step in self.steps if step.kind == Intervention.Kind.CLOSE_SHORT]
        later: list[Row] = [*closed, *self.revotes, *self.adjudications]
        return not any(map(self.of_this_round, later))

    def of_this_round(self, row: Row) -> bool:
        """False if a question has been added, or has changed its meaning, since the row was made."""
        then = self.earlier_codebooks.get(row.codebook_version_id)
        return then is None or _alike(self.asked, then) == self.consensus.findings.keys()

    @cached_property
    def current_ratings(self) -> dict[int, Rating]:
        """By auditor, in order of first arrival: each one's latest revision."""
        return {rating.auditor_id: rating for rating in self.ratings}

    @property
    def proposal(self) -> Adjudication | None:
        """The panel's proposal that awaits its confirmation."""
        last = self.adjudications[-1] if self.adjudications else None
        if last is None or last.step != Adjudication.Step.PROPOSAL or not self.of_this_round(last):
            return None
        return last if len(self.study.codebook.from_stored(last.answers)) == len(last.answers) else None

    @cached_property
    def consensus(self) -> Consensus:
        return self._consensus_under(self.study.codebook_version_id, self.study.codebook)

    def _consensus_under(self, version: int, codebook: Codebook) -> Consensus:
        """From the rows made up to that version. A study only ever moves to a version with a higher id."""
        if version not in self._decided:
            form = questionnaire.of(codebook, self.item.speakers)
            record = self._record_under(version, form)
            self._decided[version] = rules.decide(codebook, form.questions, self.study.terms, record)
        return self._decided[version]

    @cached_property
    def scores(self) -> dict[str, Any]:
        """From the labels that it has so far."""
        return scores.of(self.form, {key: found.label for key, found in self.consensus.findings.items()})

    @cached_property
    def record(self) -> Record:
        return self._record_under(self.study.codebook_version_id, self.form)

    def _record_under(self, version: int, form: Questionnaire) -> Record:
        codebook, asked = form.codebook, form.questions
        everything = _alike(asked, codebook)
        earlier = {id: then for id, then in self.earlier_codebooks.items() if id < version}
        known = {id: _alike(asked, then) for id, then in earlier.items()} | {version: everything}

        def closed_by(rows: Iterable[Row]) -> set[str]:
            return {key for row in rows for key in known.get(row.codebook_version_id, ())}

        read = codebook.from_stored
        return Record(
            ratings=[
                Ballot(r.auditor_id, read(r.answers), read(dict.fromkeys(r.unseated)) if r.unseated else ())
                for r in self.ratings
                if r.purpose == Purpose.SEAT and r.codebook_version_id in known
            ],
            revotes=[Ballot(revote.auditor_id, read(revote.answers)) for revote in self.revotes],
            reviewers=self.available.keys(),
            decisions={
                key: Decision(value, by_panel=adjudication.step == Adjudication.Step.CONFIRMATION)
                for adjudication in self.adjudications
                if adjudication.step != Adjudication.Step.PROPOSAL
                for key, value in form.flat(read(adjudication.answers)).items()
            },
            closed_short=closed_by(s for s in self.steps if s.kind == Intervention.Kind.CLOSE_SHORT),
            review_closed=closed_by(s for s in self.steps if s.kind == Intervention.Kind.CLOSE_REVIEW)
            | closed_by(self.adjudications),
            ended={
                key
                for id, then in earlier.items()
                if known[id] != everything and self._consensus_under(id, then).stage is not Stage.BLIND
                for key in known[id]
            },
            roles=self.item.speakers,
        )

    @cached_property
    def seat_holders(self) -> dict[int, Rating]:
        """By seat, its latest rating. A seat changes hands only when its rater cannot return to it."""
        seated = [rating for rating in self.ratings if rating.seat and rating.purpose == Purpose.SEAT]
        return {rating.seat or 0: rating for rating in sorted(seated, key=lambda rating: rating.revision)}

    @cached_property
    def reopened(self) -> dict[int, list[str]]:
        """By seat, the questions that came after its rating and still take a vote."""
        consensus = self.consensus
        wanted = [key for key in consensus.at_stake if len(consensus.findings[key].votes) < self.study.panel]
        lacking = {seat: self._unanswered(rating, wanted) for seat, rating in self.seat_holders.items()}
        return {seat: keys for seat, keys in lacking.items() if keys}

    def _unanswered(self, rating: Rating, keys: list[str]) -> list[str]:
        """A question on a branch that the rating closes needs no answer."""
        codebook = self.study.codebook
        keys = [key for key in keys if codebook.by_key[key].stored_key not in rating.answers]
        if not keys or codebook.is_flat:
            return keys
        path = self.form.path(codebook.from_stored(rating.answers))
        return [key for key in keys if any(cell.key not in path for cell in self.form.cells_of(key))]

    @cached_property
    def returning(self) -> dict[int, int]:
        """By auditor, the seat that is kept for each rater who could answer its reopened questions."""
        raters = {self.seat_holders[seat].auditor_id: seat for seat in self.reopened}
        return {a: seat for a, seat in raters.items() if a in self.available and self.available[a].rates}

    def seating(self) -> Seating:
        """The seats that ratings fill. Leases are the queue's business."""
        kept = {seat: r for seat, r in self.seat_holders.items() if seat not in self.reopened}
        imported = [
            rating.specialty
            for rating in self.current_ratings.values()
            if rating.purpose == Purpose.SEAT and rating.seat is None
        ]
        # Partial ratings fill only as many seats as the least answered question has votes.
        imported = imported[: max(0, self.consensus.filled - len(kept))]
        kept |= {seat: self.seat_holders[seat] for seat in self.returning.values()}
        taken = {seat: rating.specialty for seat, rating in kept.items()}
        seating = Seating(self.study.terms, self.consensus.all_seats_open, self.waived, taken)
        seating.fill(imported)
        return seating

    @property
    def remaining_raters(self) -> dict[int, str]:
        """By auditor, the specialty of each rater of this item who can still take part."""
        present = self.available.keys() & self.current_ratings.keys()
        return {auditor: self.available[auditor].specialty for auditor in present}

    @cached_property
    def awaiting(self) -> set[int]:
        """The auditors who could answer a reopened question, revote or adjudicate, by the item's stage."""
        if self.consensus.stage is Stage.BLIND:
            # A later seat waits for the first ones as ever, unless one of those has lost its rater.
            vacated = self.reopened.keys() - self.returning.values()
            all_open = self.consensus.all_seats_open or any(seat <= self.study.agree for seat in vacated)
            return {
                auditor for auditor, seat in self.returning.items() if all_open or seat <= self.study.agree
            }
        if self.consensus.stage is not Stage.ADJUDICATION:
            return set(self.consensus.owed_revotes)
        return who_settles(
            outsiders={
                auditor
                for auditor, member in self.available.items()
                if member.adjudicates and auditor not in self.current_ratings
            },
            panel=self.remaining_raters,
            proposer=(self.proposal.auditor_id, self.proposal.specialty) if self.proposal else None,
            across_specialties=len(self.study.specialties) > 1 and not self.waived,
        )


def load(study: Study, items: Sequence[Item]) -> list[CaseFile]:
    """In a fixed number of queries. Pass at most a few hundred items at a time."""
    able = {auditor: Panelist(*part) for auditor, *part in rows.panel(study.pk)}
    cases = {item.pk: CaseFile(study, item, available=dict(able)) for item in items}
    ids = list(cases)

    for rating in rows.ratings(ids):
        cases[rating.item_id].ratings.append(rating)
    for case in cases.values():
        case.ratings = _in_order(case.ratings)
    if eventful := rows.eventful(ids):
        _add_events(cases, eventful)
    _add_earlier_codebooks(study, cases.values())
    return list(cases.values())


def lock(study: Study, item_id: int) -> CaseFile:
    """Every write about an item starts here, in a transaction, so that they happen one after another."""
    if not (locked := rows.locked_item(study.pk, item_id)):
        raise Refusal("This item is no longer in the study.")
    (case,) = load(study, locked)
    study.state = vars(case.item)["study_state"]
    # On PostgreSQL the version was read before any wait for the lock, and the rows after it.
    if max([vars(case.item)["version"], *case.earlier_codebooks]) != study.codebook_version_id:
        raise QuestionsChanged
    return case


def _alike(asked: Sequence[Question], codebook: Codebook) -> set[str]:
    """Those of these questions, text aside, that the codebook asks with the same meaning."""
    meanings = {question.stored_key for question in codebook.questions}
    return {q.key for q in asked if q.compared and q.stored_key in meanings}


def _add_events(cases: dict[int, CaseFile], ids: list[int]) -> None:
    for revote in rows.revotes(ids):
        cases[revote.item_id].revotes.append(revote)
    for adjudication in rows.adjudications(ids):
        cases[adjudication.item_id].adjudications.append(adjudication)
    for step in rows.interventions(ids):
        cases[step.item_id].steps.append(step)
    for item_id, auditor_id in rows.stepped_aside(ids):
        cases[item_id].available.pop(auditor_id, None)


def _add_earlier_codebooks(study: Study, cases: Iterable[CaseFile]) -> None:
    versions: dict[int, CodebookVersion] = {}
    for case in cases:
        for id in {row.codebook_version_id for row in case.rows} - {study.codebook_version_id}:
            if id not in versions:
                versions[id] = CodebookVersion.objects.get(pk=id)
            case.earlier_codebooks[id] = versions[id].parsed


def _in_order(ratings: list[Rating]) -> list[Rating]:
    """Of arrival. An import arrives when it is published, so it displaces no rating made meanwhile."""
    ratings = sorted(
        ratings, key=lambda rating: (vars(rating).get("published") or rating.created_at, rating.pk)
    )
    # A clock that was set back must not put a correction before the rating that it corrects.
    revisions: dict[int, list[Rating]] = {}
    for rating in sorted(ratings, key=lambda rating: rating.revision):
        revisions.setdefault(rating.auditor_id, []).append(rating)
    return [revisions[rating.auditor_id].pop(0) for rating in ratings]
