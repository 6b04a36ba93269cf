"""A large study's results are worked out by the worker, as its agreement report is."""

from collections.abc import Callable, Sequence
from typing import Any

from django.utils import timezone

from annotation import blinding
from annotation.agreement import background as reports
from annotation.models import Study
from annotation.results import fields, loading, queries
from annotation.safety.holds import RESULTS_JOB
from clinquorum.core.access import require
from clinquorum.core.errors import Invalid
from clinquorum.core.models import Job, User
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission

QUERIES: dict[str, Callable[..., Section]] = {"results": queries.study_results, "items": queries.items_behind}


def results_for(viewer: User, study: Study, by: Sequence[str] | None, dates: str) -> Section:
    require(viewer, Permission.READ_REPORTS)
    queries.check(viewer, study, by or (), dates)
    return _worked_out(viewer, study, "results", by=by, dates=dates)


def items_for(viewer: User, study: Study, metric: str, by: str, group: str, dates: str) -> Section:
    require(viewer, Permission.MANAGE_STUDIES)
    queries.check(viewer, study, [by] if by else [], dates)
    return _worked_out(viewer, study, "items", metric=metric, by=by, group=group, dates=dates)


def work(job: Job) -> Section:
    as_of, study = timezone.now().isoformat(timespec="seconds"), Study.objects.get(pk=job.arguments["study"])
    try:
        return QUERIES[job.arguments["query"]](job.actor, study, **job.arguments["asked"]) | {"as_of": as_of}
    except Invalid as invalid:
        return {"invalid": invalid.errors}


def forget_old_results() -> None:
    reports.forget_old_reports(RESULTS_JOB)
    if not Job.objects.filter(kind=RESULTS_JOB).exists():
        loading.forget()


def _worked_out(viewer: User, study: Study, query: str, **asked: Any) -> Section:
    if reports.is_small(study):
        return QUERIES[query](viewer, study, **asked)
    # What was worked out before one of these changed must not be shown.
    standing = [
        blinding.on_panel(viewer, study),
        fields.sees_items(viewer),
        blinding.conceals_models(viewer, study),
        study.codebook_version_id,
        study.items.filter(held=True).count(),
    ]
    arguments = {"study": study.pk, "query": query, "asked": asked, "standing": standing}
    found = reports.from_worker(RESULTS_JOB, viewer, arguments)
    if "invalid" in found:
        raise Invalid(found["invalid"])
    return found
