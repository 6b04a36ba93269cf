import re

from django.db import IntegrityError, transaction

from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Invalid, Refusal
from clinquorum.core.roles import Permission
from evaluation.models import Prompt
from evaluation.prompts import kinds
from evaluation.protocols import filling

LONGEST_TEXT = 50_000


@transaction.atomic
def save_prompt(*, actor: Actor, protocol: str, name: str, text: str, revising: bool = False) -> Prompt:
    """A change is always a new version, so that a result names the very words that gave it."""
    require(actor, Permission.START_RUNS)
    kind, text = kinds.named(protocol), text.replace("\r\n", "\n").strip()
    last = Prompt.objects.filter(protocol=protocol, name=name).order_by("version").last()
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,59}", name):
        raise Invalid({"name": "Use small letters, digits and hyphens, such as brief-triage."})
    if name in kind.built_in or (last and not revising):
        raise Invalid({"name": "There is a prompt of this name already."})
    if last and last.text == text:
        return last
    check_text(kind, text)
    try:
        prompt = Prompt.objects.create(
            protocol=protocol,
            name=name,
            version=last.version + 1 if last else 1,
            text=text,
            doubles_braces=True,
            actor=actor,
        )
    except IntegrityError:
        raise Refusal("Someone else saved this prompt at the same moment. Save it again.") from None
    audit.record(actor, "prompt.saved", prompt, version=prompt.version)
    return prompt


def check_text(kind: kinds.Kind, text: str) -> None:
    if not 0 < len(text) <= LONGEST_TEXT:
        raise Invalid({"text": f"Write a prompt of up to {LONGEST_TEXT:,} characters."})
    # A patient's placeholders are checked against the personas, when a run is planned.
    if kind.name != kinds.PATIENT and (objection := filling.objection(text, kind.placeholders)):
        raise Invalid({"text": objection})
