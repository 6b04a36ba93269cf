"""What a sample would cost clinicians, and how exact its figures would be."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from annotation.codebooks import questionnaire
from annotation.codebooks.schema import Codebook
from annotation.conversations import authors
from annotation.models import Assignment, Purpose
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from evaluation.audits import copies
from evaluation.audits.copies import Copy
from evaluation.audits.populations import Population
from evaluation.clinician_checks.studies import Setup
from evaluation.models import Audit

# The team's own pace is used once this many ratings have been timed, and the latest count.
LEAST_TIMED, MOST_TIMED = 10, 1000
# Only a program rates in fewer seconds than this.
QUICKEST = 2
WORDS_A_MINUTE, SECONDS_AN_ANSWER = 200, 15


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


def expect(viewer: Actor, population: Population, size: int, setup: Setup, sent: Audit | None) -> Section:
    """With `sent`, the work is that of enlarging it to `size`, and the margins are those of the whole."""
    agree, panel = (sent.study.agree, sent.study.panel) if sent else setup.seats()
    weights = population.draw(size, sent.seed if sent else setup.seed or 0, sent)
    before = {(row.call_id, row.key): row.item_id for row in sent.sample.all()} if sent else {}
    placed = {key: item for key, item in before.items() if item}
    read = copies.read(population.run, list(before | weights))
    found = copies.sort(read, placed, population.codebook, population.policy, agree)
    new = [same[0] for same in found.new]
    pace = _measured(population.codebook) or _assumed(population.codebook, new)
    # A mean is taken over the whole panel, however well the first agree.
    averages = any(question.averaged for question in population.codebook.questions)
    least = panel if averages or (sent and not sent.study.stop_early) else agree
    ratings = {"least": len(new) * least, "most": len(new) * panel}
    named = authors.naming(population.names)
    margins, measured = population.margins(viewer, weights, sent)
    return {
        "unit": population.noun,
        "size": size,
        "population": population.count,
        "drawn": len(weights.keys() - before.keys()),
        "to_rate": len(new),
        "agree": agree,
        "panel": panel,
        "ratings": ratings,
        "hours": {end: math.ceil(count * pace.seconds / 360) / 10 for end, count in ratings.items()},
        "seconds_a_rating": round(pace.seconds, 1),
        "timed_ratings": pace.timed,
        "time_basis": pace.basis,
        "widths": margins,
        "widths_measured": measured,
        "naming_a_model": sum(authors.names_a_model(copy.messages, named) for copy in new),
    }


def _measured(codebook: Codebook) -> Pace | None:
    """The median, since a page that was left open would swamp a mean."""
    seats = Assignment.objects.filter(
        study__codebook_version__name=codebook.name,
        state=Assignment.State.SUBMITTED,
        purpose=Purpose.SEAT,
        returning=False,
        auditor__simulated=False,
    )
    times = seats.order_by("-started_at").values_list("started_at", "ended_at")[:MOST_TIMED]
    seconds = [(end - start).total_seconds() for start, end in times if end]
    seconds = [each for each in seconds if each >= QUICKEST]
    return Pace(statistics.median(seconds), len(seconds)) if len(seconds) >= LEAST_TIMED else None


def _assumed(codebook: Codebook, new: Sequence[Copy]) -> Pace:
    def seconds(copy: Copy) -> float:
        words = sum(len(message["content"].split()) for message in copy.messages)
        form = questionnaire.of(codebook, questionnaire.roles_of(copy.messages))
        answers = sum(len(form.groups.get(q.key, ())) or 1 for q in form.questions)
        return words * 60 / WORDS_A_MINUTE + answers * SECONDS_AN_ANSWER

    return Pace(statistics.fmean(map(seconds, new)) if new else 0, 0)
