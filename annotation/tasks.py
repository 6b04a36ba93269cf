from collections.abc import Iterator
from datetime import timedelta

from annotation.agreement import background
from annotation.cases import settling
from annotation.importers import actions as imports
from annotation.importers import running
from annotation.lifecycle import deleting
from annotation.models import Alert, Assignment, ImportBatch, Member, Study
from annotation.privacy import intake
from annotation.queue import interventions
from annotation.results import background as results
from annotation.safety import emails, holds
from annotation.search import index
from annotation.studies.actions import LONGEST_TERM
from annotation.wellbeing import reminders
from clinquorum.core import clock, jobs, sweeper
from clinquorum.core.models import Job

sweeper.chore(emails.send_due)
jobs.handler(intake.JOB)(intake.scan_study)
sweeper.chore(interventions.close_overdue_reviews)
sweeper.chore(background.forget_old_reports)
jobs.handler(background.KIND)(background.make_report)
sweeper.chore(results.forget_old_results)
jobs.handler(holds.RESULTS_JOB)(results.work)
sweeper.chore(running.sweep)
sweeper.chore(reminders.send_reminders)
jobs.handler(imports.JOB)(running.work)
jobs.handler(deleting.JOB)(deleting.work)
sweeper.chore(index.catch_up)


@clock.timers
def timers() -> Iterator[clock.Timer]:
    standing = Alert.objects.filter(acknowledged_at=None)
    # An alert's email may come early, and must not come late.
    yield clock.Timer(standing, "email_due", longest=emails.REPEAT)
    yield clock.Timer(standing.filter(emailed_at=None), "email_due", longest=emails.RETRY * 5)
    yield clock.Timer(standing, "contact_refused_at")
    yield clock.Timer(ImportBatch.objects.all(), "touched_at")
    yield clock.Timer(Member.objects.all(), "reminded_at")
    for study in Study.objects.only("lease_minutes", "review_days"):
        held = Assignment.objects.filter(study=study, state=Assignment.State.OPEN)
        yield clock.Timer(held, "lease_until", timedelta(minutes=study.lease_minutes))
        # A round keeps its deadline when the study's setting is lowered.
        yield clock.Timer(
            study.items.all(), "review_due", timedelta(study.review_days), timedelta(LONGEST_TERM)
        )


@jobs.handler(settling.FOLLOW_PANEL)
def follow_panel(job: Job) -> None:
    study = Study.objects.get(pk=job.arguments["study"])
    settling.settle_all(study, settling.awaiting_someone(study))


@jobs.handler(settling.FOLLOW_CODEBOOK)
def follow_codebook(job: Job) -> None:
    study = Study.objects.get(pk=job.arguments["study"])
    settling.settle_all(study, study.items.published())
