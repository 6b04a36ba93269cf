"""Sending a screening run's candidates to clinicians, and screening what is left again."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from django.db import transaction

from annotation.readers.records import Message
from benchmarks.releases import holds
from benchmarks.releases import queries as releases
from clinquorum.core import audit
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.models import Job
from evaluation.clinician_checks import studies
from evaluation.engine import states
from evaluation.models import Condition, Run, ScreenedItem, Screening, ScreeningRound
from evaluation.outcomes import Outcome
from evaluation.protocols.screen.groups import Group, group_of
from evaluation.protocols.screen.protocol import Screen
from evaluation.runs import actions as runs
from evaluation.runs.plan import Plan
from evaluation.scoring.sampling import lot
from evaluation.screening import queries

JOB, CONTROLS = "fill_screening", 150
SENT_ALREADY = "This screen has gone to clinicians already."


def sorted_by(condition: Condition) -> dict[int, Group]:
    """By the release's row. What is held back in a study goes to no clinician, so it is left out."""
    answers: dict[int, list[str | None]] = defaultdict(list)
    calls = condition.calls.filter(abandoned=False)
    for row, outcome, answer in calls.values_list("item", "outcome", "answer").iterator():
        answers[row].append(answer if outcome == Outcome.OK else None)
    withheld = holds.since_freezing(condition.run.release)
    rows = condition.run.items().order_by("position").values_list("id", flat=True)
    return {row: group_of(answers[row]) for row in rows if row not in withheld}


def check_sendable(actor: Actor, run: Run) -> None:
    studies.check_sendable(actor, run)
    if run.protocol != Screen.name:
        raise Refusal(f"Run {run.pk} is not a screen.")
    if run.private:
        raise Refusal("A subset is public, so only a screen of public items can go to clinicians.")
    if ScreeningRound.objects.filter(run=run).exists():
        raise Refusal(SENT_ALREADY)
    if run.recovers and run.recovers != run.recovers.screening.rounds.last():
        raise Refusal("Another run has become this screening's next round.")


def send(
    *, actor: Actor, run: Run, setup: studies.Setup, controls: int = CONTROLS, condition: int | None = None
) -> ScreeningRound:
    """Every candidate, and a random sample of the rest hidden among them."""
    check_sendable(actor, run)
    if controls < 1:
        raise Invalid({"controls": "Without a control, nothing shows what the screen missed."})
    usable = run.conditions.filter(unsupported="")
    chosen = list(usable if condition is None else usable.filter(pk=condition))
    if len(chosen) != 1:
        raise Invalid({"condition": "Choose the one setup of this run whose sorting counts."})
    groups, seed = sorted_by(chosen[0]), setup.chosen_seed()
    if not groups:
        raise Refusal("Every item is held back, so there is nothing to send.")
    position = dict(run.items().values_list("id", "position"))
    excluded = [row for row, group in groups.items() if group is Group.NOT_RELEVANT]
    drawn = set(sorted(excluded, key=lambda row: lot(seed, position[row]))[:controls])
    rows = [row for row, group in groups.items() if group is not Group.NOT_RELEVANT or row in drawn]
    before = run.recovers
    with transaction.atomic():
        screening = (
            Screening.objects.select_for_update().get(pk=before.screening_id)
            if before
            else Screening.objects.create(release=run.release)
        )
        check_sendable(actor, states.locked(run))
        study = studies.open_study(
            actor,
            run,
            setup,
            stem="relevance",
            # It must not say which round this is: a later one holds only what a model excluded.
            title=f"Which conversations are relevant (set {run.pk})",
            codebook=before.study.codebook_version.definition if before else "relevance",
        )
        sent = screening.rounds.create(
            run=run,
            study=study,
            seed=seed,
            actor=actor,
            number=before.number + 1 if before else 1,
            condition=chosen[0],
            excluded=len(excluded),
        )
        ScreenedItem.objects.bulk_create(ScreenedItem(round=sent, row_id=r, group=groups[r]) for r in rows)
        studies.start_filling(actor, sent, JOB)
        audit.record(actor, "screen.sent", run, study=study.pk, items=len(rows))
    return sent


def fill(job: Job) -> None:
    """In the corpus's own order, in which controls and candidates are mixed."""
    sent = ScreeningRound.objects.get(pk=job.arguments["id"])
    entries = {entry.row_id: entry for entry in sent.sample.all()}

    def pieces() -> Iterator[studies.Piece]:
        rows = sent.run.release.items.filter(pk__in=sent.sample.values("row"))
        for row, position, name, text in releases.in_chunks(
            rows, "id", "position", "external_id", "text__content"
        ):
            messages: list[Message] = releases.read_text(text or "{}").messages
            if messages:
                yield studies.Piece(entries[row], row, f"{position}: {name}"[:300], messages)

    studies.fill(sent, pieces())


def recovery(screening: Screening, plan: Plan) -> Plan:
    """The plan, narrowed to what clinicians have not seen."""
    last = queries.finished_round(screening)
    narrowed = replace(
        plan, release=screening.release, protocol=Screen.name, split=Run.Split.PUBLIC, recovers=last
    )
    if not narrowed.item_count:
        raise Refusal("Clinicians have seen every item, so there is nothing left to screen.")
    return narrowed


def recover(*, actor: Actor, screening: Screening, plan: Plan) -> Run:
    return runs.start(actor=actor, plan=recovery(screening, plan))
