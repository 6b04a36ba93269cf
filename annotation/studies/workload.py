"""How many ratings some conversations need, and how many hours those take."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Count

from annotation.codebooks import questionnaire
from annotation.codebooks.schema import Codebook
from annotation.consensus.terms import Stage
from annotation.models import Assignment, Auditor, Purpose, Study
from annotation.models.item import FIRST
from clinquorum.core.reporting.wording import counted

# The team's own pace is used once this many ratings have been timed, and the latest count.
LEAST_TIMED, MOST_TIMED = 10, 1000
# Only a program rates in fewer seconds than this.
QUICKEST = 2
WORDS_A_MINUTE, SECONDS_AN_ANSWER = 200, 15
# Of a study's conversations, this many are read for their length.
MOST_READ = 100

# Under "least" and "most".
Span = Mapping[str, float]


class Pace(NamedTuple):
    seconds: float
    # How many ratings it was measured on. 0 for an assumed one.
    timed: int

    @property
    def basis(self) -> str:
        seconds = round(self.seconds)
        time = counted(seconds, "second") if seconds < 120 else f"{round(seconds / 60, 1):g} minutes"
        if self.timed:
            return f"A rating takes your team {time}: the median of {self.timed:,} with this codebook."
        return (
            f"Your team has not been timed with this codebook, so this assumes {time} a rating: "
            f"{WORDS_A_MINUTE} words a minute, and {SECONDS_AN_ANSWER} seconds an answer."
        )

    def hours(self, ratings: Span) -> dict[str, float]:
        return {end: math.ceil(count * self.seconds / 360) / 10 for end, count in ratings.items()}


def pace_of(codebook: Codebook, conversations: Iterable[Sequence[Any]]) -> Pace:
    """`conversations` are read only if the team has not been timed."""
    return _measured(codebook) or _assumed(codebook, conversations)


def fewest_ratings(codebook: Codebook, agree: int, panel: int, *, stop_early: bool) -> int:
    """Of one item. A mean is taken over the whole panel, however well the first agree."""
    return agree if stop_early and not any(question.averaged for question in codebook.questions) else panel


def in_words(ratings: Span, hours: Span) -> str:
    return f"{_span(ratings, 'rating')}, or about {_span(hours, 'hour')} in all"


def ahead_of(study: Study) -> dict[str, str]:
    """Sentences on the blind ratings that the study still needs. Empty if it needs none."""
    items = study.items.in_play().filter(stage=Stage.BLIND)
    rows = list(items.values_list("queue_part", "rating_count").annotate(Count("id")))
    if not rows:
        return {}
    texts = items.order_by("queue_part", "-priority", "shuffle").values_list(
        "conversation__messages", flat=True
    )
    pace = pace_of(study.codebook, texts[:MOST_READ].iterator())
    ratings = _needed(study, rows)
    sample = _needed(study, [row for row in rows if row[0] == FIRST])
    raters = max(study.members.able().filter(rates=True).count(), study.panel)
    each = pace.hours({end: count / raters for end, count in ratings.items()})
    return {
        "all": in_words(ratings, pace.hours(ratings)),
        "each": f"{_span(each, 'hour')} each for {counted(raters, 'clinician')}",
        "sample": in_words(sample, pace.hours(sample)) if 0 < sample["most"] < ratings["most"] else "",
        "basis": pace.basis,
    }


def _needed(study: Study, rows: Sequence[tuple[int, int, int]]) -> dict[str, int]:
    """Hidden checks take their share of every hundred items that are handed out."""
    least = fewest_ratings(study.codebook, study.agree, study.panel, stop_early=study.stop_early)
    ordinary = 100 - study.repeat_percent - study.reference_percent
    return {
        end: round(sum(max(each - given, 1) * count for _, given, count in rows) * 100 / ordinary)
        for end, each in (("least", least), ("most", study.panel))
    }


def _measured(codebook: Codebook) -> Pace | None:
    """The median, since a page that was left open would swamp a mean."""
    seats = Assignment.objects.filter(
        auditor__in=Auditor.objects.filter(simulated=False),
        state=Assignment.State.SUBMITTED,
        study__in=Study.objects.filter(codebook_version__name=codebook.name),
        purpose=Purpose.SEAT,
        ended_at__isnull=False,
    ).order_by("-ended_at")
    # The index alone says when the latest begin, so that no older row is read.
    if since := seats.values_list("ended_at", flat=True)[MOST_TIMED - 1 :].first():
        seats = seats.filter(ended_at__gte=since)
    times = seats.filter(returning=False).values_list("started_at", "ended_at")[:MOST_TIMED]
    seconds = [(end - start).total_seconds() for start, end in times if end]
    seconds = [each for each in seconds if each >= QUICKEST]
    return Pace(statistics.median(seconds), len(seconds)) if len(seconds) >= LEAST_TIMED else None


def _assumed(codebook: Codebook, conversations: Iterable[Sequence[Any]]) -> Pace:
    def seconds(messages: Sequence[Any]) -> float:
        words = sum(len(message["content"].split()) for message in messages)
        form = questionnaire.of(codebook, questionnaire.roles_of(messages))
        answers = sum(len(form.groups.get(q.key, ())) or 1 for q in form.questions)
        return words * 60 / WORDS_A_MINUTE + answers * SECONDS_AN_ANSWER

    return Pace(statistics.fmean([*map(seconds, conversations)] or [0]), 0)


def _span(ends: Span, noun: str) -> str:
    least, most = (f"{round(n, 1):g}" if n < 10 else f"{round(n):,}" for n in (ends["least"], ends["most"]))
    return f"{least if least == most else f'{least} to {most}'} {noun}{'' if most == '1' else 's'}"
