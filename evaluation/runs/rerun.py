"""An earlier run's settings as the start of a new one, since the gate compares only runs that share them."""

from contextlib import suppress
from typing import Any

from annotation.models import Study
from clinquorum.core.errors import Refusal
from evaluation.models import Judge, Patient, Run
from evaluation.protocols.assess.options import Options
from evaluation.runs import assessing
from evaluation.runs.forms import RunForm

NAMES = {
    "judges": "judges",
    "patient": "patient",
    "codebook": "codebook",
    "judge_prompt": "judges' prompt",
    "patient_prompt": "patient's prompt",
}


def fill_in(form: RunForm, run: Run) -> list[str]:
    """Gives the names of the settings that a comparison needs and that are no longer offered."""
    conditions = list(run.conditions.all())
    settings: dict[str, Any] = {
        "models": [str(each.endpoint_id) for each in conditions],
        "prompts": [each.prompt for each in conditions if each.endpoint_id],
        "temperatures": ", ".join(
            dict.fromkeys(f"{each.temperature:g}" for each in conditions if each.temperature is not None)
        ),
        "judges": [str(each.endpoint_id) for each in Judge.objects.filter(run=run)],
        "repeats": run.repeats,
        "split": run.split,
        "cost_cap": run.cost_cap,
    }
    if run.options:
        settings |= _of_assess(run, Options.read(run.options))
    gone = [NAMES[name] for name in NAMES if name in settings and not _offered(form, name, settings[name])]
    form.initial = {**form.initial, **settings}
    return gone


def _of_assess(run: Run, options: Options) -> dict[str, Any]:
    settings = {
        "codebook": _codebook(run, options),
        "source": options.source.value,
        "by": list(options.by),
        "ask": options.ask.value,
        "judge_prompt": options.judge_prompt,
    }
    if played := options.patient:
        patient = str(Patient.objects.get(run=run).endpoint_id)
        return settings | {"patient": patient, "patient_prompt": played.prompt, "max_turns": played.max_turns}
    return dict(settings)


def _codebook(run: Run, options: Options) -> str | None:
    """The choice that gives the same questions and policy today, if one does."""
    name = options.codebook["name"]
    studies = Study.objects.listed().filter(origin=None, codebook_version__name=name).order_by("id")
    for choice in ("", name, *(f"{assessing.STUDY}{study.slug}" for study in studies)):
        with suppress(Refusal):
            if assessing.codebook_for(run.release, choice) == (options.codebook, options.policy):
                return choice
    return None


def _offered(form: RunForm, name: str, value: Any) -> bool:
    field: Any = form.fields.get(name)
    values = value if isinstance(value, list) else [value]
    return all(field and each is not None and field.valid_value(each) for each in values)
