"""What judged figures must say of themselves, wherever they are shown."""

from annotation.models import Item
from evaluation.models import Judge, Run, Trial
from evaluation.results.audit import basis, tuning
from evaluation.results.audit.basis import UNFINISHED as UNFINISHED

UNCHECKED = "Not checked by clinicians: the judged figures{of} rest on models' verdicts alone."
CHECKED = (
    "Clinicians have checked the judges{of}, and the audit shows how far they agree. A judged figure that is "
    "not marked as corrected is the judges' own."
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
    if trial := Trial.objects.filter(run=run).first():
        return [TRIAL.format(of=trial.of_id)]
    if not Judge.objects.filter(run=run).exists():
        return []
    found = [(CHECKED if is_checked(run) else UNCHECKED).format(of=f" of run {run.pk}" * named)]
    if tuned := tuning.tuned_rows(run).count():
        found.append(f"Run {run.pk}: " * named + tuning.caution(run, tuned, run.items().count()))
    return found
