"""How far clinicians have come with what was sent to them."""

from collections.abc import Collection
from typing import Any

from annotation.consensus.terms import Stage
from annotation.models import Item
from annotation.models.item import ItemQuerySet
from annotation.panels.queries import shortfall
from clinquorum.core.models import Job
from evaluation.clinician_checks.studies import Sent

PREPARING, FAILED, RATING, FINISHED = "preparing", "failed", "rating", "finished"
SIMULATED = "Some of the raters were simulated, so this is not clinicians' work."


def items_of(sent: Sent) -> ItemQuerySet:
    """Not any that were imported into its study afterwards."""
    sampled: Any = sent.sample.values("item")
    return Item.objects.filter(pk__in=sampled)


def waiting(items: ItemQuerySet, unfinished: Collection[Stage]) -> ItemQuerySet:
    """An item that is erased or taken out is not waited for. A held one is: an admin can let it go on."""
    return items.filter(stage__in=unfinished, exercise="", taken_out=False).not_erased()


def progress(sent: Sent, unfinished: Collection[Stage]) -> dict[str, Any]:
    items = items_of(sent)
    unrated = waiting(items, unfinished)
    left, total = sent.sample.filter(item__in=unrated).count(), sent.sample.count()
    linked, own = sent.sample.exclude(item=None).count(), items.filter(study=sent.study_id).count()
    failed = not sent.filled and sent.job is not None and sent.job.state == Job.State.FAILED
    return {
        "state": FAILED if failed else PREPARING if not sent.filled else RATING if left else FINISHED,
        "error": sent.job.error if failed and sent.job else "",
        "run": sent.run_id,
        "study": sent.study.slug,
        "seed": sent.seed,
        "items": total,
        "done": total - left if sent.filled else linked - left,
        "spared": linked - own,
        "held": unrated.filter(held=True).count(),
        "lacking": shortfall(sent.study) if left else [],
        "simulated": items.filter(ratings__auditor__simulated=True).exists(),
    }
