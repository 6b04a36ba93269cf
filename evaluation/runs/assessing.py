"""From the settings that someone gave `assess`, to the copy of them that its run keeps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from django.db.models import QuerySet

from annotation.codebooks import definitions
from annotation.models import Study
from annotation.statistics.results import groups
from annotation.studies import codebooks
from benchmarks.models import Release, ReleaseItem
from benchmarks.releases.queries import in_chunks
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.reporting.wording import listed
from evaluation.prompts import queries as prompts
from evaluation.protocols.assess.options import Ask, Options, Source
from evaluation.protocols.assess.protocol import SCRIPTS, Assess
from evaluation.protocols.assess.scoring import OWN_METRICS

STUDY = "study:"
MOST_FIELDS, MOST_NAMED = 10, 20


def options_for(
    release: Release, *, models: bool, codebook: str, by: Sequence[str], ask: str, judge_prompt: str
) -> Options:
    header = Assess(release.header).header
    if header.kind == SCRIPTS and not models:
        raise Invalid({"models": "Scripts hold only the user's turns. Choose at least one model to reply."})
    if ask not in ("", *Ask):
        raise Invalid(
            {"ask": "Use “all” for one call that fills in the form, or “each” for a call a question."}
        )
    if len(fields := tuple(dict.fromkeys(by))) > MOST_FIELDS:
        raise Invalid({"by": f"Choose up to {MOST_FIELDS} fields."})
    definition, policy = _codebook(release, codebook)
    parsed = definitions.parse(definition)
    if taken := [key for key in OWN_METRICS if key in (*parsed.by_key, *(s.key for s in parsed.scores))]:
        raise Invalid(
            {"codebook": f"Every run reports “{taken[0]}”, so the codebook needs another key for it."}
        )
    source = Source.SCRIPTS if header.kind == SCRIPTS else Source.REPLIES if models else Source.STORED
    return Options(
        definition, source, policy, fields, Ask(ask or Ask.ALL), *prompts.resolve_judge(judge_prompt)
    )


def check_fields(items: QuerySet[ReleaseItem], by: Sequence[str]) -> None:
    """A misspelt field would put every item in one group, which would show only once the run was paid for."""
    lacking = list(by)
    for metadata in _metadata(items) if lacking else ():
        if not (
            lacking := [name for name in lacking if not groups.texts_of(groups.value_in(metadata, name))]
        ):
            return
    if lacking:
        known = [f"“{name}”" for name in fields_in(items)[:MOST_NAMED]]
        have = f"They have {listed(known)}." if known else "They have no metadata."
        raise Invalid({"by": f"None of these items has a value for “{lacking[0]}”. {have}"})


def fields_in(items: QuerySet[ReleaseItem]) -> list[str]:
    """The metadata fields that any of them has a value for."""
    return sorted(
        {name for each in _metadata(items) for name, value in each.items() if groups.texts_of(value)}
    )


def _metadata(items: QuerySet[ReleaseItem]) -> Iterator[Mapping[str, Any]]:
    for (text,) in in_chunks(items, "text__content"):
        yield msgspec.json.decode(text or "{}").get("metadata") or {}


def _codebook(release: Release, written: str) -> tuple[Mapping[str, Any], str]:
    """Its definition, and the policy of the study that it is taken from."""
    if not written:
        if not release.header.codebook:
            raise Invalid({"codebook": f"{release.reference} has no codebook of its own, so choose one."})
        return release.header.codebook, ""
    if written.startswith(STUDY):
        slug = written.removeprefix(STUDY).strip()
        if (study := Study.objects.filter(slug=slug).select_related("codebook_version").first()) is None:
            raise Invalid({"codebook": f"There is no study “{slug}”."})
        return study.codebook_version.definition, study.policy
    try:
        return codebooks.definition_named(written), ""
    except Refusal as refusal:
        raise Invalid({"codebook": f"{refusal} For a study's own, write “{STUDY}” and its slug."}) from None
