"""A report's figures as one table, in which each row says by itself where it came from."""

from collections.abc import Iterable, Iterator

from clinquorum.core.estimates import Estimate
from clinquorum.core.reporting.sections import Section

SETTINGS = ("model", "prompt", "temperature", "unsupported", "repeats", "max_tokens")
FACTS = ("run", "state", "protocol", "split", "started_at", "finished_at", "code_version")
ESTIMATE = ("value", "low", "high", "reason", "unreliable")
CORRECTED = (*(f"corrected_{part}" for part in ESTIMATE), "corrected_by", "checked")


def table(report: Section) -> Iterator[Iterable[object]]:
    """A row for each condition and measure, and then for each of its groups."""
    calls = [f"calls_{outcome}" for outcome in (*report["conditions"][0]["calls"], "pending")]
    judged = (*ESTIMATE, "items", "count", "out_of", *calls, "served_models", "release", "release_sha256")
    last = (*judged, *FACTS, "cautions", "prompt_text")
    # Programs may read the other protocols' columns by position, so theirs stay where they are.
    columns = (*SETTINGS, "metric", "label", *last, *CORRECTED)
    if report["codebook"]:
        columns = (*SETTINGS, "field", "group", "small", "metric", "label", *CORRECTED, *last, "codebook")
    yield columns
    origin = {key: report[key] for key in FACTS} | {
        "release": report["release"]["reference"],
        "release_sha256": report["release"]["sha256"],
        "codebook": report["codebook"] and report["codebook"]["label"],
    }
    for condition in report["conditions"]:
        shared = origin | {
            **{key: condition[key] for key in SETTINGS},
            **dict(zip(calls, (*condition["calls"].values(), condition["pending"]), strict=True)),
            "served_models": ", ".join(condition["served_models"]),
            "cautions": " ".join([*report["cautions"], *condition["warnings"]]),
            "prompt_text": None if condition["baseline"] else report["prompts"].get(condition["prompt"]),
        }
        for row in _rows(condition, report["corrected_by"]):
            yield ((shared | row).get(column) for column in columns)


def _rows(condition: Section, by_whom: str) -> Iterator[Section]:
    better = condition["corrected"] or {}
    yield from _of(condition, better, by_whom)
    for field, groups in condition.get("groups", {}).items():
        for name, group in groups.items():
            rows = _of(group, better.get("groups", {}).get(field, {}).get(name, {}), by_whom)
            yield from (row | {"field": field, "group": name, "small": group["small"]} for row in rows)


def _of(judged: Section, better: Section, by_whom: str) -> Iterator[Section]:
    for name, figure in judged["metrics"].items():
        row = {"metric": name, **judged["measures"][name], **_cells(figure)}
        if found := better.get("metrics", {}).get(name):
            row |= _cells(found, "corrected_") | {"corrected_by": by_whom, "checked": better["checked"][name]}
        yield row


def _cells(figure: Estimate, prefix: str = "") -> Section:
    return {prefix + part: value for part, value in {"unreliable": False, **figure}.items()}
