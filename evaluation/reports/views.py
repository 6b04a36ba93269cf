"""The pages of reports and leaderboards."""

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from annotation.screens.turns import turns
from benchmarks.outside import stress
from benchmarks.releases import access
from benchmarks.releases.queries import release_or_404
from clinquorum.core import pages
from clinquorum.core.access import Request, allow
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission
from evaluation.models import Run
from evaluation.outcomes import FINAL, MEANINGS
from evaluation.reports import calls, codebook_results, downloads, findings, leaderboard, overview, standing
from evaluation.reports.items import Breakdown
from evaluation.reports.report import report_for
from evaluation.runs.queries import run_or_404


@allow(Permission.READ_RUNS)
def report(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    if run.active:
        return redirect("run", run.pk)
    found = report_for(request.user, run)
    results = _by_codebook(request, run, found, found["conditions"])
    finding = findings.of_run(request.user, run, found, results)
    pictures = downloads.pictures(found, finding) if not results or results["grid"] else []
    return _page(request, "report", run, report=found, finding=finding, pictures=pictures, results=results)


@allow(Permission.READ_RUNS)
def condition(request: Request, run_id: int, condition_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    if run.active:
        return redirect("run", run.pk)
    found = report_for(request.user, run)
    for each in found["conditions"]:
        if each["id"] == condition_id:
            results = _by_codebook(request, run, found, [each])
            return _page(
                request, "condition", run, report=found, condition=each, alone=[each], results=results
            )
    raise Http404


@allow(Permission.READ_RUNS)
def items(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    asked = {key: request.GET[key] for key in Breakdown.ASKED if key in request.GET}
    breakdown = Breakdown(request.user, run, **asked)
    page = pages.paged(request, breakdown.keys(request.GET.get("q", "")))
    heading, rows = breakdown.heading(), breakdown.rows(list(page))
    shown = {"heading": heading, "page": page, "rows": rows, "labelled": any(row["label"] for row in rows)}
    return _page(request, "items", run, kept=asked, withheld=heading["withheld"], **shown)


@allow(Permission.READ_RUNS)
def item(request: Request, run_id: int, position: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    found = calls.item_in(request.user, run, position, request.GET.get("of", ""))
    played = any(call["after"] or call["by_patient"] for call in found["calls"])
    voted = any(question["votes"] for question in found["questions"])
    shown = {"item": found, "turns": turns(found["messages"]), "played": played, "voted": voted}
    shown["assessed"] = [each | {"turns": turns(each["messages"])} for each in found["assessed"]]
    return _page(request, "item", run, meanings=MEANINGS, **shown)


@allow(Permission.READ_RUNS)
def call_list(request: Request, run_id: int) -> HttpResponse:
    run = run_or_404(request.user, run_id)
    outcome, of, search = (request.GET.get(key, "") for key in ("outcome", "of", "q"))
    found = calls.matching(request.user, run, outcome=outcome, of=of, search=search)
    page = pages.paged(request, found.values_list("id", flat=True))
    choices = {"": "Any", **{str(c.pk): f"{c.model}: {c.setting}" for c in run.conditions.all()}}
    choices.setdefault(of, "Those of the leaderboard's row")
    return _page(
        request,
        "calls",
        run,
        page=page,
        rows=calls.read(request.user, page),
        outcomes=[(each.value, MEANINGS[each]) for each in FINAL],
        conditions=choices,
        withheld=access.count_hidden(request.user, run.items()),
    )


@allow(Permission.READ_RUNS)
def download(request: Request, run_id: int, name: str) -> HttpResponseBase:
    run = run_or_404(request.user, run_id)
    lines, content_type = downloads.file_of(request.user, run, name)
    return pages.download(lines, filename=f"run-{run.pk}-{name}", content_type=content_type)


@allow(Permission.READ_RUNS)
def boards(request: Request) -> HttpResponse:
    search = request.GET.get("q", "").strip().casefold()
    found = [
        row
        for row in leaderboard.boards(request.user)
        if search in f"{row['release']} {row['title']}".casefold()
    ]
    page = pages.paged(request, found)
    on_page = standing.finished_runs(request.user).filter(protocol__in={row["protocol"] for row in page})
    concerns = overview.of_boards(request.user, on_page)
    for row in page:
        key = (row["release"], row["protocol"], row["split"], (row["codebook"] or {}).get("id", ""))
        row["concerns"] = concerns.get(key, [])
    return render(request, "reports/leaderboards.html", {"page": page})


@allow(Permission.READ_RUNS)
def board(request: Request, reference: str, protocol: str) -> HttpResponse:
    choices = {key: request.GET.get(key, "") for key in leaderboard.CHOICES}
    release = release_or_404(reference)
    found = leaderboard.leaderboard(request.user, release, protocol, **choices)
    finding = findings.of_leaderboard(request.user, release, found) if found["models"] else {}
    context = {
        "report": found,
        "finding": finding,
        "pictures": downloads.pictures(found, finding),
        "ranked_on": next(each for each in found["headlines"] if each["name"] == found["measure"]),
        "splits": [(split, Run.Split(split).label) for split in found["splits"]],
    }
    return render(request, "reports/leaderboard.html", context)


def _by_codebook(request: Request, run: Run, report: Section, conditions: list[Section]) -> Section | None:
    asked = {key: request.GET.get(key, "") for key in ("measure", "by", "figures")}
    return codebook_results.shown(run, report, conditions, **asked) if report["codebook"] else None


def _page(request: Request, name: str, run: Run, **context: object) -> HttpResponse:
    # Whether the right answers came with the cases, and not from clinicians' ratings.
    gold = run.release.kind in (kind.name for kind in stress.KINDS)
    held = access.held_items(request.user, run.items()).count()
    return render(request, f"reports/{name}.html", {"run": run, "gold": gold, "held": held, **context})
