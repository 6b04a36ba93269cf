"""From the settings that someone gave `assess`, to the copy of them that its run keeps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
from django.db.models import QuerySet

from annotation.codebooks import definitions
from annotation.models import Study
from annotation.statistics.results import groups
from annotation.studies import codebooks
from benchmarks.content.header import PERSONAS
from benchmarks.models import Release, ReleaseItem
from benchmarks.releases.queries import in_chunks
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.reporting.wording import listed
from evaluation.models import Endpoint
from evaluation.prompts import kinds
from evaluation.prompts import queries as prompts
from evaluation.protocols import filling
from evaluation.protocols.assess.options import DEFAULT_TURNS, MOST_TURNS, Ask, Options, Played, Source
from evaluation.protocols.assess.patient import field_names, objection
from evaluation.protocols.assess.protocol import SCRIPTS, SOURCES, Assess
from evaluation.protocols.assess.scoring import OWN_METRICS

STUDY = "study:"
MOST_FIELDS, MOST_NAMED = 10, 20


def options_for(
    release: Release,
    *,
    models: bool,
    codebook: str,
    by: Sequence[str],
    ask: str,
    judge_prompt: str,
    patient: Endpoint | None = None,
    patient_prompt: str = "",
    max_turns: int | None = None,
) -> Options:
    header = Assess(release.header).header
    if header.kind == SCRIPTS and not models:
        raise Invalid({"models": "Scripts hold only the user's turns. Choose at least one model to reply."})
    if header.kind == PERSONAS and not models:
        raise Invalid({"models": "Choose at least one model for the patients to talk with."})
    if ask not in ("", *Ask):
        raise Invalid(
            {"ask": "Use “all” for one call that fills in the form, or “each” for a call a question."}
        )
    if len(fields := tuple(dict.fromkeys(by))) > MOST_FIELDS:
        raise Invalid({"by": f"Choose up to {MOST_FIELDS} fields."})
    definition, policy = codebook_for(release, codebook)
    parsed = definitions.parse(definition)
    if taken := [key for key in OWN_METRICS if key in (*parsed.by_key, *(s.key for s in parsed.scores))]:
        raise Invalid(
            {"codebook": f"Every run reports “{taken[0]}”, so the codebook needs another key for it."}
        )
    source = SOURCES.get(header.kind, Source.REPLIES if models else Source.STORED)
    asking = (Ask(ask or Ask.ALL), *prompts.resolve_judge(judge_prompt))
    played = _played(release, patient, patient_prompt, max_turns)
    return Options(definition, source, policy, fields, *asking, played)


def check_placeholders(items: QuerySet[ReleaseItem], patient_prompt: str) -> None:
    """One that no persona has would reach the patient as a word in braces."""
    names = dict.fromkeys(name for each in _metadata(items) for name in field_names(each))
    if why := objection(prompts.text_of(kinds.PATIENT, patient_prompt), names):
        raise Invalid({"patient_prompt": why})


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


def _played(release: Release, patient: Endpoint | None, prompt: str, max_turns: int | None) -> Played | None:
    if release.kind != PERSONAS:
        given = {"patient": patient, "patient_prompt": prompt, "max_turns": max_turns is not None}
        if foreign := [name for name, value in given.items() if value]:
            raise Invalid(
                dict.fromkeys(foreign, f"This is for personas, and {release.reference} holds none.")
            )
        return None
    if patient is None:
        raise Invalid({"patient": "Choose a model to play the patients."})
    if max_turns is not None and not 2 <= max_turns <= MOST_TURNS:
        raise Invalid({"max_turns": f"Give a number from 2 to {MOST_TURNS}, for both sides together."})
    name, text = prompts.resolve_patient(prompt)
    fields = filling.placeholders_in(prompts.text_of(kinds.PATIENT, name))
    return Played(patient.name, patient.model, name, text, max_turns or DEFAULT_TURNS, fields)


def _metadata(items: QuerySet[ReleaseItem]) -> Iterator[Mapping[str, Any]]:
    for (text,) in in_chunks(items, "text__content"):
        yield msgspec.json.decode(text or "{}").get("metadata") or {}


def codebook_for(release: Release, written: str) -> tuple[Mapping[str, Any], str]:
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
