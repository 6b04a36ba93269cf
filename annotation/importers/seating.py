"""What the ratings in a file add to one item: which are new, and which of their answers fill seats."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.auditors.actions import imported_specialty
from annotation.cases.casefile import CaseFile
from annotation.codebooks.questionnaire import Flat, Questionnaire
from annotation.codebooks.schema import NOT_REACHED, Answers
from annotation.codebooks.validation import contradictions
from annotation.importers.reports import Report
from annotation.models import Auditor, Note, Purpose, Rating
from annotation.readers import records
from clinquorum.core.files.names import quoted
from clinquorum.core.files.reading import Fault
from clinquorum.core.reporting.wording import counted


@dataclass
class Addition:
    given: records.Rating
    auditor: Auditor
    earlier: Rating | None
    # The answers that the study lacks, by question key.
    new: dict[str, Any]
    unseated: set[str] = field(default_factory=set)
    # By question key, the cells on which it brings a vote. "Not reached" is one.
    cells: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Tally:
    not_asked: int = 0
    contradictory: int = 0
    extra: int = 0
    uncompared: int = 0
    # By question label, the answers on a closed branch: where the first is, and how many there are.
    closed: dict[str, tuple[str, int]] = field(default_factory=dict)

    def notes(self, *, blind: bool) -> list[str]:
        lines = [
            (self.not_asked, "answer", "Left out, since the question is not asked about that item: {}."),
            (self.contradictory, "rating", "Kept as given, though the answers contradict each other: {}."),
            # How many seats were free is not for a member of the panel to know.
            (0 if blind else self.extra, "rating", "Beyond the panel, so counted for agreement only: {}."),
            (
                self.uncompared,
                "rating",
                "Already on items hidden from you, so neither compared nor changed: {}.",
            ),
        ]
        return [line.format(counted(number, noun)) for number, noun, line in lines if number] + [
            f"Left out, since the rater's other answers do not lead to {quoted(label)}: "
            f"{counted(number, 'answer')}, first in the rating at {place}."
            for label, (place, number) in self.closed.items()
        ]


def additions(
    case: CaseFile,
    given: Sequence[records.Rating],
    auditors: Mapping[str, Auditor],
    *,
    hidden: bool,
    report: Report,
    tally: Tally,
) -> list[Addition]:
    """`hidden` is for an importer who must not learn this item's answers, even from a refusal."""
    codebook, form = case.study.codebook, case.form
    found: list[Addition] = []
    names: dict[int, str] = {}
    for rating in given:
        auditor = auditors[rating.rater]
        answers = {key: value for key, value in rating.answers.items() if key in form.groups}
        tally.not_asked += len(rating.answers) - len(answers)
        earlier = case.current_ratings.get(auditor.pk)
        if auditor.pk and names.setdefault(auditor.pk, rating.rater) != rating.rater:
            _refuse(report, rating, f"is the same person as {quoted(names[auditor.pk])}, and both rate")
            continue
        if earlier and hidden:
            tally.uncompared += 1
            continue
        before = codebook.from_stored(_all_answers(earlier))
        was = form.path(before) if before else {}
        flat = form.flat(answers)
        changed = [
            key for key, value in flat.items() if was.get(key, NOT_REACHED) not in (value, NOT_REACHED)
        ]
        path = form.follow(flat | was)
        closing = [key for key, value in was.items() if path[key] != value]
        new = _new_answers(form, rating, flat, was, path, tally)
        if changed or (new and earlier and earlier.batch_id is None):
            key = form.cells[changed[0]].question.key if changed else next(iter(new))
            _refuse(report, rating, f"already has another answer to {key} for")
        elif closing:
            key = form.cells[closing[0]].question.key
            _refuse(report, rating, f"has answered {key}, which these answers would not lead to, for")
        elif new:
            tally.contradictory += bool(contradictions(codebook, _merged(form, before, new), form.roles))
            found.append(
                Addition(rating, auditor, earlier, new, cells=_voted_on(form, path.keys() - was.keys()))
            )
            if earlier and earlier.purpose != Purpose.SEAT:
                found[-1].unseated |= _voted_on(form, was).keys()
        elif any(path[key] != NOT_REACHED for key in flat):
            report.duplicates += 1
    _seat(case, found, report)
    tally.extra += sum(not _fills_a_seat(addition) for addition in found)
    report.added += len(found)
    return found


