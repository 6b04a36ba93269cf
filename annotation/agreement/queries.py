"""From a study's rows to its agreement report. Nothing here writes, or takes a lock."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from operator import attrgetter

from django.db.models import Case, Count, Q, QuerySet, TextField, When
from django.db.models.functions import Cast, Substr

from annotation import blinding
from annotation.agreement import disputed
from annotation.auditors.queries import raters
from annotation.codebooks.schema import Answers
from annotation.exercises.scores import hidden_checks
from annotation.models import Assignment, Purpose, Rating, Study
from annotation.statistics import inputs
from annotation.statistics.inputs import Design, Rater
from annotation.statistics.report import build_report
from annotation.studies.queries import question_counts
from clinquorum import __version__
from clinquorum.core.access import Actor, require
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission

# A rater's pace is that of their latest ratings.
PACE_RATINGS = 500


def study_report(
    viewer: Actor,
    study: Study,
    *,
    attributes: Collection[str] | None = (),
    with_scorecards: bool = False,
    with_disputes: bool = False,
) -> Section:
    """The report on the items that this reader may see totals of. `attributes=None` is all of them."""
    ratings, unblinded = _load(study, counted_ratings(viewer, study))
    panel = raters({rating.rater for rating in ratings})
    if with_scorecards:
        require(viewer, Permission.MANAGE_STUDIES)
        panel = _with_work(study, panel, ratings)
    shown = blinding.reportable_on_panel(viewer) if blinding.on_panel(viewer, study) else None
    withheld = 0 if shown is None else study.items.published().exclude(shown).count()
    outcomes = {
        key: counts["outcomes"]
        | {
            "open": counts["open"],
            "split": counts["asked"] - counts["open"] - sum(counts["outcomes"].values()),
        }
        for key, counts in question_counts(study, shown).items()
    }
    report = build_report(
        study.codebook,
        ratings,
        design=Design(
            title=study.title,
            rules=((study.agree, study.panel),),
            first_seats_only=counted_seats(study) < study.panel,
            provenance=study.provenance,
            withheld_items=withheld,
            unblinded_answers=unblinded,
            shown=tuple(study.show),
            software=f"ClinQuorum {__version__}",
        ),
        raters=panel,
        outcomes=outcomes,
        attributes=attributes,
        with_scorecards=with_scorecards,
        nameable=list(disputed.nameable(viewer, study).values_list("id", flat=True)) if with_disputes else (),
    )
    if with_scorecards:
        # Also apart from the cards, since someone can have had checks and have no rating that counts.
        report["hidden_checks"] = hidden_checks(viewer, study)
        by_rater = {row["id"]: row for row in report["hidden_checks"]}
        for card in report["scorecards"]:
            card |= by_rater.get(card["id"], {"repeats": None, "references": None})
    return report


def counted_ratings(viewer: Actor, study: Study) -> QuerySet[Rating]:
    return blinding.reportable_ratings(viewer, study).filter(Q(seat=None) | Q(seat__lte=counted_seats(study)))


def counted_seats(study: Study) -> int:
    """Where later seats open only on a disagreement, their raters see only hard items, and are left out."""
    fills_panel = not study.stop_early or any(q.averaged for q in study.codebook.questions)
    return study.panel if fills_panel else study.agree


def _load(study: Study, ratings: QuerySet[Rating]) -> tuple[list[inputs.Rating], int]:
    """The ratings with their blind answers only, and how many answers were not blind.

    Answers and days come as text and are parsed once each, since most of them recur.
    """
    codebook = study.codebook

    @cache
    def answers_in(text: str) -> Answers:
        return codebook.from_stored(json.loads(text))

    @cache
    def day_in(text: str | None) -> date | None:
        return date.fromisoformat(text) if text else None

    digests = dict(study.items.values_list("id", "digest"))
    roles = {}
    if codebook.scores or not codebook.is_flat:
        roles = {
            item.pk: item.speakers
            for item in study.items.only("study", "roles", "user_turns", "assistant_turns")
        }
    rows = ratings.values_list(
        "id",
        "item",
        "auditor",
        "specialty",
        Case(When(batch=None, then=Substr(Cast("created_at", TextField()), 1, 10)), output_field=TextField()),
        Cast("answers", TextField()),
        Cast("unblinded", TextField()),
    )
    loaded, left_out = {}, set()
    for pk, item, rater, specialty, day, text, unblinded in rows.iterator(chunk_size=10_000):
        answers = answers_in(text)
        if unblinded != "[]":
            seen = codebook.from_stored(dict.fromkeys(json.loads(unblinded), True)).keys() & answers.keys()
            left_out |= {(item, rater, key) for key in seen}
            answers = {key: value for key, value in answers.items() if key not in seen}
        loaded[pk] = inputs.Rating._make(
            (item, digests.get(item, ""), rater, specialty, day_in(day), answers, roles.get(item, ""))
        )
    # A correction follows the rating that it corrects. The database would sort whole rows, answers and all.
    return [loaded[pk] for pk in sorted(loaded)], len(left_out)


def _with_work(
    study: Study, panel: Mapping[int, Rater], ratings: Sequence[inputs.Rating]
) -> dict[int, Rater]:
    """The raters, with their skips and the seconds that each item took. `ratings` is in order of arrival."""
    skipped = Assignment.objects.filter(auditor__in=list(panel), state=Assignment.State.SKIPPED, study=study)
    skips = dict(skipped.exclude(purpose=Purpose.PRACTICE).values_list("auditor").annotate(Count("id")))
    rated: dict[int, list[int]] = defaultdict(list)
    for rating in filter(attrgetter("when"), ratings):
        rated[rating.rater].append(rating.item)

    def seconds(auditor: int) -> tuple[float, ...]:
        work = Assignment.objects.filter(auditor=auditor, item__in=rated[auditor][-PACE_RATINGS:])
        times = work.filter(purpose=Purpose.SEAT).values_list("started_at", "ended_at")
        return tuple((end - start).total_seconds() for start, end in times if end)

    return {
        auditor: replace(rater, skips=skips.get(auditor, 0), seconds=seconds(auditor))
        for auditor, rater in panel.items()
    }
