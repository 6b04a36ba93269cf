from annotation.agreement import background
from annotation.cases import settling
from annotation.importers import actions as imports
from annotation.importers import running
from annotation.lifecycle import deleting
from annotation.models import Study
from annotation.privacy import intake
from annotation.queue import interventions
from annotation.results import background as results
from annotation.safety import emails, holds
from annotation.search import index
from annotation.wellbeing import reminders
from clinquorum.core import jobs, sweeper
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


@jobs.handler(settling.FOLLOW_PANEL)
def follow_panel(job: Job) -> None:
    study = Study.objects.get(pk=job.arguments["study"])
    settling.settle_all(study, settling.awaiting_someone(study))


@jobs.handler(settling.FOLLOW_CODEBOOK)
def follow_codebook(job: Job) -> None:
    study = Study.objects.get(pk=job.arguments["study"])
    settling.settle_all(study, study.items.published())