def as_row(case: CaseFile, addition: Addition) -> Rating:
    """Unsaved, as is its note. One that adds questions to an imported rating is its next revision."""
    codebook, earlier = case.study.codebook, addition.earlier
    texts = {key: value for key, value in addition.new.items() if codebook.by_key[key].is_text}
    before = codebook.from_stored(earlier.answers) if earlier else {}
    votes = _merged(
        case.form, before, {key: value for key, value in addition.new.items() if key not in texts}
    )
    notes = (earlier.texts if earlier else {}) | codebook.to_stored(texts)
    unseated = list(codebook.to_stored(dict.fromkeys(sorted(addition.unseated))))
    if earlier:
        unseated += earlier.unseated if earlier.purpose == Purpose.SEAT else earlier.answers
    seated = _fills_a_seat(addition)
    specialty = imported_specialty(addition.auditor, addition.given.attributes)
    return Rating(
        item_id=case.item.pk,
        auditor_id=addition.auditor.pk,
        specialty=earlier.specialty if earlier else specialty,
        codebook_version_id=case.study.codebook_version_id,
        answers=(earlier.answers if earlier else {}) | codebook.to_stored(votes),
        note=Note(texts=notes) if notes else None,
        purpose=Purpose.SEAT if seated else Purpose.EXTRA,
        unseated=list(dict.fromkeys(unseated)) if seated else [],
        revision=earlier.revision + 1 if earlier else 0,
        channel=Rating.Channel.IMPORT,
    )


def _all_answers(rating: Rating | None) -> dict[str, Any]:
    return {} if rating is None else rating.answers | rating.texts


def _refuse(report: Report, rating: records.Rating, cause: str) -> None:
    message = f"{quoted(rating.rater)} {cause} item {quoted(rating.item)}. An import changes no rating."
    report.refuse(Fault(rating.file, rating.row, message))


def _new_answers(
    form: Questionnaire, rating: records.Rating, flat: Flat, was: Flat, path: Flat, tally: Tally
) -> dict[str, Any]:
    """Those that the study lacks, less any on a branch that the rater's own answers close."""
    closed = (form.cells[key] for key in flat if path[key] == NOT_REACHED)
    for label, _ in dict.fromkeys((cell.question.label, cell.turn) for cell in closed):
        place, number = tally.closed.get(label, (f"{rating.file}, row {rating.row}", 0))
        tally.closed[label] = place, number + 1
    new = {key: path[key] for key in flat if key not in was and path[key] != NOT_REACHED}
    return new if form.codebook.is_flat else form.nest(new)


def _merged(form: Questionnaire, before: Answers, new: Answers) -> dict[str, Any]:
    """A later file may add turns to a turn's question."""
    more = {k: before[k] | new[k] for k in new if k in before and form.codebook.by_key[k].by_turn}
    return {**before, **new, **more}


def _voted_on(form: Questionnaire, keys: Collection[str]) -> dict[str, list[str]]:
    cells: dict[str, list[str]] = {}
    for cell in form.compared:
        if cell.key in keys:
            cells.setdefault(cell.question.key, []).append(cell.key)
    return cells


def _seat(case: CaseFile, found: list[Addition], report: Report) -> None:
    """Each question's free seats go to its first answers in the file, on all of their turns or on none."""
    consensus, codebook = case.consensus, case.study.codebook
    free = {key: case.study.panel - len(finding.votes) for key, finding in consensus.cells.items()}
    for key in consensus.findings:
        takes_votes = case.takes_ratings and key in consensus.at_stake
        ancestors = codebook.with_ancestors([key]) if codebook.by_key[key].asked_if else set()
        voting = [(a, {key} if key in a.new else ancestors & a.new.keys()) for a in found if key in a.cells]
        # "Not reached" is given with the answers that close the branch.
        voting.sort(key=lambda pair: max((pair[0].given.positions[each] for each in pair[1]), default=0))
        for addition, by in voting:
            cells, earlier = addition.cells[key], addition.earlier
            if key in addition.unseated or (earlier and codebook.by_key[key].stored_key in earlier.unseated):
                addition.unseated.add(key)
            elif takes_votes and all(free[cell] > 0 for cell in cells) and not by & addition.given.extra:
                free |= {cell: free[cell] - 1 for cell in cells}
            elif earlier and any(
                earlier.auditor_id in consensus.cells[c.key].votes for c in case.form.cells_of(key)
            ):
                _refuse(
                    report,
                    addition.given,
                    f"would add turns that need no more ratings to their answer to {key} for",
                )
            else:
                addition.unseated.add(key)


def _fills_a_seat(addition: Addition) -> bool:
    had_one = addition.earlier is not None and addition.earlier.purpose == Purpose.SEAT
    return had_one or bool(addition.cells.keys() - addition.unseated)
