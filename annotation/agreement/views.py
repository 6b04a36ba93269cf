"""The pages of a study's agreement report."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from annotation import blinding
from annotation.agreement import disputed, outputs
from annotation.agreement.background import StillWorking, report_for
from annotation.auditors import gaps
from annotation.auditors import queries as auditors
from annotation.models import Auditor, Study
from annotation.statistics import figures, findings, sentences
from annotation.statistics.disputes import ALL_QUESTIONS
from annotation.statistics.inputs import SPECIALTY
from annotation.statistics.pairs import each_pair
from clinquorum.core import audit, pages
from clinquorum.core.access import Request, allow
from clinquorum.core.following import follows_work
from clinquorum.core.reporting.drawing import embedded, short
from clinquorum.core.reporting.sections import Section
from clinquorum.core.reporting.wording import name_of, percent
from clinquorum.core.roles import Permission

View = Callable[..., HttpResponseBase]
MOST_GAPS, MOST_RATERS_DRAWN = 4, 30


def on_report(view: View) -> View:
    """Hand the view its study, and show a page that waits while the worker makes the report."""

    @follows_work
    @wraps(view)
    def wrapped(request: Request, slug: str, **arguments: str) -> HttpResponseBase:
        study = get_object_or_404(Study, slug=slug)
        try:
            return view(request, study, **arguments)
        except StillWorking:
            return render(request, "agreement/waiting.html", {"study": study}, status=202)

    return wrapped


@allow(Permission.READ_REPORTS)
@on_report
def overview(request: Request, study: Study) -> HttpResponse:
    report = report_for(request.user, study, with_disputes=True)
    questions = [report["questions"][key] for key in report["question_order"]]
    return _page(
        request,
        "overview",
        study,
        report,
        finding=[findings.standing(report), findings.weakest(report), findings.basis(report)],
        picture=findings.picture_of(report),
        disputed=disputed.rows(request.user, study, report, ALL_QUESTIONS),
        cautions=findings.question_cautions(questions),
    )


@allow(Permission.READ_REPORTS)
@on_report
def question(request: Request, study: Study, key: str) -> HttpResponse:
    report = report_for(request.user, study, with_disputes=True)
    if key not in report["questions"]:
        raise Http404
    asked = report["questions"][key]
    confusion = [
        (option["label"], [(pairs, percent(pairs / sum(row)) if sum(row) else "") for pairs in row])
        for option, row in zip(asked["options"], asked.get("confusion", []), strict=False)
    ]
    return _page(
        request,
        "question",
        study,
        report,
        key=key,
        question=asked,
        finding=[sentences.read_agreement(asked, briefly=True)],
        alarming=sentences.verdict_on(asked) is sentences.Verdict.LOW,
        picture=findings.Picture(_specific_agreement(asked), guides=(), style="percent"),
        disputed=disputed.rows(request.user, study, report, key),
        cautions=findings.answer_cautions(asked),
        specialties=asked["by"][SPECIALTY],
        within=sorted(asked["by"][SPECIALTY]["groups"].items()),
        confusion=confusion,
        page=pages.paged(request, list(each_pair(asked["pairwise"]))),
        pictures={name: embedded(draw(asked)) for name, draw in figures.figures_of(asked).items()},
    )


def _specific_agreement(asked: Section) -> list[findings.Row]:
    """The commonest answers, in the codebook's order."""
    given = [option for option in asked["options"] if option["specific_agreement"]["value"] is not None]
    commonest = sorted(given, key=lambda option: -option["ratings"])[: findings.MOST_ROWS]
    return [
        findings.Row(findings.brief(o["label"]), o["specific_agreement"]) for o in given if o in commonest
    ]


@allow(Permission.READ_REPORTS)
@on_report
def groups(request: Request, study: Study) -> HttpResponse:
    by = outputs.attribute_named(request.GET.get("by", "")) or SPECIALTY
    report = outputs.for_export(report_for(request.user, study, by=by), by)
    questions = [report["questions"][key] for key in report["question_order"]]
    named = name_of if by == SPECIALTY else str
    rows = [
        (asked, [(named(name), each) for name, each in sorted(asked["groups"].items())])
        for asked in questions
        if asked["groups"]
    ]
    widest = findings.widest_gaps([(asked["label"], dict(within)) for asked, within in rows])
    drawn = [
        row._replace(label=f"{gap.label} · {row.label}")
        for gap in widest[:MOST_GAPS]
        for row in (gap.high, gap.low)
    ]
    return _page(
        request,
        "groups",
        study,
        report,
        by=by,
        attributes=outputs.attributes_in(report),
        rows=rows,
        finding=[findings.read_gaps(widest)],
        picture=findings.Picture(drawn),
        cautions=["Groups may have rated different items, and the intervals describe these raters only."],
        some_hidden=any(asked["some_hidden"] for asked in questions),
    )


