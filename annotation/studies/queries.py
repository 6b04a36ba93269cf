"""How far studies have come."""

from collections import Counter
from typing import Any

from django.db import connection
from django.db.models import Count, Q, QuerySet, Sum

from annotation.consensus.terms import Blind, OutcomeKind, Stage
from annotation.models import Item, Member, Study
from annotation.models.outcome import read_kinds
from annotation.studies import outlook
from clinquorum.core.consistency import one_moment
from clinquorum.core.errors import Refusal

STAGE_LABELS = {
    Stage.BLIND: "Blind round",
    Stage.REVIEW: "Review round",
    Stage.ADJUDICATION: "Adjudication",
    Stage.DONE: "Finished",
}
# An item's first question is always reached.
ITEM_OUTCOMES = [kind for kind in OutcomeKind if kind is not OutcomeKind.NOT_REACHED]


def study_named(slug: str) -> Study:
    study = Study.objects.select_related("codebook_version").filter(slug=slug).first()
    if study is None:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True)) or "none yet"
        raise Refusal(f"There is no study “{slug}”. The studies are: {known}.")
    return study


def outcome_label(study: Study, kind: str) -> str:
    if kind == OutcomeKind.AGREED:
        return f"{study.agree}\N{NO-BREAK SPACE}of\N{NO-BREAK SPACE}{study.panel}"
    return "Not reached" if kind == OutcomeKind.NOT_REACHED else kind.replace("_", "-").capitalize()


def with_progress() -> list[dict[str, Any]]:
    counts = Item.objects.for_progress().values("study")
    counts = counts.annotate(total=Count("id"), done=Count("id", filter=Q(stage=Stage.DONE)))
    by_study = {row["study"]: row for row in counts}
    studies = list(Study.objects.listed().order_by("-id"))
    outlooks, staffed = (
        outlook.of(studies),
        set(Member.objects.able().values_list("study", flat=True).distinct()),
    )
    return [
        {"total": 0, "done": 0, **by_study.get(study.pk, {})}
        | {"study": study, "outlook": outlooks.get(study.pk), "staffed": study.pk in staffed}
        for study in studies
    ]


def item_counts(study: Study) -> dict[str, Any]:
    stages: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    erased = list(study.items.published().erased_unfinished().values_list("rating_count", flat=True))
    ratings = sum(erased)
    rows = (
        study.items.for_progress().values_list("outcome", "stage").annotate(Count("id"), Sum("rating_count"))
    )
    for outcome, stage, count, rating_count in rows:
        stages[stage] += count
        outcomes[outcome] += count
        ratings += rating_count
    return {
        "items": stages.total(),
        "erased_unfinished": len(erased),
        "taken_out": study.items.taken_out().count(),
        "after_sample": study.items.after_sample().count(),
        "ratings": ratings,
        "stages": {stage.value: stages[stage] for stage in Stage},
        "outcomes": {kind.value: outcomes[kind] for kind in ITEM_OUTCOMES},
    }


def question_counts(study: Study, among: Q | None = None) -> dict[str, dict[str, Any]]:
    """By question, among these items or all: where the blind round stands, and how it was settled."""
    items = study.items.for_progress().filter(among or Q())
    with one_moment():
        shapes, alike = _shapes(items), _settled_alike(items)
    settled: Counter[tuple[str, tuple[str, str]]] = Counter()
    for stored, count in alike.items():
        for outcome in read_kinds(stored).items():
            settled[outcome] += count
    asked_of: Counter[str] = Counter()
    for shape, count in shapes.items():
        asked_of.update({question.key: count for question in study.codebook.asked(*shape)})
    counts = {}
    for question in study.codebook.questions:
        if not question.compared:
            continue
        blind: Counter[str] = Counter()
        kinds: Counter[str] = Counter()
        for (key, (state, kind)), count in settled.items():
            if key == question.stored_key:
                blind[state] += count
                kinds[kind] += count
        asked = asked_of[question.key]
        counts[question.key] = {
            "asked": asked,
            "open": asked - blind.total(),
            "agreed": blind[Blind.AGREED] + blind[Blind.UNANIMOUS],
            "unanimous": blind[Blind.UNANIMOUS],
            "split": blind[Blind.SPLIT],
            "summarised": blind[Blind.SUMMARISED],
            "outcomes": {
                kind.value: kinds[kind] for kind in (OutcomeKind if question.asked_if else ITEM_OUTCOMES)
            },
        }
    return counts


def _settled_alike(items: QuerySet[Item]) -> dict[str, int]:
    stored = items.filter(outcomes__isnull=False).values_list("outcomes__kinds")
    if connection.vendor == "sqlite":
        # It would group these long texts by sorting them, which takes twice as long.
        return Counter(kinds for (kinds,) in stored)
    return dict(stored.annotate(Count("id")))


def _shapes(items: QuerySet[Item]) -> Counter[tuple[int, int]]:
    """How many have each number of user and assistant turns. They are grouped as their index has them."""
    shapes: Counter[tuple[int, int]] = Counter()
    rows = items.values_list("outcome", "stage", "user_turns", "assistant_turns").annotate(Count("id"))
    for _, _, users, assistants, count in rows:
        shapes[users, assistants] += count
    return shapes
