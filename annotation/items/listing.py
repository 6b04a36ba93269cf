"""Which items the list shows, for a filter and a search."""

from collections.abc import Callable, Iterable

from django.db.models import Q, QuerySet

from annotation import blinding
from annotation.models import Conversation, Hold, Item, Study
from annotation.models.item import AFTER_SAMPLE, ItemQuerySet
from annotation.search import index, words
from clinquorum.core.access import Actor

TAKEN_OUT = "taken_out"
# Besides stages and outcomes.
FILTERS: dict[str, tuple[str, Callable[[ItemQuerySet], ItemQuerySet]]] = {
    "held": ("Held", lambda items: items.filter(held=True).not_erased()),
    "erased": ("Erased", lambda items: items.filter(held=True, holds__cause=Hold.Cause.ERASED)),
    TAKEN_OUT: ("Taken out", lambda items: items.filter(taken_out=True)),
    "after_sample": ("After the sample", ItemQuerySet.after_sample),
    "in_sample": ("In the sample", lambda items: items.published().exclude(queue_part=AFTER_SAMPLE)),
}


def find(viewer: Actor, study: Study, *, state: str = "", search: str = "") -> QuerySet[Item]:
    if not (state or search):
        return study.items.published()
    # Which hidden items a filter matches would give away what is hidden.
    found = blinding.visible_items(viewer, study, taken_out=not state or state in FILTERS)
    if state in FILTERS:
        found = FILTERS[state][1](found)
    elif state:
        found = found.filter(Q(stage=state) | Q(outcome=state)).exclude(
            pk__in=study.items.erased_unfinished()
        )
    if not search:
        return found
    matches = Q(external_id__icontains=search)
    if terms := words.terms(search):
        index.catch_up(study, index.SEARCH_SECONDS)
        matches |= Q(held=False) & index.matching(terms)
    return found.filter(matches)


def snippets(items: Iterable[Item], search: str) -> dict[int, words.Snippet | None]:
    """For items that the viewer may see."""
    if not (terms := words.terms(search)):
        return {}
    rows = Conversation.objects.filter(item__in=items, item__held=False).values_list("item", "messages")
    return {pk: words.snippet(messages, terms) for pk, messages in rows.iterator(chunk_size=5)}
