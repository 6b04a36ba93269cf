"""Today's names for the ids in audit events, with one query for each kind of row.

No name is stored with an event, so one that is corrected, withdrawn or erased is so in the log too.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.apps import apps
from django.db.models import QuerySet
from django.urls import reverse

from annotation.models import (
    Adjudication,
    Alert,
    Assignment,
    Auditor,
    CodebookVersion,
    Item,
    Member,
    Profile,
    Rating,
    Revote,
    Study,
)
from benchmarks.models import Draft, Release
from clinquorum.core.models import User
from evaluation.models import Endpoint, Persona, Prompt, Run

# A kind of row, as `AuditEvent.target_kind` has it, and its id.
Reference = tuple[str, str]


@dataclass(frozen=True)
class Words:
    text: str
    url: str = ""


def _linked(text: str, route: str, *arguments: object) -> Words:
    return Words(text, reverse(route, args=arguments))


def person(user: User) -> Words:
    return Words(str(user)) if user.withdrawn_at else _linked(str(user), "person", user.pk)


def _auditor(auditor: Auditor) -> Words:
    return Words(str(auditor), person(auditor.user).url if auditor.user else "")


def _endpoint(endpoint: Endpoint) -> Words:
    text = f"the endpoint {endpoint.name}"
    return _linked(text, "endpoint", endpoint.pk) if endpoint.registered else Words(text)


NAMED: dict[str, tuple[Callable[[], QuerySet[Any]], Callable[[Any], Words]]] = {
    "user": (User.objects.all, person),
    "auditor": (lambda: Auditor.objects.select_related("user"), _auditor),
    "member": (lambda: Member.objects.select_related("auditor__user"), lambda row: _auditor(row.auditor)),
    "profile": (lambda: Profile.objects.select_related("auditor__user"), lambda row: _auditor(row.auditor)),
    "study": (Study.objects.all, lambda row: _linked(f"“{row.title}”", "study", row.slug)),
    "alert": (Alert.objects.all, lambda row: _linked(f"alert {row.pk}", "alert", row.pk)),
    "codebookversion": (
        lambda: CodebookVersion.objects.only("name", "version"),
        lambda row: Words(f"version {row.version} of the codebook {row.name}"),
    ),
    "draft": (
        lambda: Draft.objects.only("name"),
        lambda row: _linked(f"the draft of {row.name}", "release_draft", row.pk),
    ),
    "release": (
        lambda: Release.objects.only("name", "version"),
        lambda row: _linked(row.reference, "release", row.reference),
    ),
    "run": (lambda: Run.objects.only("id"), lambda row: _linked(f"run {row.pk}", "run", row.pk)),
    "endpoint": (Endpoint.objects.all, _endpoint),
    "prompt": (
        lambda: Prompt.objects.only("name", "protocol"),
        lambda row: _linked(f"the prompt {row.name}", "prompt", row.protocol, row.name),
    ),
    "persona": (Persona.objects.all, lambda row: _linked("a persona", "persona", row.pk)),
}
# Each of these stands for its item.
ON_AN_ITEM: dict[str, Any] = {
    "rating": Rating,
    "revote": Revote,
    "adjudication": Adjudication,
    "assignment": Assignment,
}
UNNAMED = {
    **dict.fromkeys([*ON_AN_ITEM, "item"], "an item"),
    **dict.fromkeys(["user", "auditor", "member", "profile"], "someone"),
    "study": "a deleted study",
    "run": "a deleted run",
    "draft": "a draft of a release",
}


def unnamed(kind: str) -> Words:
    """For a row that is gone or hidden, or of a kind that has no name."""
    if kind in UNNAMED:
        return Words(UNNAMED[kind])
    known = (str(model._meta.verbose_name) for model in apps.get_models() if model._meta.model_name == kind)
    noun = next(known, kind or "record")
    return Words(f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}")


class Namer:
    def __init__(self, viewer: User) -> None:
        self.viewer = viewer

    @cached_property
    def panels(self) -> set[int]:
        """The studies whose items stay nameless, since who did what to which would unblind the viewer."""
        return set(Member.objects.able().filter(auditor__user=self.viewer).values_list("study", flat=True))

    @cached_property
    def checked_runs(self) -> set[str]:
        """Those whose conversations the viewer rates, and whose models they must not learn."""
        return {
            str(pk) for pk in Run.objects.filter(audit__study__in=self.panels).values_list("id", flat=True)
        }

    def look_up(self, references: Iterable[Reference]) -> dict[Reference, Words]:
        wanted: dict[str, set[str]] = {}
        for kind, pk in references:
            wanted.setdefault(kind, set()).add(pk)
        found = self._items(wanted)
        for kind in wanted.keys() & NAMED.keys():
            rows, name = NAMED[kind]
            found |= {(kind, str(row.pk)): name(row) for row in rows().filter(pk__in=wanted[kind])}
        return found

    def _items(self, wanted: dict[str, set[str]]) -> dict[Reference, Words]:
        items = {("item", pk): int(pk) for pk in wanted.get("item", ())}
        for kind in wanted.keys() & ON_AN_ITEM.keys():
            rows = ON_AN_ITEM[kind].objects.filter(pk__in=wanted[kind]).values_list("pk", "item")
            items |= {(kind, str(pk)): item for pk, item in rows}
        names = self._item_names(set(items.values()))
        return {reference: names[item] for reference, item in items.items() if item in names}

    def _item_names(self, ids: Collection[int]) -> dict[int, Words]:
        # A held item's id may be what it is held for.
        items = Item.objects.with_taken_out().filter(pk__in=ids, held=False).exclude(study__in=self.panels)
        rows = items.values_list("id", "external_id", "study__slug")
        return {pk: _linked(f"item {name}", "item", slug, pk) for pk, name, slug in rows}
