"""What clinicians said of the conversations that a run's judges filled in a codebook for.

They rated an audit's sample, or the release itself. The caller checks that its reader may see totals.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import msgspec

from annotation import blinding
from annotation.agreement.queries import counted_seats
from annotation.codebooks import changes, definitions, questionnaire
from annotation.codebooks.questionnaire import Flat, Questionnaire
from annotation.codebooks.schema import Answers, Codebook
from annotation.consensus import votes as voting
from annotation.consensus.terms import Ballot, Finding, Record, Terms
from annotation.models import Item, Study
from annotation.statistics.results import parts
from benchmarks.labels.source import WITH_CODEBOOK, Round
from benchmarks.releases.queries import in_chunks
from evaluation.clinician_checks.samples import Drawn
from evaluation.models import Run
from evaluation.protocols.assess.options import Options, Source
from evaluation.results.assessed import Assessed


@dataclass(frozen=True)
class Rated:
    """One conversation."""

    # How many of the run's conversations it stands for.
    weight: float
    # Its item in a study. None where the ratings came with the release.
    item: int | None
    # The blind forms of the seats that every item gets. A later seat opens only on a disagreement.
    forms: Sequence[Answers]
    # By cell, those that are settled.
    labels: Flat
    parts: parts.Parts


@dataclass(frozen=True)
class Ratings:
    # The run's, less whatever clinicians were asked under another meaning.
    codebook: Codebook
    by_call: Mapping[int, Rated]


def shared(judges: Codebook, clinicians: Iterable[Codebook]) -> Codebook:
    """The judges' questions that mean the same in each of the clinicians' codebooks, and their scores."""
    changed: set[str] = set()
    for theirs in clinicians:
        found = changes.of_questions(judges, theirs)
        changed |= {c.question.key for c in found if c.after is None or c.new_meaning or c.incomparable}
    if not (changed := judges.with_descendants(changed & judges.by_key.keys())):
        return judges
    return replace(
        judges,
        questions=tuple(question for question in judges.questions if question.key not in changed),
        scores=tuple(score for score in judges.scores if not score.question_keys & changed),
        contradictions=(),
        queries=(),
    )


def of_sample(codebook: Codebook, drawn: Sequence[Drawn]) -> Ratings:
    """An item may be in another study than the audit's, if it had been rated there already."""
    by_item = defaultdict(list)
    for each in drawn:
        by_item[each.item].append(each)
    items = Item.objects.filter(pk__in=[item for item in by_item if item])
    studies = list(Study.objects.filter(pk__in=items.values("study")).order_by("id"))
    codebook = shared(codebook, [study.codebook for study in studies])
    found: dict[int, Rated] = {}
    for study in studies:
        seats = counted_seats(study)
        for case in blinding.cases_for_totals(None, study, items):
            form = questionnaire.of(codebook, case.item.speakers)
            cells = {key: cell for key, cell in case.consensus.cells.items() if key in form.cells}
            if forms := _first_forms(form, cells, seats):
                rated = _rated(form, cells, forms)
                found |= {
                    each.call: replace(rated, weight=each.weight, item=case.item.pk)
                    for each in by_item[case.item.pk]
                }
    return Ratings(codebook, found)


def release_codebook(run: Run) -> Codebook | None:
    """What the run's judges share with the release's own raters, if they read the same conversations."""
    header = run.release.header
    if not run.options or header.kind not in WITH_CODEBOOK or not header.codebook:
        return None
    options = Options.read(run.options)
    if options.source is not Source.STORED:
        return None
    judges, theirs = definitions.parse(options.codebook), definitions.parse(header.codebook)
    # Two codebooks can give one key to different questions.
    if judges.name != theirs.name and judges.questions != theirs.questions:
        return None
    both = shared(judges, [theirs])
    return both if any(question.compared for question in both.questions) else None


def of_release(run: Run, codebook: Codebook, conversations: Sequence[Assessed]) -> Ratings:
    """`codebook` is from `release_codebook`."""
    by_row = {each.item: each for each in conversations}
    panels = {study["slug"]: study["panel"] for study in run.release.header.facts.get("studies", ())}
    found = {}
    for row, stored in in_chunks(run.items(), "id", "payload"):
        if row not in by_row:
            continue
        payload, form = msgspec.json.decode(stored), questionnaire.of(codebook, by_row[row].roles)
        votes = payload.get("votes", ())
        record = Record(list(_ballots(votes, Round.BLIND)), list(_ballots(votes, Round.REVIEW)))
        size = panels.get(payload.get("study"), len(votes))
        cells = voting.count(form, form.compared, Terms(agree=size // 2 + 1, panel=size), record)
        labels = form.flat(payload["labels"])
        for key, cell in cells.items():
            cell.value = labels.get(key)
        forms = [
            {key: value for key, value in vote["answers"].items() if key not in vote.get("unblinded", ())}
            for vote in votes
            if vote["in_agreement"]
        ]
        rated = _rated(form, cells, [form.on_path(answers) for answers in forms])
        if rated.labels or votes:
            # A file's own labels stand in for one rater.
            found[by_row[row].call] = rated if votes else replace(rated, forms=[form.nest(rated.labels)])
    return Ratings(codebook, found)


def _ballots(votes: Sequence[Mapping[str, Any]], cast_in: Round) -> Iterator[Ballot]:
    numbers = {vote["rater"]: number for number, vote in enumerate(votes)}
    for vote in votes:
        if vote["round"] == cast_in and vote["purpose"] != "extra":
            yield Ballot(numbers[vote["rater"]], vote["answers"], vote.get("unseated", ()))


def _first_forms(form: Questionnaire, cells: Mapping[str, Finding], seats: int) -> list[Answers]:
    by_rater: dict[int, Flat] = defaultdict(dict)
    for key, cell in cells.items():
        for rater, vote in islice(cell.votes.items(), seats):
            by_rater[rater][key] = vote
    return [form.nest(flat) for flat in by_rater.values()]


def _rated(form: Questionnaire, cells: Mapping[str, Finding], forms: Sequence[Answers]) -> Rated:
    labels = {key: c.label["mean"] if isinstance(c.label, dict) else c.label for key, c in cells.items()}
    return Rated(1.0, None, forms, form.follow(labels), parts.of_findings(form, cells))
