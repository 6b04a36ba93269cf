"""A model's latest results on every release and protocol. Nothing is added up, ranked or passed."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Max
from django.http import Http404

from benchmarks.models import Release
from benchmarks.releases import access
from benchmarks.releases import queries as releases
from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from evaluation import protocols
from evaluation.cards import history
from evaluation.models import Run
from evaluation.reports import corrected, falls, standing
from evaluation.reports.leaderboard import in_brief
from evaluation.reports.report import codebook_facts, lost_calls, release_cautions, release_facts
from evaluation.reports.standing import Result
from evaluation.results import scores
from evaluation.results.audit import queries as audits
from evaluation.results.loading import Sheet, protocol_of
from evaluation.runs import queries as runs

LIMITS = (
    "This card gives no overall score, and it cannot show that the model is safe. Each figure holds for "
    "its items, prompt and temperature, on its date. None shows how the model does with real patients, in "
    "other languages, inside a product with prompts of its own, or after its maker changes it."
)
HIDDEN = "An item of this release is being rated again by a panel that you are on, so its figures are hidden."
ONE_SETTING = (
    "It was run with one prompt at one temperature, so how far they move these figures was not tested."
)


def models(viewer: Actor, search: str = "") -> list[Section]:
    """Those with a finished run that this person may read, the latest first."""
    tested = standing.tested(standing.finished_runs(viewer)).filter(name__icontains=search.strip())
    rows: Iterable[Mapping[str, Any]] = (
        tested.values("name")
        .annotate(
            protocols=Count("run__protocol", distinct=True),
            releases=Count("run__release", distinct=True),
            latest=Max(standing.FINISHED_AT),
        )
        .order_by("-latest", "name")
    )
    return [
        {"model": row["name"], **{key: row[key] for key in ("protocols", "releases", "latest")}}
        for row in rows
    ]


def card_for(viewer: Actor, model: str) -> Section:
    """A name that a model once had finds its card too."""
    finished = standing.finished_runs(viewer)
    tested = standing.tested(finished)
    if not tested.filter(name=model).exists():
        model = tested.filter(model=model).values_list("name", flat=True).last() or model
    own = standing.tested(runs.readable_runs(viewer)).filter(name=model).values("run")
    groups: dict[tuple[str, int, str, str], list[Run]] = {}
    for run in finished.filter(pk__in=own).defer("summary"):
        codebook = (codebook_facts(run) or {}).get("id", "")
        groups.setdefault((run.protocol, run.release_id, run.split, codebook), []).append(run)
    if not groups:
        raise Http404("No model of this name has a finished run that you may read.")
    order = list(protocols.PROTOCOLS)
    keys = sorted(groups, key=lambda key: (order.index(key[0]), -key[1], key[2]))
    results = [_result(viewer, model, groups[key]) for key in keys]
    served = {name for result in results for c in result["conditions"] for name in c["served_models"]}
    unfinished = (
        runs.readable_runs(viewer)
        .filter(pk__in=own, trial=None)
        .exclude(state=Run.State.FINISHED)
        .exclude(pk__in=finished)
    )
    return {
        "model": model,
        "served_models": sorted(served),
        "limits": LIMITS,
        "results": results,
        "not_tested": _not_tested([group[0] for group in groups.values()]),
        "unfinished_runs": list(unfinished.values_list("id", flat=True)),
    }


def _result(viewer: Actor, model: str, alike: Sequence[Run]) -> Section:
    """`alike` are its runs of one protocol on the same items, under the same codebook."""
    release, protocol = alike[0].release, protocol_of(alike[0])
    headlines, cautions = protocol.headlines, release_cautions(release)
    every: list[Result] = []
    if access.may_see_totals(viewer, release):
        every = standing.every_result(Run.objects.filter(pk__in=[run.pk for run in alike]), model)
    else:
        cautions.append(HIDDEN)
    latest = standing.that_stand(every, viewer)
    fallen = falls.among(Sheet(alike[0]), latest) if any(each.earlier for each in latest) else []
    conditions = [in_brief(each.report, headlines) for each in latest]
    used = {each.run.pk: each for each in latest}
    calls = scores.calls_in([each.report for each in latest])
    cautions += lost_calls(protocol.name, calls, sum(calls.values()))
    cautions += standing.cautions(latest)
    cautions += [ONE_SETTING] * (len(conditions) == 1 and not conditions[0]["baseline"])
    spans = corrected.ranges([each.report for each in latest], [each.name for each in headlines])
    return {
        "protocol": protocol.name,
        "protocol_title": protocol.title,
        "release": release_facts(release),
        "split": alike[0].split,
        "codebook": codebook_facts(alike[0]),
        "runs": [_run(viewer, used[run.pk]) for run in alike if run.pk in used],
        "headlines": [asdict(each) for each in headlines],
        "ranges": spans[0]["ranges"] if spans else {},
        "corrected_ranges": spans[0]["corrected_ranges"] if spans else {},
        "corrected_by": corrected.by_whom(conditions),
        "conditions": conditions,
        "history": history.steps(every, headlines),
        "falls": fallen,
        "cautions": list(dict.fromkeys(cautions)),
    }


def _run(viewer: Actor, result: Result) -> Section:
    """With the rates that clinicians corrected, since the judges' own may be far kinder to the model."""
    run, kept = result.run, result.kept
    rates = json.loads(kept.corrected) if kept else audits.corrected(viewer, run).get(result.named_then)
    return {
        "run": run.pk,
        "finished_at": result.finished_at,
        "judges": [each["judge"] for each in result.report["judges"]],
        "corrected": rates,
    }


def _not_tested(tested: Sequence[Run]) -> list[Section]:
    """By protocol, the newest version of each release that it could be run on and has not been."""
    valid = [run for run in tested if not run.release.retracted]
    done = {(run.protocol, run.release_id) for run in valid}
    newest: dict[str, Release] = {}
    for release in releases.releases().filter(retraction=None).defer(None):
        newest.setdefault(release.name.casefold(), release)
    waiting: dict[str, list[str]] = {name: [] for name in protocols.PROTOCOLS}
    for release in newest.values():
        for protocol in protocols.suited_to(release.header):
            if (protocol.name, release.pk) not in done:
                waiting[protocol.name].append(release.reference)
    ever = {run.protocol for run in valid}
    return [
        {
            "protocol": name,
            "protocol_title": each.title,
            "never_run": name not in ever,
            "releases": waiting[name],
        }
        for name, each in protocols.TESTS.items()
        if waiting[name] or name not in ever
    ]
