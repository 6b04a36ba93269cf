"""Drafting a codebook, and publishing it."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

from django.db import transaction

from annotation import blinding
from annotation.cases import settling
from annotation.codebooks import changes, definitions, edits, limits
from annotation.codebooks.schema import Codebook
from annotation.codebooks.writing import definition_of
from annotation.models import CodebookDraft, CodebookVersion, Member, Study
from annotation.studies import codebooks
from clinquorum.core import audit, shown
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.files.names import quoted
from clinquorum.core.roles import Permission

NAME = re.compile(r"[A-Za-z0-9_-]{1,80}")
BLANK = Codebook(name="", version=1, title="New codebook", questions=())


@transaction.atomic
def start_draft(*, actor: Actor, source: Codebook | Study) -> CodebookDraft:
    """A study has one draft at a time, which its admins share."""
    require(actor, Permission.MANAGE_STUDIES)
    copy = definition_of(source.codebook if isinstance(source, Study) else source)
    fields = {"original": copy, "definition": copy}
    if isinstance(source, Study):
        draft, created = CodebookDraft.objects.get_or_create(study=source, defaults=fields)
    else:
        draft, created = CodebookDraft.objects.create(**fields), True
    if created:
        audit.record(actor, "codebook.drafted", draft)
    return draft


@transaction.atomic
def start_new(*, actor: Actor, content: Codebook = BLANK) -> CodebookDraft:
    """A draft that is a copy of nothing: blank, or with what a file held."""
    require(actor, Permission.MANAGE_STUDIES)
    definition = definition_of(replace(content, name=BLANK.name))
    draft = CodebookDraft.objects.create(original=definition_of(BLANK), definition=definition)
    audit.record(actor, "codebook.drafted", draft)
    return draft


def facts(codebook: Codebook) -> shown.Facts:
    """What the draft's list of questions stands for. A refusal names what changed, without quoting it."""
    parts: dict[str, object] = {
        "The order of the questions": list(codebook.by_key),
        "The general guidance": (codebook.title, codebook.guidance, codebook.policy),
        "The checks between answers": (codebook.contradictions, codebook.queries),
        "The scores": codebook.scores,
    }
    for question in codebook.questions:
        label = quoted(question.label)
        parts[f"{label} ({question.key})" if label in parts else label] = question
    return {label: shown.digest(repr(part)) for label, part in parts.items()}


@transaction.atomic
def edit(
    *, actor: Actor, draft: CodebookDraft, change: Callable[[Codebook], Codebook], stamp: str | None = None
) -> bool:
    """`change` gets the draft as it is now, so two admins who edit different questions lose nothing.

    False if it changed nothing.
    """
    require(actor, Permission.MANAGE_STUDIES)
    draft = _lock(draft)
    shown.require(stamp, facts(draft.codebook))
    after = change(draft.codebook)
    if after == draft.codebook:
        return False
    draft.definition = _checked(after, unfinished=draft.is_new)
    limits.check(after, draft.codebook)
    draft.save(update_fields=["definition"])
    return True


@transaction.atomic
def discard(*, actor: Actor, draft: CodebookDraft, stamp: str | None = None) -> None:
    require(actor, Permission.MANAGE_STUDIES)
    shown.require(stamp, facts(_lock(draft).codebook))
    audit.record(actor, "codebook.draft_discarded", draft)
    draft.delete()


@transaction.atomic
def publish(
    *,
    actor: Actor,
    draft: CodebookDraft,
    name: str,
    new_meanings: Collection[str] = (),
    seen: str = "",
    offer: bool = False,
) -> CodebookVersion:
    """Make the next version under this name, and move the draft's study to it.

    `new_meanings` are the keys of the questions whose meaning changed. `seen` is the draft's fingerprint
    when that was decided. A study's draft changes what new studies get under the name only with `offer`.
    """
    require(actor, Permission.MANAGE_STUDIES)
    draft = _lock(draft)
    if seen and seen != draft.fingerprint:
        raise Refusal("The draft has changed since this page was opened. Check the changes again.")
    before, after = draft.copied, draft.codebook
    earlier = _versions(name, may_follow=before.name)
    changed = changes.new_meanings(before, after, new_meanings)
    if after == before and not changed and (earlier or draft.study):
        raise Refusal("Nothing has changed, so there is nothing to publish.")
    if draft.study:
        _refuse_to_give_a_run_away(draft.study, after)
    after = edits.with_meanings(after, codebooks.unused_meanings(changed, before))
    version = _store(replace(after, name=name), earlier, offered=offer or not (earlier and draft.study))
    about = {"study": draft.study_id} if draft.study_id else {}
    audit.record(actor, "codebook.published", version, new_meanings=len(changed), **about)
    if draft.study:
        _move(draft.study, version)
    draft.delete()
    return version


