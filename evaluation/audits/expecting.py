"""What a sample would cost clinicians, and how exact its figures would be."""

from annotation.conversations import authors
from annotation.studies import workload
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from evaluation.audits import copies
from evaluation.audits.populations import Population
from evaluation.clinician_checks.studies import Setup
from evaluation.models import Audit


def expect(viewer: Actor, population: Population, size: int, setup: Setup, sent: Audit | None) -> Section:
    """With `sent`, the work is that of enlarging it to `size`, and the margins are those of the whole."""
    agree, panel = (sent.study.agree, sent.study.panel) if sent else setup.seats()
    weights = population.draw(size, sent.seed if sent else setup.seed or 0, sent)
    before = {(row.call_id, row.key): row.item_id for row in sent.sample.all()} if sent else {}
    placed = {key: item for key, item in before.items() if item}
    read = copies.read(population.run, list(before | weights))
    found = copies.sort(read, placed, population.codebook, population.policy, agree)
    new = [same[0] for same in found.new]
    pace = workload.pace_of(population.codebook, (copy.messages for copy in new))
    least = workload.fewest_ratings(
        population.codebook, agree, panel, stop_early=not sent or sent.study.stop_early
    )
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
        "hours": pace.hours(ratings),
        "seconds_a_rating": round(pace.seconds, 1),
        "timed_ratings": pace.timed,
        "time_basis": pace.basis,
        "widths": margins,
        "widths_measured": measured,
        "naming_a_model": sum(authors.names_a_model(copy.messages, named) for copy in new),
    }
