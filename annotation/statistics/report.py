"""The agreement report: one value, made by one function, that can be stored as JSON."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from annotation.codebooks.schema import Codebook, Question, Score
from annotation.statistics import groups, measures
from annotation.statistics.composition import attributes_of, describe_panel
from annotation.statistics.disclosure import shown_groups
from annotation.statistics.disputes import disputes
from annotation.statistics.inputs import SPECIALTY, Design, Rater, Rating
from annotation.statistics.methods import methods_paragraph
from annotation.statistics.offsets import specialty_offset
from annotation.statistics.pairs import pairwise
from annotation.statistics.questions import describe_outcomes, describe_question
from annotation.statistics.scorecards import scorecards
from annotation.statistics.sentences import read_agreement, read_offset
from annotation.statistics.trend import periods_of, trend
from annotation.statistics.votes import RatingTable, Votes
from clinquorum.core.estimates import RESAMPLES, SEED
from clinquorum.core.reporting.sections import Section

FORMAT = 1


def build_report(
    codebook: Codebook,
    ratings: Sequence[Rating],
    *,
    design: Design,
    raters: Mapping[int, Rater] | None = None,
    outcomes: Mapping[str, Mapping[str, int]] | None = None,
    attributes: Collection[str] | None = None,
    with_scorecards: bool = False,
    nameable: Collection[int] = (),
) -> Section:
    """Every figure on these ratings. The same ratings, in any order, give the same report.

    `outcomes` counts items by question and kind. `attributes` limits the demographic groups whose agreement
    is reported. Pass none, `()`, for a report that travels with the votes, as in a release: trying sets of
    pseudonyms until one gave a group's figures would show who is in the group.

    Only `scorecards` holds raters' ids. Elsewhere a rater has an alias, such as "Psychiatrist 2", which
    holds for this report alone. Only `disputes` holds items' ids, and only those that are `nameable`.
    """
    measured, ratings = measures.of(codebook, ratings)
    questions = [measure.question for measure in measured]
    table = RatingTable(ratings, questions)
    panel = [(raters or {}).get(rater_id, Rater()) for rater_id in table.rater_ids]
    # Ties between groups are broken by order, so it must be one that further ratings do not change.
    by_id = np.argsort(table.rater_ids).tolist()
    steady_panel = [panel[n] for n in by_id]
    votes = {question.key: table.votes(question) for question in questions}
    periods = periods_of(table)

    sections = {}
    for question, source in measured:
        asked = votes[question.key]
        section = sections[question.key] = _question(question, asked, table)
        section["outcomes"] = describe_outcomes((outcomes or {}).get(source.key, {}), design)
        if source.key != question.key:
            section["part_of"] = source.key
        if isinstance(source, Score):
            section["score"] = True
            # Its values are not evenly spaced steps.
            for name in ("confusion", "within_one_level") if source.numeric else ():
                section.pop(name, None)
        section["trend"] = trend(asked, periods)
    for attribute in attributes_of(panel):
        if attribute != SPECIALTY and (attributes is None or attribute in attributes):
            shown = shown_groups([rater.groups.get(attribute, ()) for rater in steady_panel])
            memberships = {n: panel[n].groups.get(attribute, ()) for n in by_id}
            for key, section in sections.items():
                section["by"][attribute] = groups.by_attribute(votes[key], memberships, shown)

    per_item = np.bincount(table.item) if table.items else np.zeros(1, dtype=np.int64)
    report = {
        "format": FORMAT,
        "title": design.title,
        "items": table.items,
        "withheld_items": design.withheld_items,
        "unblinded_answers": design.unblinded_answers,
        "ratings": len(table.item),
        "imported_ratings": int(np.count_nonzero(table.day == 0)),
        "ratings_per_item": {
            "least": int(per_item.min()),
            "median": float(np.median(per_item)),
            "most": int(per_item.max()),
        },
        "stand_in_text": table.stand_in_text,
        "first_seats_only": design.first_seats_only,
        "bootstrap": {"resamples": RESAMPLES, "seed": SEED},
        "panel": describe_panel(steady_panel, table.rater_specialties),
        # Stored JSON does not keep the order of its keys.
        "question_order": list(sections),
        "questions": sections,
    }
    report["methods"] = methods_paragraph(report, codebook, design)
    answered = {m.question.key: votes[m.question.key] for m in measured if not isinstance(m.source, Score)}
    if nameable and table.items:
        report["disputes"] = disputes(table, answered, np.isin(table.item_ids, list(nameable)))
    if with_scorecards:
        report["scorecards"] = scorecards(table, answered, panel)
    return report


def _question(question: Question, votes: Votes, table: RatingTable) -> Section:
    section = describe_question(question, votes)
    section["reading"] = read_agreement(section)
    if "urgent" in section:
        section["urgent"]["reading"] = read_agreement(section["urgent"])
    parts = groups.split_by_specialty(votes, table.specialties)
    offset = specialty_offset({name: part.applying for name, part in parts.items()}, table.aliases)
    if offset:
        offset["reading"] = read_offset(offset, section["kind"], section.get("unit", "item"))
    section["by"] = {SPECIALTY: groups.by_specialty(parts) | {"offset": offset}}
    section["pairwise"] = pairwise(votes, table.aliases)
    return section
