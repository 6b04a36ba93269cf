"""The pages of a study's results."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import wraps
from urllib.parse import urlencode

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from annotation import blinding
from annotation.agreement.background import StillWorking
from annotation.agreement.views import View
from annotation.models import Study
from annotation.redaction.item_ids import listed_id
from annotation.results import background, fields, loading, outputs
from annotation.statistics.results import metrics, showing
from annotation.statistics.results.metrics import Metric
from clinquorum.core import audit, pages
from clinquorum.core.access import Request, allow
from clinquorum.core.following import follows_work
from clinquorum.core.reporting import wording
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission

# With more groups than this, the table of every question has the whole study's figures alone.
MOST_COLUMNS = 6


def on_results(view: View) -> View:
    @follows_work
    @wraps(view)
    def wrapped(request: Request, slug: str, **arguments: str) -> HttpResponseBase:
        study = get_object_or_404(Study, slug=slug)
        with suppress(StillWorking):
            return view(request, study, **arguments)
        return render(request, "results/waiting.html", {"study": study}, status=202)

    return wrapped


@allow(Permission.READ_REPORTS)
@on_results
def results(request: Request, study: Study) -> HttpResponse:
    found = _results(request, study)
    context = {"study": study, "results": found, "as_of": _as_of(found)}
    context["concealed"] = blinding.conceals_models(request.user, study)
    if not (found["items"] and (every := _telling(study, found))):
        return render(request, "results/results.html", context)
    field, dates = next(iter(found["by"]), ""), request.GET.get("dates", "")
    about = found["fields"].get(field, {})
    asked = every.get(request.GET.get("metric", ""))
    first = next((metric for metric in every.values() if metric.leads), next(iter(every.values())))
    metric = asked or every.get(about.get("metric")) or first
    query = {"by": field, "dates": dates} if dates else {"by": field}

    def link(metric: Metric, group: str | None = None) -> str:
        within = {} if group is None else query | {"group": group}
        address = reverse("study_results_items", args=[study.slug])
        return f"{address}?{urlencode({'metric': metric.name} | within)}" * fields.sees_items(request.user)

    def cell(metric: Metric, name: str | None, group: Section) -> Section:
        basis = showing.basis(group["measures"][metric.name])
        return {"figure": group["metrics"][metric.name], "basis": basis, "url": basis and link(metric, name)}

    names = about.get("order", [])
    columns = {None: found} | {
        name: found["groups"][field][name] for name in names * (len(names) <= MOST_COLUMNS)
    }
    context |= {
        "field": field,
        "fields": [
            (name, showing.field_name(name))
            for name in dict.fromkeys(found["available_fields"] + found["by"])
        ],
        "dates": dates,
        "query": urlencode(query),
        "ambiguous_dates": about.get("ambiguous_dates"),
        "metric": metric,
        "asked": asked,
        "overall": cell(metric, None, found),
        "counted": found["measures"][metric.name]["items"],
        "columns": list(columns.values())[1:],
        "rows": [(each, [cell(each, *column) for column in columns.items()]) for each in every.values()],
        "worst": _listed(request, study, metric, found.get("worst_items", {}).get(metric.name, [])),
        "undirected": not first.leads,
    }
    if field:
        context["finding"] = showing.finding([asked], field, found)[0] if asked else about["finding"]
        context["shown"] = showing.by_group(metric, field, found, lambda name: link(metric, name))
        address = reverse("study_results_download", args=[study.slug, "figure.svg"])
        context["download"] = f"{address}?{urlencode(query | {'metric': metric.name})}"
    return render(request, "results/results.html", context)


@allow(Permission.MANAGE_STUDIES)
@on_results
def items(request: Request, study: Study) -> HttpResponse:
    name, by, group, dates = (request.GET.get(key, "") for key in ("metric", "by", "group", "dates"))
    every = metrics.of(study.codebook)
    if (metric := every.get(name or next(iter(every), ""))) is None:
        raise Http404
    found = background.items_for(request.user, study, metric.name, by, group, dates)
    page = pages.paged(request, found["items"])
    context = {
        "study": study,
        "as_of": _as_of(found),
        "metric": metric,
        "group": found["group"],
        "page": page,
        "listed": _listed(request, study, metric, list(page)),
        "back": urlencode({"metric": metric.name} | ({"by": by, "dates": dates} if by else {})),
    }
    return render(request, "results/items.html", context)


@allow(Permission.READ_REPORTS)
@on_results
def download(request: Request, study: Study, name: str) -> HttpResponseBase:
    if name not in (*outputs.FILES, "figure.svg"):
        raise Http404
    found, every = _results(request, study), metrics.of(study.codebook)
    if name in outputs.FILES:
        lines, content_type = outputs.file_of(found, study.codebook, name)
    else:
        metric = every.get(request.GET.get("metric", ""))
        if not (metric and found["by"] and (drawn := showing.picture(metric, found["by"][0], found))):
            raise Http404
        lines, content_type = [drawn.decode()], "image/svg+xml"
    filename = f"{study.slug}-{name}"
    if request.htmx:
        return render(request, "parts/ready.html", {"filename": filename})
    audit.record(request.user, "results.downloaded", study, what=name)
    return pages.download(lines, filename=filename, content_type=content_type)


def _results(request: Request, study: Study) -> Section:
    by = [name for name in request.GET.getlist("by") if name] if "by" in request.GET else None
    return background.results_for(request.user, study, by, request.GET.get("dates", ""))


def _as_of(found: Section) -> datetime | None:
    return datetime.fromisoformat(found["as_of"]) if "as_of" in found else None


def _telling(study: Study, found: Section) -> dict[str, Metric]:
    """Less "does not apply" where that is so of no item."""
    every = metrics.of(study.codebook).items()
    return {name: metric for name, metric in every if not metric.absent or found["metrics"][name]["value"]}


def _listed(request: Request, study: Study, metric: Metric, rows: Sequence[Sequence[float]]) -> list[Section]:
    """Those that the reader may still see, who now counts as having seen their answers."""
    if not rows:
        return []
    allowed = loading.countable(request.user, study).select_related("conversation")
    found = allowed.filter(pk__in=[row[0] for row in rows]).in_bulk()
    blinding.record_reading(request.user, found.values())
    return [
        {"item": found[pk], "id": listed_id(found[pk]), "answer": _in_words(metric, value, weight)}
        for pk, value, weight in rows
        if pk in found
    ]


def _in_words(metric: Metric, value: float, weight: float) -> str:
    if metric.is_mean:
        return wording.decimal(value)
    words = {0.0: "No", 1.0: "Yes"}.get(value) or f"{wording.percent(value)} of its votes or turns"
    return words if weight == 1 else f"{words} (asked of {wording.percent(weight)} of raters)"
