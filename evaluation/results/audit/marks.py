"""What judged figures must say of themselves, wherever they are shown."""

from collections.abc import Collection

from annotation.models import Item
from evaluation.models import Judge, Run, Trial
from evaluation.results.audit import basis, tuning
from evaluation.results.audit.basis import UNFINISHED as UNFINISHED

UNCHECKED = "Not checked by clinicians: the judged figures{of} rest on models' verdicts alone."
CHECKED = (
    "Clinicians have checked the judges{of}, and their check shows how far they agree. A judged figure that "
    "is not marked as corrected is the judges' own."
)
TRIAL = "This run only tries judges on what clinicians rated of run {of}. It is no test of a model."


def is_checked(run: Run) -> bool:
    """Simulated raters are no clinicians, and a round that was closed without a vote checked nothing."""
    if not (found := basis.of(run)) or found.simulated or not found.corrects:
        return False
    if not isinstance(found, basis.Sampled):
        return True
    return Item.objects.filter(pk__in=found.items(), rating_count__gt=0).exists()


def cautions(run: Run, *, named: bool) -> list[str]:
    """`named` is for a page that shows several runs."""
    return cautions_by_run([run], named=named)[run.pk]


def cautions_by_run(runs: Collection[Run], *, named: bool) -> dict[int, list[str]]:
    trials = dict(Trial.objects.filter(run__in=runs).values_list("run", "of"))
    judged = set(Judge.objects.filter(run__in=runs).values_list("run", flat=True))
    checkable = basis.possible(runs) if judged else set()

    def of(run: Run) -> list[str]:
        if run.pk in trials:
            return [TRIAL.format(of=trials[run.pk])]
        if run.pk not in judged:
            return []
        checked = run.pk in checkable and is_checked(run)
        found = [(CHECKED if checked else UNCHECKED).format(of=f" of run {run.pk}" * named)]
        if tuned := tuning.tuned_rows(run).count():
            found.append(f"Run {run.pk}: " * named + tuning.caution(run, tuned, run.items().count()))
        return found

    return {run.pk: of(run) for run in runs}
