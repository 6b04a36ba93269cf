"""Results as tables for a spreadsheet."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from annotation.codebooks.schema import Codebook
from annotation.statistics.results.metrics import Metric
from annotation.statistics.results.metrics import of as metrics_of
from clinquorum.core import spreadsheets
from clinquorum.core.reporting.sections import Section

Rows = Iterator[tuple[object, ...]]


def figure_rows(results: Section, metrics: Mapping[str, Metric]) -> Rows:
    """The whole study's rows have no field and no group."""
    yield (
        *("field", "group", "metric", "question", "answer", "value", "low", "high"),
        *("items", "count", "small_group", "note", "simulated"),
    )
    groups: list[tuple[str, str, Section]] = [("", "", results)]
    for field in results["by"]:
        groups += [
            (field, name, results["groups"][field][name]) for name in results["fields"][field]["order"]
        ]
    for field, name, group in groups:
        for metric in metrics.values():
            figure, facts = group["metrics"][metric.name], group["measures"][metric.name]
            yield (
                *(field, name, metric.name, metric.title, metric.answer, *_bounds(figure)),
                *(
                    facts["items"],
                    facts["count"],
                    group.get("small"),
                    _note(figure, results),
                    results["simulated"],
                ),
            )


def comparison_rows(results: Section, metrics: Mapping[str, Metric]) -> Rows:
    yield (
        *("field", "metric", "question", "answer", "first", "second", "difference", "low", "high"),
        *("paired_cases", "p", "p_holm", "significant", "note", "simulated"),
    )
    for field in results["by"]:
        for metric in metrics.values():
            for pair in results["fields"][field]["comparisons"][metric.name]:
                yield (
                    *(field, metric.name, metric.title, metric.answer, pair["first"], pair["second"]),
                    *(*_bounds(pair["difference"]), pair["cases"], pair["p"], pair["p_holm"]),
                    *(pair["significant"], _note(pair["difference"], results), results["simulated"]),
                )


TABLES = {"results.csv": figure_rows, "comparisons.csv": comparison_rows}


def _bounds(figure: Mapping[str, Any]) -> tuple[object, ...]:
    return figure["value"], figure["low"], figure["high"]


def _note(figure: Mapping[str, Any], results: Section) -> str:
    own = figure.get("reason", "Unreliable." if figure.get("unreliable") else "")
    return f"{own} {results['note']}".strip()


FILES = (*TABLES, "results.json")


def file_of(results: Section, codebook: Codebook, name: str) -> tuple[Iterable[str], str]:
    """The content and the type of one of `FILES`."""
    if name in TABLES:
        return spreadsheets.csv_lines(TABLES[name](results, metrics_of(codebook))), "text/csv"
    return [json.dumps(results, ensure_ascii=False, indent=1)], "application/json"
