from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from annotation import blinding, specialties
from annotation.admission import consent
from annotation.cases import settling
from annotation.codebooks import definitions
from annotation.models import Assignment, CodebookVersion, Origin, Rating, Study
from annotation.privacy import intake
from annotation.safety import emails
from annotation.studies import conduct
from annotation.studies.codebooks import definition_named
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files.storable import UNSTORABLE
from clinquorum.core.roles import Permission

DEFAULT_SPECIALTIES = {"psychiatrist": 2, "family_physician": 2}
MAX_PANEL = 200
MAX_SHOWN = 50
# Of a review round in days, and of a lease in minutes.
LONGEST_TERM = 1440
LONGEST_POLICY, LONGEST_FIELD_NAME, MOST_LISTED = 50_000, 1_000, 200
# Ratings are made under these, so they stand once rating has begun.
FIXED_BY_RATING = ("agree", "panel", "stop_early", "specialties", "policy", "show")
SETTINGS = (
    *FIXED_BY_RATING,
    *("title", "provenance", "ethics_reference", "safety_contact"),
    *("review_questions", "review_days", "lease_minutes"),
    *conduct.SETTINGS,
)


@transaction.atomic
def create_study(
    *, actor: Actor, slug: str, codebook: str | Mapping[str, Any] = "suicide-risk", **settings: Any
) -> Study:
    """`codebook` is a built-in's name, that of one published here, or a definition of the study's own.

    `consent` is the form's text.
    """
    require(actor, Permission.MANAGE_STUDIES)
    if slug == "new" or Study.objects.filter(slug__iexact=slug).exists():
        raise Invalid({"slug": f"“{slug}” is taken. Choose another."})
    settings = conduct.tidied(settings)
    consent_text = settings.pop("consent", "")
    _check_sizes(settings)
    study = Study(slug=slug, **settings)
    study.title = study.title or slug
    if "specialties" not in settings and study.agree >= sum(DEFAULT_SPECIALTIES.values()):
        study.specialties = DEFAULT_SPECIALTIES
    study.codebook_version = _version_of(codebook)
    _check(study, consent_text)
    study.save()
    audit.record(actor, "study.created", study)
    if consent_text:
        consent.publish(actor, study, consent_text)
    return study


@transaction.atomic
def change_study(*, actor: Actor, study: Study, **settings: Any) -> bool:
    """False if it had these settings already."""
    require(actor, Permission.MANAGE_STUDIES)
    before = Study.objects.get(pk=study.pk)
    settings = conduct.tidied(settings)
    _check_sizes(settings, before)
    vars(study).update({name: settings[name] for name in SETTINGS if name in settings})
    _check(study, settings.get("consent", ""))
    origin = Origin.objects.filter(study=study, real=True).first()
    if origin and study.provenance != Study.Provenance.REAL:
        raise Invalid(
            {"provenance": f"Its items come from {origin.release}, which holds real conversations."}
        )
    new_consent = "consent" in settings and consent.publish(actor, study, settings["consent"])
    changed = [name for name in SETTINGS if getattr(study, name) != getattr(before, name)]
    if not changed:
        return new_consent
    fixed = [name for name in changed if name in FIXED_BY_RATING]
    if fixed and rating_has_begun(study):
        raise Invalid(dict.fromkeys(fixed, "This cannot change once rating has begun."))
    study.save(update_fields=changed)
    audit.record(actor, "study.changed", study, settings=changed)
    if "provenance" in changed and study.provenance == Study.Provenance.REAL:
        intake.study_became_real(actor, study)
        _pass_on_real(actor, study)
    if "safety_contact" in changed:
        emails.contact_changed(study)
    if fixed:
        settling.restart_unrated(study)
    if "review_questions" in changed:
        settling.follow_panel(study)
    conduct.follow(study, changed)
    return True


def rating_has_begun(study: Study) -> bool:
    return any(model.objects.filter(item__study=study).exists() for model in (Rating, Assignment))


def _pass_on_real(actor: Actor, study: Study) -> None:
    """To the studies that were drawn from its releases."""
    inherited = {name: getattr(study, name) for name in ("provenance", "ethics_reference", "safety_contact")}
    study.offshoots.update(real=True)
    for origin in study.offshoots.exclude(study__provenance=Study.Provenance.REAL):
        change_study(actor=actor, study=origin.study, **inherited)


