"""A run's TOML file, as a plan."""

import os
from pathlib import Path
from typing import Any

from benchmarks.releases.queries import release_named
from clinquorum.core.errors import Invalid
from clinquorum.core.files.toml import TomlTable
from evaluation import protocols
from evaluation.endpoints import actions, addresses, keys, queries
from evaluation.endpoints.actions import MODEL_SETTINGS, NUMBER
from evaluation.models import Endpoint, Judge, Run
from evaluation.models.endpoint import MOST_IN_FLIGHT
from evaluation.runs.plan import Plan


def read(path: Path) -> Plan:
    table = TomlTable.from_file(path)
    reference, protocol = table.get("release", str), table.get("protocol", str)
    protocols.named(protocol)
    prompts = table.get("prompts", list, [protocols.DEFAULT_PROMPT])
    temperatures = table.get("temperatures", list, [])
    if not all(isinstance(prompt, str) and "\0" not in prompt for prompt in prompts):
        raise table.refusal("“prompts” must be a list of names in quotes.")
    if not all(type(each) in NUMBER for each in temperatures):
        raise table.refusal("“temperatures” must be a list of numbers.")
    judges = table.get("judges", list, [])
    if judges and not protocols.named(protocol).judged:
        raise table.refusal(f"“{protocol}” uses no judges. Take [[judges]] out.")
    models, concurrency = table.get("models", list, []), table.get("concurrency", int, None)
    grid = {
        "baseline": table.get("baseline", bool, False),
        "repeats": table.get("repeats", int, 1),
        "split": table.choice("split", Run.Split, Run.Split.PUBLIC),
        "cost_cap": table.get("cost_cap", NUMBER, None),
    }
    own = {name: table.get(name, str, "") for name in ("codebook", "ask", "judge_prompt")}
    by = table.get("by", list, [])
    if not all(isinstance(each, str) and "\0" not in each for each in by):
        raise table.refusal("“by” must be a list of metadata fields in quotes.")
    own["max_turns"], patient = table.get("max_turns", int, None), table.get("patient", dict, None)
    table.refuse_unread()
    if patient is not None:
        place = f"{path.name}, patient"
        own["patient_prompt"] = TomlTable(patient, place).get("prompt", str, "")
        settings = {key: value for key, value in patient.items() if key != "prompt"}
        own["patient"] = _endpoint(TomlTable(settings, place), concurrency)
    endpoints = _endpoints(models, f"{path.name}, model", concurrency)
    return Plan(
        release_named(reference),
        protocol,
        endpoints,
        prompts=prompts,
        temperatures=temperatures,
        concurrency=concurrency,
        judges=_endpoints(judges, f"{path.name}, judge", concurrency),
        by=by,
        **own,
        **grid,
    )


def new_judges(path: Path, run: Run) -> list[Endpoint]:
    """Those not on the panel yet. The rest of the file is passed over, so that the run's own will do."""
    table, seated = (
        TomlTable.from_file(path),
        list(Judge.objects.filter(run=run).values_list("model", flat=True)),
    )
    concurrency = table.get("concurrency", int, None)
    return [
        _endpoint(TomlTable(each, f"{path.name}, judge {number}"), concurrency)
        for number, each in enumerate(table.get("judges", list), 1)
        if not (isinstance(each, dict) and each.get("name") in seated)
    ]


def renew_keys(run: Run) -> None:
    """Take the keys that the run's file named from the environment again, since one may have been wrong."""
    for endpoint in Endpoint.objects.filter(conditions__run=run).exclude(key_variable="").distinct():
        if key := addresses.clean_key(os.environ.get(endpoint.key_variable, "")):
            Endpoint.objects.filter(pk=endpoint.pk).update(sealed_key=keys.seal(key))


def _endpoints(tables: list[Any], where: str, concurrency: int | None) -> list[Endpoint]:
    return [
        _endpoint(TomlTable(each, f"{where} {number}"), concurrency) for number, each in enumerate(tables, 1)
    ]


def _endpoint(table: TomlTable, concurrency: int | None) -> Endpoint:
    name = table.get("name", str)
    if set(table.values) == {"name"}:
        return queries.named(name)
    preset, variable = table.get("preset", str, ""), table.get("api_key_env", str, "")
    settings = {"model": name, "preset": preset}
    if own := table.values.keys() & {"url", "body"}:
        settings["url"] = table.get("url", str)
    if not (preset or own) or "base_url" in table.values:
        settings["base_url"] = table.get("base_url", str)
    # A number out of range is the plan's to refuse, under its own name.
    if concurrency is not None and 1 <= concurrency <= MOST_IN_FLIGHT:
        settings["concurrency"] = concurrency
    for key, kind in MODEL_SETTINGS.items():
        if (value := table.get(key, kind, None)) is not None:
            settings[key] = value
    table.refuse_unread()
    if variable and not os.environ.get(variable, "").strip():
        # People paste the key itself here, and then it must not be printed.
        named = variable if variable.isidentifier() and variable.isupper() else "that “api_key_env” names"
        raise table.refusal(f"The environment variable {named} is not set. It should hold the API key.")
    try:
        return actions.described(
            name=name,
            api_key=os.environ[variable] if variable else "",
            key_variable=variable,
            registered=False,
            **settings,
        )
    except Invalid as invalid:
        raise table.refusal(str(invalid)) from None
