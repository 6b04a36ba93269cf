"""Where a run's audit stands, and its figures once clinicians have finished."""

from collections.abc import Collection

from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from evaluation.clinician_checks import progress
from evaluation.models import Audit, Run
from evaluation.protocols.assess.protocol import Assess
from evaluation.results import verdicts
from evaluation.results.audit import answers, basis, codebook_figures, corrections, rates
from evaluation.results.audit.agreement import agreement
from evaluation.results.audit.corrections import difference as difference
from evaluation.results.loading import Sheet


def standing(viewer: Actor, run: Run) -> Section | None:
    """None if no sample was sent, and the release has no ratings that stand in for one.

    `run` comes from `runs.run_or_404`, which checks the grant.
    """
    if sent := Audit.objects.filter(run=run).first():
        found = progress.progress(sent, basis.UNFINISHED)
        found |= {"source": "audit", "size": sent.size, "population": sent.population}
    elif released := basis.of(run):
        found = {"state": progress.FINISHED, "error": "", "run": run.pk, "study": None, "seed": None}
        found |= dict.fromkeys(("items", "done", "size", "population"), run.items().count())
        found |= {"held": 0, "lacking": [], "simulated": released.simulated, "source": "release"}
    else:
        return None
    shown = basis.shown_to(viewer, run)
    figures = _kept(run, shown) if shown else None
    if figures and "overruled" in figures:
        # Not everyone who may see totals may see each conversation.
        figures["overruled"] = len(figures["overruled"])
    return found | {"figures": figures}


def corrected(viewer: Actor, run: Run) -> dict[str, Section]:
    """By model, the corrected rates of a protocol with verdicts, over all of its conditions."""
    if run.protocol == Assess.name or not (shown := basis.shown_to(viewer, run)):
        return {}
    groups, simulated = _kept(run, shown)["corrected"], shown.simulated
    return {each["model"]: each | {"simulated": simulated} for each in groups if each["whole_model"]}


def corrected_figures(viewer: Actor, run: Run) -> Section | None:
    """For any protocol: `conditions` by id and `models` by name, each with `metrics` and `groups` under the
    names of the judges' own, and `comparisons` between the models. None where nothing is corrected."""
    if not (shown := basis.shown_to(viewer, run)) or not (figures := _kept(run, shown))["corrected"]:
        return None
    found = figures["corrected"]
    if run.protocol != Assess.name:
        found = {
            "conditions": {
                str(each["conditions"][0]): _as_metrics(each)
                for each in found
                if len(each["conditions"]) == 1
            },
            "models": {each["model"]: _as_metrics(each) for each in found if each["whole_model"]},
            "comparisons": figures["comparisons"],
        }
    facts = {key: figures[key] for key in ("rated", "population", "cautions")}
    return {"simulated": shown.simulated, **facts, **found}


def corrected_by_run(viewer: Actor, runs: Collection[Run]) -> dict[int, Section | None]:
    """`corrected_figures` of those that may have any. The others cost no query."""
    possible = basis.possible(runs)
    return {run.pk: corrected_figures(viewer, run) for run in runs if run.pk in possible}


def _as_metrics(group: Section) -> Section:
    return {
        "metrics": {name: rate["corrected"] for name, rate in group["rates"].items()},
        "checked": {name: rate["checked"] for name, rate in group["rates"].items()},
        "groups": {},
        "fields": {},
    }


def _kept(run: Run, found: basis.Basis) -> Section:
    """They are worked out again after a correction, a retry or a new judge."""
    if run.protocol == Assess.name or not isinstance(found, basis.Sampled):
        return codebook_figures.of(run, found)
    return basis.kept(found, [run], lambda: _figures(found, run))


def _figures(found: basis.Sampled, run: Run) -> Section:
    sent, (drawn, population, _) = found.sent, found.sample
    sheet, rulings = Sheet(run), verdicts.rulings(run)
    clusters = dict(zip(sheet.ids, sheet.clusters.tolist(), strict=True))
    sample = answers.checked(sent, answers.votes_of(None, sent), rulings, clusters, drawn)
    judges = [judge.model for judge in verdicts.panel_of(run)]
    questions = sorted({each.ruling.question for each in sample})
    cautions, tuned = [], sent.estimator == Audit.Estimator.TUNED
    if lost := len(drawn) - sum(each.majority is not None for each in sample):
        cautions.append(
            f"Left out for want of a majority: {lost:,} of {counted(len(drawn), 'sampled verdict')}. "
            "They may have been the hardest."
        )
    if (now := sum(each.counted for each in rulings)) != population:
        cautions.append(
            f"The sample was drawn from {counted(population, 'verdict')}, and the run's figures rest on "
            f"{now:,}. The correction assumes that the judges err alike on both."
        )
    gaps = rates.differences(sheet, rulings, sample) if tuned else {}
    return {
        "rated": len(drawn),
        "population": population,
        "cautions": cautions,
        "agreement": agreement(sample, judges),
        "by_question": [
            {"question": question, "label": sheet.protocol.question_label(question)}
            | agreement([each for each in sample if each.ruling.question == question], judges)
            for question in questions
            if len(questions) > 1
        ],
        "corrected": rates.corrected(sheet, rulings, sample, tuned),
        "comparisons": {
            name: corrections.with_holm([(*models, gap, len(sheet.ids)) for models, gap in own.items()])
            for name, own in gaps.items()
        },
    }
