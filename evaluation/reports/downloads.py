"""A report as files."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import Http404
from django.template.loader import render_to_string

from clinquorum.core import audit, spreadsheets
from clinquorum.core.access import Actor
from clinquorum.core.reporting.drawing import embedded
from clinquorum.core.reporting.sections import Section
from evaluation.models import Run
from evaluation.reports import (
    calls,
    codebook_results,
    curves,
    figure_table,
    figures,
    findings,
    judge_figures,
    verdict_list,
)
from evaluation.reports.report import report_for, shareable

NAMES = ("report.html", "report.json", "report.csv", "calls.csv", "judges.csv", "verdicts.csv")
CALL_COLUMNS = (
    *("item", "model", "prompt", "temperature", "repeat", "step", "outcome", "cause", "answer", "reply"),
    *(
        "thinking",
        "served_model",
        "input_tokens",
        "output_tokens",
        "cost",
        "seconds",
        "attempts",
        "finished_at",
        "currency",
    ),
    *("by_patient", "abandoned"),
)


def file_of(viewer: Actor, run: Run, name: str) -> tuple[Iterable[str], str]:
    """A download's content and type."""
    report = shareable(report_for(viewer, run))
    drawn = {f"{headline['name']}.svg": headline for headline in report["headlines"] if headline["drawn"]}
    by_turn = {f"{curve['name']}.svg": curve for curve in curves.in_any(report["conditions"])}
    found: tuple[Iterable[str], str]
    if name == "report.html":
        found = [_document(viewer, run, report)], "text/html"
    elif name == "report.json":
        found = [json.dumps(report, allow_nan=False, ensure_ascii=False, indent=1)], "application/json"
    elif name == "report.csv":
        found = spreadsheets.csv_lines(figure_table.table(report)), "text/csv"
    elif name == "calls.csv":
        found = (
            spreadsheets.csv_lines(_call_rows(calls.read_all(viewer, calls.matching(viewer, run)))),
            "text/csv",
        )
    elif name == "judges.csv":
        found = spreadsheets.csv_lines(judge_figures.table(report)), "text/csv"
    elif name == "verdicts.csv":
        found = spreadsheets.csv_lines(verdict_list.table(viewer, run)), "text/csv"
    elif name in drawn:
        found = [figures.grid(report, drawn[name]).decode()], "image/svg+xml"
    elif name in by_turn:
        found = [curves.figure(report["conditions"], by_turn[name]).decode()], "image/svg+xml"
    else:
        raise Http404(f"A report has the files {', '.join([*NAMES, *drawn, *by_turn])}.")
    audit.record(viewer, "report.downloaded", run, what=name if name in NAMES else "figure", split=run.split)
    return found


def pictures(report: Section, finding: Section | None = None) -> list[Section]:
    """For embedding in a page, so that a figure and its table come from the same calls.

    The one that a `finding` has is not drawn again.
    """
    shown = ((finding or {}).get("picture") or {}).get("name")
    return [
        {**each, "source": embedded(figures.grid(report, each))}
        for each in report["headlines"]
        if each["drawn"]
        and each["name"] != shown
        and any(c["metrics"][each["name"]]["value"] is not None for c in report["conditions"])
    ]


def _document(viewer: Actor, run: Run, report: Section) -> str:
    """One file that needs nothing else, and has no links: its readers may have no account here."""
    sheets = (Path(str(finders.find(name))) for name in ("site.css", "managing.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    results = codebook_results.shown(run, report, report["conditions"]) if report["codebook"] else None
    finding = findings.of_run(viewer, run, report, results, shared=True)
    context = {"report": report, "style": style, "offline": True, "results": results, "finding": finding}
    context["pictures"] = pictures(report, finding)
    if results:
        context["by_group"] = codebook_results.group_tables(report["conditions"])
    return re.sub(r"</?a(?:\s[^>]*)?>", "", render_to_string("reports/document.html", context))


def _call_rows(rows: Iterable[Section]) -> Iterator[Iterable[object]]:
    yield CALL_COLUMNS
    for row in rows:
        if isinstance(row["answer"], dict | list):
            row["answer"] = json.dumps(row["answer"], ensure_ascii=False)
        yield (row[key] for key in CALL_COLUMNS)
