"""What waits for an admin or for staff, in a number of queries that does not grow with the studies."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import Count, Q, QuerySet
from django.urls import reverse

from annotation.admission import gate
from annotation.models import Alert, ImportBatch, Item, Member, Study
from annotation.queue import stalls
from clinquorum.core.models import User
from clinquorum.core.reporting.wording import counted
from clinquorum.core.roles import Permission
from evaluation.models import Run
from evaluation.runs.queries import runs_to_mention


class Link(NamedTuple):
    label: str
    href: str


class Need(NamedTuple):
    headline: str
    links: list[Link]
    urgent: bool = False


def of(user: User) -> list[Need]:
    """The gravest first."""
    needs = []
    if user.can(Permission.MANAGE_STUDIES):
        needs += _in_studies()
    if user.can(Permission.START_RUNS):
        paused = runs_to_mention(user).filter(state=Run.State.PAUSED)
        rows = paused.values_list("pk", "release__name")
        links = [Link(f"Run {pk}, on {name}", reverse("run", args=[pk])) for pk, name in rows]
        needs.append(Need(counted(len(links), "paused run"), links))
    if user.can(Permission.MANAGE_PEOPLE):
        invited = User.objects.filter(is_active=True, password__startswith=UNUSABLE_PASSWORD_PREFIX)
        people = invited.exclude(auditor__simulated=True).order_by("created_at", "pk")
        links = [Link(str(person), reverse("person", args=[person.pk])) for person in people]
        who = "person has" if len(links) == 1 else "people have"
        needs.append(Need(f"{len(links):,} invited {who} not joined", links))
    return [need for need in needs if need.links]


def _in_studies() -> list[Need]:
    studies = list(Study.objects.order_by("-id").only("slug", "title", "state"))

    def need(noun: str, rest: str, page: str, counts: Mapping[int, int]) -> Need:
        links = [
            Link(
                f"{study.title} ({counts[study.pk]:,})" if len(counts) > 1 else study.title, _url(page, study)
            )
            for study in studies
            if study.pk in counts
        ]
        return Need(f"{counted(sum(counts.values()), noun)} {rest}", links, urgent=page == "alerts")

    listed, at_work = Study.objects.listed(), Study.objects.filter(state=Study.State.OPEN)
    members = Member.objects.able().filter(study__in=at_work)
    gated = members.filter(Q(study__needs_credential=True) | Q(study__asks_practice=True))
    shut_out = gate.shut_out_among(gated.select_related("study__codebook_version"))
    # Before anyone is invited every item is stalled, and the study's checklist says what to do.
    staffed = at_work.filter(pk__in=members.values("study"))
    held = Item.objects.imported().filter(held=True, study__in=listed).not_erased()
    uploads = ImportBatch.objects.filter(state=ImportBatch.State.READY, study__in=at_work)
    return [
        need(
            "alert",
            "to acknowledge",
            "alerts",
            _by(Alert.objects.filter(acknowledged_at=None), "item__study"),
        ),
        need("held item", "to decide on", "held", _by(held, "study")),
        need(
            "stalled item",
            "that no one on the panel can move on",
            "stalled",
            stalls.counts(staffed, shut_out),
        ),
        need(
            "clinician",
            "who cannot start until you act",
            "waiting_for",
            Counter(m.study_id for m in shut_out),
        ),
        need("upload", "waiting for your go-ahead", "imports", _by(uploads, "study")),
    ]


def _url(page: str, study: Study) -> str:
    return reverse(page, args=[] if page == "alerts" else [study.slug])


def _by(rows: QuerySet[Any], field: str) -> dict[int, int]:
    return dict(rows.values_list(field).annotate(Count("id")))
