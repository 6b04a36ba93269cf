"""A large study's report is made by the worker, where it cannot slow the process that takes ratings."""

from datetime import timedelta

from django.db.models import Count, Q, Sum
from django.utils import timezone

from annotation import blinding
from annotation.agreement import queries
from annotation.models import Rating, Study
from annotation.statistics.inputs import SPECIALTY
from clinquorum.core import jobs
from clinquorum.core.access import require
from clinquorum.core.errors import Refusal
from clinquorum.core.models import Job, User
from clinquorum.core.reporting.sections import Section
from clinquorum.core.roles import Permission

KIND = "agreement_report"
MOST_RATINGS_INLINE = 5_000
# Each measure costs time for every rating, and more for every rater. Either limit is about a second.
MOST_ANSWERS_INLINE, MOST_RATER_FIGURES_INLINE = 50_000, 1_500
# Moving between a report's pages reuses it for this long after it was made, or failed.
FRESH_FOR = timedelta(minutes=1)
KEPT_FOR = timedelta(minutes=10)


class StillWorking(Refusal):
    def __init__(self) -> None:
        super().__init__("The report is still being worked out. Try again in a few seconds.")


def report_for(
    viewer: User, study: Study, *, by: str = "", with_scorecards: bool = False, with_disputes: bool = False
) -> Section:
    """The report, with agreement in the groups of the attribute `by`. One from the worker has `as_of`."""
    require(viewer, Permission.MANAGE_STUDIES if with_scorecards else Permission.READ_REPORTS)
    attributes = [by] if by not in ("", SPECIALTY) else []
    if is_small(study) and _is_quick(study):
        return queries.study_report(
            viewer, study, attributes=attributes, with_scorecards=with_scorecards, with_disputes=with_disputes
        )

    arguments = {
        "study": study.pk,
        "attributes": attributes,
        "with_scorecards": with_scorecards,
        # Someone who has just joined the panel must not be given the report from before.
        "on_panel": blinding.on_panel(viewer, study),
    }
    # One job serves the pages, the downloads and the API.
    report = from_worker(KIND, viewer, arguments)
    return {name: part for name, part in report.items() if with_disputes or name != "disputes"}


def is_small(study: Study) -> bool:
    return (study.items.aggregate(ratings=Sum("rating_count"))["ratings"] or 0) <= MOST_RATINGS_INLINE


def _is_quick(study: Study) -> bool:
    """Even few ratings make a slow report under a long codebook, or from a large panel."""
    codebook = study.codebook
    measures = len(codebook.scores) + sum(
        len(q.options) if q.type.takes_several else 1 for q in codebook.questions if q.compared
    )
    size = Rating.objects.filter(item__study=study).aggregate(
        ratings=Count("id"), raters=Count("auditor", distinct=True)
    )
    return bool(
        measures * size["ratings"] <= MOST_ANSWERS_INLINE
        and measures * size["raters"] <= MOST_RATER_FIGURES_INLINE
    )


def from_worker(kind: str, viewer: User, arguments: Section) -> Section:
    """The result of this reader's job, which is started unless a fresh one is there."""
    # A finished job keeps the end of its last lease, which tells when it finished.
    usable = Q(state__in=jobs.UNFINISHED) | Q(due_at__gt=timezone.now() + jobs.LEASE - FRESH_FOR)
    job = Job.objects.filter(usable, kind=kind, actor=viewer, arguments=arguments).order_by("id").last()
    job = job or jobs.enqueue(kind, actor=viewer, **arguments)
    if not job.finished:
        raise StillWorking
    if job.result is None:
        raise Refusal(f"The report could not be made. {job.error} Try again in a minute.")
    return dict(job.result)


def make_report(job: Job) -> Section:
    as_of = timezone.now().isoformat(timespec="seconds")
    report = queries.study_report(
        job.actor,
        Study.objects.get(pk=job.arguments["study"]),
        attributes=job.arguments["attributes"],
        with_scorecards=job.arguments["with_scorecards"],
        with_disputes=True,
    )
    return report | {"as_of": as_of}


def forget_old_reports(kind: str = KIND) -> None:
    old = Job.objects.filter(
        kind=kind, state__in=(Job.State.DONE, Job.State.FAILED), due_at__lt=timezone.now() - KEPT_FOR
    )
    if old.exists():
        old.delete()
