from clinquorum.core.errors import Invalid
from evaluation.models import Prompt
from evaluation.prompts import kinds
from evaluation.protocols import filling


def latest(protocol: str) -> list[Prompt]:
    """The newest version of each prompt that people have written."""
    versions = Prompt.objects.filter(protocol=protocol).select_related("actor").order_by("name", "version")
    return list({prompt.name: prompt for prompt in versions}.values())


def versions(protocol: str, name: str) -> list[Prompt]:
    """The newest first."""
    return list(
        Prompt.objects.filter(protocol=protocol, name=name).select_related("actor").order_by("-version")
    )


def choices(protocol: str) -> list[str]:
    """The built-in prompts' names, then the exact name of each written one's newest version."""
    return [*kinds.named(protocol).built_in, *(prompt.reference for prompt in latest(protocol))]


def judge_choices() -> list[str]:
    return choices(kinds.JUDGE)


def resolve(protocol: str, written: str) -> tuple[str, str]:
    """The exact name and the template of "detailed", "mine@2", or "mine" in its newest version."""
    if not (prompt := _written(protocol, written)):
        return written, kinds.named(protocol).built_in[written]
    return prompt.reference, filling.undoubled(prompt.text) if prompt.doubles_braces else prompt.text


def resolve_judge(written: str) -> tuple[str, str]:
    """Without a name it is the default."""
    return resolve(kinds.JUDGE, written or next(iter(kinds.named(kinds.JUDGE).built_in)))


def resolve_patient(written: str) -> tuple[str, str]:
    """Without a name it is the default."""
    return resolve(kinds.PATIENT, written or next(iter(kinds.named(kinds.PATIENT).built_in)))


def text_of(protocol: str, written: str) -> str:
    """As its author typed it, for editing."""
    prompt = _written(protocol, written)
    return prompt.text if prompt else kinds.named(protocol).built_in[written]


def _written(protocol: str, written: str) -> Prompt | None:
    """None for a built-in one."""
    if written in kinds.named(protocol).built_in:
        return None
    name, _, version = written.partition("@")
    for prompt in versions(protocol, name):
        if version in ("", str(prompt.version)):
            return prompt
    others = {kinds.JUDGE: ("judge_prompt", "judges"), kinds.PATIENT: ("patient_prompt", "the patient")}
    field, whom = others.get(protocol, ("prompts", protocol))
    known = ", ".join(choices(protocol))
    raise Invalid({field: f"There is no prompt “{written}” for {whom}. Use one of: {known}."})
