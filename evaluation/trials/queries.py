"""A trial's agreement with clinicians, beside that of the run that it tries to better."""

from django.http import Http404

from clinquorum.core.access import Actor
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import counted
from evaluation.judges import seating
from evaluation.models import Run, Trial
from evaluation.results import assessed, verdicts
from evaluation.results.audit import alphas, basis, codebook_figures, trust, tuning
from evaluation.results.audit.frame import Frame, given
from evaluation.runs.queries import run_or_404

BEFORE, AFTER = "As first run", "As tried"


def trial_or_404(viewer: Actor, run_id: int) -> Trial:
    if trial := Trial.objects.filter(run=run_or_404(viewer, run_id)).select_related("run", "of").first():
        return trial
    raise Http404("This run is no trial of a judges' prompt.")


def trials_of(run: Run) -> list[Section]:
    """The latest first."""
    return [in_brief(each) for each in run.trials.select_related("run").order_by("-pk")]


def in_brief(trial: Trial) -> Section:
    return {
        "run": trial.pk,
        "of": trial.of_id,
        "state": trial.run.state,
        "judge_prompt": tuning.prompt_of(trial.run),
        "judges": [judge.model for judge in verdicts.panel_of(trial.run)],
        "conversations": trial.run.planned_calls,
    }


def in_full(viewer: Actor, trial: Trial) -> Section:
    """It has figures once it has finished, for whoever may see the first run's."""
    found = basis.shown_to(viewer, trial.of) if trial.run.state == Run.State.FINISHED else None
    if found is None:
        return in_brief(trial) | {"simulated": False, "figures": None}
    figures = basis.kept(found, [trial.run, trial.of], lambda: _figures(trial, found))
    return in_brief(trial) | {"simulated": found.simulated, "figures": figures}


def _figures(trial: Trial, found: basis.Basis) -> Section:
    """Both panels are held against the same ratings, on the conversations that both graded."""
    frame = Frame(trial.of)
    ratings, copies = found.ratings(frame), {each.call: each for each in assessed.of_run(trial.run)}
    tried = {each.call_id: (copies[each.pk], each.weight) for each in trial.conversations.all()}
    sample = []
    for each, cluster in zip(frame.conversations, frame.clusters.tolist(), strict=True):
        if each.call in tried and (rated := ratings.by_call.get(each.call)):
            again, weight = tried[each.call]
            if again.counted:
                forms = [*given(each), *given(again)]
                sample.append((each.item, alphas.Forms(each.roles, weight, cluster, rated.forms, forms)))
    before = codebook_figures.panels_of(trial.of)[0]
    after, *judges = codebook_figures.panels_of(trial.run, len(before.seats))
    panels = [before._replace(name=BEFORE), after._replace(name=AFTER), *judges]
    section = codebook_figures.agreement(trial.run, ratings.codebook, sample, panels)
    cautions = codebook_figures.changed(frame.codebook, ratings.codebook)
    if lost := len(tried) - len(sample):
        cautions.append(
            f"Left out of both sets of figures: {lost:,} of {counted(len(tried), 'conversation')}, which a "
            "judge did not grade or which no longer has a rating. They may have been the hardest."
        )
    untouched = section["untouched"] and section["untouched"]["questions"]
    return {
        "finding": trust.change(untouched or section["questions"])
        + " That is on the conversations that were not tuned on." * bool(untouched),
        **section,
        "first_prompt": tuning.prompt_of(trial.of),
        "first_judges": [judge.model for judge in verdicts.panel_of(trial.of)],
        "cautions": cautions + seating.cautions(trial.run, named=False),
    }
