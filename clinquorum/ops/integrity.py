"""Whether what is stored still follows from the ratings, and releases from their hashes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import connection

from annotation.cases import casefile, settling
from annotation.models import Outcomes, Study
from annotation.search import index
from benchmarks.models import Release
from benchmarks.releases import queries as releases
from clinquorum.core import triggers
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Refusal
from evaluation.role_play import records as role_play

# The rest of an item's standing is the queue's, and follows changes to the panel a moment later.
RESULTS = ("stage", "outcome", "urgent", "rating_count")


@dataclass
class Findings:
    items: int = 0
    ratings: int = 0
    releases: int = 0
    # They name items by number and never quote a label, so that reading them unblinds no one.
    differences: list[str] = field(default_factory=list)


def check() -> Findings:
    found = Findings()
    found.differences += [f"The trigger {name} is missing." for name in triggers.missing()]
    found.differences += _database_faults() + index.faults()
    found.differences += role_play.faults()
    for study in Study.objects.order_by("id"):
        if settling.is_behind(study):
            found.differences.append(f"Study {study.slug} has yet to catch up with its new codebook.")
        for case, faults in _rebuilt(study):
            found.items += 1
            found.ratings += len(case.current_ratings)
            found.differences += [f"Study {study.slug}, item {case.item.pk}: {fault}." for fault in faults]
    for release in releases.releases().order_by("id"):
        found.releases += 1
        found.differences += [f"Release {release.reference}: {fault}" for fault in _release_faults(release)]
    return found


def repair() -> int:
    """Returns how many items were settled again."""
    triggers.install()
    index.repair()
    count = 0
    for study in Study.objects.order_by("id"):
        wrong = [case.item.pk for case, faults in _rebuilt(study) if faults]
        for start in range(0, len(wrong), settling.CHUNK):
            settling.settle_all(study, study.items.filter(pk__in=wrong[start : start + settling.CHUNK]))
        count += len(wrong)
    return count


def _rebuilt(study: Study) -> Iterator[tuple[casefile.CaseFile, list[str]]]:
    last = 0
    while True:
        with one_moment():
            settling.follow_version(study)
            items = list(study.items.published().filter(pk__gt=last).order_by("id")[: settling.CHUNK])
            cases = casefile.load(study, items)
            stored = {row.pk: row.by_key for row in Outcomes.objects.filter(item__in=items)}
        if not items:
            return
        last = items[-1].pk
        for case in cases:
            was = study.codebook.from_stored(stored.get(case.item.pk, {}))
            should, standing = settling.outcomes(case), settling.standing(case)
            names = [name for name in RESULTS if getattr(case.item, name) != standing[name]]
            names += sorted(key for key in was.keys() | should.keys() if was.get(key) != should.get(key))
            faults = [f"its stored {name} does not follow from its ratings" for name in names]
            if len({rating.seat for rating in case.ratings if rating.seat}) > study.panel:
                faults.append("it has more seats than the panel")
            yield case, faults


def _release_faults(release: Release) -> Iterator[str]:
    try:
        if (release.sealed.sha256, release.header.reference) != (release.sha256, release.reference):
            yield "its description does not match its name and hash."
        releases.snapshot(release, private=True).check()
    except Refusal as refusal:
        yield str(refusal)
    if not release.retracted and release.items.filter(text=None).exists():
        yield "conversations are missing from it."


def _database_faults() -> list[str]:
    if connection.vendor != "sqlite":
        return []
    with connection.cursor() as cursor:
        faults = [line for (line,) in cursor.execute("PRAGMA integrity_check").fetchall() if line != "ok"]
        orphaned = {row[0] for row in cursor.execute("PRAGMA foreign_key_check").fetchall()}
    faults += [f"rows of {table} point to rows that are gone" for table in sorted(orphaned)]
    return [f"The database: {fault}." for fault in faults]
