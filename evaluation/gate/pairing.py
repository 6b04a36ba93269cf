"""Whether two runs can be compared, and which of their conditions go together."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.releases import access
from clinquorum.core.errors import Refusal
from clinquorum.core.reporting.wording import listed
from evaluation import protocols
from evaluation.models import Condition, Run
from evaluation.protocols.assess.options import Options
from evaluation.reports import standing
from evaluation.results import concluding


class Unpaired(Refusal):
    """The runs are alike, but someone must say which two conditions to compare."""


@dataclass(frozen=True)
class Pairing:
    # The old, then the new.
    pairs: list[tuple[Condition, Condition]]
    # Those of the old run that the new one lacks.
    left_out: list[Condition]


def require_alike(old: Run, new: Run) -> None:
    for run in (old, new):
        if run.protocol not in protocols.TESTS or hasattr(run, "trial"):
            raise Refusal(f"Run {run.pk} did not test a model, so it cannot be compared.")
        if run.active:
            raise Refusal(f"Run {run.pk} is still under way. Compare it once it has finished.")
        if run.cause == concluding.UNSCORED:
            raise Refusal(f"Run {run.pk} has no figures. {run.cause}")
        access.require_standing(run.release)
    if reason := difference(old, new):
        raise Refusal(f"Runs {old.pk} and {new.pk} cannot be compared: {reason}.")


def difference(old: Run, new: Run) -> str:
    """The first thing besides the chatbot that could move their figures apart. Empty if there is none."""
    for what, before, after in (
        ("releases", old.release.reference, new.release.reference),
        ("protocols", old.protocol, new.protocol),
        ("splits", old.split, new.split),
    ):
        if before != after:
            return f"their {what} differ ({before} and {after})"
    if old.options:
        first, second = Options.read(old.options), Options.read(new.options)
        if (first.codebook, first.policy) != (second.codebook, second.policy):
            return "their codebooks differ, in name, version or policy"
        if (first.ask, first.judge_prompt_text) != (second.ask, second.judge_prompt_text):
            return "their judges were asked in different ways"
        if first.source != second.source:
            return "only one of them tested a chatbot, and the other rated the stored conversations"
        if first.instrument != second.instrument:
            return "their simulated patients differ, in model, prompt or number of turns"
    panels = standing.panels([old.pk, new.pk])
    if panels[old.pk] != panels[new.pk]:
        before, after = (listed([f"{n} ({m})" if n != m else n for n, m in panels[r.pk]]) for r in (old, new))
        return f"their judges differ: {before or 'none'} in the old run, and {after or 'none'} in the new"
    return ""


def tested(run: Run) -> list[Condition]:
    """The keyword baseline is the same in every run, so it counts only where there is nothing else."""
    usable = list(run.conditions.filter(unsupported="").select_related("endpoint", "run"))
    return [each for each in usable if each.endpoint] or usable


def paired(old: Run, new: Run, chosen: Sequence[int] = ()) -> Pairing:
    """What is the same throughout each run is its version, and may change. The rest must match."""
    before, after = tested(old), tested(new)
    if chosen:
        before, after = (
            [c for c in own if c.pk == pk] for own, pk in zip((before, after), chosen, strict=True)
        )
        if not (before and after):
            raise Unpaired(f"Choose one model and setting of run {old.pk}, and then one of run {new.pk}.")
    varied = [n for n in range(3) if any(len({_traits(c)[n] for c in own}) > 1 for own in (before, after))]

    def key(condition: Condition) -> tuple[object, ...]:
        return tuple(_traits(condition)[n] for n in varied)

    partners = {key(each): each for each in before}
    lone = [each for each in after if key(each) not in partners]
    if lone or not after or len(partners) < len(before) or len({*map(key, after)}) < len(after):
        why = f"Run {old.pk} has no match for {listed([*map(named, lone)])}. " if lone else ""
        raise Unpaired(
            f"The models and settings of runs {old.pk} and {new.pk} cannot be paired. {why}"
            "Choose one of each to compare."
        )
    pairs = [(partners.pop(key(each)), each) for each in after]
    return Pairing(pairs, list(partners.values()))


def named(condition: Condition) -> str:
    return f"{condition.model} ({condition.setting})"


def _traits(condition: Condition) -> tuple[str, str, float | None]:
    return (
        condition.endpoint.name if condition.endpoint else condition.model,
        condition.prompt,
        condition.temperature,
    )
