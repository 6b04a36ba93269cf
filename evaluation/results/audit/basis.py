"""Which ratings an `assess` run is held against, and keeping what is worked out from them."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass

from django.db.models import Count, Max

from annotation import blinding
from annotation.codebooks.schema import Codebook
from annotation.consensus.terms import Stage
from annotation.models import Adjudication, Intervention, Item, Rating, Revote
from benchmarks.content.canonical import sha256
from benchmarks.labels.source import FILE_LABELS
from benchmarks.releases import access
from clinquorum import __version__
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from evaluation.clinician_checks import samples
from evaluation.models import Audit, CheckedFigures, Run, Trial
from evaluation.protocols.assess.options import Source
from evaluation.results import scores
from evaluation.results.audit import ratings, tuning
from evaluation.results.audit.frame import Frame

# An item counts once its blind round is over. Until a split is settled, it counts by its shares of the votes.
UNFINISHED = (Stage.BLIND,)


@dataclass(frozen=True)
class Sampled:
    """An audit's sample, all rated."""

    sent: Audit
    sample: samples.Sample
    corrects = True

    @property
    def simulated(self) -> bool:
        return Rating.objects.filter(item__in=self.items(), auditor__simulated=True).exists()

    def ratings(self, frame: Frame) -> ratings.Ratings:
        return ratings.of_sample(frame.codebook, self.sample.drawn)

    def version(self) -> object:
        """What raters enter is only ever added to, so counting it shows any change."""
        items = Item.objects.filter(pk__in=self.items())
        tables = (Rating.objects.counted(), Revote.objects, Adjudication.objects, Intervention.objects)
        return [
            self.sample,
            [rows.filter(item__in=items).aggregate(n=Count("id"), last=Max("id")) for rows in tables],
            sorted(items.values_list("study__codebook_version", "stage").annotate(Count("id"))),
            *sorted(items.filter(taken_out=True).values_list("id", flat=True)),
        ]

    def items(self) -> list[int]:
        return [each.item for each in self.sample.drawn if each.item]


@dataclass(frozen=True)
class Released:
    """The ratings that came with the release, which never change."""

    run: Run
    codebook: Codebook

    @property
    def corrects(self) -> bool:
        """Nobody can say that a file's own labels are clinicians'."""
        return self.run.release.kind != FILE_LABELS

    @property
    def simulated(self) -> bool:
        header = self.run.release.header
        private = self.run.private and "simulated_votes" in header.facts.get("private_has", ())
        return bool(header.facts.get("simulated_votes") or private)

    def ratings(self, frame: Frame) -> ratings.Ratings:
        return ratings.of_release(self.run, self.codebook, frame.conversations)

    def version(self) -> object:
        return self.run.release.sha256


Basis = Sampled | Released


def of(run: Run) -> Basis | None:
    """None before every item has left its blind round: the easy ones finish first."""
    if sent := Audit.objects.filter(run=run).select_related("study").first():
        sample = samples.finished(sent, UNFINISHED)
        return Sampled(sent, sample) if sample else None
    codebook = ratings.release_codebook(run)
    return Released(run, codebook) if codebook and not Trial.objects.filter(run=run).exists() else None


def possible(runs: Collection[Run]) -> set[int]:
    """Those for which `of` may find anything, in one query."""
    stored = {run.pk for run in runs if run.options.get("source") == Source.STORED.value}
    return stored | set(Audit.objects.filter(run__in=runs).values_list("run", flat=True))


def shown_to(viewer: Actor, run: Run) -> Basis | None:
    """Also None while the run is under way, and for someone who may still rate."""
    if run.active or not (found := of(run)) or not access.may_see_totals(viewer, run.release):
        return None
    # More items are on their way to the panel, though they may not be in its study yet.
    growing = isinstance(found, Sampled) and not found.sample.whole
    return None if growing and blinding.on_panel(viewer, run.audit.study) else found


def kept(basis: Basis, runs: list[Run], work_out: Callable[[], Section]) -> Section:
    """Under the first of the runs that it rests on. It is worked out again when any of that changes."""
    judged = [(scores.summary_of(run), tuning.tuned_rows(run).count()) for run in runs]
    facts = [(summary["stamp"], summary["scored_at"], tuned) for summary, tuned in judged]
    stamp = sha256(json.dumps([__version__, facts, basis.version()]))
    rows = CheckedFigures.objects.filter(run=runs[0])
    if (stored := rows.filter(stamp=stamp).values_list("figures", flat=True).first()) is None:
        stored = json.dumps(work_out(), allow_nan=False)
        CheckedFigures.objects.bulk_create(
            [CheckedFigures(run=runs[0], figures=stored, stamp=stamp)],
            update_conflicts=True,
            unique_fields=["run"],
            update_fields=["figures", "stamp"],
        )
    return dict(json.loads(stored))
