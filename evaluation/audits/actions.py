"""Sending a sample of what a run's judges rated to clinicians, and enlarging it."""

from collections.abc import Iterator, Mapping, Sequence

from django.db import transaction

from annotation.models import Conversation
from benchmarks.releases import access
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import Job
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission
from evaluation.audits import copies, expecting, populations
from evaluation.audits.copies import Key
from evaluation.audits.populations import PER_MODEL as PER_MODEL
from evaluation.audits.populations import PER_QUESTION as PER_QUESTION
from evaluation.audits.populations import population as population
from evaluation.audits.populations import usual_size as usual_size
from evaluation.clinician_checks import samples, studies
from evaluation.engine import states
from evaluation.models import Audit, AuditedVerdict, Run
from evaluation.results.audit import marks
from evaluation.scoring import sampling

JOB = "fill_audit"
SENT_ALREADY = "A sample of this run has gone to clinicians already."
NOT_SENT = "No sample of this run has gone to clinicians."
MOST_SIZE = 5000


def check_sendable(actor: Actor, run: Run) -> None:
    studies.check_sendable(actor, run)
    if Audit.objects.filter(run=run).exists():
        raise Refusal(SENT_ALREADY)
    if hasattr(run, "trial"):
        raise Refusal("This is a trial of a judges' prompt. Clinicians have rated its conversations already.")
    if populations.rated_with_release(run):
        raise Refusal(
            f"These conversations were rated under this codebook for {run.release.reference} already."
        )


def sent_of(run: Run) -> Audit:
    if sent := Audit.objects.filter(run=run).first():
        return sent
    raise Refusal(NOT_SENT)


def enlargeable(actor: Actor, run: Run) -> Audit:
    studies.check_sendable(actor, run)
    if not (sent := sent_of(run)).filled:
        raise Refusal("The sample can be enlarged once its items have reached the study.")
    return sent


def estimate(
    *,
    actor: Actor,
    run: Run,
    setup: studies.Setup,
    size: int | None = None,
    drawable: populations.Population | None = None,
) -> Section:
    """What to expect of sending a sample of this size, or of enlarging the one that was sent to it."""
    require(actor, Permission.MANAGE_STUDIES)
    sent = None
    if Audit.objects.filter(run=run).exists():
        sent = enlargeable(actor, run)
        if setup != studies.Setup():
            raise Refusal("A sample keeps its panel and its seed when it is enlarged. Give only the size.")
    else:
        check_sendable(actor, run)
    drawable = drawable or populations.of(run)
    return expecting.expect(actor, drawable, checked_size(drawable, size, sent), setup, sent)


def checked_size(drawable: populations.Population, size: int | None, sent: Audit | None) -> int:
    """Without one, the usual size, or twice that of a sample which was sent."""
    if size is None:
        size = min(2 * sent.size, drawable.largest, MOST_SIZE) if sent else drawable.usual_size
        return max(size, sent.size if sent else sampling.LEAST_SIZE)
    if not sampling.LEAST_SIZE <= size <= MOST_SIZE:
        raise Invalid({"size": f"Give a number from {sampling.LEAST_SIZE} to {MOST_SIZE:,}."})
    if sent and size <= sent.size:
        raise Invalid({"size": f"The sample's size is {sent.size:,} already. Give a larger number."})
    return size


def send(*, actor: Actor, run: Run, setup: studies.Setup, size: int | None = None) -> Audit:
    """`size` is conversations for each model, or verdicts for each model and question."""
    check_sendable(actor, run)
    drawable, seed = populations.of(run), setup.chosen_seed()
    size = checked_size(drawable, size, None)
    weights = drawable.draw(size, seed, None)
    with transaction.atomic():
        check_sendable(actor, states.locked(run))
        sent = Audit.objects.create(
            run=run,
            study=drawable.open_study(actor, setup),
            seed=seed,
            actor=actor,
            size=size,
            population=drawable.count,
            estimator=Audit.Estimator.TUNED,
        )
        _add(actor, sent, weights)
    return sent


