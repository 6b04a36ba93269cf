"""The conversations on which a run's judges' prompt may have been tuned, and so may look too good."""

from django.db.models import Q, QuerySet

from annotation.models import Item
from benchmarks.models import ReleaseItem, ReleaseText
from evaluation.models import AuditedVerdict, Prompt, Run, Trial, TriedConversation
from evaluation.prompts import kinds
from evaluation.results.audit import ratings


def caution(run: Run, tuned: int, among: int, kind: str = "") -> str:
    which = f"all {among:,}" if tuned == among else f"{tuned:,} of the {among:,}"
    return (
        f"The judges' prompt “{prompt_of(run)}” was tuned on {which} {kind}conversations here, so the judges "
        "may look better than they would on new ones."
    )


def prompt_of(run: Run) -> str:
    return str(run.options["judge_prompt"]["name"])


def tuned_rows(run: Run) -> QuerySet[ReleaseItem]:
    """The run's items that hold such a conversation, whichever release or study it was rated in.

    They are those that this prompt or an earlier version had been tried on, and those whose ratings stood
    beside an earlier version when this one was written. Nobody here tuned a built-in prompt.
    """
    name, _, version = prompt_of(run).partition("@") if run.options else ("", "", "")
    own = (
        Prompt.objects.filter(protocol=kinds.JUDGE, name=name, version=version or 0).first()
        if version
        else None
    )
    if own is None:
        return run.items().none()
    # Saving the same words under another name tunes nothing away.
    lines = Prompt.objects.filter(protocol=kinds.JUDGE, text=own.text, pk__lte=own.pk)
    versions = [f"{each.name}@{n}" for each in lines for n in range(1, each.version + 1)]
    before = Run.objects.filter(options__judge_prompt__name__in=versions, pk__lte=run.pk)
    trials = Trial.objects.filter(run__in=before)
    # What clinicians have rated since this very prompt was first tried is a fair test of it.
    alike = trials.filter(of__trials=run.pk, run__options__judge_prompt__name=own.reference)
    tried = TriedConversation.objects.filter(trial__in=trials)
    if alike.exclude(run=run).exists():
        tried = tried.exclude(trial=run.pk)
    seen = before.filter(trial=None, created_at__lt=own.created_at)
    audited = AuditedVerdict.objects.filter(audit__run__in=seen, item__ratings__created_at__lt=own.created_at)
    rated = Q(pk__in=tried.values("call__item")) | Q(pk__in=audited.values("call__item"))
    for earlier in seen.select_related("release"):
        if ratings.release_codebook(earlier):
            rated |= Q(pk__in=earlier.items())
    rows = ReleaseItem.objects.filter(rated)
    items = Item.objects.filter(Q(pk__in=tried.values("item")) | Q(pk__in=audited.values("item")))
    return run.items().filter(
        Q(pk__in=rows)
        | Q(source__in=items)
        | Q(text__digest__in=items.values("digest"))
        | Q(text__digest__in=ReleaseText.objects.filter(item__in=rows).values("digest"))
    )
