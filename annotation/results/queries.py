"""A study's results, and the items behind one of their figures. Nothing here writes, or takes a lock."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotation import blinding
from annotation.cases import authorship
from annotation.consensus.terms import Stage
from annotation.models import Rating, Study
from annotation.results import fields, loading
from annotation.results.loading import Described, Scored
from annotation.statistics.results import groups, metrics, parts, report, showing
from annotation.statistics.results.groups import Grouping
from annotation.statistics.results.measures import Measure
from annotation.statistics.results.metrics import Metric
from clinquorum.core.access import Actor, require
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Invalid
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission

# Whether the day comes first, by what a reader says of dates such as 06/01/2025.
DATE_ORDERS = {"": None, "day-first": True, "month-first": False}
MOST_FIELDS, WORST_ITEMS = 10, 5
# A reader who may not open items is shown no group of fewer different cases.
FEWEST_SHOWN = 5
SIMULATED = "The patients are simulated: a model played made-up people."
TILTED = (
    "This sample favours conversations that judges flagged, so these figures are not the run's. The run's "
    "report has the corrected ones."
)


def _notes(study: Study) -> list[str]:
    played = authorship.share(study).capitalize()
    return [
        *[SIMULATED] * study.simulated_patients,
        *[f"{played} conversations are role-played by clinicians, and not real patients'."] * bool(played),
        *[TILTED] * blinding.is_assessed(study),
    ]


def study_results(viewer: Actor, study: Study, by: Sequence[str] | None = (), dates: str = "") -> Section:
    """With `by=None`, by the first field on offer."""
    require(viewer, Permission.READ_REPORTS)
    check(viewer, study, by or (), dates)
    with one_moment():
        items = loading.scored(study, loading.countable(viewer, study))
        sample = loading.sample_of_metadata(items)
        offered, persona = fields.allowed(viewer, study, fields.offered(sample)), fields.persona_field(sample)
        by = offered[:1] if by is None else list(dict.fromkeys(by))
        about = loading.described(items, [*by, persona] if persona else by)
        left_out = _left_out(viewer, study, len(items))
    measures = parts.measures(study.codebook, [item.parts for item in items])
    conversations = clusters = groups.numbered(item.digest for item in items)
    cases = groups.numbered(about.cases)
    if persona:
        people = (tuple(groups.texts_of(value)) for value in about.values[persona])
        clusters = cases = groups.numbered(
            who or item.digest for who, item in zip(people, items, strict=True)
        )
    found: Section = {
        "study": study.slug,
        "items": len(items),
        "by_votes": sum(item.by_votes for item in items),
        "held": sum(item.held for item in items),
        "left_out": left_out,
        "simulated": Rating.objects.counted().filter(item__study=study, auditor__simulated=True).exists(),
        "note": " ".join(_notes(study)),
        "resampled_by": "persona" if persona else "conversation",
        "by": by,
        "available_fields": offered,
        "metric_order": list(measures),
        **report.figures(measures, clusters),
        "groups": {},
        "fields": {},
    }
    every = metrics.of(study.codebook).values()
    for name in by:
        if sample and not any(map(groups.texts_of, about.values[name])):
            others = f" Use one of: {', '.join(offered)}." if offered else ""
            raise Invalid({"by": f"No item that counts has the field “{name}”.{others}"})
        grouping = _grouping(viewer, name, items, about, dates)
        # One persona's conversations can only be resampled one by one.
        alone = all(len(set(clusters[each.members])) == 1 for each in grouping.groups if not each.leftover)
        grouped = report.grouped(measures, {name: grouping}, conversations if alone else clusters, cases)
        sentence, metric = showing.finding(every, name, grouped)
        found["groups"] |= grouped["groups"]
        found["fields"][name] = {
            **grouped["fields"][name],
            "finding": sentence,
            "metric": metric and metric.name,
        }
    if fields.sees_items(viewer):
        found["worst_items"] = {m.name: _worst(m, measures[m.name], items) for m in every if m.leads}
    return found


def items_behind(viewer: Actor, study: Study, metric: str, by: str, group: str, dates: str) -> Section:
    """Each as [id, its own figure, its weight], the worst first, or else the highest."""
    require(viewer, Permission.MANAGE_STUDIES)
    check(viewer, study, [by] if by else [], dates)
    with one_moment():
        items = loading.scored(study, loading.countable(viewer, study))
        about = loading.described(items, [by] if by else [])
    label = ""
    if by:
        chosen = next((g for g in _grouping(viewer, by, items, about, dates).groups if g.name == group), None)
        items, label = ([items[place] for place in chosen.members], chosen.label) if chosen else ([], group)
    own = ((item.id, *item.parts.get(metric, (0, 0))) for item in items)
    rows = [[pk, above / below, below] for pk, above, below in own if below]
    sign = 1 if metrics.of(study.codebook)[metric].worse == "lower" else -1
    return {"group": label, "items": sorted(rows, key=lambda row: sign * row[1])}


def check(viewer: Actor, study: Study, by: Sequence[str], dates: str) -> None:
    if dates not in DATE_ORDERS:
        raise Invalid({"dates": "Use day-first or month-first."})
    if len(by) > MOST_FIELDS:
        raise Invalid({"by": f"Choose at most {MOST_FIELDS} fields at a time."})
    if not all(name.isprintable() for name in by):
        raise Invalid({"by": "That is no field's name."})
    if fields.allowed(viewer, study, by) != list(by):
        raise Invalid(
            {"by": "These items come from a release, so only an admin can group them by that field."}
        )


def _grouping(viewer: Actor, name: str, items: Sequence[Scored], about: Described, dates: str) -> Grouping:
    grouping = groups.of_values(name, about.values[name], DATE_ORDERS[dates])
    if held := sum(item.held for item in items):
        note = f"The fields of {counted(held, 'held or erased item')} are not read, and count as not given."
        grouping = replace(grouping, notes=[*grouping.notes, note])
    if fields.sees_items(viewer):
        return grouping
    return groups.without_small(grouping, groups.numbered(about.cases), FEWEST_SHOWN)


def _left_out(viewer: Actor, study: Study, counting: int) -> dict[str, int]:
    """`withheld` are past their blind round, but hidden from someone on the panel until they are finished."""
    items = study.items.published()
    erased = items.erased_unfinished().filter(stage=Stage.BLIND).count()
    withheld = items.exclude(stage=Stage.BLIND).count() - loading.countable(viewer, study).count()
    return {"blind": items.count() - counting - erased - withheld, "withheld": withheld, "erased": erased}


def _worst(metric: Metric, measure: Measure, items: Sequence[Scored]) -> list[list[float]]:
    """As `items_behind` gives them. Finished items only, since whoever sees one can no longer settle it."""
    badness = measure.by_item * (1 if metric.worse == "higher" else -1)
    if not measure.below.any():
        return []
    # A share at its good end is no bad case, and nor is the best of the means.
    best = np.nanmin(badness) if metric.is_mean else 0 if metric.worse == "higher" else -1
    order = (n for n in np.argsort(-badness, kind="stable") if badness[n] > best)
    places = [n for n in order if items[n].finished and not items[n].held][:WORST_ITEMS]
    return [
        [items[n].id, float(measure.above[n] / measure.below[n]), float(measure.below[n])] for n in places
    ]
