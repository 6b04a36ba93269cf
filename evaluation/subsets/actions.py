from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from django.db.models import QuerySet

from annotation.statistics.results.comparing import mean_over
from benchmarks.content.header import Credits, Section
from benchmarks.freezing.subsets import HOW_CHOSEN, freeze_subset, require_outside
from benchmarks.models import Release
from clinquorum.core.access import Actor
from clinquorum.core.errors import Invalid
from clinquorum.core.reporting.wording import counted, listed
from evaluation.models import Condition, Run
from evaluation.reports.report import require_totals
from evaluation.results import scores
from evaluation.results.loading import Sheet
from evaluation.runs.queries import readable_runs

FAVOURS_OTHERS = (
    "The items were chosen because these models did badly on them, partly by chance. So the same replies "
    "score too low here, and any other model is favoured. Run these models again before comparing."
)


def usable_runs(viewer: Actor, parent: Release) -> QuerySet[Run]:
    return readable_runs(viewer).filter(release=parent, state=Run.State.FINISHED, split=Run.Split.PUBLIC)


def make(
    *,
    actor: Actor,
    parent: Release,
    name: str,
    version: str,
    title: str = "",
    ids: Sequence[str] = (),
    runs: Sequence[int] = (),
    worst: int | None = None,
) -> Release:
    """From `ids`, or from the `worst` items of `runs`."""
    require_outside(actor, parent)
    if bool(ids) == bool(runs or worst is not None):
        raise Invalid({"ids": "Give either a list of ids, or runs and a number of items."})
    reason, datasheet = "Not in the list of ids", []
    if not ids:
        ids, how = _hardest(actor, parent, runs, worst)
        reason, datasheet = "Not among the hardest", [Section(HOW_CHOSEN, (how, FAVOURS_OTHERS))]
    credits: Credits | None = replace(parent.header.credits, title=title) if title else None
    return freeze_subset(
        actor=actor,
        parent=parent,
        ids=ids,
        name=name,
        version=version,
        reason=reason,
        credits=credits,
        datasheet=datasheet,
    )


def _hardest(
    actor: Actor, parent: Release, chosen: Sequence[int], count: int | None
) -> tuple[list[str], str]:
    """Each model weighs the same however many conditions it has. Of equals, the earlier item is taken."""
    runs = [run for run in usable_runs(actor, parent).order_by("id") if run.pk in chosen]
    if not runs or len(runs) < len(set(chosen)):
        raise Invalid({"runs": f"Choose finished runs on the public items of {parent.reference}."})
    if len({run.protocol for run in runs}) > 1:
        raise Invalid({"runs": "Choose runs of one test."})
    require_totals(actor, parent)
    sheet = Sheet(runs[0])
    headline = next((each for each in sheet.protocol.headlines if each.compared), None)
    if headline is None:
        raise Invalid({"runs": "These runs give items no score."})
    for run in runs:
        scores.summary_of(run)
    models: dict[str, list[int]] = {}
    for key, model in Condition.objects.filter(run__in=runs, unsupported="").values_list("id", "model"):
        models.setdefault(model, []).append(key)
    values, _ = sheet.compared([key for keys in models.values() for key in keys], headline.name)
    # An item that one model lacks has no mean, since it may lack just the model that finds it easy.
    rows = [mean_over([values[key] for key in keys]) for keys in models.values()]
    means = np.round(np.mean(rows, axis=0), 10) if rows else np.full(len(sheet.ids), np.nan)
    scored = int(np.isfinite(means).sum())
    if count is None or not 1 <= count <= scored:
        have = (
            f"{counted(scored, 'item')} can be chosen from: those with a score under every one of the models."
        )
        raise Invalid({"worst": f"Give a number from 1 up. {have}"})
    order = np.argsort(-means if headline.lower_is_better else means, kind="stable")[:count]
    names = dict(runs[0].items().values_list("id", "external_id"))
    how = (
        f"They are the {count:,} worst on “{headline.label.lower()}” of the {scored:,} items that every "
        f"model has a score on, by the mean of {listed(list(models))}, in run "
        f"{listed([str(run.pk) for run in runs])}."
    )
    return [names[sheet.ids[n]] for n in order], how