def enlarge(*, actor: Actor, run: Run, size: int) -> Audit:
    """To `size` in all. The figures of a finished sample stand until the addition has been rated."""
    before, drawable = enlargeable(actor, run), populations.of(run)
    weights = drawable.draw(checked_size(drawable, size, before), before.seed, before)
    with transaction.atomic():
        sent = enlargeable(actor, states.locked(run))
        if sent.size != before.size:
            raise Refusal(f"Someone enlarged the sample to {sent.size:,} meanwhile. Nothing more was sent.")
        rows = list(sent.sample.all())
        if (finished := samples.finished(sent, marks.UNFINISHED)) and finished.whole:
            sent.earlier_population = sent.population
            for row in rows:
                row.earlier_weight = row.weight
        for row in rows:
            row.weight = weights.pop((row.call_id, row.key), row.weight)
        if not weights:
            raise Refusal(f"That would add no {drawable.noun}: the sample has all that it would draw.")
        if run.private:
            access.log_private_use(actor, run.release, run=run.pk)
        AuditedVerdict.objects.bulk_update(rows, ["weight", "earlier_weight"], batch_size=copies.CHUNK)
        sent.size, sent.population, sent.filled = size, drawable.count, False
        sent.save(update_fields=["size", "population", "earlier_population", "filled"])
        _add(actor, sent, weights)
    return sent


def _add(actor: Actor, sent: Audit, weights: Mapping[Key, float]) -> None:
    # So that an item's number says nothing of its model, its urgency or what judges made of it.
    order = sorted(weights, key=lambda key: sampling.lot(sent.seed, "order", *key))
    AuditedVerdict.objects.bulk_create(
        AuditedVerdict(audit=sent, call_id=call, key=key, weight=weights[call, key]) for call, key in order
    )
    studies.start_filling(actor, sent, JOB)
    audit.record(actor, "verdicts.sent", sent.run, study=sent.study_id, items=len(order))


def fill(job: Job) -> None:
    """Clinicians are shown what the judges were, and each conversation once."""
    sent = Audit.objects.get(pk=job.arguments["id"])
    study, rows = sent.study, {(row.call_id, row.key): row for row in sent.sample.order_by("id")}
    numbers = {key: number for number, key in enumerate(rows, 1)}
    placed = {key: row.item_id for key, row in rows.items() if row.item_id}
    found = copies.sort(copies.read(sent.run, list(rows)), placed, study.codebook, study.policy, study.agree)

    def pieces() -> Iterator[studies.Piece]:
        for same in found.new:
            first = same[0]
            name = f"{'statement' if first.key[1] else f'set-{sent.run_id}'}-{numbers[first.key]}"
            metadata = {**first.metadata, **copies.authorship(same)}
            yield studies.Piece(rows[first.key], first.row, name, first.messages, metadata)

    def share() -> None:
        sets = [*((rows[same[0].key].item_id, same) for same in found.new), *found.rated.items()]
        unplaced = []
        for item, same in sets:
            for row in (rows[copy.key] for copy in same if rows[copy.key].item_id is None):
                row.item_id = item
                unplaced.append(row)
        AuditedVerdict.objects.bulk_update(unplaced, ["item"], batch_size=copies.CHUNK)
        for item, same in found.rated.items():
            if any(copy.key not in placed for copy in same):
                _credit(sent, item, same)

    studies.fill(sent, pieces(), share)


def _credit(sent: Audit, item: int, same: Sequence[copies.Copy]) -> None:
    """An enlargement may find that another model said what an item of the study holds."""
    own = Conversation.objects.filter(item=item, item__study=sent.study_id)
    if (names := copies.authorship(same)) and (text := own.select_for_update(of=["self"]).first()):
        text.metadata |= names
        text.save(update_fields=["metadata"])