def _version_of(codebook: str | Mapping[str, Any]) -> CodebookVersion:
    definition = definition_named(codebook) if isinstance(codebook, str) else dict(codebook)
    parsed = definitions.parse(definition)
    version, _ = CodebookVersion.objects.get_or_create(
        name=parsed.name, version=parsed.version, defaults={"definition": definition}
    )
    if version.parsed != parsed:
        raise Refusal(
            f"Version {parsed.version} of the codebook “{parsed.name}” exists, with other contents."
        )
    return version


def _check_sizes(settings: Mapping[str, Any], before: Study | None = None) -> None:
    """What a study already has may stay, though it is over a limit."""
    given = {name: value for name, value in settings.items() if value != getattr(before, name, None)}
    errors = {}
    # A browser sends a stored policy back with other line endings, and each must count once.
    policy, held = (
        str(each or "").replace("\r\n", "\n") for each in (given.get("policy"), before and before.policy)
    )
    if len(policy) > max(LONGEST_POLICY, len(held)):
        errors["policy"] = f"Keep this under {LONGEST_POLICY:,} characters."
    for name in ("specialties", "review_questions", "show"):
        listed = given.get(name)
        if not isinstance(listed, list | dict):
            continue
        if len(listed) > MOST_LISTED and name != "show":
            errors[name] = f"Give at most {MOST_LISTED}."
        elif any(len(str(each)) > LONGEST_FIELD_NAME for each in listed):
            errors[name] = f"Keep each name under {LONGEST_FIELD_NAME:,} characters."
    if errors:
        raise Invalid(errors)


def _check(study: Study, consent_text: str) -> None:
    try:
        study.clean_fields()
    except ValidationError as error:
        raise Invalid({field: " ".join(messages) for field, messages in error.message_dict.items()}) from None
    errors = conduct.faults(study, consent_text)
    if not 1 <= study.panel <= MAX_PANEL:
        errors["panel"] = f"A panel has 1 to {MAX_PANEL} clinicians on each item."
    elif not study.panel / 2 < study.agree <= study.panel:
        errors["agree"] = (
            f"This must be more than half of the panel of {study.panel}, and no more than all of it."
        )
    if study.provenance == Study.Provenance.REAL:
        for field in ("ethics_reference", "safety_contact"):
            if not getattr(study, field).strip():
                errors[field] = "A study of real conversations needs this."
    for field in ("review_days", "lease_minutes"):
        if not 1 <= getattr(study, field) <= LONGEST_TERM:
            errors[field] = f"This must be from 1 to {LONGEST_TERM:,}."
    if any(type(seats) is not int or seats < 0 for seats in study.specialties.values()):
        errors["specialties"] = "Give a whole number of clinicians for each specialty."
    elif sum(study.specialties.values()) > study.agree:
        errors["specialties"] = (
            f"The clinicians asked for by specialty must fit within the first {study.agree}."
        )
    elif not all(map(specialties.slug, study.specialties)):
        errors["specialties"] = "Give each specialty a name."
    voted = [question.key for question in study.codebook.questions if question.voted]
    if any(key not in voted for key in study.review_questions or ()):
        errors["review_questions"] = f"Choose among {', '.join(voted)}."
    if fault := _fault_in_show(study):
        errors["show"] = fault
    if errors:
        raise Invalid(errors)
    study.show = list(dict.fromkeys(study.show))
    study.specialties = {
        specialties.checked(name, field="specialties"): seats
        for name, seats in study.specialties.items()
        if seats
    }


def _fault_in_show(study: Study) -> str:
    names = study.show
    if not isinstance(names, list) or not all(_is_field_name(name) for name in names):
        return 'Give a list of the names of metadata fields, such as ["age", "setting"].'
    if len(names) > MAX_SHOWN:
        return f"Show at most {MAX_SHOWN} fields."
    if telling := [name for name in names if study.pk and blinding.gives_run_away(study.pk, name)]:
        return (
            f"“{telling[0]}” cannot be shown. This study checks a run or has role-play, so clinicians must "
            "not learn its model, its prompt or a judge's answer."
        )
    return ""


def _is_field_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and not UNSTORABLE.search(name)
