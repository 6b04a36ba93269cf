from celery.signals import worker_shutting_down

from clinquorum.core import clock, jobs, sweeper
from clinquorum.core.models import Job
from evaluation.audits import actions as audits
from evaluation.engine import sender, states, timers
from evaluation.models import Run
from evaluation.personas import tryouts
from evaluation.results import concluding
from evaluation.role_play import chats, finishing, replying
from evaluation.screening import actions as screening

clock.timers(timers.of_runs)
sweeper.chore(sender.join)
sweeper.chore(states.revive_silent)
jobs.handler(audits.JOB)(audits.fill)
jobs.handler(screening.JOB)(screening.fill)
jobs.handler(tryouts.JOB)(tryouts.run)
jobs.handler(chats.REPLY_JOB)(replying.fetch)
jobs.handler(chats.FINISH_JOB)(finishing.make_item)


@worker_shutting_down.connect
def stop_sending(**_: object) -> None:
    """Celery would otherwise wait for every run to end. The next worker's sweeper takes them up."""
    sender.stopping.set()


@jobs.handler(states.SEND_JOB)
def send_calls(job: Job) -> None:
    sender.serve()


@jobs.handler(states.SCORE_JOB)
def score_run(job: Job) -> None:
    # A cancelled run can be deleted before its turn comes.
    if run := Run.objects.filter(pk=job.arguments["run"]).first():
        concluding.score(run)