@allow(Permission.READ_REPORTS)
@on_report
def composition(request: Request, study: Study) -> HttpResponse:
    if request.user.can(Permission.MANAGE_STUDIES):
        people = auditors.people_of(request.user, study)
        panel = auditors.whole_panel(request.user, people)
        context = {"whole": True, "page": pages.paged(request, people), "gaps": gaps.for_admins(study, panel)}
    else:
        # The very panel of the report, or the difference between the two would give a rater away.
        panel = report_for(request.user, study)["panel"]
        context = {"gaps": gaps.in_panel(study, panel)}
    largest = sorted(panel["specialties"], key=lambda row: -row["raters"])[: findings.MOST_ROWS]
    context["specialties"] = [(name_of(row["group"]), row["raters"]) for row in largest]
    return render(request, "auditors/composition.html", {"study": study, "panel": panel, **context})


@allow(Permission.MANAGE_STUDIES)
@on_report
def scorecards(request: Request, study: Study) -> HttpResponse:
    report = report_for(request.user, study, with_scorecards=True)
    key = request.GET.get("question", "")
    sections = report["questions"]
    choices = {each: sections[each] for each in report["question_order"] if "score" not in sections[each]}
    if key not in choices:
        key = next(iter(choices), "")
    people = Auditor.objects.select_related("user").in_bulk([card["id"] for card in report["scorecards"]])
    search = request.GET.get("q", "").casefold()
    # By name, not by score: this is no league table.
    rows = sorted(
        (
            (str(people[card["id"]]), card, card["questions"].get(key))
            for card in report["scorecards"]
            if search in str(people[card["id"]]).casefold()
        ),
        key=lambda row: row[0].casefold(),
    )
    members = study.members.able().filter(rates=True).select_related("auditor__user").order_by("id")
    without = [member.auditor for member in members if member.auditor_id not in people]
    page = pages.paged(request, rows)
    compared = [(name, card["agreement"]) for name, card, _ in page if card["agreement"]["value"] is not None]
    drawn = [findings.Row(short(name), figure) for name, figure in compared[:MOST_RATERS_DRAWN]]
    context = {
        "finding": [findings.read_scorecards(report["scorecards"])],
        "picture": findings.Picture(drawn, guides=(), style="percent"),
        "key": key,
        "choices": choices.items(),
        "page": page,
        "without": without,
        "checks": [
            row
            for row in _hidden_checks(report, sections.get(key, {}).get("part_of", key))
            if search in row[0].casefold()
        ],
        "own_checks_hidden": blinding.on_panel(request.user, study),
    }
    return _page(request, "scorecards", study, report, **context)


def _hidden_checks(report: Section, key: str) -> list[tuple[str, list[tuple[Section, Section]]]]:
    """Each rater's name, with their repeats and their references: in all, and on this question."""
    people = Auditor.objects.select_related("user").in_bulk([row["id"] for row in report["hidden_checks"]])
    rows = []
    for row in report["hidden_checks"]:
        kinds = (row["repeats"], row["references"])
        rows.append((str(people[row["id"]]), [(kind, kind and kind["questions"].get(key)) for kind in kinds]))
    return sorted(rows, key=lambda row: row[0].casefold())


@allow(Permission.READ_REPORTS)
@on_report
def download(request: Request, study: Study, name: str) -> HttpResponseBase:
    by, key = outputs.attribute_named(request.GET.get("by", "")), request.GET.get("question", "")
    report = outputs.for_export(report_for(request.user, study, by=by), by)
    found = outputs.file_of(report, name, key)
    if found is None:
        raise Http404
    filename = "-".join(filter(None, [study.slug, by, key if key in report["questions"] else "", name]))
    if request.htmx:
        return render(request, "parts/ready.html", {"filename": filename})
    audit.record(request.user, "agreement.downloaded", study, what=name)
    return pages.download(found[0], filename=filename, content_type=found[1])


def _page(request: Request, name: str, study: Study, report: Section, **context: Any) -> HttpResponse:
    context |= {
        "study": study,
        "report": report,
        "cautions": [
            *context.get("cautions", ()),
            *findings.report_cautions(report, study.agree),
        ],
        "as_of": datetime.fromisoformat(report["as_of"]) if "as_of" in report else None,
    }
    return render(request, f"agreement/{name}.html", context)