@transaction.atomic
def import_codebook(*, actor: Actor, codebook: Codebook) -> tuple[CodebookVersion, bool]:
    """What new studies get under its name from now on, and whether that is a new version. No study moves.

    A question keeps its meaning from the version before, unless it cannot or the file gives a higher one.
    """
    require(actor, Permission.MANAGE_STUDIES)
    earlier, changed = _versions(codebook.name, may_follow=codebook.name), set()
    if current := codebooks.offered_version(codebook.name):
        before = current.parsed
        was = {question.key: question.meaning for question in before.questions}
        raised = [q.key for q in codebook.questions if q.meaning > was.get(q.key, q.meaning)]
        changed = changes.new_meanings(before, codebook, raised)
        unused = codebooks.unused_meanings(changed, before)
        new = {key: max(number, codebook.by_key[key].meaning) for key, number in unused.items()}
        codebook = edits.with_meanings(codebook, was | new)
        if replace(codebook, version=before.version) == before:
            return current, False
    version = _store(codebook, earlier, offered=True)
    audit.record(actor, "codebook.published", version, new_meanings=len(changed))
    return version, True


def acknowledge(member: Member, version_id: int) -> None:
    """They have read what changed up to this version, which may no longer be the latest."""
    if version_id == member.study.codebook_version_id:
        Member.objects.filter(pk=member.pk).update(codebook_known=None)


def _refuse_to_give_a_run_away(study: Study, codebook: Codebook) -> None:
    for question in codebook.questions:
        if (by := question.guidance_by) and blinding.gives_run_away(study.pk, by.field):
            raise Refusal(
                f"The guidance of {quoted(question.label)} cannot depend on {quoted(by.field)}. This study "
                "checks a run or has role-play, so clinicians must not learn its model, its prompt or a "
                "judge's answer."
            )


def _move(study: Study, version: CodebookVersion) -> None:
    at_work = study.members.filter(codebook_known=None, auditor__assignments__item__study=study)
    Member.objects.filter(pk__in=at_work.values("pk")).update(codebook_known=study.codebook_version)
    if study.review_questions is not None:
        voted = version.parsed.voted_keys
        study.review_questions = [key for key in study.review_questions if key in voted]
    study.codebook_version = version
    study.save(update_fields=["codebook_version", "review_questions"])
    settling.follow_codebook(study)


def _lock(draft: CodebookDraft) -> CodebookDraft:
    locked = CodebookDraft.objects.select_for_update().filter(pk=draft.pk).first()
    if locked is None:
        raise Refusal("This draft has been published or discarded.")
    return locked


def _versions(name: str, *, may_follow: str) -> list[CodebookVersion]:
    """Those that the name has already, locked. Only the codebook `may_follow` can have any."""
    if not NAME.fullmatch(name):
        raise Invalid({"name": "A codebook's name has up to 80 letters, digits, _ and -, and no spaces."})
    if name.lower() in definitions.BUILT_IN:
        raise Invalid({"name": "A built-in codebook has this name. Choose one of your own."})
    earlier = list(CodebookVersion.objects.select_for_update().filter(name__iexact=name).order_by("version"))
    if earlier and not name == may_follow == earlier[-1].name:
        raise Invalid({"name": f"Another codebook has this name, “{earlier[-1].name}”. Choose another."})
    return earlier


def _store(codebook: Codebook, earlier: list[CodebookVersion], *, offered: bool) -> CodebookVersion:
    number = earlier[-1].version + 1 if earlier else 1
    definition = _checked(replace(codebook, version=number))
    # Two admins can both find a name free, since there is then no row to lock.
    version, created = CodebookVersion.objects.get_or_create(
        name=codebook.name, version=number, defaults={"definition": definition, "offered": offered}
    )
    if not created:
        raise Refusal("Someone else has just published under this name. Check it, and publish again.")
    return version


def _checked(codebook: Codebook, *, unfinished: bool = False) -> dict[str, object]:
    definition = definition_of(codebook)
    definitions.parse(definition, unfinished=unfinished)
    return definition
